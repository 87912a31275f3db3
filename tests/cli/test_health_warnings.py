"""Each sign of a sick sampler gets one warning, which names the place and gives advice."""

import numpy as np
import pytest
from harness import DATA, snapshot
from posterior import autoregressive, cauchy, write_chains

SHAPE = (4, 1000)


@pytest.fixture
def columns():
    random = np.random.default_rng(1)
    return {name: random.normal(size=SHAPE) for name in ("mu", "theta.1", "energy__")}


def warnings_of(columns, *options):
    result = snapshot("summary", "--warmup", 0, *options, *write_chains(columns))
    messages = {warning["code"]: warning["message"] for warning in result["warnings"]}
    assert len(messages) == len(result["warnings"])
    return messages


def test_a_healthy_run_has_none(columns):
    assert warnings_of(columns) == {}


def test_divergences():
    result = snapshot("summary", *sorted((DATA / "samples/cmdstan/divergent").glob("*_?.csv")))
    (message,) = (w["message"] for w in result["warnings"] if w["code"] == "divergences")
    assert "8 of 1600" in message
    assert "adapt_delta" in message


def test_tree_depth(tmp_path):
    text = (DATA / "samples/cmdstan/divergent/output_1.csv").read_text()
    (tmp_path / "shallow.csv").write_text(text.replace("max_depth = 10", "max_depth = 3"))
    result = snapshot("summary", "shallow.csv")
    assert any(w["code"] == "tree-depth" and "of 400" in w["message"] for w in result["warnings"])


def test_low_ebfmi(columns):
    columns["energy__"][2] = autoregressive(np.random.default_rng(2), 1, SHAPE[1], 0.95)
    energy = columns["energy__"][2]
    expected = np.sum(np.diff(energy) ** 2) / np.sum((energy - energy.mean()) ** 2)
    assert f"in chain 3 ({expected:.2f})," in warnings_of(columns)["low-ebfmi"]


def test_a_stuck_chain(columns):
    columns["theta.1"][1] = 0.5
    assert "theta[1] (chain 2)" in warnings_of(columns)["stuck-chain"]


def test_chains_that_disagree(columns):
    columns["mu"][3] += 1
    assert "mu (chain 4)" in warnings_of(columns)["chains-disagree"]


def test_copies_are_named_and_never_met(columns):
    for draws in columns.values():
        draws[3] = draws[1]
    assert "chain 4 repeats chain 2" in warnings_of(columns)["identical-chains"]
    snapshot("summary", "--until", "ess>=400", *write_chains(columns), status=3)


def test_non_finite_values(columns):
    columns["mu"][0, 500] = np.inf
    assert "values in mu." in warnings_of(columns)["non-finite"]


def test_heavy_tails_block_a_mean_but_not_a_quantile(columns):
    columns["mu"] = cauchy(columns["mu"])
    assert "quantiles" in warnings_of(columns)["heavy-tails"]
    files = write_chains(columns)
    result = snapshot("summary", "--until", "mean(mu)+-0.1sd", *files, status=3)
    assert "too heavy" in result["goals"][0]["obstacle"]
    snapshot("summary", "--until", "quantile(mu,0.5)+-0.1", *files, status=0)


def test_constants_are_counted_and_block_nothing(columns):
    columns |= {f"fixed.{i}": np.full(SHAPE, 2.5) for i in range(1, 8)}
    assert "fixed[1], fixed[2], fixed[3] and 4 more" in warnings_of(columns)["constant"]
    snapshot("summary", "--until", "ess>=400", *write_chains(columns), status=0)


def test_columns_beyond_the_memory_limit(columns):
    columns |= {f"extra.{i}": columns["mu"][:, ::-1] for i in range(1, 200)}
    columns = {name: draws[:, :200] for name, draws in columns.items()}
    assert "--max-memory" in warnings_of(columns, "--max-memory", "40M")["memory"]
