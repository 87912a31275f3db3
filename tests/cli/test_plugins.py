"""Builds the example plugin outside the tree, from the public headers alone, and loads it."""

import json
import random
import shutil
import subprocess
from pathlib import Path

import pytest
from harness import SOURCE, snapshot, tourstop


@pytest.fixture(scope="module")
def outside(tmp_path_factory):
    folder = tmp_path_factory.mktemp("outside")
    for part in ("core", "plugins"):
        shutil.copytree(SOURCE / part / "include", folder / "include", dirs_exist_ok=True)
    shutil.copytree(SOURCE / "examples" / "plugin", folder / "plugin")
    for step in (["-S", "plugin", "-B", ".", f"-DCMAKE_PREFIX_PATH={folder}"], ["--build", "."]):
        subprocess.run(["cmake", *step], cwd=folder, check=True)
    return folder


def write_queue(steps):
    """A queue whose length is geometric, with mean 3/4."""
    generator, waiting, lines = random.Random(1), 0, ["QUEUE"]
    for _ in range(steps):
        waiting = waiting + 1 if generator.random() < 0.3 else max(waiting - 1, 0)
        lines.append(f"[{'*' * waiting}]")
    Path("queue.log").write_text("\n".join(lines) + "\n")


def test_reader_regenerator_and_sink(outside, monkeypatch):
    write_queue(30000)
    shutil.copy(outside / "example-plugin.so", ".")
    monkeypatch.setenv("QUEUE_RESULTS", "results")
    options = ["--regen", "empty:waiting", "--plugin", "example-plugin.so", "--confidence", "0.999"]
    result = snapshot("summary", *options, "--until", "mean(waiting)+-0.1", "queue.log", status=0)
    (goal,) = result["goals"]
    assert goal["guarantee"] == "regenerative"
    assert goal["lower"] < 0.75 < goal["upper"]
    assert json.loads(Path("results").read_text())["goals"] == result["goals"]


@pytest.mark.parametrize(
    ("code", "message"),
    [
        ("const ts_plugin tourstop_plugin = {TS_PLUGIN_VERSION + 1};", "built for version 2"),
        ("int something_else;", "does not define tourstop_plugin"),
    ],
)
def test_unfit_plugins_are_refused(outside, code, message):
    Path("bad.c").write_text(f"#include <tourstop/plugin.h>\n{code}\n")
    build = ["cc", "-shared", "-fPIC", f"-I{outside}/include", "bad.c", "-o", "bad.so"]
    subprocess.run(build, check=True)
    done = tourstop("summary", "--plugin", "bad.so", "queue.log")
    assert done.returncode == 1
    assert message in done.stderr
    assert "bad.so" in done.stderr


@pytest.mark.parametrize("name", ["missing.so", "queue.log"])
def test_a_file_that_is_no_plugin_is_named(name):
    write_queue(100)
    done = tourstop("summary", "--plugin", name, "queue.log")
    assert done.returncode == 1
    assert "cannot load the plugin" in done.stderr
    assert name in done.stderr
