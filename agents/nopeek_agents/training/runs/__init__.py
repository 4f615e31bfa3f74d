"""What surrounds the learning: a run's folder, its scores, its logs and its result."""
