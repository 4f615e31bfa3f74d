"""TEMPORARY."""

from nopeek_env.bots.policy import PolicyBot


class GolfPolicyBot(PolicyBot):
    _made_for = "golf"
