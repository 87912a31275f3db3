import os
import signal
import threading
from pathlib import Path

import arviz
import pytest
from arviz_figures import assert_figures_are_arvizs
from cmdstanpy import CmdStanMCMC, CmdStanModel
from harness import wait_for
from processes import line_count
from python_package import EXAMPLES, import_tourstop, run_script
from real_samplers import stan_model

ts = import_tourstop()
DATA = {"work": 200}


@pytest.fixture
def model():
    return CmdStanModel(exe_file=stan_model())


@pytest.mark.parametrize("arguments", [{}, {"save_warmup": True, "thin": 2, "output_dir": "a b"}])
def test_sampling_ends_early_with_arvizs_figures(model, arguments):
    fit = ts.cmdstanpy.sample(model, DATA, until="ess>=600", seed=1, **arguments)
    result = ts.result(fit)
    assert isinstance(fit, CmdStanMCMC) and result.met and fit.num_draws_sampling < 50_000
    assert len(fit.step_size) == 4 and "theta[2]" in fit.summary().index
    assert_figures_are_arvizs(result, arviz.from_cmdstanpy(fit, coords={"theta_dim_0": [1, 2]}))


def test_a_run_that_ends_by_itself_is_a_plain_one_and_its_divergences_count(model):
    arguments = {"iter_sampling": 200, "chains": 2, "seed": 2, "adapt_delta": 0.1}
    fit = ts.cmdstanpy.sample(model, DATA, until="ess>=1e6", **arguments)
    assert (fit.draws() == model.sample(DATA, **arguments).draws()).all()
    assert ts.result(fit).status == "ended"
    assert ts.result(fit)["divergences"] == fit.method_variables()["divergent__"].sum() > 0


def test_mistakes_raise_errors_that_name_them(model):
    slow = {"data": {"work": 10**5}, "iter_sampling": 10**6}
    for arguments, error, words in [
        ({"parallel_chains": 2}, ValueError, "one after another"),
        ({"until": "ess(nu)>=100", **slow}, ValueError, "the nearest is 'mu'"),
        ({"data": {"work": -1}}, RuntimeError, "work is -1"),
        ({"options": {"max_time": 0.5}, "iter_warmup": 10**6, **slow}, RuntimeError, "in warm-up"),
    ]:
        with pytest.raises(error, match=words):
            ts.cmdstanpy.sample(model, **arguments)


def test_ctrl_c_stops_cmdstan_and_keeps_its_files(model):
    def interrupt():
        wait_for(lambda: sum(line_count(path) > 200 for path in Path().glob("out/*.csv")) == 2)
        os.kill(os.getpid(), signal.SIGINT)

    threading.Thread(target=interrupt).start()
    with pytest.raises(KeyboardInterrupt):
        ts.cmdstanpy.sample(model, {"work": 10**4}, chains=2, iter_sampling=10**7, output_dir="out")
    assert len(list(Path().glob("out/repaired/*.csv"))) == 2


def test_the_example():
    Path("data.json").write_text('{"work": 200}')
    source = stan_model().with_suffix(".stan")
    printed = run_script((EXAMPLES / "with_cmdstanpy.py").read_text(), source, "data.json").stdout
    assert "\nmet " in printed and "theta[2]" in printed
