"""Where a daemon may listen, and who may speak to it. Every address is the test's own."""

import socket

import pytest
from daemons import runs, wait_for_run
from harness import tourstop, wait_for

pytest_plugins = ["daemons"]

LOOPBACK = "--listen=tcp://127.0.0.1:*"


def refusal(*arguments):
    done = tourstop("serve", "--idle-exit=1", *arguments, timeout=60)
    assert done.returncode in (1, 2) and "listening at tcp" not in done.stderr
    return done.stderr


@pytest.fixture
def keys():
    for name in ("monitor", "me", "colleague", "stranger"):
        assert tourstop("keygen", name).returncode == 0


def test_tcp_needs_keys_or_trust_and_trust_is_for_loopback():
    assert "--trust-local-users" in refusal(LOOPBACK)
    assert "--trust-local-users" in refusal("--listen=tcp://localhost:*")
    # No such interface exists, so nothing could be opened even if the guard failed.
    for host in ("nowhere0", "127.0.0.1x"):
        assert "anyone who can reach" in refusal(f"--listen=tcp://{host}:*", "--trust-local-users")
    assert "neither ipc" in refusal("--listen=inproc://x")


def test_trusted_loopback_stops_a_sampler(stage):
    address = stage.serve(LOOPBACK, "--trust-local-users").address
    assert stage.sample("--until=ess>=100", "--rate=1e4", TOURSTOP_ADDRESS=address).stopped()


def test_ipc_needs_a_private_folder(private_folders):
    folder = private_folders / "open"
    folder.mkdir()
    folder.chmod(0o755)
    assert "not a private folder" in refusal(f"--listen=ipc://{folder}/socket")
    assert not list(folder.iterdir())
    assert "full path" in refusal(f"--listen=ipc://@{private_folders.name}")
    assert "107 bytes" in refusal(f"--listen=ipc://{private_folders}/{'x' * 110}")


def test_a_client_distrusts_a_default_folder_that_is_not_private(stage, private_folders):
    (private_folders / "tourstop").mkdir()
    (private_folders / "tourstop").chmod(0o777)
    sampler = stage.sample("--draws=10")
    assert sampler.report()["chains"][0]["pushed"] == 10
    assert "not a private folder" in sampler.errors


def test_a_daemon_takes_nobodys_file_socket_or_state(stage, private_folders):
    notes = private_folders / "notes"
    notes.write_text("precious")
    assert "is not a socket" in refusal(f"--listen=ipc://{notes}")
    assert notes.read_text() == "precious"
    with socket.socket(socket.AF_UNIX) as other:
        other.bind(str(private_folders / "other"))
        other.listen()
        assert "another program" in refusal(f"--listen=ipc://{private_folders}/other")
        assert (private_folders / "other").is_socket()

    stage.serve()
    assert "another monitor is serving" in refusal("--state=elsewhere")
    assert "own --state" in refusal(f"--listen=ipc://{private_folders}/second")
    assert runs() == []


@pytest.mark.usefixtures("keys")
def test_keys_are_checked_and_never_overwritten(tmp_path):
    secret = tmp_path / "me.key"
    before = secret.read_text()
    assert "never overwritten" in tourstop("keygen", "me").stderr and secret.read_text() == before
    assert secret.stat().st_mode & 0o077 == 0
    assert "go together" in refusal(LOOPBACK, "--key=monitor.key")
    assert "monitor.pub:1: expected a secret" in refusal("--key=monitor.pub", "--allow=me.pub")
    assert "me.key:1: expected a public" in refusal("--key=monitor.key", "--allow=me.key")
    secret.chmod(0o644)
    assert "chmod 600" in refusal("--key=me.key", "--allow=me.pub")


@pytest.mark.usefixtures("keys")
def test_only_allowed_keys_can_push_read_or_stop(stage, tmp_path):
    listed = (tmp_path / "colleague.pub").read_text() + (tmp_path / "me.pub").read_text()
    (tmp_path / "allowed").write_text("# the group\r\n\r\n" + listed.replace("\n", " a note\r\n"))
    daemon = stage.serve(LOOPBACK, "--listen=default", "--key=monitor.key", "--allow=allowed")
    where = {"TOURSTOP_ADDRESS": daemon.address}
    mine = {"TOURSTOP_KEY": "me.key", "TOURSTOP_SERVER_KEY": "monitor.pub"}
    member = stage.sample("--run=fit", "--rate=1000", **where, **mine)
    wait_for_run(lambda run: run["received"])

    outsiders = []
    for pair in ((), ("stranger.key", "monitor.pub"), ("me.key", "stranger.pub")):
        theirs = dict(zip(mine, pair, strict=False))
        outsiders.append(stage.sample("--run=outsider", "--draws=9", **where, **theirs))
        given = [f"--key={pair[0]}", f"--server-key={pair[1]}"] if pair else []
        for command in (["status"], ["stop", "fit"]):
            done = tourstop(*command, f"--address={daemon.address}", "--timeout=0.4", *given)
            assert (done.returncode, done.stdout) == (1, "") and "keys" in done.stderr
    for outsider in outsiders:
        assert not outsider.stopped() and "no monitor answers" in outsider.errors
    wait_for(lambda: "which no --allow file holds" in daemon.errors)
    assert [(run["run"], run["status"]) for run in runs()] == [("fit", "running")]

    allowed = ("--key=colleague.key", "--server-key=monitor.pub", f"--address={daemon.address}")
    assert tourstop("stop", "fit", *allowed).returncode == 0
    assert member.stopped()
