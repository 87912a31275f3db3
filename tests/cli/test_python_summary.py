"""tourstop.summary gives the program's figures, however the draws are held."""

import array
import ctypes
import json

import numpy as np
import pytest
from harness import DATA, LIBEXEC, snapshot, tourstop, write_csv
from python_package import import_tourstop, run_script

ts = import_tourstop()
NAMES = ["a", "b", "c"]


def draws(*shape):
    return np.random.default_rng(1).normal(size=shape)


def figures(result):
    return {key: result[key] for key in ("status", "draws", "warmup", "goals", "parameters")}


@pytest.mark.parametrize("until", [[], ["ess>=2000", "quantile(b, 0.9) +- 0.1"]])
def test_arrays_and_files_give_the_programs_figures(until):
    x = draws(3, 7000, 3)
    x[:, :100] += 9
    paths = [write_csv(f"chain{i}.csv", NAMES, chain) for i, chain in enumerate(x)]
    expected = snapshot("summary", *(f"--until={goal}" for goal in until), *paths)
    assert expected["warmup"] >= 100
    variables = {name: x[:, :, i] for i, name in enumerate(NAMES)}
    for given in [(x, NAMES), (list(x), NAMES), (variables,), (paths,), ("chain*.csv",)]:
        assert figures(ts.summary(*given, until=until)) == figures(expected)


@pytest.mark.parametrize("dtype", [*"?bBhHiIlLefdg", ">f8", ">i2", ">f2", ">u4", object])
def test_every_type_is_read_as_its_numbers(dtype):
    x = (draws(2, 50, 3) * 30).astype(int if np.dtype(dtype).kind in "biu" else float).astype(dtype)
    assert ts.summary(x, warmup=0) == ts.summary(x.astype(float), warmup=0)


def unaligned(x):
    copy = np.ndarray(x.shape, float, bytearray(x.nbytes + 1), offset=1)
    copy[:] = x
    return copy


def in_records(x):
    records = np.zeros(x.shape, [("flag", "u1"), ("value", "f8")])
    records["value"] = x
    return records["value"]


@pytest.mark.parametrize(
    "arrange",
    [
        np.asfortranarray,
        unaligned,
        in_records,
        lambda x: x[::-1, ::-1, ::-1],
        lambda x: x[:, ::2, 1:],
        lambda x: x[:, 100:],
        lambda x: x[:, :, 1:2],
        lambda x: np.broadcast_to(x[:, :, :1], x.shape),
        lambda x: x.reshape(2, -1, 2, 2).swapaxes(2, 3),
    ],
)
def test_every_layout_is_read_as_its_numbers(arrange):
    x = arrange(draws(2, 9000, 4))
    assert ts.summary(x) == ts.summary(np.array(x, order="C"))


def test_draws_need_no_numpy():
    values = draws(200).tolist()
    expected = ts.summary(np.array(values))
    for given in values, array.array("d", values), (ctypes.c_double * 200)(*values):
        assert ts.summary(given) == expected
    code = "import sys, tourstop; tourstop.summary([[1, 2], [3, 4]]); print('numpy' in sys.modules)"
    assert run_script(code).stdout == "False\n"


def test_elements_are_named_by_pythons_indices():
    theta = draws(2, 200, 2, 3)
    result = ts.summary({"mu": draws(2, 200), "theta": theta}, warmup=0)
    assert [p["name"] for p in result["parameters"]][:3] == ["mu", "theta[0,0]", "theta[0,1]"]
    assert result.parameter("theta[1, 2]")["mean"] == pytest.approx(theta[..., 1, 2].mean())


def test_chains_may_have_different_lengths():
    assert ts.summary([draws(300, 2), draws(200, 2) + 0.1], warmup=0)["draws"] == 500


def test_packed_doubles_are_not_copied():
    code = """
import resource, numpy, tourstop
x = numpy.random.default_rng(1).random((1, 4_000_000, 2))
before = resource.getrusage(0).ru_maxrss
tourstop.summary(x, warmup=0), tourstop.summary(x[:, ::-1], warmup=0)
print((resource.getrusage(0).ru_maxrss - before) * 1024 / x.nbytes)
"""
    assert float(run_script(code).stdout) < 0.2


@pytest.mark.parametrize(
    ("given", "options", "error", "words"),
    [
        (draws(9, 2).astype(complex), {}, TypeError, "real numbers, not complex128"),
        (np.array(["1", "2"]), {}, TypeError, "real numbers"),
        (np.arange(5).astype("datetime64[s]"), {}, TypeError, "real numbers"),
        (np.ma.masked_equal([1.0, 2.0], 2), {}, ValueError, "masked"),
        ([1, None], {}, TypeError, "not NoneType"),
        ([[1, 2], [3]], {}, ValueError, "different lengths"),
        ([], {}, ValueError, "no draws"),
        (3.0, {}, ValueError, "one number"),
        (draws(4, 100), {}, ValueError, "4 chains of one parameter"),
        ({"a": draws(2, 9), "b": draws(2, 8)}, {}, ValueError, "same chains and draws"),
        (draws(9, 2), {"names": NAMES}, ValueError, "3 names, but a draw has 2"),
        (draws(9, 2), {"names": ["a", "a"]}, ValueError, "two columns are named 'a'"),
        (draws(9, 3), {"names": NAMES, "until": "ess(aa)>=9"}, ValueError, "nearest is 'a'"),
        (draws(9), {"confidence": 2}, ValueError, "confidence"),
        (draws(9), {"confidense": 0.9}, TypeError, "'confidense' is not an option"),
        ("absent.csv", {}, FileNotFoundError, "absent.csv"),
    ],
)
def test_bad_input_raises_the_usual_error(given, options, error, words):
    with pytest.raises(error, match=words):
        ts.summary(given, **options)


def test_a_samplers_files_and_a_recording_are_read():
    path = sorted(DATA.glob("samples/**/*.p"))[0]
    expected = snapshot("summary", "--warmup=25%", path)
    assert figures(ts.summary(path, warmup="25%")) == figures(expected)
    goal = "--until=ess>=500"
    live = snapshot("run", goal, "--record=kept", "--", LIBEXEC / "pump")
    assert figures(ts.summary("kept", until="ess>=500")) == figures(live)


def test_a_result_is_a_dictionary_that_prints_as_the_program_does():
    write_csv("x.csv", NAMES, draws(2000, 3))
    result = ts.summary("x.csv", until="ess>=500")
    assert result.met and json.loads(json.dumps(result)) == result
    printed = tourstop("summary", "--until=ess>=500", "--name=files", "x.csv").stdout
    assert f"{result}\n" == printed


def test_ctrl_c_ends_a_long_summary_and_a_forked_child_can_make_one():
    run_script(
        """
import os, signal, sys, numpy, tourstop
x = numpy.random.default_rng(1).normal(size=(4, 1000, 40))
expected = tourstop.summary(x)
for summarises in True, False:
    if not os.fork():
        sys.exit(summarises and tourstop.summary(x) != expected)
    assert os.wait()[1] == 0
signal.signal(signal.SIGALRM, signal.default_int_handler)
signal.setitimer(signal.ITIMER_REAL, 0.1)
try:
    tourstop.summary(numpy.broadcast_to(1.0, (10**13, 2)))
except KeyboardInterrupt:
    assert tourstop.summary(x) == expected
""",
        timeout=60,
    )


def test_walkers_that_move_together_count_as_one():
    x = draws(1, 4000, 1) + 0.01 * np.random.default_rng(2).normal(size=(16, 4000, 1))
    error = 4000**-0.5
    assert ts.summary(x, warmup=0).parameter("x[0]")["mcse_mean"] < error / 3
    joint = ts.summary(x, warmup=0, ensemble=True).parameter("x[0]")
    assert joint["mcse_mean"] == pytest.approx(error, rel=0.15)
    assert joint["sd"] == pytest.approx(1, rel=0.05)
