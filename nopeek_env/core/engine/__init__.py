"""What every game's compiled code is built from."""
