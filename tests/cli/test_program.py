"""Help, the man page, completion, exit statuses, `summary` and `demo`."""

import json
import os
import random
import re
import signal
import subprocess
from pathlib import Path

import pytest
from harness import (
    BUILD,
    DATA,
    LIBEXEC,
    SANITIZED,
    TOURSTOP,
    snapshot,
    tourstop,
    wait_for,
    write_csv,
)
from processes import Background, is_alive

ENDLESS = ("--until", "quantile(beta,0.5)+-1e-7")


def commands():
    listing = tourstop("--help").stdout.split("Commands:")[1].split("Examples:")[0]
    return re.findall(r"^  (\w+)", listing, re.MULTILINE)


@pytest.fixture
def chains():
    draw = random.Random(1).gauss
    return [write_csv(f"{c}.csv", ["x"], [[draw(0, 1)] for _ in range(2000)]) for c in "ab"]


def test_every_command_has_help_with_examples_and_is_in_the_man_page():
    manual = (BUILD / "share/man/man1/tourstop.1").read_text()
    assert {"demo", "run", "serve", "summary", "bound"} <= set(commands())
    for command in commands():
        done = tourstop(command, "--help")
        assert done.returncode == 0
        assert f"tourstop {command}" in done.stdout.split("Examples:")[1]
        assert tourstop("help", command).stdout == done.stdout
        section = manual.split(f'.SH "TOURSTOP {command.upper()}"')[1].split(".SH")[0]
        for option in re.findall(r"^  (?:-\w, )?(--[\w-]+)", done.stdout, re.MULTILINE):
            assert option in section.replace("\\-", "-").replace("\\&", "")


@pytest.mark.parametrize(
    ("line", "offered"),
    [
        ("tourstop summ", "summary"),
        ("tourstop run --unt", "--until"),
        ("tourstop demo p", "pump"),
        ("tourstop summary --until --j", ""),
        ("tourstop run -- ./model --unt", ""),
    ],
)
def test_completion(line, offered):
    script = f""". {BUILD}/share/bash-completion/completions/tourstop
        COMP_WORDS=({line}) COMP_CWORD={line.count(" ")}
        _tourstop; echo "${{COMPREPLY[*]}}" """
    assert subprocess.check_output(["bash", "-c", script], text=True).strip() == offered


def test_version():
    assert re.fullmatch(r"tourstop \d+\.\d+\.\d+\n", tourstop("--version").stdout)


@pytest.mark.skipif(SANITIZED, reason="the sanitizers bring their own libraries")
def test_the_program_links_neither_blas_nor_the_cxx_runtime():
    needed = subprocess.check_output(["readelf", "-d", TOURSTOP], text=True)
    assert "libuv" in needed
    assert not re.search(r"blas|lapack|stdc\+\+", needed)


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        ((), "Commands:"),
        (("sumary",), "the nearest is summary"),
        (("summary",), "at least one file"),
        (("summary", "--untill", "ess>=1", "a.csv"), "--until"),
        (("demo", "nothing"), "hmo, pump or trap"),
        (("run",), "command after --"),
        (("run", "ls", "-l"), "put -- before it"),
        (("run", "--follow", "a.csv", "b.csv", "--", "true"), "quote"),
        (("run", "--stdout", "--follow", "a.csv", "--", "true"), "together"),
        (("run", "--", "echo", "{chain}"), "needs --chains"),
        (("run", "--chains", "1e9", "--", "true"), "at most"),
        (("run", "--until", "ess>>1", "--", "touch", "started"), "ess>>1"),
    ],
)
def test_bad_usage_names_its_cause_and_starts_nothing(words, cause):
    done = tourstop(*words)
    assert (done.returncode, done.stdout) == (2, "")
    assert cause in done.stderr
    assert not list(Path().iterdir())


def test_summary_exit_statuses(chains):
    assert snapshot("summary", *chains, "--warmup", 0, status=0)["draws"] == 4000
    assert snapshot("summary", *chains, "--until", "ess>=400", status=0)["status"] == "met"
    assert snapshot("summary", *chains, "--until", "ess>=1e6", status=3)["status"] == "ended"
    assert snapshot("summary", *chains, "--until", "mean(x)>5", status=3)["status"] == "refuted"
    done = tourstop("summary", "absent.csv")
    assert done.returncode == 1
    assert "absent.csv" in done.stderr


def test_summary_reads_standard_input_as_it_would_the_file():
    path = DATA / "samples/cmdstan/normal/output_1.csv"
    piped = snapshot("summary", "-", input=path.read_text())
    assert piped["parameters"] == snapshot("summary", path)["parameters"]


def test_a_result_that_cannot_be_written_is_an_error(chains):
    with Path("/dev/full").open("w") as full:
        done = subprocess.run([TOURSTOP, "summary", *chains], stdout=full, stderr=subprocess.PIPE)
    assert done.returncode == 1
    assert b"cannot write" in done.stderr


@pytest.mark.parametrize(("demo", "truth"), [("pump", 2.389247), ("trap", 0.19995 / 1.19995)])
def test_a_demo_ends_certified_around_the_truth(demo, truth):
    (goal,) = snapshot("demo", demo, status=0)["goals"]
    assert (goal["state"], goal["guarantee"]) == ("met", "certified")
    assert goal["lower"] <= truth <= goal["upper"]


def test_the_default_demo_is_the_benchmark_and_its_recording_replays_it():
    live = snapshot("demo", "--record", "kept", status=0)
    assert (live["run"], live["confidence"]) == ("hmo", 0.99)
    assert [(g["state"], g["guarantee"]) for g in live["goals"]] == [("met", "certified")] * 2
    goals = [f"--until={goal['goal']}" for goal in live["goals"]]
    replay = snapshot("summary", "kept", *goals, status=0)
    for field in ("run", "draws", "tours", "goals", "parameters"):
        assert replay[field] == live[field]


def test_closed_streams_do_no_harm():
    done = subprocess.run(["sh", "-c", '"$0" demo --json <&- 2>&-', TOURSTOP], capture_output=True)
    assert (done.returncode, json.loads(done.stdout)["status"]) == (0, "met")


def test_options_override_a_demo():
    result = snapshot("demo", "--chains", 3, "--until", "prob(beta1<=4)+-0.1", "--confidence", 0.9)
    assert (result["chains"], result["confidence"], len(result["goals"])) == (3, 0.9, 1)


@pytest.mark.parametrize("limit", [("--max-time", "0.3"), ("--max-draws", 5000)])
def test_a_limit_stops_a_demo(limit):
    assert snapshot("demo", "pump", *ENDLESS, *limit, status=3)["status"] == "limit"


def test_a_mistaken_demo_ends_with_the_cause():
    done = tourstop("demo", "--until", "mean(betta1)+-1")
    assert done.returncode == 2
    assert "beta1" in done.stderr


def has_draws(log):
    return Path(log).exists() and re.search(r'"draws": ?[1-9]', Path(log).read_text())


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_an_interrupt_prints_the_result_and_leaves_nothing(number, private_folders, monkeypatch):
    monkeypatch.setenv("TMPDIR", str(private_folders))
    with Background("demo", "pump", "--chains", 2, *ENDLESS, "--log", "log") as demo:
        wait_for(lambda: has_draws("log"))
        demo.send(number)
        result = demo.result(3)
        assert len(demo.samplers) == 2
        assert not any(map(is_alive, demo.samplers))
    assert result["status"] == "stopped"
    assert result["draws"] > 0
    assert not list(private_folders.iterdir())


def test_a_killed_client_is_a_dead_chain():
    with Background("run", *ENDLESS, "--log", "log", "--", LIBEXEC / "pump") as run:
        wait_for(lambda: has_draws("log"))
        os.kill(run.note_samplers()[0], signal.SIGKILL)
        assert [chain["state"] for chain in run.result(3)["chain_states"]] == ["died"]
        assert "signal 9" in run.said()


@pytest.mark.parametrize(
    ("command", "cause"),
    [
        ("no-such-sampler", "cannot start 'no-such-sampler'"),
        ("true", "'true' ended without attaching"),
        ("false", "'false' exited with status 1"),
    ],
)
def test_a_command_that_gives_no_draws_is_named(command, cause):
    done = tourstop("run", "--", command)
    assert done.returncode == 1
    assert cause in done.stderr


def test_the_time_limit_holds_for_a_command_that_never_attaches():
    done = tourstop("run", "--max-time", 0.1, "--", "sleep", 1000)
    assert done.returncode == 1
    assert "stopped before it attached" in done.stderr
