"""Watches running MCMC samplers, and stops them when the answer is good enough.

    with tourstop.attach(["mu", "tau"], until="ess>=1000") as chain:
        while not chain.push(x):
            x = step(x)
    print(chain.result)

The modules `pymc`, `emcee`, `numpyro` and `cmdstanpy` do this for those samplers.
"""

from . import cmdstanpy as cmdstanpy
from . import emcee as emcee
from . import numpyro as numpyro
from . import pymc as pymc
from ._chain import Chain, attach
from ._independence import IndependenceStep
from ._native import VERSION, MonitorWarning, cluster_chain, gamma_gibbs_chance
from ._options import Options, Settings
from ._result import Result, result
from ._summary import summary

__version__ = VERSION
__all__ = [
    "Chain",
    "IndependenceStep",
    "MonitorWarning",
    "Options",
    "Result",
    "Settings",
    "attach",
    "cluster_chain",
    "gamma_gibbs_chance",
    "result",
    "summary",
]
