"""Faults of the daemon, a connection or a chain harm no sampler and no answer."""

import contextlib
import os
import random
import resource
import shutil
import signal
import socket
import subprocess
import threading
import time
from pathlib import Path

import pytest
from daemons import CERTIFIED, figures, runs, states, wait_for_run
from harness import SANITIZED, snapshot, tourstop, wait_for, warning_codes

pytest_plugins = ["daemons"]

GOAL = "--until=prob(x1<=0.3)+-0.02"
FAR = "--until=prob(x1<=0.3)+-0.000001"
RUNS = [
    (*CERTIFIED, "--until=prob(x1<=0.3)+-0.01", "--chain=1", "--copies=3", "--chains=3"),
    ("--until=ess>=20000", "--chain=1", "--copies=2", "--chains=2", "--warmup=100"),
    ("--until=quantile(x2,0.9)+-0.005", "--buffer=16K"),
    (FAR, "--draws=8000", "--chain=1", "--copies=2", "--chains=2"),
]


@pytest.fixture
def state(tmp_path):
    return tmp_path / "state" / "tourstop"


def start_run(stage, index, *arguments, **variables):
    return stage.sample(
        *RUNS[index], f"--run=run{index}", "--rate=8000", "--result=200", *arguments, **variables
    )


def outcome(sampler):
    report = sampler.report()
    return figures(report["result"]), [chain["stopped"] for chain in report["chains"]]


def compare_while(stage, disturb, times, **variables):
    """Keeps one of each run going through the disturbances, and checks each as it finishes."""
    undisturbed = [start_run(stage, index, **variables) for index in range(len(RUNS))]
    expected = [outcome(sampler) for sampler in undisturbed]
    assert [result["status"] for result, _ in expected] == ["met", "met", "met", "ended"]
    samplers = [start_run(stage, index, **variables) for index in range(len(RUNS))]
    for turn in range(1, times + 1):
        disturb()
        if turn % (times // 5) == 0:  # on a slow machine, no run would otherwise get to its end
            wait_for(lambda: not all(sampler.running for sampler in samplers))
        for index, sampler in enumerate(samplers):
            if not sampler.running:
                assert outcome(sampler) == expected[index]
                samplers[index] = start_run(stage, index, **variables)
    assert [outcome(sampler) for sampler in samplers] == expected


def test_200_kills_change_no_figure(stage, state):
    rng = random.Random(1)
    daemons = [stage.serve()]

    def kill_and_restart():
        time.sleep(rng.uniform(0, 0.25))
        daemons[-1].kill()
        daemons.append(stage.serve())

    compare_while(stage, kill_and_restart, 200)
    assert not [daemon.errors for daemon in daemons if "cannot" in daemon.errors]
    wait_for(lambda: not list((state / "runs").iterdir()))


class Proxy:
    """Forwards loopback connections to one port, with delays, until it is told to cut them."""

    def __init__(self, port):
        self.port, self.sockets, self.rng = port, [], random.Random(2)
        self.listener = socket.create_server(("127.0.0.1", 0))
        self.address = f"tcp://127.0.0.1:{self.listener.getsockname()[1]}"
        threading.Thread(target=self.accept, daemon=True).start()

    def accept(self):
        with contextlib.suppress(OSError):
            while True:
                near = self.listener.accept()[0]
                far = socket.create_connection(("127.0.0.1", self.port))
                self.sockets += [near, far]
                for pair in ((near, far), (far, near)):
                    threading.Thread(target=self.forward, args=pair, daemon=True).start()

    def forward(self, source, target):
        with contextlib.suppress(OSError), source:
            while data := source.recv(1 << 16):
                time.sleep(self.rng.choice([0.005, 0.01, 0.1]))
                target.sendall(data)
            target.shutdown(socket.SHUT_RDWR)

    def cut(self):
        sockets, self.sockets = self.sockets, []
        for each in sockets:
            with contextlib.suppress(OSError):
                each.shutdown(socket.SHUT_RDWR)

    def close(self):
        self.listener.shutdown(socket.SHUT_RDWR)
        self.listener.close()
        self.cut()


def test_cut_and_delayed_connections_change_no_figure(stage):
    rng = random.Random(3)
    daemon = stage.serve("--listen=tcp://127.0.0.1:*", "--trust-local-users")
    with contextlib.closing(Proxy(int(daemon.address.split(":")[-1]))) as proxy:

        def cut():
            time.sleep(rng.uniform(0, 1))
            proxy.cut()

        compare_while(stage, cut, 30, TOURSTOP_ADDRESS=proxy.address)


def test_a_frozen_daemon_costs_a_second_and_leaves_a_gap(stage):
    daemon = stage.serve("--silent-after=2", "--dead-after=3")
    goal = "--until=prob(x1<=0.3)+-0.005"
    options = ("--rate=1e5", "--buffer=64K", "--patience=1", "--pause-at=1000", "--result=200")
    sampler = stage.sample(*CERTIFIED, goal, *options)
    wait_for_run(lambda run: run["received"] == 1000)
    daemon.signal(signal.SIGSTOP)
    sampler.go_on()
    wait_for(sampler.warnings)
    time.sleep(3)
    daemon.signal(signal.SIGCONT)
    report = sampler.report()
    result, (goal,) = report["result"], report["result"]["goals"]
    assert report["longest_turn"] < 2, "a second, and one more for a busy machine"
    assert result["chain_states"][0]["lost"] > 10_000 and "gap" in warning_codes(result)
    assert (result["status"], goal["guarantee"]) == ("met", "certified")
    assert goal["lower"] < 0.3 < goal["upper"] and len(sampler.warnings()) == 1


def test_a_stop_that_was_missed_is_heard_after_a_restart(stage):
    assert tourstop("keygen", "k").returncode == 0
    daemon = stage.serve("--listen=tcp://127.0.0.1:*", "--key=k.key", "--allow=k.pub")
    keys = {"TOURSTOP_KEY": "k.key", "TOURSTOP_SERVER_KEY": "k.pub"}
    command = ("--listen=default", "--key=k.key", "--allow=k.pub")
    sampler = stage.sample(
        "--run=fit", "--rate=500", "--result=60", TOURSTOP_ADDRESS=daemon.address, **keys
    )
    remote = (f"--address={daemon.address}", "--key=k.key", "--server-key=k.pub")
    wait_for_run(lambda run: run["received"], *remote)
    daemon.kill()

    out_of_reach = stage.serve(*command)
    assert tourstop("stop", "fit").returncode == 0
    result = wait_for_run(lambda run: run["status"] == "stopped")
    out_of_reach.kill()
    assert sampler.running
    stage.serve(f"--listen={daemon.address}", *command)
    assert sampler.stopped() and figures(sampler.report()["result"]) == figures(result)


def two_chains(stage, *arguments, second=()):
    common = ("--run=fit", "--chains=2", "--rate=4000", "--result=60", *arguments)
    samplers = stage.sample(*common, "--chain=1"), stage.sample(*common, "--chain=2", *second)
    wait_for_run(
        lambda run: all(chain["received"] for chain in run["chain_states"] or [{"received": 0}])
    )
    return samplers


def test_a_suspended_chain_is_named_and_comes_back(stage):
    stage.serve("--silent-after=1")
    first, second = two_chains(stage, "--until=ess>=20000", second=["--pause-at=50"])
    second.signal(signal.SIGSTOP)
    run = wait_for_run(lambda run: "chain-silent" in warning_codes(run))
    assert states(run)[1] == "silent" and run["status"] == "running"
    second.signal(signal.SIGCONT)
    second.go_on()
    assert first.stopped() and second.stopped()
    assert first.report()["result"]["status"] == "met"
    assert "chain-silent" not in warning_codes(first.report()["result"])


def test_a_chain_that_hangs_is_named_and_hears_stop_once_waived(stage):
    stage.serve("--silent-after=0.8")
    first, second = two_chains(stage, "--until=ess>=300", second=["--pause-at=60"])
    wait_for_run(lambda run: states(run)[1] == "silent" and "chain-silent" in warning_codes(run))
    assert tourstop("waive", "fit", 2).returncode == 0
    assert first.stopped() and states(first.report()["result"])[1] == "waived"
    second.go_on()
    assert second.stopped()


@pytest.mark.parametrize("ending", ["--vanish", "--fail"])
def test_a_dead_chain_bars_a_goal_until_it_is_waived(stage, ending):
    stage.serve("--silent-after=1")
    first, _ = two_chains(stage, "--until=ess>=1000", second=["--draws=200", ending])
    run = wait_for_run(lambda run: states(run)[1] == "died" and run["draws"] > 6000)
    assert "chain-died" in warning_codes(run) and run["status"] == "running"
    wait_for(lambda: "did not end in good order" in first.errors)
    assert tourstop("waive", "fit", 2).returncode == 0
    assert first.stopped()


def test_the_waive_option_needs_no_user(stage):
    stage.serve("--silent-after=1")
    options = ("--until=ess>=1000", "--option=--waive=2")
    for ending in ("--vanish", "--fail"):
        first, _ = two_chains(stage, *options, second=["--draws=200", ending])
        assert first.stopped() and states(first.report()["result"])[1] == "waived"


def test_a_chain_that_was_given_up_is_warned_and_not_stopped(stage):
    stage.serve("--silent-after=1", "--dead-after=2")
    sampler = stage.sample(FAR, "--rate=1000")
    wait_for_run(lambda run: run["received"])
    sampler.signal(signal.SIGSTOP)
    wait_for_run(lambda run: run["status"] == "ended" and states(run) == ["died"])
    sampler.signal(signal.SIGCONT)
    wait_for(lambda: "has ended without this chain" in sampler.errors)
    assert sampler.running


def test_a_chain_far_ahead_is_held_back_and_loses_nothing_if_patient(stage, state):
    stage.serve("--max-backlog=1M")
    common = ("--run=fit", "--chains=2", "--draws=300000", "--buffer=256K", "--result=200")
    ahead = stage.sample(*common, "--chain=1")
    wait_for(lambda: "--max-backlog" in ahead.errors)
    wait_for_run(lambda run: "backlog" in warning_codes(run))
    assert sum(file.stat().st_size for file in state.rglob("*")) < 2 << 20
    result = stage.sample(*common, "--chain=2").report()["result"]
    assert result["received"] == 600_000 and "gap" not in warning_codes(result)


def test_a_file_size_limit_fails_one_run_and_stops_no_sampler(stage, state):
    def limit_files():
        resource.setrlimit(resource.RLIMIT_FSIZE, (1 << 20, 1 << 20))

    stage.serve(preexec_fn=limit_files)
    small = stage.sample("--draws=2000", "--pause-at=1000", "--result=60")
    large = stage.sample(FAR, "--draws=1e6", "--result=60")
    result = large.report()["result"]
    assert result["status"] == "failed" and not large.stopped()
    (warning,) = large.warnings()
    assert "File too large" in warning and str(state) in warning
    small.go_on()
    assert small.report()["result"]["status"] == "ended"
    assert not list((state / "runs").iterdir())


def test_a_full_disk_fails_a_run_and_the_next_has_room_again(stage, state):
    state.mkdir(parents=True, exist_ok=True)
    mount = 'mount -t tmpfs -o size=2m,mode=700 small "$0" && exec "$@"'
    on_small_disk = ["unshare", "--map-root-user", "--mount", "sh", "-c", mount, state]
    if subprocess.run([*on_small_disk, "true"], check=False).returncode:
        pytest.skip("a process may not have mounts of its own here")
    stage.serve(under=on_small_disk)
    large = stage.sample(FAR, "--run=large", "--draws=1e6", "--result=60")
    assert large.report()["result"]["status"] == "failed" and not large.stopped()
    (warning,) = large.warnings()
    assert "No space left" in warning and str(state) in warning
    small = stage.sample("--run=small", "--draws=2000", "--result=60")
    assert small.report()["result"]["received"] == 2000
    assert {run["run"]: run["status"] for run in runs()} == {"large": "failed", "small": "ended"}


def test_a_damaged_state_folder_costs_only_the_damaged_run(stage, state):
    daemon = stage.serve()
    sampler = stage.sample("--run=sound", "--draws=2000", "--pause-at=1000", "--result=60")
    wait_for_run(lambda run: run["received"] == 1000)
    daemon.kill()
    (journal,) = (state / "runs" / "1").iterdir()
    with journal.open("ab") as file:
        file.write(b"half a block")
    (state / "runs" / "7").mkdir()
    (state / "runs" / "7" / journal.name).write_bytes(bytes(range(256)))
    (state / "finished" / "8").write_text('{"run": "cut sh')
    daemon = stage.serve()
    assert "runs/7" in daemon.errors and "finished/8" in daemon.errors
    sampler.go_on()
    assert sampler.report()["result"]["received"] == 2000
    assert (state / "runs" / "7" / journal.name).exists()


def test_a_lost_state_folder_is_a_gap(stage, state):
    daemon = stage.serve()
    sampler = stage.sample("--draws=2000", "--pause-at=1000", "--option=--warmup=0", "--result=60")
    wait_for_run(lambda run: run["received"] == 1000)
    daemon.kill()
    shutil.rmtree(state)
    stage.serve()
    sampler.go_on()
    result = sampler.report()["result"]
    assert result["draws"] == 1000 and "gap" in warning_codes(result)


def test_a_recording_survives_a_restart_and_replays(stage, tmp_path, state):
    daemon = stage.serve("--record=kept")
    sampler = stage.sample("--run=../a b", GOAL, "--pause-at=500", "--result=60")
    wait_for_run(lambda run: run["received"] == 500)
    daemon.kill()
    stage.serve()
    sampler.go_on()
    result = sampler.report()["result"]
    assert [folder.name for folder in (tmp_path / "kept").iterdir()] == ["___a_b-1"]
    assert figures(snapshot("summary", "kept/___a_b-1", GOAL)) == figures(result)
    assert not list((state / "runs").iterdir())


def test_a_time_limit_spans_a_restart(stage, state):
    daemon = stage.serve()
    sampler = stage.sample(FAR, "--rate=500", "--option=--max-time=1h", "--result=60")
    clock = state / "clocks" / "1"
    wait_for(clock.exists)
    daemon.kill()
    assert 4 < float(clock.read_text()) < 100
    clock.write_text("3599.5\n")
    os.utime(clock, (0, 0))
    stage.serve()
    assert sampler.stopped() and sampler.report()["result"]["status"] == "limit"


FAKETIME = next(Path("/usr/lib").glob("*/faketime/libfaketimeMT.so.1"), None)


@pytest.mark.skipif(not FAKETIME or SANITIZED, reason="needs libfaketime, and no sanitizer")
def test_a_clock_that_jumps_changes_nothing(stage, tmp_path):
    offset = tmp_path / "offset"
    offset.write_text("+0")
    faked = {
        "LD_PRELOAD": str(FAKETIME),
        "FAKETIME_TIMESTAMP_FILE": str(offset),
        "FAKETIME_NO_CACHE": "1",
        "FAKETIME_DONT_FAKE_MONOTONIC": "1",
    }
    stage.serve("--max-time=1h", env=os.environ | faked)
    sampler = stage.sample(FAR, "--rate=200")
    for jump in (400, -400):
        (tmp_path / "next").write_text(f"{jump:+}d")
        (tmp_path / "next").replace(offset)
        seen = subprocess.check_output(["date", "+%s"], env=os.environ | faked)
        assert round((int(seen) - time.time()) / 86400) == jump
        before = wait_for(runs)[0]["received"]
        run = wait_for_run(lambda run, before=before: run["received"] > before + 200)
        assert states(run) == ["running"] and 0 < run["elapsed"] < 600
    assert sampler.running and not sampler.warnings()
