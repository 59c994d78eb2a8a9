"""Sets up everything in `.venv`, with nothing but Python 3.11 or later.

python3 dev.py demo      start the service and show the Brasília 2010 forecast
python3 dev.py test      lint, types and tests, on SQLite and Postgres; further arguments go to pytest
python3 dev.py engine    the engine's tests and benchmark with this Python's own JAX, as on a GPU machine
python3 dev.py generate  write the lock files and the OpenAPI description again
"""

import os
import shutil
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parent
VENV = ROOT / ".venv"
BIN = VENV / "bin"
CONDA = VENV / "conda"
NODE, AXE = VENV / "node", "axe-core@4.14.1"


def run(*command: str | Path, **options) -> None:
    print("$", *(part.name if isinstance(part, Path) else part for part in command), flush=True)
    if code := subprocess.run(command, cwd=ROOT, **options).returncode:
        sys.exit(code)


def make_venv() -> None:
    if not (BIN / "uv").exists():
        run(sys.executable, "-m", "venv", VENV)
        run(BIN / "python", "-m", "pip", "install", "--quiet", "uv")


def install(lock: str) -> None:
    make_venv()
    target = ("--quiet", "--compile-bytecode", "--python", BIN / "python")
    run(BIN / "uv", "pip", "install", *target, "--requirements", lock, "--editable", ".")


def install_program(present: bool, debian: str, conda_forge: str | None = None) -> None:
    if present:
        return
    as_root = [] if os.geteuid() == 0 else ["sudo"]
    conda = next(filter(shutil.which, ("micromamba", "mamba", "conda")), None)
    # Root runs Postgres as another user, who may not be let into the checkout.
    if conda and conda_forge and (as_root or not shutil.which("apt-get")):
        run(
            conda,
            "create",
            "--yes",
            "--prefix",
            CONDA,
            "--override-channels",
            "--channel",
            "conda-forge",
            conda_forge,
        )
    elif shutil.which("apt-get"):
        run(*as_root, "apt-get", "update", "-qq")
        run(*as_root, "env", "DEBIAN_FRONTEND=noninteractive", "apt-get", "install", "-qq", "--yes", debian)
    else:
        sys.exit(f"Install {debian} with your system's package manager, and run this again.")


def demo() -> None:
    install("requirements/service.txt")
    os.execv(BIN / "python", [BIN / "python", ROOT / "examples" / "demo.py", *sys.argv[2:]])


def test() -> None:
    install("requirements/dev.txt")
    os.environ["PATH"] = os.pathsep.join([str(BIN), os.environ["PATH"], str(CONDA / "bin")])
    # Each service that a test starts would otherwise compile the source again.
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
    # The tests spend most of their time compiling small kernels, which this makes a quarter quicker.
    os.environ.setdefault("XLA_FLAGS", "--xla_backend_optimization_level=0")
    has_postgres = shutil.which("initdb") or any(Path("/usr/lib/postgresql").glob("*/bin/initdb"))
    install_program(bool(has_postgres), debian="postgresql", conda_forge="postgresql")
    for program in ("chromium", "curl", "jq"):
        install_program(bool(shutil.which(program)), debian=program)
    install_program(bool(shutil.which("nginx") or Path("/usr/sbin/nginx").exists()), debian="nginx-light")
    install_program(bool(shutil.which("fc-match")), debian="fontconfig")
    install_program(bool(subprocess.check_output(["fc-list", ":lang=hi"])), debian="fonts-noto-core")
    if not (NODE / "node_modules" / "axe-core").exists():
        install_program(bool(shutil.which("npm")), debian="npm")
        run("npm", "install", "--silent", "--ignore-scripts", "--prefix", NODE, AXE)
    run("ruff", "check")
    run("ruff", "format", "--check")
    run("lint-imports")
    run("mypy")
    run("pytest", "--numprocesses=2", "--dist=loadfile", *sys.argv[2:])


def engine() -> None:
    os.environ["PYTHONPATH"] = str(ROOT / "service")
    os.environ.setdefault("XLA_PYTHON_CLIENT_PREALLOCATE", "false")
    run(sys.executable, "-m", "pytest", "tests/engine", "--skip-missing-packages", *sys.argv[2:])
    run(sys.executable, "-m", "benchmarks.engine")


def generate() -> None:
    make_venv()
    options = (
        "--quiet",
        "--universal",
        "--python-version",
        "3.11",
        "--no-header",
        "--no-annotate",
        "pyproject.toml",
    )
    run(BIN / "uv", "pip", "compile", *options, "--group", "dev", "--output-file", "requirements/dev.txt")
    same_versions = ("--constraints", "requirements/dev.txt")
    run(BIN / "uv", "pip", "compile", *options, *same_versions, "--output-file", "requirements/service.txt")
    install("requirements/dev.txt")
    with (ROOT / "openapi" / "seatcast.json").open("w") as file:
        run(BIN / "seatcast", "openapi", stdout=file)


if __name__ == "__main__":
    commands = {"demo": demo, "test": test, "engine": engine, "generate": generate}
    if sys.version_info < (3, 11) or len(sys.argv) < 2 or sys.argv[1] not in commands:
        sys.exit(__doc__)
    commands[sys.argv[1]]()
