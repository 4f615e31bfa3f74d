"""What a contest found, and how it is shown."""
