"""The eight schools of Rubin (1981), sampled by PyMC until each effect is known well enough."""

import pymc as pm
import tourstop

effects = [28, 8, -3, 7, -1, 1, 18, 12]
errors = [15, 10, 16, 11, 9, 11, 10, 18]

if __name__ == "__main__":
    with pm.Model(coords={"school": list("ABCDEFGH")}):
        mu = pm.Normal("mu", 0, 5)
        tau = pm.HalfNormal("tau", 5)
        z = pm.Normal("z", dims="school")
        theta = pm.Deterministic("theta", mu + tau * z, dims="school")
        pm.Normal("y", theta, errors, observed=effects, dims="school")

        goals = ["ess >= 1000", "mean(theta[A]) +- 0.25"]
        trace = tourstop.pymc.sample(until=goals, chains=4, target_accept=0.95, random_seed=1)

    print(tourstop.result(trace))
    print(trace.posterior.sizes)
