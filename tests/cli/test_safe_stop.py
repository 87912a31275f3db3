"""`run --follow`, `run --stdout` and `follow`, on a sampler that only writes a table."""

import os
import shlex
import signal
import subprocess
import sys
from pathlib import Path

import pytest
from harness import DATA, SOURCE, snapshot, tourstop, wait_for, warning_codes
from processes import Background, children_of, is_alive, line_count

SAMPLER = (sys.executable, "-S", str(SOURCE / "tests/support/table_sampler.py"))
IN_SHELL = shlex.join(SAMPLER)
GOAL = ("--warmup", 0, "--expect", 1, "--until", "ess>=400")
ENDLESS = ("--expect", 1, "--until", "ess>=1e9")


def keeps_growing(path, by=500):
    lines = line_count(path)
    return wait_for(lambda: line_count(path) > lines + by)


def states(result):
    return [chain["state"] for chain in result["chain_states"]]


@pytest.fixture
def launcher():
    """A shell that is not tourstop's child, with a sampler beneath it that writes out.csv."""
    with subprocess.Popen(["sh", "-c", f"{IN_SHELL} out.csv; :"]) as shell:
        wait_for(lambda: line_count("out.csv") > 1)
        (shell.sampler,) = children_of(shell.pid)
        yield shell
        if is_alive(shell.sampler):
            os.kill(shell.sampler, signal.SIGKILL)


def test_run_stops_its_chains_and_summary_agrees_to_the_last_digit():
    command = (*SAMPLER, "out_{chain}.csv", "--chatty")
    goal = ("--until", "ess>=1000")
    live = snapshot("run", "--chains", 3, *goal, "--follow", "out_*.csv", "--", *command, status=0)
    replay = snapshot("summary", *goal, "out_*.csv", status=0)
    assert (live["status"], live["chains"]) == ("met", 3)
    for field in ("draws", "goals", "parameters"):
        assert live[field] == replay[field]


def test_chains_are_told_their_number_and_their_lines_stay_whole():
    script = f'printf "chain {{chain}}"; {IN_SHELL} {{chain}}.csv --draws 1000'
    script += '; echo " is $TOURSTOP_CHAIN"'
    done = tourstop("run", "--chains", 2, "--follow", "{chain}.csv", "--", "sh", "-c", script)
    assert done.returncode == 0
    assert sorted(done.stdout.splitlines()[:2]) == ["chain 1 is 1", "chain 2 is 2"]


def test_only_a_crowd_of_copies_gets_a_lower_priority():
    script = f"{IN_SHELL} --draws 100; echo $(nice) >> levels"
    one_core = {"preexec_fn": lambda: os.sched_setaffinity(0, [min(os.sched_getaffinity(0))])}
    for copies, step in ((2, 0), (6, 8)):
        snapshot("run", "--chains", copies, "--stdout", "--", "sh", "-c", script, **one_core)
        assert Path("levels").read_text().split()[-1] == str(min(os.nice(0) + step, 19))


def test_stdout_is_kept_in_a_file():
    result = snapshot("run", "--stdout", "--", *SAMPLER, "--draws", 300, status=0)
    (kept,) = Path().glob("draws-*.csv")
    assert (result["received"], line_count(kept), states(result)) == (300, 301, ["ended"])


def test_a_command_that_cannot_start_leaves_no_file():
    for command in ("no-such-sampler", "false"):
        assert tourstop("run", "--stdout", "--", command).returncode == 1
    assert not list(Path().iterdir())


def test_an_output_file_is_never_overwritten():
    Path("old.csv").write_text("x\n1\n")
    done = tourstop("run", "--stdout", "--output", "old.csv", "--", *SAMPLER)
    assert (done.returncode, Path("old.csv").read_text()) == (1, "x\n1\n")


def test_a_file_from_an_earlier_run_counts_only_with_resume():
    subprocess.run([*SAMPLER, "out_9.csv", "--draws", "500"], check=True)
    fresh = snapshot("run", "--follow", "out_*.csv", "--", *SAMPLER, "out_1.csv", "--draws", 100)
    assert (fresh["chains"], fresh["received"]) == (1, 100)
    command = (*SAMPLER, "out_9.csv", "--append", "--draws", 100)
    assert snapshot("run", "--resume", "--follow", "out_9.csv", "--", *command)["received"] == 600


def test_a_leftover_counts_if_it_is_written_again_but_not_if_it_is_touched():
    subprocess.run([*SAMPLER, "old.csv", "--draws", "500"], check=True)
    Path("out.csv").write_bytes(Path("old.csv").read_bytes())
    follow = ("run", "--follow", "out.csv", "--")
    assert snapshot(*follow, "touch", "out.csv", status=1)["received"] == 0
    assert snapshot(*follow, "cp", "old.csv", "out.csv", status=0)["received"] == 500


@pytest.mark.parametrize("content", [b"\x1f\x8b packed\n bytes", b'{"x":1}\n{"x":2}'])
def test_only_what_may_be_a_torn_line_is_cut(content):
    Path("whole").write_bytes(content)
    snapshot("run", "--follow", "out", "--", "sh", "-c", "cp whole out; exit 1", status=1)
    assert Path("out").read_bytes() == content


def test_a_run_that_appends_may_repeat_the_header():
    command = ("sh", "-c", f"{IN_SHELL} --draws 100 >> out.csv")
    subprocess.run(command, check=True)
    result = snapshot("run", "--follow", "out.csv", "--", *command, status=0)
    assert (result["received"], line_count("out.csv")) == (100, 202)


def test_a_torn_last_line_is_cut():
    done = tourstop("run", *GOAL, "--follow", "out.csv", "--", *SAMPLER, "out.csv", "--tear")
    assert done.returncode == 0
    assert "torn last line off out.csv" in done.stderr
    assert Path("out.csv").read_text().endswith("\n")


def test_killed_stan_chains_get_copies_and_the_originals_stay():
    killed = DATA / "samples/cmdstan/killed"
    crash = ("sh", "-c", 'cp "$0"/output_*.csv .; exit 1', killed)
    copies = snapshot("run", "--follow", "output_*.csv", "--", *crash, status=1)["repaired"]
    assert len(copies) == 4
    chains = snapshot("summary", killed / "output_*.csv")["chain_states"]
    draws = min(chain["received"] for chain in chains)
    for copy in map(Path, copies):
        assert Path(copy.name).read_bytes() == (killed / copy.name).read_bytes()
        lines = copy.read_text().splitlines()
        assert f"#     num_samples = {draws}" in lines
        assert sum(not line.startswith("#") for line in lines) == 1 + draws


def test_work_that_follows_finished_chains_is_not_stopped():
    script = 'cp "$0"/output_1.csv .; until grep -q waiting run.stderr; do sleep 0.1; done; :>done'
    command = ("sh", "-c", script, DATA / "samples/cmdstan/normal")
    goal = ("--expect", 1, "--until", "mean(sigma)+-1")
    with Background("run", *goal, "--follow", "output_1.csv", "--", *command) as run:
        assert run.result(0)["status"] == "met"
    assert Path("done").exists()


def test_a_finished_sampler_keeps_a_last_line_that_has_no_newline():
    snapshot("run", "--stdout", "--output", "out.csv", "--", "printf", r"x\n1\n2\n3", status=0)
    assert Path("out.csv").read_text() == "x\n1\n2\n3"


def test_a_crash_is_a_dead_chain_and_an_error():
    result = snapshot("run", "--stdout", "--", *SAMPLER, "--draws", 200, "--status", 7, status=1)
    assert states(result) == ["died"]
    assert "sampler-failed" in warning_codes(result)


def test_a_command_that_writes_no_file_is_an_error():
    done = tourstop("run", "--follow", "out_*.csv", "--", "true")
    assert done.returncode == 1
    assert "out_*.csv" in done.stderr


@pytest.mark.parametrize(
    "words",
    [
        ("run", "--", "true"),
        ("run", "--", "false"),
        ("run", "--", "no-such-sampler"),
        ("run", "--stdout", "--", "no-such-sampler"),
        ("run", "--follow", "out.csv", "--", "false"),
        ("follow", "--log", "no/such/folder", "out.csv"),
        ("summary", "out.csv"),
    ],
)
def test_a_failure_before_any_draw_still_gives_one_snapshot(words):
    result = snapshot(*words, status=1)
    assert (result["status"], result["draws"], result["parameters"]) == ("failed", 0, [])
    assert result["error"]


REWRITER = """
import random, time
rows = ["x\\n"]
while True:
    rows += [f"{random.random()}\\n" for _ in range(300)]
    with open("out.csv", "w", 1) as out:
        for i, row in enumerate(rows):
            out.write(row)
            if i == 9 and len(rows) > 301:
                open("saving", "w").close()
                time.sleep(2)
    while '"name":"x"' not in open("log").read():
        time.sleep(0.02)
    time.sleep(0.2 if len(rows) == 301 else 60)
"""


def test_a_sampler_that_saves_all_its_draws_again_is_not_stopped_halfway():
    words = ("--log", "log", "--grace", "1m", "--follow", "out.csv")
    with Background("run", *ENDLESS, *words, "--", sys.executable, "-c", REWRITER) as run:
        wait_for(Path("saving").exists)
        run.send(signal.SIGINT)
        run.result(3)
    assert line_count("out.csv") > 300


def test_a_sampler_that_its_launcher_leaves_behind_is_watched_and_stopped():
    command = ("sh", "-c", f"{IN_SHELL} out.csv & echo $! > pid")
    snapshot("run", *GOAL, "--grace", 0.2, "--follow", "out.csv", "--", *command, status=0)
    assert not is_alive(int(Path("pid").read_text()))


def test_a_deaf_sampler_is_asked_before_it_is_killed():
    done = tourstop("run", *GOAL, "--grace", 0.2, "--stdout", "--", *SAMPLER, "--deaf")
    assert done.returncode == 0
    assert done.stderr.index("SIGTERM") < done.stderr.index("SIGKILL")


def test_a_python_session_is_warned_about_at_the_start():
    done = tourstop("run", "--follow", "out.csv", "--", *SAMPLER, "out.csv", "--draws", 9)
    assert "Python session" in done.stderr.splitlines()[0]


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_makes_a_safe_stop(number):
    with Background("run", *ENDLESS, "--follow", "out.csv", "--", *SAMPLER, "out.csv") as run:
        keeps_growing("out.csv")
        run.send(number)
        result = run.result(3)
        assert not is_alive(run.samplers[0])
    assert result["status"] == "stopped"
    assert result["received"] >= 500
    assert "died" not in states(result)


def test_another_interrupt_does_not_wait_for_the_grace_time():
    words = ("--grace", "1h", "--stdout", "--output", "out.csv", "--", *SAMPLER, "--deaf")
    with Background("run", *ENDLESS, *words) as run:
        keeps_growing("out.csv")
        for sign in ("Ctrl-C hurries it", "SIGTERM"):
            run.send(signal.SIGINT)
            wait_for(lambda sign=sign: sign in run.said())
        keeps_growing("out.csv", by=2500)
        run.send(signal.SIGINT)
        assert run.result(3)["status"] == "stopped"


@pytest.mark.parametrize("number", [signal.SIGHUP, signal.SIGKILL])
@pytest.mark.parametrize("how", [("--follow", "out.csv"), ("--stdout", "--output", "out.csv")])
def test_a_hang_up_or_death_spares_the_sampler(number, how):
    command = (*SAMPLER, "out.csv", "--chatty") if "--follow" in how else SAMPLER
    terminal, device = os.openpty()
    streams = {"stderr": device, "start_new_session": True}
    with Background("run", *ENDLESS, *how, "--", *command, **streams) as run:
        keeps_growing("out.csv")
        run.note_samplers()
        os.close(terminal)
        os.close(device)
        os.killpg(run.process.pid, number)
        keeps_growing("out.csv", by=1500)
        if number == signal.SIGHUP:
            run.send(signal.SIGTERM)
            assert run.result(3)["status"] == "stopped"


def test_a_mistaken_monitor_spares_the_sampler():
    words = ("--until", "mean(z)+-1", "--stdout", "--output", "out.csv", "--", *SAMPLER)
    with Background("run", *words) as run:
        wait_for(lambda: "goes on unwatched" in run.said())
        assert "'z'" in run.said()
        keeps_growing("out.csv")
        run.send(signal.SIGINT)
        assert run.result(2)["status"] == "failed"
        assert not is_alive(run.samplers[0])


def test_follow_stops_nothing_unless_told_how(launcher):
    assert snapshot("follow", *GOAL, "out.csv", status=0)["status"] == "met"
    keeps_growing("out.csv")
    assert is_alive(launcher.sampler)


def test_pid_stops_processes_and_their_descendants_but_not_their_group(launcher):
    with subprocess.Popen(["cat"], stdin=subprocess.PIPE) as named:
        with subprocess.Popen(["cat"], stdin=subprocess.PIPE) as bystander:
            pids = ("--pid", launcher.pid, "--pid", named.pid)
            snapshot("follow", *GOAL, *pids, "out.csv", status=0)
            assert is_alive(bystander.pid)
        assert not any(map(is_alive, (launcher.pid, launcher.sampler, named.pid)))


def test_follow_changes_no_file():
    with subprocess.Popen([*SAMPLER, "out.csv", "--tear"]) as sampler:
        snapshot("follow", *GOAL, "--pid", sampler.pid, "out.csv", status=0)
    assert Path("out.csv").read_text().endswith("\n0.5,4.")


def test_follow_ends_when_its_process_does():
    with subprocess.Popen([*SAMPLER, "out.csv", "--draws", "5000"]) as sampler:
        result = snapshot("follow", "--pid", sampler.pid, "out.csv", status=0)
    assert (result["received"], states(result)) == (5000, ["ended"])


def test_a_process_that_is_gone_is_refused():
    with subprocess.Popen(["true"]) as gone:
        wait_for(lambda: not is_alive(gone.pid))
        done = tourstop("follow", "--pid", gone.pid, "out.csv")
    assert done.returncode == 1
    assert f"no process {gone.pid}" in done.stderr


def test_a_stop_command_is_run_and_its_failure_reported(launcher):
    failed = tourstop("follow", *GOAL, "--stop-command", "exit 4", "out.csv")
    assert failed.returncode == 1
    assert "status 4" in failed.stderr
    snapshot("follow", *GOAL, "--stop-command", f"kill {launcher.sampler}", "out.csv", status=0)
    launcher.wait(60)


@pytest.mark.parametrize(("number", "spared"), [(signal.SIGINT, True), (signal.SIGTERM, False)])
def test_leaving_follow(launcher, number, spared):
    with Background("follow", *ENDLESS, "--pid", launcher.pid, "--log", "log", "out.csv") as follow:
        wait_for(lambda: line_count("log"))
        follow.send(number)
        assert follow.result(3)["status"] == "stopped"
    assert is_alive(launcher.sampler) == spared
