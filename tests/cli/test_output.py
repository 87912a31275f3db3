"""The final text, --csv, --log, --on-stop, the plain progress line and the report's file."""

import csv
import json
import re
import subprocess
from pathlib import Path

import pytest
from harness import TOURSTOP, snapshot, tourstop, wait_for
from watching import AWKWARD_NAMES, slow_run, write_chains


@pytest.fixture
def chains():
    return write_chains(["mu", "tau"], draws=1000)


def test_text_gives_the_verdict_first_then_goals_warmup_and_table(chains):
    options = ["--warmup", "100", "--until", "mean(tau) +- 0.5", *chains]
    text = tourstop("summary", *options).stdout
    tau = snapshot("summary", *options)["parameters"][1]
    assert text.startswith("Done: the goal is met.\n")
    assert re.search(r"met +mean\(tau\)\+-0.5 +asymptotic, 95% confidence", text)
    assert "The first 100 of each chain were dropped as warm-up" in text
    assert re.search(r"Mean +MCSE +StdDev +5% +50% +95% +ESS_bulk +ESS_tail +R_hat", text)
    assert 0.01 <= tau["mcse_mean"] < 0.1
    assert re.search(rf"\ntau +{tau['mean']:.2f} +{tau['mcse_mean']:.3f} ", text)


def test_an_open_goal_says_what_holds_it_back(chains):
    done = tourstop("summary", "--until", "mean(tau) +- 0.001", *chains)
    assert done.returncode == 3
    assert done.stdout.startswith("Not done: the draws ran out, and the goal is still open.")
    assert re.search(r"Held back by +tau", done.stdout)


def test_csv_has_the_doubles_of_the_json(chains):
    rows = list(csv.DictReader(tourstop("summary", "--csv", *chains).stdout.splitlines()))
    parsed = [{k: v if k == "name" else float(v) for k, v in row.items()} for row in rows]
    assert parsed == snapshot("summary", *chains)["parameters"]


def test_awkward_names_stay_text():
    files = write_chains(AWKWARD_NAMES)
    name = ["--name", AWKWARD_NAMES[2]]
    text = tourstop("summary", *name, "--until", "mean(*) +- 0.001", *files).stdout
    assert AWKWARD_NAMES[0] in text
    assert not re.search(r"[\x00-\x09\x0b-\x1f]", text)
    rows = list(csv.reader(tourstop("summary", "--csv", *files).stdout.splitlines()))
    expected = [*AWKWARD_NAMES[:2], "red?[31m?]0;title?", "'=1+1"]
    assert [row[0] for row in rows[1:]] == expected


def test_the_log_is_appended_to(chains):
    results = [snapshot("summary", "--log", "log", *chains) for _ in range(2)]
    assert [json.loads(line) for line in Path("log").read_text().splitlines()] == results


def test_on_stop_reads_the_snapshot_and_keeps_out_of_the_json(chains):
    done = tourstop("summary", "--json", "--on-stop", "echo hello; cat > got; exit 4", *chains)
    assert json.loads(Path("got").read_text()) == json.loads(done.stdout)
    assert "hello" in done.stderr
    assert "exited with status 4" in done.stderr
    assert done.returncode == 0


@pytest.mark.parametrize(
    ("options", "status", "message"),
    [
        (["--json", "--csv"], 2, "choose one"),
        (["--web=70000"], 2, "at most 65535"),
        (["--log", "absent/log"], 1, "cannot open the log absent/log"),
        (["--log", "/dev/full"], 1, "cannot write the log /dev/full"),
        (["--report", "absent/r.html"], 1, "cannot write the report absent/r.html"),
        (["--report", "/dev/full"], 1, "cannot write the report /dev/full"),
    ],
)
def test_output_that_cannot_be_made_is_an_error(chains, options, status, message):
    done = tourstop("summary", *options, *chains)
    assert (done.returncode, message in done.stderr) == (status, True), done.stderr


def test_a_full_disk_is_an_error(chains):
    with open("/dev/full", "w") as full:
        done = subprocess.run([TOURSTOP, "summary", *chains], stdout=full, stderr=subprocess.PIPE)
    assert done.returncode == 1
    assert b"No space left" in done.stderr


def test_a_pipe_gets_plain_lines_and_the_log_gets_running_snapshots():
    errors = Path("errors")
    with errors.open("w") as err:
        words = [TOURSTOP, *slow_run("--log", "log")]
        process = subprocess.Popen(words, stdout=subprocess.PIPE, stderr=err, text=True)
    try:
        wait_for(lambda: re.search(r"draws in .*\d%.*held back by mu", errors.read_text()))
    finally:
        process.terminate()
        text = process.communicate(timeout=60)[0]
    assert text.startswith("Not done: stopped by hand")
    assert not re.search("[\x1b\r]", errors.read_text() + text)
    statuses = [json.loads(line)["status"] for line in Path("log").read_text().splitlines()]
    assert (set(statuses[:-1]), statuses[-1]) == ({"running"}, "stopped")


def report_data(path):
    return json.loads(Path(path).read_text().rpartition('id="report">')[2].split("</script>")[0])


def test_a_report_agrees_with_summary_and_has_a_history(chains):
    options = ["--until", "mean(mu) +- 0.06", *chains]
    assert snapshot("report", "-o", "r.html", *options) == snapshot("summary", *options)
    run = report_data("r.html")["run"]
    history = run["goals"][0]["entries"][0]["history"]
    intervals = zip(history["lower"], history["upper"], strict=True)
    widths = [high - low for low, high in intervals if low]
    assert len(widths) > 10
    assert widths[0] > 1.5 * widths[-1]
    assert "“mean(mu)+-0.06” (asymptotic; met)" in run["methods"]
    assert "Released under the MIT License" in Path("r.html").read_text()


def test_the_methods_never_claim_a_rule_that_was_not_satisfied(chains):
    tourstop("report", "-o", "r.html", "--until", "ess >= 1e6", *chains)
    assert "ended before this rule was satisfied" in report_data("r.html")["run"]["methods"]
    tourstop("report", "-o", "r.html", *chains)
    assert "No stopping rule was applied" in report_data("r.html")["run"]["methods"]


def test_a_report_of_a_recording_states_its_certificate():
    goal = ["--until", "quantile(beta, 0.5) +- 0.1"]
    live = snapshot("demo", "pump", "--record", "kept", *goal, status=0)
    assert snapshot("report", "-o", "r.html", *goal, "kept")["goals"] == live["goals"]
    run = report_data("r.html")["run"]
    assert "they hold at every sample size at once" in run["methods"]
    assert run["tour_lengths"][0]["bound"] > run["tour_lengths"][0]["observed"] > 0


def test_a_report_never_replaces_draws(chains):
    before = Path(chains[0]).read_text()
    done = tourstop("report", "-o", *chains)
    assert (done.returncode, Path(chains[0]).read_text()) == (2, before)
    assert "no HTML page" in done.stderr
