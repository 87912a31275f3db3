import arviz
import jax
import numpy as np
import numpyro
import numpyro.distributions as dist
import pytest
from arviz_figures import assert_figures_are_arvizs
from numpyro.infer import MCMC, NUTS
from python_package import EXAMPLES, import_tourstop, own_monitor, run_script  # noqa: F401

ts = import_tourstop()
numpyro.set_host_device_count(2)


def model(shift):
    scale = numpyro.sample("scale", dist.Gamma(5, 5))
    z = numpyro.sample("z", dist.Normal(shift).expand([2]))
    numpyro.deterministic("theta", scale * z)


def sampler(samples, chains=1, accept=0.8, **options):
    kernel = NUTS(model, target_accept_prob=accept)
    options |= {"num_chains": chains, "progress_bar": False}
    return MCMC(kernel, num_warmup=200, num_samples=samples, **options)


@pytest.mark.parametrize("method", ["sequential", "parallel"])
def test_sampling_ends_early_with_arvizs_figures(method):
    mcmc = sampler(10**7, 2, chain_method=method)
    assert ts.numpyro.run(mcmc, jax.random.key(1), 3.0, until="ess>=600") is mcmc
    result = ts.result(mcmc)
    assert result.met and mcmc.get_samples()["z"].shape == (2 * mcmc.num_samples, 2)
    assert mcmc.num_samples < 10**6
    assert_figures_are_arvizs(result, arviz.from_numpyro(mcmc, log_likelihood=False))


def test_the_draws_and_divergences_are_those_of_a_plain_run():
    plain, watched = (sampler(300, accept=0.2, thinning=2) for _ in range(2))
    arguments = {"shift": 1.0, "extra_fields": ("num_steps",)}
    plain.run(jax.random.key(2), **arguments)
    ts.numpyro.run(watched, jax.random.key(2), chunk_size=50, **arguments)
    for get in MCMC.get_samples, MCMC.get_extra_fields:
        jax.tree.map(
            lambda a, b: np.testing.assert_allclose(a, b, atol=1e-4), get(plain), get(watched)
        )
    result = ts.result(watched)
    assert (result.status, result["draws"]) == ("ended", 150)
    assert result["divergences"] == plain.get_extra_fields()["diverging"].sum() > 0

    watched.post_warmup_state = watched.last_state
    ts.numpyro.run(watched, watched.last_state.rng_key, chunk_size=75, **arguments)
    assert watched.last_state.i == 200 + 600


def test_the_example():
    printed = run_script((EXAMPLES / "with_numpyro.py").read_text()).stdout
    assert "\nmet " in printed and "Number of divergences: 0" in printed
