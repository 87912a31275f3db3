"""The live view, as tmux shows it."""

import re
import subprocess
from pathlib import Path

from harness import LIBEXEC, wait_for
from watching import AWKWARD_NAMES, Terminal, serving, slow_run, write_chains

WHOLE_FRAME = r"(?s)Finishes +In about.*[▁-█]{8}.*chain 2 +running +[\d,]+ +\S+/s"


def test_the_frame_answers_first_follows_a_resize_and_leaves_only_the_result(private_folders):
    with Terminal(private_folders, *slow_run()) as terminal:
        screen = terminal.wait_for(WHOLE_FRAME)
        assert re.search(r"Health .*\n(.*\n)?Held back by +mu", screen)
        assert re.search(r"mean\(mu\)\+-0.0001 +[━─]+ +\d+% .*\d.* asymptotic", screen)
        assert "\x1b[36m" in terminal.screen("-e")
        for columns in (100, 120):
            terminal.tmux("resize-window", "-x", columns, "-y", 30)
            screen = terminal.wait_for(rf"(?m)^(?=.*Sampling).{{{columns - 1}}}$")
            assert screen.count("Sampling") == 1
        terminal.tmux("send-keys", "C-c")
        screen = terminal.wait_for("exit status 3")
    assert "Not done: stopped by hand" in screen
    assert not re.search("[━─▁-█]", screen)


def test_a_narrowed_window_gets_a_narrower_frame(private_folders):
    with Terminal(private_folders, *slow_run(), columns=120) as terminal:
        terminal.wait_for(WHOLE_FRAME)
        terminal.tmux("resize-window", "-x", 72)
        terminal.wait_for(r"(?m)^(?=.*Sampling.*draws).{71}$")
        assert terminal.tmux("capture-pane", "-p").count("worst first") == 1


def test_no_color_is_honoured(private_folders):
    with Terminal(private_folders, *slow_run(), environment=["NO_COLOR=1"]) as terminal:
        terminal.wait_for(WHOLE_FRAME)
        assert "\x1b" not in terminal.screen("-e")


def test_a_childs_output_is_not_garbled(private_folders):
    write_chains(["mu"], chains=1)
    script = """cat chain1.csv > out.csv
        for i in $(seq 40); do printf "line $i "; sleep 0.04; echo ends; done
        printf 'bar 1\\rbar 2'; until [ -e seen ]; do sleep 0.1; done"""
    words = ["run", "--follow", "out.csv", "--expect", "1", "--", "sh", "-c", script]
    with Terminal(private_folders, *words) as terminal:
        terminal.wait_for(r"(?s)bar 2.*chain 1")
        Path("seen").touch()
        screen = terminal.wait_for("exit status 0")
    assert "".join(f"line {i} ends\n" for i in range(1, 41)) + "bar 2\n" in screen
    assert "worst first" not in screen


def test_an_escape_in_a_name_does_nothing(private_folders):
    files = write_chains(AWKWARD_NAMES)
    words = ["follow", "--name", AWKWARD_NAMES[2], "--resume", "--expect", "2", *files]
    with Terminal(private_folders, *words, environment=["NO_COLOR=1"]) as terminal:
        assert terminal.wait_for("worst first").count("red?[31m?]0;title?") >= 2
        assert "\x1b" not in terminal.screen("-e")
        assert terminal.tmux("display-message", "-p", "#{pane_title}") != "title\n"


def test_top_shows_a_daemons_runs_in_a_terminal_a_pipe_and_a_page(private_folders):
    with serving("serve", "--until", "ess >= 1e9") as daemon:
        wait_for(lambda: any(path.is_socket() for path in private_folders.rglob("*")))
        for model in ("pump", "hmo"):
            subprocess.run([LIBEXEC / model, "--draws", "2000"], check=True, capture_output=True)
        wait_for(lambda: [run["status"] for run in daemon.get("snapshots")] == ["ended"] * 2)
        with Terminal(private_folders, "top", "pump") as terminal:
            terminal.wait_for(r"(?s)> pump +ended +2,000 draws.*(beta|lambda)")
            terminal.tmux("send-keys", "Up")
            terminal.wait_for(r"(?s)> hmo.*beta1.*[▁-█]{8}")
            terminal.tmux("send-keys", "q")
            terminal.wait_for("exit status 0")
        with serving("top") as top:
            query = "&id=1&parameter=0"
            assert top.get("plots", query)["chains"] == daemon.get("plots", query)["chains"]
            assert top.text("metrics") == daemon.text("metrics")
        assert "pump: Not done: the draws ran out" in Path("top.out").read_text()
