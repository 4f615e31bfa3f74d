"""Golf's compiled core. Nothing here checks its input or its bounds: validate first."""
