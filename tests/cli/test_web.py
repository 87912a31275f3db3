"""The HTTP server, without a browser."""

import json
import socket
import subprocess
from pathlib import Path

import pytest
from harness import SANITIZED, TOURSTOP, snapshot, tourstop, wait_for
from watching import AWKWARD_NAMES, program, serving, slow_run, write_chains


def port_of(server):
    return int(server.origin.rpartition(":")[2])


def test_nothing_is_read_or_stopped_without_the_token():
    with serving(*slow_run("--json")) as server:
        wait_for(lambda: server.get("runs")["runs"])
        near = server.token[:-1] + ("0" if server.token[-1] != "0" else "1")
        for token in ["", "&token=", f"&token={near}", f"&token={server.token[:-1]}"]:
            for path in ["", "metrics", "snapshots", "runs", "run", "table", "plots"]:
                assert server.request(f"/{path}?id=1{token}")[0] == 403
            assert server.request(f"/stop?id=1{token}", "POST")[0] == 403
        assert server.request(f"/stop?id=1&token={server.token}")[0] == 405
        assert server.request(f"/other?token={server.token}")[0] == 404
        assert server.get("run", "&id=99") is None
        assert server.get("plots", "&id=1&parameter=-1") is None
        assert server.get("snapshots")[0]["status"] == "running"

        bearer = {"Authorization": f"Bearer {server.token}"}
        assert server.request("/stop?id=1", "POST", bearer) == (200, "true")
        assert server.process.wait(60) == 3
    assert json.loads(Path("run.out").read_text())["status"] == "stopped"


def test_it_listens_on_loopback_with_a_new_token_each_time():
    with serving("serve") as first, serving("summary", *write_chains(["x"])) as second:
        sockets = [line.split() for line in Path("/proc/net/tcp").read_text().splitlines()]
        listening = [fields[1] for fields in sockets if fields[3] == "0A"]
        port = f":{port_of(first):04X}"
        assert [place for place in listening if place.endswith(port)] == ["0100007F" + port]
        assert len(first.token) == 32
        assert first.token != second.token
        taken = tourstop("summary", f"--web={port_of(first)}", "chain1.csv")
        assert (taken.returncode, "already in use" in taken.stderr) == (1, True)


def test_a_fixed_token_must_be_long(monkeypatch):
    monkeypatch.setenv("TOURSTOP_WEB_TOKEN", "short")
    assert "16 to 128" in tourstop("serve", "--web").stderr
    monkeypatch.setenv("TOURSTOP_WEB_TOKEN", "sixteen-letters_")
    with serving("serve") as server:
        assert server.request("/snapshots?token=sixteen-letters_") == (200, "[]")


def test_snapshots_and_metrics_agree_with_json_and_pass_promtool():
    name = "".join(AWKWARD_NAMES) + "\n"
    goals = ["--until", "ess>=1e6", "--until", "rhat<1.1", "--until", "ess>=1e6"]
    options = ["--name", name, *goals, *write_chains(AWKWARD_NAMES)]
    expected = snapshot("summary", *options)
    with serving("summary", *options) as server:
        wait_for(lambda: server.get("snapshots") == [expected])
        metrics = server.text("metrics")
    samples = [line for line in metrics.splitlines() if not line.startswith("#")]
    values = {line.split("{")[0]: float(line.split()[-1]) for line in samples}
    assert values["tourstop_draws"] == expected["draws"]
    assert values["tourstop_highest_rhat"] == max(p["rhat"] for p in expected["parameters"])
    assert r"say \"a\\b\"red?[31m" in samples[0]
    command = [program("promtool"), "check", "metrics"]
    checked = subprocess.run(command, input=metrics, text=True, capture_output=True)
    assert (checked.returncode, checked.stdout + checked.stderr) == (0, "")


@pytest.mark.skipif(SANITIZED, reason="the sanitizer holds on to freed memory")
def test_a_stalled_browser_costs_no_growing_memory():
    with serving("summary", *write_chains([f"x{i}" for i in range(300)], draws=50)) as server:
        wait_for(lambda: server.get("snapshots"))
        assert len(server.text("snapshots")) > 50_000

        def resident_kb():
            status = Path(f"/proc/{server.process.pid}/status").read_text()
            return int(status.split("VmRSS:")[1].split()[0])

        # Together the answers would take over 50 MB, and none of them is read.
        before = resident_kb()
        request = f"GET /snapshots?token={server.token} HTTP/1.1\r\nHost: localhost\r\n\r\n"
        with socket.create_connection(("127.0.0.1", port_of(server))) as stalled:
            for _ in range(100):
                stalled.sendall(10 * request.encode())
                assert server.get("runs")["runs"]
            assert resident_kb() - before < 5000


def test_commands_that_serve_nothing_load_no_http_library():
    assert "libmicrohttpd" not in subprocess.check_output(["ldd", TOURSTOP], text=True)
