"""Runs tourstop and its peers on the same draws, and prints the ratios as Markdown tables.

Usage: compare.py [--patience SECONDS] [--shape CHAINSxDRAWSxCOLUMNS[:KIND]]... [PART]...
The parts are files, memory, looks, embedded, socket and rules; by default all of them.
It needs a build in ./build or TOURSTOP_BUILD, and the programs that .ci/install brings.
"""

import argparse
import functools
import json
import shlex
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterator
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[1] / "support"))

import live
from costs import Cost, inside, measure, ratios
from harness import BUILD, SOURCE, TOOLS, TOURSTOP

HERE = Path(__file__).parent
PROGRAMS = BUILD / "tests" / "bench"
CONDA_PYTHON = TOOLS / "python" / "bin" / "python"
STANSUMMARY = TOOLS / "python" / "bin" / "cmdstan" / "bin" / "stansummary"
SHAPES = [
    "4x1000x10",
    "4x1000x2000",
    "4x100000x20",
    "1x100000000x2",
    "4x1000x50000",
    "256x10000x10",
    "4x1000x2000:slow",
    "4x100000x20:slow",
    "4x100000x20:discrete",
    "4x100000x20:heavy",
]


class Draws:
    """One shape's draws, as Stan CSV and as raw doubles."""

    def __init__(self, shape: str, folder: Path, patience: float) -> None:
        size, _, kind = shape.partition(":")
        self.size = size.split("x")
        self.title = " × ".join(f"{int(n):,}" for n in self.size) + (f", {kind}" if kind else "")
        self.patience = patience
        subprocess.run([PROGRAMS / "bench.draws", folder, *self.size, kind or "normal"], check=True)
        self.files = sorted(folder.glob("*.csv"))
        self.raw = folder / "draws.f64"

    def row(self, interface: str, ours: Cost, peer: str, theirs: Cost) -> str:
        return f"| {self.title} | {interface} | {ours} | {peer} | {ratios(theirs, ours)} |"


def files(draws: Draws) -> Iterator[str]:
    theirs = measure([STANSUMMARY, *draws.files], draws.patience)
    ours = measure([TOURSTOP, "summary", *draws.files])
    yield draws.row("`summary`", ours, "stansummary", theirs)
    if len(draws.files) == 1:
        pipeline = (
            f"cat {shlex.quote(str(draws.files[0]))} | {shlex.quote(str(TOURSTOP))} summary -"
        )
        yield draws.row("`summary -`", measure(["sh", "-c", pipeline]), "stansummary", theirs)


@functools.cache
def r_library() -> Path:
    library = BUILD / "r-library"
    library.mkdir(exist_ok=True)
    install = ["R", "CMD", "INSTALL", "--preclean", "--clean", f"--library={library}"]
    subprocess.run([*install, SOURCE / "transport" / "r"], check=True, capture_output=True)
    return library


def memory(draws: Draws) -> Iterator[str]:
    python = [CONDA_PYTHON, HERE / "in_python.py", draws.raw, *draws.size]
    theirs = inside([*python, "arviz"], draws.patience)
    yield draws.row("Python `summary`", inside([*python, "tourstop"]), "ArviZ", theirs)
    r = ["Rscript", HERE / "in_r.R", draws.raw, *draws.size]
    theirs = inside([*r, "posterior"], draws.patience)
    # Under `run`, the monitor's CPU time and memory count too.
    watched = ["env", f"R_LIBS={r_library()}", TOURSTOP, "run", "-q", "--", *r, "tourstop"]
    yield draws.row("R `ts_push`", inside(watched), "posterior", theirs)


def looks(draws: Draws) -> Iterator[str]:
    """With a goal that is met near the end, so that nearly every look is taken."""
    command = [TOURSTOP, "summary", *draws.files]
    parameters = json.loads(subprocess.check_output([*command, "--json"]))["parameters"]
    least = min(min(p["ess_bulk"], p["ess_tail"] or p["ess_bulk"]) for p in parameters)
    with_goal = measure([*command, "--until", f"ess>={0.97 * least:.0f}"])
    yield draws.row("`summary`", measure(command), "itself with `--until`", with_goal)
    if draws.title == "4 × 1,000 × 10":
        yield draws.row(
            "`--version`", measure([TOURSTOP, "--version"]), "`summary`", measure(command)
        )


def embedded() -> None:
    costs = json.loads(subprocess.check_output([PROGRAMS / "bench.embedded"]))
    print(
        "| embedded in the HMO sampler | ns a draw | of the sampler's step |\n| --- | --- | --- |"
    )
    for name, cost in costs.items():
        print(f"| {name} | {cost:.0f} | {cost / costs['sampler']:.2f} |")


def socket() -> None:
    attached = [TOURSTOP, "run", "--quiet", "--", PROGRAMS / "bench.attached"]
    print(subprocess.check_output(attached, text=True).splitlines()[0])
    for bench in (live.throughput, live.stop):
        live.measure(bench)


def rules() -> None:
    subprocess.run([PROGRAMS / "bench.stopping_rules"], check=True)


def by_shape(
    parts: list[Callable[[Draws], Iterator[str]]], shapes: list[str], patience: float
) -> None:
    print("| chains × draws × columns | interface | its cost | against | wall | CPU | memory |")
    print("| --- " * 7 + "|")
    for shape in shapes:
        with tempfile.TemporaryDirectory(dir=BUILD) as folder:
            draws = Draws(shape, Path(folder), patience)
            for part in parts:
                for row in part(draws):
                    print(row, flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(usage=__doc__)
    parser.add_argument("--patience", type=float, default=900, help="before a peer is cut short")
    parser.add_argument("--shape", action="append")
    parser.add_argument("parts", nargs="*")
    arguments = parser.parse_args()
    shaped, others = [files, memory, looks], [embedded, socket, rules]
    known = [part.__name__ for part in (*shaped, *others)]
    if unknown := set(arguments.parts) - set(known):
        parser.error(f"no such part: {', '.join(unknown)}")
    chosen = arguments.parts or known
    if parts := [part for part in shaped if part.__name__ in chosen]:
        by_shape(parts, arguments.shape or SHAPES, arguments.patience)
    for other in others:
        if other.__name__ in chosen:
            print(flush=True)
            other()


if __name__ == "__main__":
    main()
