# Sourced by each script here: stop at any failure, and work from the checkout's root.
set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/.."
export PATH="$PWD/.venv/bin:$PATH"

# Makes $scratch, a folder outside the checkout that goes when the script ends, and an empty
# Python environment in it. `pip_install` installs there, at the versions in $constraints.
new_environment() {
    scratch=$(mktemp -d)
    trap 'rm -rf "$scratch"' EXIT
    unset PYTHONPATH
    python -m venv "$scratch/venv"
    constraints=$PWD/constraints.txt
}

pip_install() {
    "$scratch/venv/bin/python" -m pip install --quiet --disable-pip-version-check --no-compile \
        -c "$constraints" "$@"
}
