"""What `make` installs. A stand-in takes pip's place, so nothing is fetched."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

pytestmark = pytest.mark.skipif(
    sys.platform != "linux" or not shutil.which("make"), reason="needs make on Linux"
)

ROOT = Path(__file__).parents[2]
(TORCH,) = re.findall(r"^torch==(\S+)", (ROOT / "constraints.txt").read_text(), re.MULTILINE)
CPU_BUILD, PROJECT = f"torch=={TORCH}+cpu", "-e .[train]"
FROM_PYTORCH = f"--no-deps --index-url https://download.pytorch.org/whl/cpu {CPU_BUILD}"

# It notes what follows the constraints file, and fails at the calls that $FAILING numbers.
PIP = """
import os, pathlib, sys
if "install" in sys.argv:
    log = pathlib.Path("pip.log")
    with log.open("a") as file:
        print(*sys.argv[sys.argv.index("-c") + 2 :], file=file)
    if str(len(log.read_text().splitlines())) in os.environ["FAILING"]:
        sys.exit("No matching distribution")
"""
# A real pip takes seconds to put in each environment.
PYTHON = f"""#!/bin/sh
[ "$2" = venv ] && set -- "$@" --without-pip
exec "{sys.executable}" "$@"
"""
PYTHON_3_9 = f"""#!/bin/sh
exec "{sys.executable}" -c "import platform, sys
sys.version_info, platform.python_version = (3, 9, 2), lambda: '3.9.2'
$2"
"""


def write(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)
    path.chmod(0o755)


@pytest.fixture
def make(tmp_path):
    """Sets up a copy of the checkout. Gives make's result, and what pip was asked to install."""
    for name in ("Makefile", "constraints.txt", "pyproject.toml", "scripts/install_torch.py"):
        write(tmp_path / name, (ROOT / name).read_text("utf-8"))
    write(tmp_path / "stand_ins/pip/__init__.py", "")
    write(tmp_path / "stand_ins/pip/__main__.py", PIP)
    write(tmp_path / "python", PYTHON)

    def run(*settings, failing=""):
        write(tmp_path / "pip.log", "")
        done = subprocess.run(
            ["make", ".venv/train.installed", "PYTHON=./python", *settings],
            cwd=tmp_path,
            env={"PATH": os.environ["PATH"], "PYTHONPATH": "stand_ins", "FAILING": failing},
            capture_output=True,
            text=True,
        )
        return done, (tmp_path / "pip.log").read_text().splitlines()

    return run


def test_torch_is_the_cpu_build_from_pips_own_sources_and_is_installed_once(make):
    done, installed = make()
    assert (done.returncode, installed) == (0, [CPU_BUILD, PROJECT])
    assert f"Installing torch {TORCH} for the CPU" in done.stdout
    assert make()[1] == []


def test_pytorchs_index_is_the_second_choice_and_supplies_torch_alone(make):
    done, installed = make(failing="1")
    assert installed == [CPU_BUILD, FROM_PYTORCH, CPU_BUILD, PROJECT]
    assert (done.returncode, done.stderr) == (0, "")
    assert "download.pytorch.org" in done.stdout


def test_cuda_never_stands_in_for_a_cpu_build_that_cannot_be_had(make):
    done, installed = make(failing="1 2")
    assert done.returncode
    assert installed == [CPU_BUILD, FROM_PYTORCH]


def test_cuda_comes_when_asked_for_even_after_the_cpu_build(make):
    make()
    done, installed = make("TORCH=cuda")
    assert installed == [f"torch==={TORCH}", PROJECT]
    assert "with CUDA" in done.stdout


@pytest.mark.parametrize(
    ("present", "wanted"), [(f"{TORCH}+cu130", f"torch=={TORCH}+cu130"), ("2.0.0+cpu", CPU_BUILD)]
)
def test_any_build_of_the_tested_version_is_kept(make, tmp_path, present, wanted):
    write(tmp_path / "stand_ins/torch-0.dist-info/METADATA", f"Name: torch\nVersion: {present}\n")
    assert make()[1] == [wanted, PROJECT]


def test_an_unknown_build_is_refused(make):
    done, installed = make("TORCH=gpu")
    assert "cpu or cuda, not 'gpu'" in done.stderr
    assert installed == []


@pytest.mark.parametrize(("python", "fault"), [("./old", "is 3.9.2"), ("./none", "is missing")])
def test_an_unusable_python_gets_one_line_and_leaves_nothing(make, tmp_path, python, fault):
    write(tmp_path / "old", PYTHON_3_9)
    done, _ = make(f"PYTHON={python}")
    (line,) = (done.stdout + done.stderr).splitlines()
    assert f"Python 3.11 or later is needed, and {python} {fault}" in line
    assert done.returncode
    assert not (tmp_path / ".venv").exists()


def test_a_failed_install_does_not_block_the_next(make):
    assert make(failing="2")[0].returncode
    done, installed = make()
    assert (done.returncode, installed) == (0, [CPU_BUILD, PROJECT])


@pytest.mark.parametrize("left_behind", [PYTHON_3_9, "#!/no/such/python\n"], ids=["old", "broken"])
def test_an_unusable_environment_is_made_again(make, tmp_path, left_behind):
    write(tmp_path / ".venv/bin/python", left_behind)
    done, installed = make()
    assert (done.returncode, installed) == (0, [CPU_BUILD, PROJECT])


def test_a_usable_environment_keeps_what_it_holds(make, tmp_path):
    make(failing="2")
    write(tmp_path / ".venv/mine", "")
    assert make()[0].returncode == 0
    assert (tmp_path / ".venv/mine").exists()


def test_the_trainer_imports_from_a_checkout_that_has_no_symbolic_links(tmp_path):
    for folder in ("agents", "train"):
        shutil.copytree(ROOT / folder, tmp_path / folder, ignore=shutil.ignore_patterns("__pyc*"))
    (tmp_path / "agents/nopeek_agents/training/ppo.py").write_text("../../../train/ppo.py")
    script = "from nopeek_agents.training import ppo; print(ppo.__file__)"
    printed = subprocess.check_output([sys.executable, "-c", script], cwd=tmp_path / "agents")
    assert (tmp_path / "train/ppo.py").samefile(printed.decode().strip())
