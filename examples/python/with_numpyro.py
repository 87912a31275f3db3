"""A normal model, sampled by NumPyro until its parameters are known well enough."""

import jax
import numpyro
import numpyro.distributions as dist
import tourstop
from numpyro.infer import MCMC, NUTS


def model(y: jax.Array) -> None:
    mu = numpyro.sample("mu", dist.Normal(0, 10))
    sigma = numpyro.sample("sigma", dist.LogNormal(0, 1))
    numpyro.sample("y", dist.Normal(mu, sigma), obs=y)


y = 5 + jax.random.normal(jax.random.key(0), (40,))
mcmc = MCMC(
    NUTS(model), num_warmup=500, num_samples=100_000, num_chains=4, chain_method="vectorized"
)
tourstop.numpyro.run(mcmc, jax.random.key(1), y, until=["ess >= 2000", "mean(mu) +- 0.005"])

print(tourstop.result(mcmc))
mcmc.print_summary()
