"""Four random walks on a normal target, each in its own process, and all stopped together."""

import math
import multiprocessing
import random

import tourstop

CHAINS = 4
GOALS = ["ess >= 1000", "mean(mu) +- 0.05"]


def log_density(mu: float) -> float:
    return -((mu - 3) ** 2) / 2


def sample(number: int) -> tourstop.Result | None:
    rng = random.Random(number)
    mu = rng.uniform(-10, 10)
    with tourstop.attach(["mu"], until=GOALS, chain=number, chains=CHAINS) as chain:
        while not chain.push(mu):
            proposal = rng.gauss(mu, 2.4)
            if math.log(1 - rng.random()) < log_density(proposal) - log_density(mu):
                mu = proposal
    return chain.result


if __name__ == "__main__":
    with multiprocessing.Pool(CHAINS) as pool:
        print(pool.map(sample, range(1, CHAINS + 1), chunksize=1)[0])
