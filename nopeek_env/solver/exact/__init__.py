"""Backward induction over every card, at any table."""
