import importlib
import random
import sys
from collections.abc import Callable
from typing import Any, SupportsFloat

from . import _native
from ._arrays import as_buffer


def _converter(draws: object) -> Callable[[list[float]], Any]:
    """Gives states the type that a row of `draws` has: a number, a NumPy array or a list."""
    if as_buffer(draws).ndim == 1:
        return lambda values: values[0]
    first = draws[0] if isinstance(draws, list | tuple) and draws else draws
    if "numpy" in sys.modules and hasattr(first, "__array__"):
        array: Callable[[list[float]], Any] = importlib.import_module("numpy").array
        return array
    return list


class IndependenceStep:
    """An independence Metropolis step to mix into any sampler, which then regenerates.

    Its proposal is Student's t with four degrees of freedom, fitted to `early_draws`, which has a
    row for each draw. Push none of those, and give every chain the same ones. `log_density` is that
    of all the coordinates, which are continuous, up to a constant; it is -inf outside the support.
    """

    def __init__(self, log_density: Callable[[Any], SupportsFloat], early_draws: object) -> None:
        convert = self._convert = _converter(early_draws)
        self._density = lambda values: log_density(convert(values))
        self._step = _native.Independence(self._density, early_draws)

    def step(
        self, state: Any, rng: Any, log_density: SupportsFloat | None = None
    ) -> tuple[Any, float, float]:
        """The new state, its log density, and the `regen` to push with it.

        `rng` is the chain's own random.Random or NumPy generator. Giving the state's `log_density`
        saves one evaluation. Make the step on a schedule that ignores the state, and push 0 with
        other draws.
        """
        bits = (
            rng.getrandbits(64) if isinstance(rng, random.Random) else int.from_bytes(rng.bytes(8))
        )
        values, density, regen = self._step.step(self._density, state, log_density, bits)
        return self._convert(values), density, regen

    def log_weight(self, state: Any) -> float:
        """The log density less the logarithm of the proposal's normalised density."""
        return self._step.log_weight(self._density, state)

    def vouch(self, log_bound: float) -> float:
        """Vouches, before any step, that no state has a log weight above `log_bound`.

        Returns the `minorization` for a sampler that makes the step before every draw; divide it
        by k for one draw in k. Raises ValueError if an early draw or a proposal refutes the bound.
        """
        return self._step.vouch(self._density, log_bound)

    @property
    def centre(self) -> list[float]:
        """The proposal's centre."""
        return self._step.proposal()[0]

    @property
    def factor(self) -> list[list[float]]:
        """The lower triangular L whose L L' is the proposal's scale matrix."""
        centre, values = self._step.proposal()
        return [values[i : i + len(centre)] for i in range(0, len(values), len(centre))]
