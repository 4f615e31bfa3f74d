"""What `nopeek solve`, `exploit` and `odds` work out and print, over the solver."""
