"""--record, and what summary makes of a recording."""

import random
import resource
import signal
from pathlib import Path

import pytest
from daemons import figures, states
from harness import DATA, LIBEXEC, snapshot, tourstop, warning_codes, write_csv
from recordings import decision_in, decode, encode

KEPT = DATA / "recording-v1"
GOAL = ("--until", "mean(x) +- 0.1")
SAMPLER = ("--", LIBEXEC / "pump", "--seed={chain}", "--draws=20000")


@pytest.fixture(autouse=True)
def patient(monkeypatch):
    monkeypatch.setenv("TOURSTOP_PATIENCE", "120")


@pytest.fixture
def files():
    source = random.Random(2)
    return [write_csv(f"{i}.csv", "x", [[source.gauss(0, 1)] for _ in range(900)]) for i in (1, 2)]


def test_a_version_1_recording_opens_whole():
    result = snapshot("summary", KEPT)
    assert (result["run"], result["chains"], result["draws"]) == ("kept", 2, 40)
    assert (result["confidence"], states(result)) == (0.9, ["ended", "ended"])
    means = {parameter["name"]: parameter["mean"] for parameter in result["parameters"]}
    assert means == pytest.approx({"mu": 14, "theta[1]": 1.5})
    assert [code for code in warning_codes(result) if code.startswith(("gap", "journal"))] == [
        "gap"
    ]


@pytest.mark.parametrize("limit", [(), ("--max-draws=150",)])
def test_a_replay_equals_the_live_run(limit):
    goal = ("--until", "ess >= 1500")
    live = snapshot("run", "--chains=2", "--record=fit", "--warmup=20", *limit, *goal, *SAMPLER)
    assert live["status"] == ("limit" if limit else "met")
    assert figures(snapshot("summary", "fit", *goal)) == figures(live)
    assert figures(decision_in("fit")) == figures(live)
    other = snapshot("summary", "fit", "--until", "ess >= 1e6", status=3)
    assert (other["warmup"], other["goals"][0]["state"]) == (20, "open")
    file = Path("fit/journal.tsj").read_bytes()
    assert encode(decode(file)) == file, "the manual's format is the real one"


def test_followed_files_are_recorded_whole(files):
    live = snapshot(
        "run",
        "--follow=copy-*.csv",
        "--chains=2",
        "--record=fit",
        *GOAL,
        "--",
        "cp",
        "{chain}.csv",
        "copy-{chain}.csv",
    )
    assert figures(snapshot("summary", "fit", *GOAL)) == figures(live)
    assert figures(snapshot("summary", "fit")) == figures(snapshot("summary", *files))
    assert tourstop("report", "-o", "fit.html", "fit").returncode == 0
    assert Path("fit.html").stat().st_size > 0


def test_a_recording_is_never_overwritten():
    snapshot("run", "--record=fit", "--max-draws=100", "--chains=1", *SAMPLER)
    before = Path("fit/journal.tsj").read_bytes()
    done = tourstop("run", "--record=fit", "--", "touch", "started")
    assert (done.returncode, Path("fit/journal.tsj").read_bytes()) == (1, before)
    assert "already holds a recording" in done.stderr
    assert not Path("started").exists()


def test_a_recording_makes_its_folders_and_opens_by_its_file():
    live = snapshot("run", "--record=runs/today/fit", "--chains=1", "--params=beta", *SAMPLER)
    assert figures(snapshot("summary", "runs/today/fit/journal.tsj")) == figures(live)
    assert "Not a directory" in tourstop("run", "--record", KEPT / "journal.tsj", "true").stderr


def test_a_cut_recording_does_not_end_cleanly():
    Path("cut").mkdir()
    Path("cut/journal.tsj").write_bytes((KEPT / "journal.tsj").read_bytes()[:1200])
    result = snapshot("summary", "cut")
    assert states(result) == ["died", "died"]
    assert "journal-torn" in warning_codes(result)


def test_a_full_disk_fails_the_run_and_spares_the_sampler():
    def limit_files():
        signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
        resource.setrlimit(resource.RLIMIT_FSIZE, (300_000, 300_000))

    script = f"{LIBEXEC / 'pump'} --draws=20000 && touch finished"
    done = tourstop("run", "--record=fit", "--", "sh", "-c", script, preexec_fn=limit_files)
    assert done.returncode == 1
    assert "cannot write the journal fit/journal.tsj" in done.stderr
    assert Path("finished").exists()
    result = snapshot("summary", "fit")
    assert result["received"] > 0
    assert "journal-torn" in warning_codes(result)
