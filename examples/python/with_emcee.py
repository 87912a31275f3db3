"""A straight line, fitted by emcee until its slope's credible interval is known well enough."""

import emcee
import numpy as np
import tourstop

rng = np.random.default_rng(1)
x = np.linspace(0, 10, 30)
y = 1 + 2 * x + rng.normal(size=x.size)


def log_density(line: np.ndarray) -> float:
    return -0.5 * np.sum((y - line[0] - line[1] * x) ** 2)


sampler = emcee.EnsembleSampler(16, 2, log_density)
start = rng.normal(size=(16, 2))
goal = "interval(slope, 0.9) +- 0.015"
tourstop.emcee.run_mcmc(sampler, start, until=goal, names=["intercept", "slope"])

result = tourstop.result(sampler)
print(result)
print(sampler.get_chain(discard=result["warmup"], flat=True).shape)
