"""Settings for every test. `--hypothesis-profile=long` fuzzes for longer, from fresh seeds."""

import os

from hypothesis import HealthCheck, settings

# Parallel test workers would otherwise each start a thread a core.
os.environ.setdefault("OMP_NUM_THREADS", "1")
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")

settings.register_profile(
    "quick",
    max_examples=150,
    derandomize=True,
    database=None,
    deadline=None,
    suppress_health_check=[HealthCheck.too_slow],
)
settings.register_profile(
    "long", settings.get_profile("quick"), max_examples=10_000, derandomize=False, print_blob=True
)


def pytest_configure(config):
    settings.load_profile(config.getoption("--hypothesis-profile") or "quick")
