"""Stops the real CmdStan, and has Stan's own tools read what is left."""

import json
import shlex
import signal
import subprocess
from pathlib import Path

import pytest
from harness import TOOLS, snapshot, wait_for
from processes import Background, line_count
from real_samplers import CMDSTAN, CONDA, conda_environment, program, stan_model

GOALS = ("--until", "ess>=1000", "--until", "rhat<1.01")
FOLLOW = ("--follow", "out_*.csv")


@pytest.fixture(autouse=True)
def model():
    Path("model").symlink_to(stan_model())
    Path("data.json").write_text('{"work": 200}')


def sample(*options):
    start = ("./model", "id={chain}", "sample", "num_samples=1000000", *options)
    return (*start, "random", "seed=1", "data", "file=data.json", "output", "file=out_{chain}.csv")


def rows(path):
    return [line for line in Path(path).read_text().splitlines() if not line.startswith("#")][1:]


def stansummary(paths):
    return subprocess.check_output([CMDSTAN / "bin/stansummary", *paths], text=True, timeout=120)


def shape_in_cmdstanpy(paths):
    code = "import sys, cmdstanpy; print(list(cmdstanpy.from_csv(sys.argv[1:]).draws().shape[:2]))"
    command = [CONDA / "bin/python", "-c", code, *paths]
    return json.loads(subprocess.check_output(command, env=conda_environment()))


def shape_in_cmdstanr(paths):
    code = "x <- cmdstanr::as_cmdstan_fit(commandArgs(TRUE))$draws(); stopifnot(!anyNA(x))"
    command = [program(TOOLS / "r/bin/Rscript"), "-e", f"{code}; cat(dim(x)[1:2])", *paths]
    return [int(word) for word in subprocess.check_output(command).split()]


@pytest.mark.parametrize(
    ("options", "saved"), [((), 0), (("save_warmup=true", "num_warmup=200", "thin=3"), 67)]
)
def test_stans_tools_read_a_stopped_run(options, saved):
    result = snapshot("run", "--chains", 4, *GOALS, *FOLLOW, "--", *sample(*options), status=0)
    assert (result["status"], result["chains"], result["warmup"]) == ("met", 4, saved)
    mu = next(p for p in result["parameters"] if p["name"] == "mu")
    assert abs(mu["mean"] - 3) < 5 * mu["mcse_mean"]

    copies = result["repaired"]
    assert copies == [f"repaired/out_{chain}.csv" for chain in range(1, 5)]
    length = len(rows(copies[0]))
    for copy in copies:
        assert rows(copy) == rows(Path(copy).name)[:length]
    draws = length - saved
    assert result["draws"] <= 4 * draws < 4 * 10**6
    assert snapshot("summary", *GOALS, *copies)["parameters"] == result["parameters"]
    assert f"{draws} iterations saved" in stansummary(copies)
    assert shape_in_cmdstanpy(copies) == [draws, 4]
    assert shape_in_cmdstanr(copies) == [draws, 4]


def test_id_may_stand_among_the_arguments_of_sample():
    command = "./model sample id={chain} num_samples=1000000 output file=out_{chain}.csv"
    command += " data file=data.json"
    result = snapshot("run", "--chains", 4, *GOALS, *FOLLOW, "--", *command.split(), status=0)
    assert result["status"] == "met"
    assert "# id = 4\n" in Path("out_4.csv").read_text()
    assert "4 chains" in stansummary(result["repaired"])


def test_a_second_run_ignores_and_keeps_what_the_first_left():
    snapshot("run", "--chains", 3, *GOALS, *FOLLOW, "--", *sample(), status=0)
    kept = Path("repaired/out_1.csv").read_bytes()
    result = snapshot("run", "--chains", 2, *GOALS, *FOLLOW, "--", *sample(), status=0)
    assert result["chains"] == 2
    assert result["repaired"] == ["repaired-2/out_1.csv", "repaired-2/out_2.csv"]
    assert Path("repaired/out_1.csv").read_bytes() == kept


def test_a_run_that_ends_by_itself_needs_no_repair():
    command = [word.replace("1000000", "300") for word in sample()]
    result = snapshot("run", "--chains", 2, *FOLLOW, "--", *command, status=0)
    assert (result["status"], result["draws"]) == ("ended", 600)
    assert not Path("repaired").exists()


def test_sigterm_leaves_files_that_can_be_read():
    with Background("run", "--chains", 2, "--until", "ess>=1e9", *FOLLOW, "--", *sample()) as run:
        wait_for(lambda: min(line_count("out_1.csv"), line_count("out_2.csv")) > 500)
        run.send(signal.SIGTERM)
        copies = run.result(3)["repaired"]
    assert shape_in_cmdstanpy(copies) == [len(rows(copies[0])), 2]


def test_a_stop_in_warm_up_makes_no_copy_that_would_hang_stansummary():
    command = sample("save_warmup=true", "num_warmup=1000000")
    with Background("run", "--chains", 2, *GOALS, *FOLLOW, "--", *command) as run:
        wait_for(lambda: min(line_count("out_1.csv"), line_count("out_2.csv")) > 200)
        run.send(signal.SIGINT)
        assert run.result(3)["draws"] == 0
        assert "no draw past warm-up" in run.said()
    assert not Path("repaired").exists()


def test_chains_in_sequence_are_named_early_with_a_command_that_works():
    command = ("./model", "sample", "num_chains=2", "num_samples=100000000")
    command += ("data", "file=data.json", "output", "file=out.csv")
    with Background("run", *GOALS, *FOLLOW, "--", *command) as run:
        wait_for(lambda: "one after another" in run.said())
        (advice,) = (line for line in run.said().splitlines() if "one after another" in line)
    result = snapshot(*shlex.split(advice[advice.index("run --chains") :]), status=0)
    assert (result["status"], result["chains"]) == ("met", 2)
