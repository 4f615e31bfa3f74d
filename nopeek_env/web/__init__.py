"""The browser table behind `nopeek serve`."""
