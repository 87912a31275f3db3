"""A random walk that is certified, because an independence step with a bounded weight is mixed in.
The target is the log odds of 7 successes in 20 trials, under a flat prior on the chance."""

import math
import random

import tourstop

rng = random.Random(1)


def log_density(x: float) -> float:
    return 8 * x - 22 * (max(x, 0) + math.log1p(math.exp(-abs(x))))


def walk(x: float) -> float:
    proposal = rng.gauss(x, 1)
    return proposal if math.log(1 - rng.random()) < log_density(proposal) - log_density(x) else x


x = 0.0
early = [x := walk(x) for _ in range(2000)]
step = tourstop.IndependenceStep(log_density, early)

# Past 5 the weight only falls. Within, the log weight's slope is below 20, so it rises less than
# 0.01 between nodes.
bound = max(step.log_weight(node / 1000) for node in range(-5000, 5001)) + 0.01

with tourstop.attach(["x"], until="prob(x > 0) +- 0.01", minorization=step.vouch(bound)) as chain:
    while True:
        x, _, regen = step.step(walk(x), rng)
        if chain.push(x, regen):
            break
print(chain.result)
