"""CmdStanPy's `sample`, which ends once the goals are settled.

CmdStanPy prepares the commands and reads the files as always. In between, `tourstop run` starts
the commands, stops them, and makes copies of their files that have one length.
"""

import copy
import json
import os
import re
import shlex
import signal
import subprocess
import tempfile
import threading
from pathlib import Path
from typing import Any

from . import _native, _progress
from ._daemon import PROGRAM
from ._options import Options, Strings, split
from ._result import Result, keep_result
from ._run import shows_progress

_LOOK_SECONDS = 0.1


def _script(runset: Any) -> str:
    """A shell script that becomes the chain that `tourstop run` asks for."""
    cases = [
        f"{i + 1}) exec {shlex.join(map(str, runset.cmd(i)))} >{shlex.quote(console)} 2>&1 ;;\n"
        for i, console in enumerate(runset.stdout_files)
    ]
    return f'case "$TOURSTOP_CHAIN" in\n{"".join(cases)}esac\n'


def _column_names(path: str) -> list[str]:
    """None of them until CmdStan has written them all."""
    if os.path.exists(path):
        with open(path, errors="replace") as lines:
            for line in lines:
                if not line.startswith("#") and line.endswith("\n"):
                    return line.strip().split(",")
    return []


def _adopt(runset: Any, copies: list[str]) -> None:
    """Has CmdStanPy read the repaired copies, and expect their length."""
    if len(copies) < runset.chains:
        raise RuntimeError(f"a chain was stopped in warm-up; the draws are in {runset.csv_files}")
    with open(copies[0], errors="replace") as lines:
        setting = next(filter(None, (re.match(r"#\s*num_samples = (\d+)", x) for x in lines)))
    runset._args.method_args.iter_sampling = int(setting[1])
    by_name = {Path(path).name: path for path in copies}
    runset._csv_files = [by_name[Path(path).name] for path in runset.csv_files]


class _Launcher:
    """Stands in for the method with which a model runs one chain, and runs them all."""

    def __init__(self, settings: list[str], name: str, progress: bool) -> None:
        self.result: Result | None = None
        self.error: Exception | None = None
        self.interrupted = threading.Event()
        self.idle = threading.Lock()
        self._settings, self._name = settings, name
        self._view = _progress.Progress() if progress else None

    def __call__(self, runset: Any, idx: int, **unused: Any) -> None:
        if idx > 0:
            return
        try:
            with self.idle, tempfile.TemporaryDirectory() as folder:
                self._run(runset, Path(folder))
        except Exception as error:  # CmdStanPy's thread pool would swallow it
            self.error = error

    def _run(self, runset: Any, folder: Path) -> None:
        script, log, output, errors = (folder / name for name in ("sh", "log", "out", "err"))
        script.write_text(_script(runset))
        log.touch()
        command = [PROGRAM, "run", "--json", "--quiet", f"--log={log}", f"--name={self._name}"]
        command += self._settings
        command += [f"--chains={runset.chains}", *(f"--follow={path}" for path in runset.csv_files)]
        with output.open("w") as out, errors.open("w") as err:
            process = subprocess.Popen(
                [*command, "--", "/bin/sh", script],
                stdin=subprocess.DEVNULL,
                stdout=out,
                stderr=err,
            )
        try:
            self._wait(process, runset, log)
        finally:
            process.send_signal(signal.SIGINT)
            process.wait()
        if not output.stat().st_size:
            raise RuntimeError(errors.read_text(errors="replace").strip())
        self.result = Result(json.loads(output.read_bytes()))
        if self._view:
            self._view.show(json.dumps(self.result), last=True)
        self._finish(runset, self.result)

    def _wait(self, process: subprocess.Popen[bytes], runset: Any, log: Path) -> None:
        names: list[str] = []
        line = b""
        with log.open("rb") as snapshots:
            while process.poll() is None and not self.interrupted.wait(_LOOK_SECONDS):
                if not names and (names := _column_names(runset.csv_files[0])):
                    _native.check_options(self._settings, names)
                line += snapshots.readline()
                if line.endswith(b"\n"):
                    if self._view and json.loads(line)["status"] == "running":
                        self._view.show(line.decode())
                    line = b""

    def _finish(self, runset: Any, result: Result) -> None:
        died = [chain["state"] == "died" for chain in result["chain_states"]]
        for index in range(runset.chains):
            runset._set_retcode(index, int(died[index]) if died else 1)
        stopped = result.status in ("limit", "stopped") or "repaired" in result
        if stopped and not any(died):
            _adopt(runset, result.get("repaired", []))


def sample(
    model: Any,
    data: Any = None,
    *,
    until: Strings = (),
    options: Options | None = None,
    **arguments: Any,
) -> Any:
    """Calls `model.sample` with the other arguments, and returns its fit.

    `iter_sampling` is the most that a chain may make, by default 100,000. Only CmdStan is stopped.
    `tourstop.result(fit)` gives the final snapshot.
    """
    words, others = split(until, options or {}, Options)
    for name in others.keys() - {"run", "progress"}:
        raise TypeError(f"CmdStan is watched through its files, so {name!r} does not apply")
    chains = arguments.get("chains") or 4
    if (arguments.get("parallel_chains") or chains) < chains:
        raise ValueError(
            "the chains would run one after another, and no goal could be met before the last; "
            "leave `parallel_chains` out"
        )
    if arguments.get("timeout"):
        raise TypeError("in place of `timeout`, give options={'max_time': seconds}")
    settings = _native.check_options(words, [])
    launcher = _Launcher(settings, others.get("run") or model.name, shows_progress(options))
    watched = copy.copy(model)
    watched._run_cmdstan = launcher
    fixed = {"force_one_process_per_chain": True, "show_progress": False}
    try:
        fit = watched.sample(data, **{"iter_sampling": 100_000, **arguments, **fixed})
    except Exception:
        if launcher.error:
            raise launcher.error from None
        raise
    finally:
        launcher.interrupted.set()
        with launcher.idle:
            pass
    keep_result(fit, launcher.result)
    return fit
