from training_helpers import command  # noqa: F401
