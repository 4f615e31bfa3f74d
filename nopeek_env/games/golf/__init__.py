"""Six-Card Golf. docs/golf.md has its rules."""
