"""Run benchmarks, each in a process of its own. `make bench` calls this."""

import argparse
import platform
import subprocess
import sys
from pathlib import Path

FOLDER = Path(__file__).parent
DEFAULT = ["speed", "scaling", "start_up"]
AGAIN_FOR_AVX2 = ["speed", "scaling"] if platform.machine().lower() in ("x86_64", "amd64") else []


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
        for flags in [[], ["--avx2"]] if name in AGAIN_FOR_AVX2 else [[]]:
            print("\n==", name, *flags, flush=True)
            failed |= (
                subprocess.run([sys.executable, FOLDER / f"{name}.py", *flags]).returncode != 0
            )
    return failed


if __name__ == "__main__":
    sys.exit(main())
