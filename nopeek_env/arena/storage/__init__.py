"""What a contest or a ladder keeps on disk."""
