"""A two-block Gibbs sampler that regenerates: the mean and precision of normal data, under the
prior 1 / precision."""

import random
import statistics

import tourstop

DATA = [4.1, 5.3, 3.8, 6.0, 5.1, 4.4, 5.7, 4.9]
SHAPE = len(DATA) / 2


def rate_given(mu: float) -> float:
    return sum((y - mu) ** 2 for y in DATA) / 2


rng = random.Random(1)
mu = centre = statistics.mean(DATA)
# The small set: any range of rates is valid, and one that the chain often visits is efficient.
low, high = rate_given(centre), rate_given(centre + 0.4)

with tourstop.attach(["mu", "precision"], until="mean(*) +- 0.02sd") as chain:
    while True:
        rate = rate_given(mu)
        precision = rng.gammavariate(SHAPE, 1 / rate)
        mu = rng.gauss(centre, (len(DATA) * precision) ** -0.5)
        regen = tourstop.gamma_gibbs_chance(precision, SHAPE, rate, low, high)
        if chain.push([mu, precision], regen):
            break
print(chain.result)
