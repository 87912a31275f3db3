"""Every allocation and every write fails in its turn. The program must then give the right result
or a clean error, and leak nothing."""

import json
import os
import random
import shutil
import signal
import subprocess
import time
from collections import Counter, namedtuple
from pathlib import Path

import pytest
import zmq
from daemons import ASK, DRAWS, ERROR, HEADER, SNAPSHOT, figures, frame, hello
from harness import BUILD, DATA, LIBEXEC, SANITIZED, TOURSTOP, warning_codes, write_csv
from recordings import decision_in, draws

pytest_plugins = ["daemons"]
pytestmark = pytest.mark.skipif(SANITIZED, reason="a sanitizer has its own malloc")

INJECTOR = BUILD / "lib" / "libfault-injector.so"
PATIENCE = 60
Outcome = namedtuple("Outcome", "status said result")


def start(arguments, fault, program=TOURSTOP):
    shutil.rmtree("made", ignore_errors=True)
    Path("made").mkdir()
    with open("out", "w") as out, open("err", "w") as err:
        command = [program, *arguments]
        return subprocess.Popen(command, stdout=out, stderr=err, env=os.environ | fault)


def finish(process):
    try:
        return process.wait(PATIENCE)
    except subprocess.TimeoutExpired:
        process.kill()
        process.wait()
        return "a hang"


def essence(text):
    result = json.loads(text)
    return figures(result), sorted(warning_codes(result))


def or_trouble(read):
    try:
        return read()
    except (ValueError, LookupError, OSError, AssertionError) as trouble:
        return trouble


def command(*arguments, program=TOURSTOP, read=lambda: essence(Path("out").read_text())):
    def scenario(fault):
        status = finish(start(arguments, fault, program))
        return Outcome(status, Path("err").read_text(), or_trouble(read))

    scenario.program = program
    return scenario


def read_recording():
    assert figures(decision_in("made/fit")) == figures(json.loads(Path("out").read_text()))
    return figures(decision_in("made/fit"))


def converse(process, socket):
    """Plays a sampler until it gets its result or an error. Like a client, it says things again."""
    source = random.Random(1)
    rows = draws(0, 1, [[source.gauss(0, 1), i % 2] for i in range(2000)]).payload
    greeting = hello(1, ["x", "regen__"], ["--until=mean(x)+-1"])
    deadline = time.monotonic() + PATIENCE
    while process.poll() is None and time.monotonic() < deadline:
        for message in (greeting, frame(DRAWS, 1, 0, 1, rows), frame(ASK, 1)):
            socket.send(message)
        while socket.poll(20):
            reply = socket.recv()
            if reply and (kind := HEADER.unpack_from(reply)[2]) in (SNAPSHOT, ERROR):
                return kind, reply[HEADER.size :].decode(errors="replace")
    return None, "no answer"


def serve(fault):
    address = f"ipc://{os.environ['XDG_RUNTIME_DIR']}/socket"
    process = start(["serve", "--listen", address, "--state=made/state"], fault)
    with zmq.Context() as context, context.socket(zmq.DEALER) as socket:
        socket.linger, socket.reconnect_ivl, socket.sndhwm = 0, 2, 0
        socket.connect(address)
        kind, text = converse(process, socket)
    process.send_signal(signal.SIGTERM)
    status = finish(process)
    # A run that fails is no failure of the daemon, if its sampler is told why.
    if status == 0 and (kind == ERROR or '"status":"failed"' in text):
        return Outcome(1, text, None)
    return Outcome(status, Path("err").read_text(), or_trouble(lambda: essence(text)))


def calculator(*arguments):
    return command(
        *arguments, program=LIBEXEC / "tourstop-calc", read=lambda: Path("out").read_text()
    )


SCENARIOS = {
    "summary": command("summary", "--json", "--until=mean(x)+-1", "1.csv", "2.csv"),
    "text": command("summary", "1.csv", read=lambda: Path("out").read_text()),
    "replay": command("summary", "--json", DATA / "recording-v1"),
    "export": command(
        *("export", DATA / "recording-v1", "-o", "made/{chain}.csv"),
        read=lambda: Path("made/2.csv").read_text(),
    ),
    "run": command(
        *("run", "--json", "--record=made/fit", "--params=beta", "--until=ess>=100", "--chains=1"),
        *("--", LIBEXEC / "pump", "--seed=1", "--draws=2000"),
        read=read_recording,
    ),
    "follow": command(
        *("run", "--json", "--record=made/fit", "--log=made/log", "--follow=made/1.csv"),
        *("--expect=1", "--", "cp", "1.csv", "made/1.csv"),
        read=lambda: (read_recording(), essence(Path("made/log").read_text().splitlines()[-1])),
    ),
    "serve": serve,
    "report": command(
        "report",
        "-o",
        "made/page.html",
        "short.csv",
        read=lambda: Path("made/page.html").read_text(),
    ),
    "bound": calculator("bound", "--drift=lambda=0.61,K=3.05,eps=0.287"),
    "chain": calculator("chain", "walk.csv"),
    "compare": calculator("compare", "1.csv", "--vs", "2.csv"),
}


def attempt(scenario, kind, lasts=False, stack="", at=0):
    fault = {"LD_PRELOAD": str(INJECTOR), "FAULT_REPORT": "report", "FAULT_KIND": kind}
    fault |= {"FAULT_STACK": stack, "FAULT_AT": str(at)} | ({"FAULT_LASTS": "1"} if lasts else {})
    outcome = scenario(fault)
    report = {"event": [], "leak": []}
    for line in Path("report").read_text().splitlines():
        word, calls = line.split(maxsplit=1)
        report[word].append(calls)
    return outcome, report


def functions(stack, program):
    names = subprocess.check_output(["addr2line", "-fe", program, *stack.split()], text=True)
    return " < ".join(names.splitlines()[::2])


def complaint(outcome, report, normal, kind, program=TOURSTOP):
    if outcome.status not in (normal.status, 1):
        return f"exit status {outcome.status}: {outcome.said[-200:]!r}"
    if report["leak"]:
        return f"a leak from {functions(report['leak'][0], program)}"
    names_cause = ("memory" if kind == "memory" else "No space left") in outcome.said
    if outcome.status == 1:
        return None if names_cause else f"an error without its cause: {outcome.said[-200:]!r}"
    if outcome.result != normal.result:
        return f"success with another result: {str(outcome.result)[-100:]!r}"
    return None


CASES = [(name, kind, False) for name in SCENARIOS for kind in ("memory", "disk")]
CASES += [(name, "disk", True) for name in SCENARIOS]
CASES += [(name, "memory", True) for name in ("summary", "follow", "serve")]


@pytest.fixture
def inputs(monkeypatch):
    monkeypatch.setenv("TOURSTOP_PATIENCE", "120")
    source = random.Random(1)
    for chain in (1, 2):
        write_csv(f"{chain}.csv", "x", [[source.gauss(0, 1)] for _ in range(500)])
    write_csv("short.csv", "x", [[source.gauss(0, 1)] for _ in range(110)])
    write_csv("walk.csv", "a,b,c", [[0.5, 0.5, 0], [0.25, 0.5, 0.25], [0, 0.5, 0.5]])


@pytest.mark.parametrize(("name", "kind", "lasts"), CASES)
def test_each_failure_in_turn(name, kind, lasts, inputs):
    normal, report = attempt(SCENARIOS[name], kind)
    assert (normal.status, report["leak"]) == (0, []), normal.said
    assert not isinstance(normal.result, Exception)
    problems, failures, program = [], 0, getattr(SCENARIOS[name], "program", TOURSTOP)
    for stack, count in Counter(report["event"]).items():
        for at in [1] if lasts else range(1, count + 1):
            outcome, report = attempt(SCENARIOS[name], kind, lasts, stack, at)
            failures += outcome.status == 1
            if problem := complaint(outcome, report, normal, kind, program):
                problems.append(f"call {at} from {functions(stack, program)}: {problem}")
                print(problems[-1], flush=True)
                break
    assert failures > 0
    assert not problems


@pytest.mark.parametrize("name", ["summary", "run", "follow", "serve"])
def test_a_failure_within_zeromq_or_libuv_gives_no_wrong_result(name, inputs):
    """They abort on most, which to a sampler is a crash of the monitor like any other."""
    normal, report = attempt(SCENARIOS[name], "library")
    assert normal.status == 0 and report["event"]
    problems = []
    for stack, count in Counter(report["event"]).items():
        for at in range(1, min(count, 10) + 1):
            outcome, report = attempt(SCENARIOS[name], "library", False, stack, at)
            aborted = outcome.status == -signal.SIGABRT
            if not aborted and (problem := complaint(outcome, report, normal, "memory")):
                problems.append(f"call {at} from {stack}: {problem}")
    assert not problems


def test_a_sampler_goes_on_after_each_failure_in_its_client(stage, monkeypatch):
    stage.serve("--until=ess>=100", "--params=beta")
    client = BUILD / "lib" / "libtourstop-client.so"
    monkeypatch.setenv("FAULT_OBJECT", client.name)
    pump = command("--draws=1e5", program=LIBEXEC / "pump", read=lambda: None)
    normal, report = attempt(pump, "memory")
    assert (normal.status, report["leak"]) == (0, []) and report["event"]
    for stack, count in Counter(report["event"]).items():
        for at in range(1, count + 1):
            outcome, report = attempt(pump, "memory", False, stack, at)
            assert (outcome.status, report["leak"]) == (0, []), functions(stack, client)
            assert outcome.said == normal.said or "memory" in outcome.said
