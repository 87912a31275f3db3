"""pip installs the package offline, and it works once the checkout and build tree are gone."""

import json
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from harness import SOURCE
from python_package import EXAMPLES, import_tourstop, own_monitor, run_script  # noqa: F401

import_tourstop()
SYSTEMS_OWN = ("libc.", "libm.", "libpthread.", "libresolv.", "libgcc_s.", "libstdc++.", "libdl.")


def run(*command):
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout


@pytest.fixture(scope="module")
def installed(tmp_path_factory):
    """The folder of two fresh environments. pip's cache keeps the wheel that it builds from git."""
    folder = tmp_path_factory.mktemp("installed")
    checkout = folder / "checkout"
    for name in run("git", "-C", SOURCE, "ls-files", "-z").split("\0")[:-1]:
        (checkout / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(SOURCE / name, checkout / name, follow_symlinks=False)
    git = ("git", "-C", checkout, "-c", "user.name=test", "-c", "user.email=test@localhost")
    run(*git, "init", "--quiet")
    run(*git, "add", ".")
    run(*git, "commit", "--quiet", "--message=all")
    url = f"git+file://{checkout}@{run(*git, 'rev-parse', 'HEAD').strip()}"

    def install(name, what):
        run(sys.executable, "-m", "venv", folder / name)
        pip = (folder / name / "bin" / "python", "-I", "-m", "pip", "--isolated", "install")
        run(*pip, "--no-index", "--disable-pip-version-check", f"--cache-dir={folder}/cache", what)

    install("git", url)
    shutil.rmtree(checkout)
    (wheel,) = folder.glob("cache/wheels/**/tourstop-*-cp311-abi3-*.whl")
    install("wheel", wheel)
    shutil.rmtree(folder / "cache")
    return folder


@pytest.fixture(params=["git", "wheel"])
def environment(installed, request, monkeypatch):
    monkeypatch.delenv("PYTHONPATH")
    return installed / request.param


def test_the_package_starts_its_daemon_and_stops_a_sampler(environment):
    done = run_script((EXAMPLES / "metropolis.py").read_text(), python=environment / "bin/python")
    assert "\nmet " in done.stdout and not done.stderr
    (result,) = json.loads(run(environment / "bin/tourstop", "status", "--json"))
    assert (result["status"], result["chains"]) == ("met", 4)


def test_the_command_runs_the_demo(environment):
    result = json.loads(run(environment / "bin/tourstop", "demo", "pump", "--json"))
    assert result["status"] == "met"


def test_the_wheel_brings_its_libraries_and_its_types(environment):
    (package,) = environment.glob("lib/*/site-packages/tourstop")
    assert (package / "py.typed").exists() and (package / "_native.pyi").exists()
    for program in "_native.abi3.so", "bin/tourstop", "libexec/tourstop/pump":
        found = [
            line.split() for line in run("ldd", package / program).splitlines() if "=>" in line
        ]
        for name, _, path, *_ in found:
            assert name.startswith(SYSTEMS_OWN) or Path(path).resolve().parent == package / "lib"
