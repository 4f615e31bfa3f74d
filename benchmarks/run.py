"""Run benchmarks, each in a process of its own. `make bench` calls this."""

import argparse
import subprocess
import sys
from pathlib import Path

FOLDER = Path(__file__).parent
DEFAULT = ["speed", "golf_speed", "scaling", "start_up"]


def main() -> int:
    scripts = sorted(
        script.stem
        for script in FOLDER.glob("*.py")
        if script.stem != "run" and "__main__" in script.read_text(encoding="utf-8")
    )
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", help=f"all, or any of: {', '.join(scripts)}")
    names = parser.parse_args().names or DEFAULT
    if unknown := set(names) - {"all", *scripts}:
        parser.error(f"there is no benchmark {min(unknown)}; choose from {', '.join(scripts)}")
    failed = False
    for name in scripts if "all" in names else names:
        print(f"\n== {name}", flush=True)
        failed |= subprocess.run([sys.executable, FOLDER / f"{name}.py"]).returncode != 0
    return failed


if __name__ == "__main__":
    sys.exit(main())
