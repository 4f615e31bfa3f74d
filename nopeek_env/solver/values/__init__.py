"""The value network, which prices a decision where the exact solver cannot reach."""
