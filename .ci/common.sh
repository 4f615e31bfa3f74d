# Sourced by each script here: stop at any failure, and work from the checkout's root.
set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/.."
export PATH="$PWD/.venv/bin:$PATH"

# Makes $scratch, a folder outside the checkout that goes when the script ends.
new_scratch() {
    scratch=$(mktemp -d)
    trap 'rm -rf "$scratch"' EXIT
    unset PYTHONPATH
    export PIP_COMPILE=false  # Most of what is installed is never imported.
    constraints=$PWD/constraints.txt
}

# Installs into $scratch/venv, at the versions in $constraints.
pip_install() {
    "$scratch/venv/bin/python" -m pip install --quiet --disable-pip-version-check \
        -c "$constraints" "$@"
}

# Leaves the versions of these packages to pip.
unpin() {
    grep -viE "^($(IFS='|' && echo "$*"))==" "$constraints" >"$scratch/unpinned.txt"
    mv "$scratch/unpinned.txt" "$scratch/constraints.txt"
    constraints=$scratch/constraints.txt
}

# Runs pytest in $scratch/venv. A test that needs one of the modules in $LEFT_OUT is skipped.
# --short keeps to the record of the release, and the tests that lean most on our dependencies.
test_in_scratch() {
    [[ ${1-} != --short ]] || set -- "${@:2}" tests/package/test_release.py \
        tests/envs/test_{pettingzoo_env,gymnasium_envs}.py tests/history/test_histories.py \
        tests/games/no_peek/test_{rules_and_files,rendering}.py tests/arena/test_stored_runs.py
    unset NOPEEK_REQUIRE_BROWSER
    NUMBA_CACHE_DIR=$scratch/numba PYTHONPATH=$PWD/.ci \
        "$scratch/venv/bin/python" -m pytest -q -rfE -p left_out "$@"
}

apt_install() {
    if ! command -v apt-get >/dev/null; then
        echo "this needs $*, and there is no apt-get to install it" >&2
        exit 1
    fi
    local apt=(env DEBIAN_FRONTEND=noninteractive apt-get -qq)
    ((EUID == 0)) || apt=(sudo "${apt[@]}")
    "${apt[@]}" update
    "${apt[@]}" install --yes --no-install-recommends "$@" >/dev/null
}

# Puts a Python from conda-forge in $scratch/python. Further arguments go to micromamba.
conda_python() {
    if ! command -v micromamba >/dev/null; then
        echo "this needs micromamba on PATH, to fetch Python $1 from conda-forge" >&2
        exit 1
    fi
    micromamba create --quiet --yes --prefix "$scratch/python" \
        --override-channels --channel conda-forge "python=$1" "${@:2}"
}
