"""The trainers behind the scripts in train/. They need the `train` extra."""
