import numpy as np
import pymc as pm
import pytest
from arviz_figures import assert_figures_are_arvizs
from python_package import EXAMPLES, import_tourstop, own_monitor, run_script  # noqa: F401

ts = import_tourstop()


@pytest.fixture
def model():
    with pm.Model(coords={"side": ["left", "right"]}) as model:
        scale = pm.Gamma("scale", 5, 5)
        z = pm.Normal("z", dims="side")
        pm.Deterministic("theta", scale * z[:, None] + np.arange(2))
        yield model


def test_sampling_ends_early_with_every_chain_and_arvizs_figures(model):
    lengths = {}

    def note(trace, draw):
        lengths[draw.chain] = draw.draw_idx + 1

    goals = ["ess>=800", "mean(scale) +- 0.05", "mean(z[left]) +- 0.2"]
    data = ts.pymc.sample(until=goals, tune=300, chains=4, random_seed=1, callback=note)
    result = ts.result(data)
    assert (result.status, result["warmup"], result["warmup_rule"]) == ("met", 300, "marked")
    assert data.posterior.sizes["draw"] == min(lengths.values()) - 300 < 50_000
    assert data.posterior.attrs["tuning_steps"] == 300
    assert result["chain_states"][0]["ebfmi"] > 0.3
    assert_figures_are_arvizs(result, data)


def test_a_slow_chain_is_kept_and_divergences_are_passed_on(model, monkeypatch):
    from pymc.sampling import parallel

    receive, turns = parallel.ProcessAdapter.recv_draw, iter(range(10**9))

    def favour_one_chain(processes, timeout=3600):
        return receive(processes if next(turns) % 10 == 0 else processes[:1], timeout)

    monkeypatch.setattr(parallel.ProcessAdapter, "recv_draw", staticmethod(favour_one_chain))
    data = ts.pymc.sample(until="ess>=50", tune=100, chains=2, target_accept=0.1, random_seed=1,
                          options={"max_divergences": 20})  # fmt: skip
    result = ts.result(data)
    received = [chain["received"] for chain in result["chain_states"]]
    assert max(received) > 3 * min(received)
    used = data.sample_stats.diverging.isel(draw=slice(result["draws"] // 2))
    assert used.sizes["chain"] == 2 and result["divergences"] == used.sum() > 0
    assert not result.met


def test_one_chain_may_end_by_itself_with_a_compound_step():
    with pm.Model():
        pm.Normal("x", pm.Poisson("k", 3))
        trace = ts.pymc.sample(200, until="ess>=1e6", tune=50, chains=1, return_inferencedata=False)
    result = ts.result(trace)
    assert (result.status, result["draws"], len(trace)) == ("ended", 200, 200)
    assert result.parameter("k")["mean"] == pytest.approx(trace["k"].mean())


def test_what_cannot_work_is_refused_at_once(model):
    for arguments, words in [
        ({"chains": 4, "cores": 2}, "one after another"),
        ({"nuts_sampler": "numpyro"}, "nuts_sampler='pymc'"),
        ({"step": pm.DEMetropolis()}, "population samplers"),
        ({"until": "ess(scale_log__)>=100"}, "no column is named"),
    ]:
        with pytest.raises(ValueError, match=words):
            ts.pymc.sample(**arguments)


def test_the_example():
    assert "mean(theta[A])" in run_script((EXAMPLES / "with_pymc.py").read_text()).stdout
