"""A daemon and its samplers, when all goes well and when the user errs."""

import json
import signal
import subprocess
import time

import pytest
from daemons import CERTIFIED, figures, runs, states, wait_for_run
from harness import snapshot, tourstop, wait_for, warning_codes

pytest_plugins = ["daemons"]

GOAL = "--until=prob(x1<=0.3)+-0.02"
SLOW = "--rate=2000"
FAR = "--until=prob(x1<=0.3)+-0.000001"


def test_a_sampler_is_stopped_and_gets_its_result(stage):
    stage.serve()
    report = stage.sample(*CERTIFIED, GOAL, "--run=fit", "--rate=2e5", "--result=60").report()
    result, (goal,) = report["result"], report["result"]["goals"]
    assert report["chains"][0]["reason"] == "run 'fit' has met its goals"
    assert (result["run"], result["status"], goal["guarantee"]) == ("fit", "met", "certified")
    assert goal["lower"] < 0.3 < goal["upper"] <= goal["lower"] + 0.04
    assert figures(runs("fit")[0]) == figures(result)


@pytest.mark.parametrize("kind", [CERTIFIED, ()], ids=["certified", "asymptotic"])
def test_a_socket_and_files_agree_to_the_last_digit(stage, kind):
    stage.serve()
    common = (*kind, GOAL, "--chains=3", "--draws=20000", "--result=60")
    stage.sample(*common, "--chain=1", "--copies=3", "--csv=draws").report()
    options = [word.removeprefix("--option=") for word in kind if word.startswith("--option=")]
    expected = snapshot("summary", *(f"draws-{n}.csv" for n in (1, 2, 3)), GOAL, *options)
    assert expected["status"] == "met"

    together = stage.sample(*common, "--run=together", "--chain=1", "--copies=3")
    assert figures(together.report()["result"]) == figures(expected)
    # Last chain first, and in batches of very different sizes.
    apart = [
        stage.sample(*common, "--run=apart", f"--chain={chain}", f"--buffer={size}")
        for chain, size in ((3, "1M"), (2, "2K"), (1, "70K"))
    ]
    for sampler in apart:
        assert figures(sampler.report()["result"]) == figures(expected)


def test_a_chain_that_ends_unstopped_gets_a_result_without_its_warmup(stage):
    stage.serve()
    sampler = stage.sample("--draws=700", "--warmup=200", "--result=60")
    result = sampler.report()["result"]
    assert (result["status"], result["received"], result["draws"]) == ("ended", 700, 500)
    assert not sampler.stopped() and not sampler.warnings()


def test_the_daemons_options_are_defaults(stage):
    stage.serve("--until=ess>=300", "--confidence=0.9")
    plain = stage.sample("--rate=1e5", "--result=60").report()["result"]
    own = stage.sample("--rate=1e5", "--result=60", GOAL).report()["result"]
    assert [goal["goal"] for goal in plain["goals"]] == ["ess>=300"]
    assert [goal["goal"] for goal in own["goals"]] == ["prob(x1<=0.3)+-0.02"]
    assert own["confidence"] == 0.9


@pytest.mark.parametrize("limit", ["--max-draws=500", "--max-time=0.2"])
def test_a_limit_stops_the_sampler(stage, limit):
    stage.serve(limit)
    sampler = stage.sample(FAR, SLOW, "--result=60")
    assert sampler.stopped() and sampler.report()["result"]["status"] == "limit"


def test_with_no_monitor_a_sampler_warns_once_and_goes_on(stage):
    sampler = stage.sample("--draws=5e6", "--patience=0.2")
    assert sampler.report()["chains"][0]["pushed"] == 5_000_000
    (warning,) = sampler.warnings()
    assert "no monitor answers at ipc://" in warning


def test_a_sampler_outlives_its_killed_monitor(stage):
    daemon = stage.serve()
    sampler = stage.sample(FAR, "--draws=5e6", "--pause-at=1000", "--patience=0.5")
    wait_for_run(lambda run: run["received"] == 1000)
    daemon.kill()
    sampler.go_on()
    assert sampler.report()["chains"][0]["pushed"] == 5_000_000
    (warning,) = sampler.warnings()
    assert "is not taking draws" in warning


def test_a_monitor_that_starts_late_gets_every_draw(stage):
    sampler = stage.sample("--draws=3000", "--result=60")
    stage.serve()
    assert sampler.report()["result"]["received"] == 3000


@pytest.mark.parametrize(
    ("mistake", "cause"),
    [
        (["--until=maen(x1)+-0.1"], "maen"),
        (["--until=mean(y1)+-0.1"], "y1"),
        (["--regen=0.5", "--option=--minorization=1.5"], "--minorization"),
        (["--option=--log=written"], "--log"),
        (["--option=--plugin=./absent.so"], "--plugin"),
        (["--option=--on-stop=touch written"], "--on-stop"),
        (["--chain=5", "--chains=4"], "no chain 5 in a run of 4"),
        (["--columns=11"], "--max-columns"),
        (["--chains=21"], "--max-chains"),
        (["--chain=21"], "--max-chains"),
        (["--columns=9000"], "--max-message"),
    ],
)
def test_a_mistake_is_named_at_the_client(stage, tmp_path, mistake, cause):
    stage.serve("--max-columns=10", "--max-chains=20", "--max-message=64K")
    sampler = stage.sample(*mistake, "--draws=100", "--result=60")
    assert sampler.report()["chains"][0]["pushed"] == 100
    (warning,) = sampler.warnings()
    assert cause in warning and "sampling goes on" in warning
    assert runs() == [] and not (tmp_path / "written").exists()


def test_the_limits_on_runs_and_memory_name_their_options(stage):
    stage.serve("--max-runs=1", "--max-total-memory=20M")
    wide = stage.sample("--columns=20000", "--draws=1", "--result=60")
    wide.report()
    assert "--max-total-memory" in wide.errors
    stage.sample(FAR, SLOW)
    wait_for(runs)
    second = stage.sample("--draws=1", "--result=60")
    second.report()
    assert "--max-runs" in second.errors


def test_a_value_outside_its_range_is_named_at_the_client(stage):
    stage.serve()
    options = ("--until=mean(x1)+-0.0001", "--option=--range=x1=0,0.9")
    sampler = stage.sample(*CERTIFIED, *options, SLOW)
    wait_for(lambda: "x1" in sampler.errors and "range" in sampler.errors)
    assert sampler.running


def test_a_failed_run_warns_its_sampler_and_does_not_stop_it(stage):
    stage.serve()
    sampler = stage.sample("--regen=7", GOAL, "--draws=5000", "--result=60")
    assert sampler.report()["result"]["status"] == "failed" and not sampler.stopped()
    (warning,) = sampler.warnings()
    assert "regen" in warning


@pytest.mark.parametrize(
    ("difference", "cause"),
    [
        ("--prefix=y", "column 1 of chain 2 is 'y1', but in run 'fit' it is 'x1'"),
        ("--columns=3", "chain 2 has 4 columns, but run 'fit' has 3"),
        ("--until=ess>=5", "must give the same options"),
        ("--chains=3", "--expect=3"),
    ],
)
def test_a_chain_that_does_not_fit_its_run_is_refused(stage, difference, cause):
    stage.serve()
    common = ("--run=fit", "--chains=2", "--result=60", "--draws=50")
    first = stage.sample(*common, "--chain=1", "--pause-at=10")
    wait_for(runs)
    odd = stage.sample(*common, "--chain=2", difference)
    odd.report()
    assert cause in odd.errors
    stage.sample(*common, "--chain=2")
    first.go_on()
    assert first.report()["result"]["received"] == 100


def test_two_jobs_with_one_name_never_mix(stage):
    stage.serve()
    jobs = [
        [
            stage.sample("--run=fit", f"--token={token}", f"--chain={n}", "--chains=2", FAR, SLOW)
            for n in (1, 2)
        ]
        for token in "ab"
    ]
    wait_for(lambda: [states(run) for run in runs()] == [["running"] * 2] * 2)
    refusal = tourstop("stop", "fit")
    assert refusal.returncode == 1 and "more than one run" in refusal.stderr
    assert tourstop("stop", runs()[0]["id"]).returncode == 0
    (stopped,) = wait_for(lambda: [job for job in jobs if not job[0].running])
    assert all(sampler.stopped() for sampler in stopped)
    wait_for(lambda: [run["status"] for run in runs()] == ["stopped", "running"])
    assert sum(sampler.running for job in jobs for sampler in job) == 2


def test_a_job_whose_chain_was_asked_for_twice_meets_no_goal(stage):
    stage.serve()
    common = ("--run=fit", "--chains=2", "--result=60", GOAL, "--draws=5000")
    first = stage.sample(*common, "--chain=1", "--pause-at=10")
    wait_for(runs)
    again = stage.sample(*common, "--chain=1")
    again.report()
    assert "chain 1 of run 'fit' is taken" in again.errors
    of_either_job = stage.sample(*common, "--chain=2")
    assert of_either_job.report()["result"]["status"] == "failed"
    first.go_on()
    assert first.report()["result"]["status"] == "failed" and not first.stopped()
    assert "two jobs" in first.errors and "two jobs" in of_either_job.errors


def test_single_chains_with_one_name_are_separate_runs(stage):
    stage.serve()
    endless = stage.sample("--run=fit", FAR, SLOW)
    wait_for(runs)
    assert stage.sample("--run=fit", "--until=ess>=100", SLOW).stopped()
    assert endless.running and len(runs()) == 2


def test_a_command_that_is_started_again_is_a_new_run(stage):
    stage.serve()
    command = ("--run=fit", "--chain=1", "--copies=2", "--chains=2", "--draws=200", "--result=60")
    killed = stage.sample(*command, "--pause-at=10")
    wait_for_run(lambda run: run["received"] == 20)
    killed.kill()
    for _ in range(2):
        again = stage.sample(*command)
        assert again.report()["result"]["received"] == 400 and not again.warnings()


def test_chains_without_numbers_take_those_that_are_free(stage):
    stage.serve("--expect=3")
    samplers = [stage.sample("--draws=100", "--result=60") for _ in range(3)]
    assert sorted(sampler.report()["chains"][0]["number"] for sampler in samplers) == [1, 2, 3]


def test_chains_that_never_come_are_named_and_late_ones_restart_the_analysis(stage):
    stage.serve()
    announced = stage.sample("--run=announced", "--chain=1", "--chains=3", GOAL, SLOW)
    early = stage.sample("--run=open", "--chain=1", FAR, SLOW)
    wait_for(lambda: "did not attach" in announced.errors, timeout=30)
    run = wait_for_run(lambda run: "chain-missing" in warning_codes(run), "announced")
    assert states(run) == ["running", "missing", "missing"] and run["status"] == "running"
    assert tourstop("waive", "announced", 2, 3).returncode == 0
    assert announced.stopped()

    wait_for_run(lambda run: run["chains"] == 1 and run["draws"], "open")
    late = stage.sample("--run=open", "--chain=2", FAR, SLOW)
    wait_for_run(lambda run: run["chains"] == 2 and "chain-late" in warning_codes(run), "open")
    assert tourstop("stop", "open").stdout == "stopping run 'open'\n"
    assert early.stopped() and late.stopped()


@pytest.mark.parametrize(
    "variables",
    [
        {"OMPI_COMM_WORLD_RANK": 2, "OMPI_COMM_WORLD_SIZE": 4, "SLURM_PROCID": 0},
        {"PMI_RANK": 2, "PMI_SIZE": 4},
        {"SLURM_PROCID": 2, "SLURM_STEP_NUM_TASKS": 4},
        {"SLURM_ARRAY_TASK_ID": 12, "SLURM_ARRAY_TASK_MIN": 10, "SLURM_ARRAY_TASK_COUNT": 4},
        {"TOURSTOP_CHAIN": 3, "TOURSTOP_CHAINS": 4},
    ],
)
def test_the_environment_gives_the_chain_and_the_count(stage, variables):
    stage.serve()
    assert stage.sample("--cluster", "--draws=5", **variables).report()["chains"][0]["number"] == 3
    wait_for_run(lambda run: run["chains"] == 4)


def test_control_commands_say_what_is_wrong(stage):
    assert "no daemon is running" in tourstop("status").stderr
    stage.serve()
    stage.sample("--run=pump", "--draws=10", "--result=60").report()
    assert "pump" in tourstop("status").stdout and "x2" in tourstop("status", "pump").stdout
    assert "the nearest is pump" in tourstop("stop", "pmup").stderr
    assert "is over already" in tourstop("stop", "pump").stderr
    assert tourstop("stop").returncode == tourstop("waive", "pump", "x").returncode == 2
    assert "parameters" not in runs("--brief")[0]


def test_the_log_gets_each_runs_final_snapshot(stage, tmp_path):
    stage.serve("--log=log.jsonl")
    result = stage.sample("--draws=300", "--result=60").report()["result"]
    log = tmp_path / "log.jsonl"
    wait_for(lambda: '"ended"' in log.read_text())
    assert figures(json.loads(log.read_text().splitlines()[-1])) == figures(result)


def test_an_idle_daemon_sleeps_and_leaves_no_socket(stage, private_folders):
    daemon = stage.serve()
    stage.sample("--draws=100", "--result=60").report()

    def wakes_in_a_second():
        before = daemon.figure("voluntary_ctxt_switches")
        time.sleep(1)
        return daemon.figure("voluntary_ctxt_switches") - before

    wait_for(lambda: wakes_in_a_second() == 0, timeout=15)
    daemon.signal(signal.SIGINT)
    assert daemon.process.wait(60) == 0
    assert not any(path.is_socket() for path in private_folders.rglob("*"))


def test_idle_exit_waits_for_the_last_sampler(stage):
    sampler = stage.sample("--draws=10", "--pause-at=5", "--result=60")
    daemon = stage.serve("--idle-exit=2")
    with pytest.raises(subprocess.TimeoutExpired):
        daemon.process.wait(3)
    sampler.go_on()
    assert sampler.report()["result"]["received"] == 10
    assert daemon.process.wait(60) == 0
