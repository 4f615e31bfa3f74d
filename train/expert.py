"""Fit a value network: python train/expert.py --help."""

from nopeek_agents.training.expert import main

if __name__ == "__main__":
    main()
