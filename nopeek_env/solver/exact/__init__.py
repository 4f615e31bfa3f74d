"""Backward induction over every card, for two live players."""
