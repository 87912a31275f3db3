#!/usr/bin/python3
"""Builds the fuzz targets under ASan and UBSan, and runs each for a number of seconds.

Corpora, logs and failing inputs stay in the build folder, under fuzz/TARGET.
"""

import argparse
import math
import os
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path

from seeds import SEEDS, SOURCE, WORDS

PROGRAMS = ("goals", "options", "journal", "wire", "pubsub", "matrix")


def program_of(target: str) -> str:
    return f"fuzz_{target}" if target in PROGRAMS else "fuzz_reader"


def build(folder: Path, targets: list[str]) -> None:
    settings = {
        "CMAKE_C_COMPILER": "clang",
        "CMAKE_CXX_COMPILER": "clang++",
        "CMAKE_C_FLAGS_RELEASE": "-O1",
        "TOURSTOP_FUZZ": "ON",
        "TOURSTOP_SANITIZE": "address,undefined,fuzzer-no-link",
    }
    defines = [f"-D{name}={value}" for name, value in settings.items()]
    subprocess.run(["cmake", "-S", SOURCE, "-B", folder, "--log-level=ERROR", *defines], check=True)
    programs = {program_of(target) for target in targets}
    subprocess.run(["cmake", "--build", folder, "--parallel=2", "--target", *programs], check=True)


def run_once(program: Path, home: Path, seconds: int, random_seed: int) -> tuple[bool, float]:
    """Whether the target held, and the CPU time that it got."""
    command = [
        program,
        *(f"-max_total_time={seconds}", "-max_len=4096", "-timeout=120", f"-seed={random_seed}"),
        *(f"-dict={home}/words", f"-artifact_prefix={home}/", home / "corpus"),
    ]
    with tempfile.TemporaryDirectory() as scratch, (home / "log").open("a") as log:
        variables = {"TMPDIR": scratch} | ({} if home.name == "any" else {"FUZZ_FORMAT": home.name})
        with subprocess.Popen(
            command, cwd=scratch, env=os.environ | variables, stderr=log
        ) as child:
            _, status, usage = os.wait4(child.pid, 0)
            child.returncode = os.waitstatus_to_exitcode(status)
    return not child.returncode, usage.ru_utime + usage.ru_stime


def fuzz(folder: Path, seconds: int, random_seed: int, target: str) -> bool:
    home = folder / "fuzz" / target
    (home / "corpus").mkdir(parents=True, exist_ok=True)
    for number, seed in enumerate(SEEDS[target]):
        (home / "corpus" / f"seed-{number}").write_bytes(seed)
    (home / "words").write_text("".join(f'"{word}"\n' for word in WORDS))
    (home / "log").write_text("")
    program, held, used = folder / "bin" / program_of(target), True, 0.0
    # libFuzzer goes by the wall clock, so on a busy machine it is started again for what is left.
    while held and used < seconds:
        held, more = run_once(program, home, math.ceil(seconds - used), random_seed)
        used += more
    lines = (home / "log").read_text(errors="replace").splitlines()
    if not held:
        print(*[line[:200] for line in lines if not line.startswith("#")][-60:], sep="\n")
    inputs = sum(int(line.split()[1]) for line in lines if line.startswith("Done "))
    print(f"{target}: {used:.0f} s of CPU; {f'{inputs} inputs' if held else 'FAILED'}", flush=True)
    return held


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("seconds", type=int, help="of CPU time, for each target")
    parser.add_argument("targets", nargs="*", help=f"default: all of {', '.join(SEEDS)}")
    parser.add_argument("--build", type=Path, default=SOURCE / "build-fuzz", metavar="FOLDER")
    parser.add_argument("--seed", type=int, default=0, help="default: a new one each time")
    arguments = parser.parse_args()
    targets = arguments.targets or list(SEEDS)
    if arguments.seconds < 1 or not set(targets) <= set(SEEDS):
        parser.error(f"give at least one second, and targets among {', '.join(SEEDS)}")
    folder = arguments.build.resolve()
    build(folder, targets)
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        held = list(pool.map(partial(fuzz, folder, arguments.seconds, arguments.seed), targets))
    return 0 if all(held) else 1


if __name__ == "__main__":
    sys.exit(main())
