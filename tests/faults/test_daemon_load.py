"""Many draws, many chains and many runs."""

import os
import time

import pytest
from daemons import CERTIFIED, figures, runs
from harness import SANITIZED, wait_for

pytest_plugins = ["daemons"]
measures_memory = pytest.mark.skipif(SANITIZED, reason="a sanitizer holds on to freed memory")


def test_1000_chains_stop_on_one_decision(stage):
    stage.serve()
    common = ("--run=fit", "--chains=1000", "--copies=50", "--rate=100", "--result=200")
    goal = (*CERTIFIED, "--until=prob(x1<=0.3)+-0.01")
    samplers = [stage.sample(*common, *goal, f"--chain={1 + 50 * i}") for i in range(20)]
    assert all(sampler.stopped() for sampler in samplers)
    (run,) = runs()
    assert (run["status"], run["chains"]) == ("met", 1000)
    assert all(figures(sampler.report()["result"]) == figures(run) for sampler in samplers)


@measures_memory
def test_peak_memory_is_the_same_at_1e8_draws_with_one_chain_100_times_as_fast(stage):
    peaks = []
    for draws in (10**6, 10**8):
        daemon = stage.serve()
        turns = draws // 101 + 1
        shape = ("--chain=1", "--copies=2", "--chains=2", "--columns=1", "--lead=100")
        result = stage.sample(*shape, f"--draws={turns}", "--result=600").report(900)["result"]
        assert result["received"] == 101 * turns and result["draws"] > draws / 2
        peaks.append(daemon.figure("VmHWM"))
        daemon.end()
    assert peaks[1] < peaks[0] + 3000, "kilobytes, of which the socket's queue can take 2,048"


@measures_memory
def test_runs_that_come_and_go_leave_memory_descriptors_and_disk_flat(stage, tmp_path):
    daemon = stage.serve("--keep=20", "--quiet")
    shape = ("--chain=1", "--copies=4", "--chains=4", "--columns=20", "--rate=200")

    def round_of_100_runs():
        samplers = [
            stage.sample(*shape, f"--run=run{i}", "--until=ess>=300", "--pause-at=20")
            for i in range(100)
        ]
        wait_for(lambda: sum(run["status"] == "running" for run in runs("--brief")) == 100)
        for sampler in samplers:
            sampler.go_on()
        assert all(sampler.stopped() for sampler in samplers)
        wait_for(lambda: daemon.descriptors() <= at_rest + 8)
        wait_for(lambda: sum(len(files) for _, _, files in os.walk(tmp_path / "state")) == 21)
        time.sleep(0.1)
        return daemon.figure("VmHWM"), daemon.figure("VmRSS"), daemon.descriptors()

    at_rest = daemon.descriptors()
    rounds = [round_of_100_runs() for _ in range(4)]
    assert rounds[-1][0] < 1.3 * rounds[0][0] and rounds[-1][2] <= rounds[0][2] + 2
    assert rounds[-1][1] < rounds[0][1] + 4000 and rounds[-1][1] < rounds[-1][0] / 2
