#!/usr/bin/python3
"""Builds the fuzz targets under ASan and UBSan, and runs each for a number of seconds.

Corpora, logs and failing inputs stay in the build folder, under fuzz/TARGET.
"""

import argparse
import os
import resource
import subprocess
import sys
import tempfile
from pathlib import Path

from seeds import SEEDS, SOURCE, WORDS

PROGRAMS = ("goals", "options", "journal", "wire", "pubsub")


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


def fuzz(folder: Path, target: str, seconds: int, random_seed: int) -> bool:
    home = folder / "fuzz" / target
    (home / "corpus").mkdir(parents=True, exist_ok=True)
    for number, seed in enumerate(SEEDS[target]):
        (home / "corpus" / f"seed-{number}").write_bytes(seed)
    (home / "words").write_text("".join(f'"{word}"\n' for word in WORDS))
    command = [
        str(folder / "bin" / program_of(target)),
        *(f"-max_total_time={seconds}", "-max_len=4096", "-timeout=120", f"-seed={random_seed}"),
        *(f"-dict={home}/words", f"-artifact_prefix={home}/", str(home / "corpus")),
    ]
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    with tempfile.TemporaryDirectory() as scratch, (home / "log").open("w") as log:
        variables = {"TMPDIR": scratch} | ({} if target == "any" else {"FUZZ_FORMAT": target})
        done = subprocess.run(command, cwd=scratch, env=os.environ | variables, stderr=log)
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    used = after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime
    lines = (home / "log").read_text(errors="replace").splitlines()
    if done.returncode:
        print(*[line[:200] for line in lines if not line.startswith("#")][-60:], sep="\n")
    print(
        f"{target}: {used:.0f} s of CPU; {'FAILED' if done.returncode else lines[-1]}", flush=True
    )
    return not done.returncode


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("seconds", type=int, help="for each target, by the wall clock")
    parser.add_argument("targets", nargs="*", help=f"default: all of {', '.join(SEEDS)}")
    parser.add_argument("--build", type=Path, default=SOURCE / "build-fuzz", metavar="FOLDER")
    parser.add_argument("--seed", type=int, default=0, help="default: a new one each time")
    arguments = parser.parse_args()
    targets = arguments.targets or list(SEEDS)
    if arguments.seconds < 1 or not set(targets) <= set(SEEDS):
        parser.error(f"give at least one second, and targets among {', '.join(SEEDS)}")
    folder = arguments.build.resolve()
    build(folder, targets)
    failed = [
        target for target in targets if not fuzz(folder, target, arguments.seconds, arguments.seed)
    ]
    return 1 if failed else 0


if __name__ == "__main__":
    sys.exit(main())
