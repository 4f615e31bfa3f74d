"""What the learner learns from: its tables, its opponents and its buffer."""
