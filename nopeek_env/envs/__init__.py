"""The ways in: PettingZoo, Gymnasium, the batch environment and Stable-Baselines3."""
