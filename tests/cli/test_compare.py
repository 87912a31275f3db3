"""The command compare, on autoregressions whose asymptotic variances are known."""

import numpy as np
import pytest
from harness import DATA, snapshot, tourstop, warning_codes, write_csv
from scipy.signal import lfilter


@pytest.fixture(autouse=True)
def one_thread(monkeypatch):
    monkeypatch.setenv("OPENBLAS_NUM_THREADS", "1")


def autoregression(seed, correlation, draws=20000):
    noise = np.random.default_rng(seed).normal(size=draws + 200)
    return lfilter([np.sqrt(1 - correlation**2)], [1, -correlation], noise)[200:]


def table(name, **columns):
    return write_csv(name, list(columns), np.column_stack(list(columns.values())))


def by_name(result):
    return {parameter["name"]: parameter for parameter in result["parameters"]}


def test_it_finds_the_slow_direction_and_matches_columns_by_name():
    def run(name, seed, slow, order):
        u, v = autoregression(seed, slow), autoregression(seed + 100, 0)
        columns = {"x": u + v, "y": 10 * (v - u), "z": autoregression(seed + 300, 0.5)}
        return table(name, **{key: columns[key] for key in order})

    a = [run(f"a{k}.csv", k, 0.8, "xyz") for k in (1, 2)]
    b = [run(f"b{k}.csv", k, 0, "zyx") for k in (3, 4)]
    result = snapshot("compare", *a, "--vs", *b, "--confidence", "0.999")
    assert result["agree"] and (result["a"]["chains"], result["b"]["chains"]) == (2, 2)
    for name, exact in {"x": 1 / 5, "y": 1 / 5, "z": 1}.items():
        assert by_name(result)[name]["lower"] < exact < by_name(result)[name]["upper"] < 2 * exact
    witness = result["witness"]
    assert witness["lower"] < 1 / 9 < witness["upper"]
    assert witness["weights"]["y"] / witness["weights"]["x"] == pytest.approx(-0.1, rel=0.4)


def test_it_sees_another_mean_or_spread():
    x = [autoregression(seed, 0.3) for seed in range(6)]
    a = table("a.csv", same=x[0], moved=x[1], wider=x[2], fixed=0 * x[0] + 0.1, only=x[0])
    b = table("b.csv", same=x[3], moved=x[4] + 0.2, wider=1.2 * x[5], fixed=0 * x[0] + 0.1)
    result = snapshot("compare", a, "--vs", b)
    assert [p["agree"] for p in result["parameters"]] == [True, False, False, True]
    assert result["agree"] is False and by_name(result)["fixed"]["ratio"] is None
    assert {"runs-disagree", "unmatched"} <= set(warning_codes(result))
    assert " NO" in tourstop("compare", a, "--vs", b).stdout


def test_it_drops_the_warm_up_that_summary_drops():
    a = table("a.csv", x=autoregression(1, 0.5) + 500 * 0.95 ** np.arange(20000))
    result = snapshot("compare", a, "--vs", table("b.csv", x=autoregression(2, 0.5)))
    summary = snapshot("summary", a)
    assert result["a"]["warmup"] == summary["warmup"] > 0
    assert result["parameters"][0]["mean_a"] == pytest.approx(summary["parameters"][0]["mean"])
    assert result["agree"]


def test_a_run_that_has_not_mixed_gets_no_ratio():
    a, b = table("a.csv", x=np.cumsum(autoregression(1, 0))), table("b.csv", x=autoregression(2, 0))
    result = snapshot("compare", a, "--vs", b)
    assert (result["agree"], result["witness"], result["parameters"][0]["ratio"]) == (None,) * 3
    assert "effective draws" in result["parameters"][0]["why_not"]


def test_it_reads_a_real_sampler():
    files = sorted((DATA / "samples" / "cmdstan" / "normal").glob("output_*.csv"))
    result = snapshot("compare", files[0], "--vs", files[0])
    summary = snapshot("summary", files[0])
    assert result["a"]["draws"] == summary["draws"]
    assert {p["ratio"] for p in result["parameters"]} - {None} == {1}


def test_mistakes_are_named():
    a, b = table("a.csv", x=autoregression(1, 0)), table("b.csv", y=autoregression(2, 0))
    short = table("c.csv", x=autoregression(3, 0, draws=20))
    for words, status, message in [
        ([a, b], 2, "--vs"),
        ([a, "--vs", b], 1, "in common"),
        ([a, "--vs", short], 1, "run B: it has 20 draws"),
        ([a, "--vs", "absent.csv"], 1, "absent.csv"),
    ]:
        done = tourstop("compare", *words)
        assert (done.returncode, done.stdout) == (status, "")
        assert message in done.stderr


def test_a_run_too_short_for_a_faint_slow_part_says_so():
    slow = 0.1 * autoregression(1, 0.999)
    noise = [autoregression(seed, 0) for seed in range(2, 6)]
    a = table("a.csv", x=noise[0] + slow, y=noise[1])
    result = snapshot("compare", a, "--vs", table("b.csv", x=noise[2], y=noise[3]), "--warmup", "0")
    x, y = result["parameters"]
    assert (x["ratio"], x["why_not"]) == (None, "run A is too short for its slowest part")
    assert y["lower"] < 1 < y["upper"]
