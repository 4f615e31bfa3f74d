"""Install the tested version of torch into the Python that runs this.

    python scripts/install_torch.py         the CPU build, unless some build is already there
    python scripts/install_torch.py cpu     the CPU build
    python scripts/install_torch.py cuda    pip's usual build, which on Linux has CUDA

On Linux a plain `pip install torch` fetches gigabytes of CUDA, so run this before pip meets torch.
"""

import importlib.metadata
import re
import subprocess
import sys
from pathlib import Path

CONSTRAINTS = Path(__file__).parents[1] / "constraints.txt"
CPU_INDEX = "https://download.pytorch.org/whl/cpu"


def pip_install(*arguments: str, silently: bool = False) -> bool:
    command = [sys.executable, "-m", "pip", "install", "--quiet", "--disable-pip-version-check"]
    done = subprocess.run([*command, "-c", str(CONSTRAINTS), *arguments], capture_output=silently)
    return done.returncode == 0


def install(version: str, build: str | None) -> bool:
    if build is None:
        for torch in importlib.metadata.distributions(name="torch"):
            if torch.version.partition("+")[0] == version:
                return pip_install(f"torch=={torch.version}")  # It may lack its dependencies.
    if sys.platform != "linux":
        print(f"Installing torch {version}.", flush=True)
        return pip_install(f"torch=={version}")
    if build == "cuda":
        print(f"Installing torch {version} with CUDA, which takes several gigabytes.", flush=True)
        return pip_install(f"torch==={version}")  # With ==, a CPU build would do.

    wanted = f"torch=={version}+cpu"
    print(f"Installing torch {version} for the CPU. For a GPU, give make TORCH=cuda.", flush=True)
    if pip_install(wanted, silently=True):
        return True
    print(f"pip's own sources did not supply it, so it comes from {CPU_INDEX}.", flush=True)
    # That index lacks the tested versions of torch's dependencies.
    return pip_install("--no-deps", "--index-url", CPU_INDEX, wanted) and pip_install(wanted)


if __name__ == "__main__":
    build = " ".join(sys.argv[1:]).lower() or None
    if build not in (None, "cpu", "cuda"):
        sys.exit(f"torch's build is cpu or cuda, not {build!r}")
    (version,) = re.findall(r"^torch==(\S+)", CONSTRAINTS.read_text("utf-8"), re.MULTILINE)
    if not install(version, build):
        sys.exit(f"torch {version} was not installed: see pip's message above, and try again")
