"""Play blocks of hands: here, in worker processes or on a cluster."""
