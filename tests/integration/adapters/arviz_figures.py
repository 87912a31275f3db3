import arviz
import pytest


def assert_figures_are_arvizs(result, data):
    """On the draws that the decision used, which `data` must hold, under ArviZ's own labels."""
    used = result["draws"] // result["chains"]
    assert data.posterior.sizes["chain"] == result["chains"]
    assert data.posterior.sizes["draw"] >= used
    posterior = data.posterior.isel(draw=slice(used)).astype(float)
    table = arviz.summary(posterior, round_to="none")
    names = [figures["name"] for figures in result["parameters"] if figures["name"] != "lp__"]
    assert sorted(names) == sorted(name.replace(", ", ",") for name in table.index)
    for name, row in table.rename(columns={"r_hat": "rhat"}).iterrows():
        figures = result.parameter(name)
        for key in "mean", "sd", "mcse_mean", "mcse_sd", "ess_bulk", "ess_tail", "rhat":
            assert figures[key] == pytest.approx(row[key], rel=1e-6), (name, key)
