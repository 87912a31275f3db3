import multiprocessing

import emcee
import numpy as np
import pytest
from python_package import EXAMPLES, import_tourstop, own_monitor, run_script  # noqa: F401

ts = import_tourstop()
WALKERS = 12


def normal(x):
    return -0.5 * np.einsum("ij,ij->i", x, x)


def ensemble(seed, log_density=normal, vectorize=True, **options):
    sampler = emcee.EnsembleSampler(WALKERS, 2, log_density, vectorize=vectorize, **options)
    coords = np.random.default_rng(seed).normal(1, 0.1, (WALKERS, 2))
    return sampler, emcee.State(coords, random_state=np.random.RandomState(seed).get_state())


def test_the_sampler_is_left_as_a_shorter_run_leaves_it():
    sampler, start = ensemble(1)
    last = ts.emcee.run_mcmc(sampler, start, until="mean(x[0]) +- 0.1")
    result = ts.result(sampler)
    assert result.met and sampler.iteration < 50_000
    assert np.array_equal(last.coords, sampler.get_last_sample().coords)
    used = sampler.get_chain(discard=result["warmup"])[: result["draws"] // WALKERS, :, 0]
    figures = result.parameter("x[0]")
    assert (figures["mean"], figures["sd"]) == pytest.approx((used.mean(), used.std(ddof=1)))

    sampler.run_mcmc(None, 10)
    plain, start = ensemble(1)
    plain.run_mcmc(start, sampler.iteration)
    assert np.array_equal(plain.get_chain(), sampler.get_chain())


def test_the_samplers_names_and_a_run_that_ends_by_itself():
    sampler, start = ensemble(
        2, lambda p: -(p["a"] ** 2) - p["b"] ** 2, False, parameter_names=["a", "b"]
    )
    ts.emcee.run_mcmc(sampler, start, 75, until="ess(b)>=1e6", thin_by=2)
    result = ts.result(sampler)
    assert (result.status, result["received"], sampler.iteration) == ("ended", 75 * WALKERS, 75)


class Herd(emcee.moves.Move):
    """One walker draws from the target, and each of the others takes its neighbour's place."""

    def propose(self, model, state):
        state.coords = np.roll(state.coords, 1, axis=0)
        state.coords[0] = model.random.normal(size=2)
        state.log_prob = normal(state.coords)
        return state, np.ones(WALKERS, bool)


def test_walkers_that_share_their_draws_do_not_count_as_independent():
    sampler, start = ensemble(3, moves=Herd())
    ts.emcee.run_mcmc(sampler, start, 3000, options={"warmup": 100})
    assert ts.result(sampler).parameter("x[0]")["mcse_mean"] == pytest.approx(2900**-0.5, rel=0.25)


def holds_the_truth(seed):
    goal, truth = [
        ("mean(x[0]) +- 0.09", 0),
        ("quantile(x[0], 0.9) +- 0.15", 1.281552),
        ("prob(x[0] > 1) +- 0.03", 0.158655),
    ][seed % 3]
    # This move mixes four times as fast as the default, which keeps 300 runs short.
    sampler, start = ensemble(seed, moves=emcee.moves.DEMove())
    ts.emcee.run_mcmc(sampler, start, until=goal, store=False)
    (found,) = ts.result(sampler)["goals"]
    assert found["state"] == "met"
    return found["lower"] <= truth <= found["upper"]


def test_intervals_at_the_stop_hold_the_truth():
    with multiprocessing.get_context("fork").Pool(2) as pool:
        held = sum(pool.map(holds_the_truth, range(300)))
    print(f"{held} of 300 intervals hold the truth")
    assert held >= 279


def test_the_example():
    assert "\nmet " in run_script((EXAMPLES / "with_emcee.py").read_text()).stdout
