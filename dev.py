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
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

ROOT = Path(__file__).resolve().parent
VENV = ROOT / ".venv"
BIN = VENV / "bin"
CONDA = VENV / "conda"
NODE, AXE = VENV / "node", "axe-core@4.14.1"
# The tests spend most of their time compiling small kernels. These flags halve that; the second is known to
# the XLA that Python 3.11 gets, and an unknown one is fatal.
QUICK_COMPILING = "--xla_backend_optimization_level=0"
QUICK_COMPILING += " --xla_cpu_use_fusion_emitters=false" * (sys.version_info < (3, 12))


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


def demo() -> None:
    install("requirements/service.txt")
    os.execv(BIN / "python", [BIN / "python", ROOT / "examples" / "demo.py", *sys.argv[2:]])


def install_programs() -> None:
    has_postgres = shutil.which("initdb") or any(Path("/usr/lib/postgresql").glob("*/bin/initdb"))
    conda = next(filter(shutil.which, ("micromamba", "mamba", "conda")), None)
    # Root runs Postgres as another user, who may not be let into the checkout.
    if not has_postgres and conda and (os.geteuid() or not shutil.which("apt-get")):
        channel = ("--override-channels", "--channel", "conda-forge")
        run(conda, "create", "--yes", "--prefix", CONDA, *channel, "postgresql")
        has_postgres = True
    has_axe = (NODE / "node_modules" / "axe-core").exists()
    present = {
        "postgresql": has_postgres,
        **{program: shutil.which(program) for program in ("chromium", "curl", "jq")},
        "nginx-light": shutil.which("nginx") or Path("/usr/sbin/nginx").exists(),
        "fontconfig": shutil.which("fc-list"),
        "fonts-noto-core": shutil.which("fc-list") and subprocess.check_output(["fc-list", ":lang=hi"]),
        "npm": has_axe or shutil.which("npm"),
    }
    if missing := [package for package, found in present.items() if not found]:
        if not shutil.which("apt-get"):
            sys.exit(f"Install {', '.join(missing)} with your system's package manager, and run this again.")
        apt = (*(["sudo"] if os.geteuid() else []), "env", "DEBIAN_FRONTEND=noninteractive", "apt-get", "-qq")
        run(*apt, "update")
        run(*apt, "install", "--yes", "--no-install-recommends", *missing)
    if not has_axe:
        run("npm", "install", "--silent", "--ignore-scripts", "--prefix", NODE, AXE)


def test() -> None:
    make_venv()
    os.environ["PATH"] = os.pathsep.join([str(BIN), os.environ["PATH"], str(CONDA / "bin")])
    # Each service that a test starts would otherwise compile the source again.
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
    os.environ.setdefault("XLA_FLAGS", QUICK_COMPILING)
    with ThreadPoolExecutor() as pool:
        programs = pool.submit(install_programs)
        install("requirements/dev.txt")
        run("ruff", "check")
        run("ruff", "format", "--check")
        run("lint-imports")
        types = pool.submit(run, "mypy")
        programs.result()
        run("pytest", "--numprocesses=2", "--dist=loadfile", *sys.argv[2:])
        types.result()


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
