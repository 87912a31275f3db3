"""Installs the R package from its tarball, and runs scripts that use it."""

import functools
import os
import shutil
import signal
import socket
import struct
import subprocess
from pathlib import Path

import pytest
from harness import BUILD, SOURCE, TOOLS, TOURSTOP, wait_for
from processes import is_alive

EXAMPLES = SOURCE / "examples" / "r"
DEBIAN_R = Path("/usr/bin")
STAN_R = TOOLS / "r" / "bin"

PRELUDE = """
library(tourstop)
error_of <- function(call) tryCatch({ call; stop("no error") }, error = conditionMessage)
warnings_of <- function(call) {
  said <- character()
  withCallingHandlers(call, tourstop_warning = function(warning) {
    said <<- c(said, conditionMessage(warning))
    invokeRestart("muffleWarning")
  })
  paste(said, collapse = "\\n")
}
has <- function(text, part) grepl(part, text, fixed = TRUE) || stop("'", text, "' lacks ", part)

# `draws` is an array of iterations by chains by named variables, from which warm-up may be gone.
equals_posterior <- function(result, draws, warmup = result$warmup) {
  used <- unclass(draws)[warmup + seq_len(result$draws / result$chains), , , drop = FALSE]
  stopifnot(dim(used)[2] == result$chains, setequal(dimnames(used)[[3]], result$parameters$name))
  theirs <- posterior::summarise_draws(
    posterior::as_draws_array(used[, , result$parameters$name, drop = FALSE]),
    mean = mean, sd = sd, ~posterior::quantile2(.x, c(0.05, 0.5, 0.95)),
    "mcse_mean", "ess_bulk", "ess_tail", "rhat")
  for (figure in names(theirs)[-1]) {
    same <- all.equal(as.numeric(theirs[[figure]]), result$parameters[[figure]], tolerance = 1e-6)
    if (!isTRUE(same)) stop(figure, ": ", same)
  }
}
"""


@functools.cache
def tarball():
    folder = BUILD / "r"
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir()
    subprocess.run([DEBIAN_R / "R", "CMD", "build", SOURCE / "transport/r"], cwd=folder, check=True)
    return next(folder.glob("tourstop_*.tar.gz"))


@functools.cache
def require(programs, *libraries):
    for path in {DEBIAN_R, programs}:
        if not (path / "Rscript").exists():
            pytest.skip(f"R is not installed in {path}")
    for name in ("jsonlite", *libraries):
        probe = [programs / "Rscript", "-e", f"find.package('{name}')"]
        if subprocess.run(probe, capture_output=True).returncode:
            pytest.skip(f"R's {name} is not installed")


@functools.cache
def library(programs):
    folder = tarball().parent / f"library-{programs.parent.name}"
    folder.mkdir()
    environment = os.environ | {"PATH": f"{programs}:{os.environ['PATH']}"}
    command = [programs / "R", "CMD", "INSTALL", "-l", folder, tarball()]
    subprocess.run(command, check=True, env=environment)
    return folder


class R:
    """Runs scripts in the current folder, with the package and the program at hand."""

    def __init__(self, programs, *libraries, environment=None):
        require(programs, *libraries)
        self.rscript = programs / "Rscript"
        self.variables = dict(environment or os.environ)
        self.variables["PATH"] = f"{TOURSTOP.parent}:{self.variables['PATH']}"
        self.variables |= {"R_LIBS": str(library(programs)), "TOURSTOP_PATIENCE": "30"}

    def command(self, code):
        Path("script.R").write_text(PRELUDE + code)
        return [str(self.rscript), "script.R"]

    def execute(self, command, **variables):
        environment = self.variables | variables
        done = subprocess.run(command, capture_output=True, text=True, timeout=900, env=environment)
        assert done.returncode == 0, done.stdout + done.stderr
        return done

    def run(self, code, **variables):
        return self.execute(self.command(code), **variables)

    def example(self, name, *arguments):
        return self.execute([self.rscript, EXAMPLES / name, *arguments]).stdout

    def interrupt(self, code, ready):
        """Presses Ctrl-C once `ready()` holds, and expects the script to end well."""
        with subprocess.Popen(self.command(code), env=self.variables) as process:
            try:
                wait_for(lambda: process.poll() is not None or ready(), 300)
                process.send_signal(signal.SIGINT)
                assert process.wait(120) == 0
            finally:
                process.kill()


def monitor_pid():
    """The process that serves this test's default socket, or None."""
    with socket.socket(socket.AF_UNIX) as probe:
        if probe.connect_ex(f"{os.environ['XDG_RUNTIME_DIR']}/tourstop/socket"):
            return None
        return struct.unpack("3i", probe.getsockopt(socket.SOL_SOCKET, socket.SO_PEERCRED, 12))[0]


@pytest.fixture(autouse=True)
def started_monitor(private_folders):
    """Ends the monitor that a test's scripts started."""
    yield
    if pid := monitor_pid():
        os.kill(pid, signal.SIGTERM)
        wait_for(lambda: not is_alive(pid))
