"""Seven Card No Peek. docs/rules.md has its rules."""
