"""TEMPORARY."""

from nopeek_env.envs.versus import Versus

GolfVersus = Versus
