"""Train a bot with PPO: python train/ppo.py --help. Installed as `nopeek-train` too."""

from nopeek_agents.training.command import main

if __name__ == "__main__":
    main()
