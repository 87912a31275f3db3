"""NumPyro's `MCMC.run`, which ends once the goals are settled.

NumPyro has no callback, and compiles again for each call of `run`. So the kernel is driven here,
by one compiled loop, a chunk of draws at a time. The draws are those that `run` would have made.
"""

import functools
import operator
from collections.abc import Callable, Sequence
from typing import Any

from . import _native
from ._arrays import indexed_names
from ._options import Options, Strings, split
from ._result import keep_result
from ._run import Run

_OWN_COLUMNS = {"diverging": "divergent__", "energy": "energy__"}


def _warm_up(mcmc: Any, rng_key: Any, *args: Any, **kwargs: Any) -> Any:
    """The state from which to sample."""
    import jax

    state = mcmc.post_warmup_state
    if state is not None:
        if mcmc.num_chains > 1 and not mcmc.sampler.is_ensemble_kernel:
            one_key = jax.numpy.shape(jax.random.key_data(rng_key)) == (2,)
            rng_key = jax.random.split(rng_key, mcmc.num_chains) if one_key else rng_key
        kwargs.pop("init_params")
        mcmc._args, mcmc._kwargs = args, kwargs
        return state._replace(rng_key=rng_key)
    most, mcmc.num_samples = mcmc.num_samples, mcmc.thinning  # or it reserves room for them all
    try:
        mcmc.warmup(rng_key, *args, **kwargs)
    finally:
        mcmc.num_samples, mcmc.post_warmup_state = most, None
    return mcmc.last_state


def _over_chains(mcmc: Any, advance: Callable[[Any], Any]) -> Any:
    """Compiles `advance` for all chains, so that what it collects has the axes (chain, draw)."""
    import jax

    def rearranged(rearrange: Callable[[Any], Any], state: Any) -> Any:
        state, collected = advance(state)
        return state, jax.tree.map(rearrange, collected)

    if mcmc.num_chains == 1:
        return jax.jit(functools.partial(rearranged, lambda x: x[None]))
    if mcmc.chain_method == "vectorized":
        return jax.jit(functools.partial(rearranged, lambda x: x.swapaxes(0, 1)))
    if mcmc.chain_method == "sequential":
        return jax.jit(functools.partial(jax.lax.map, advance))
    return (jax.pmap if mcmc.chain_method == "parallel" else mcmc.chain_method)(advance)


def _compile(mcmc: Any, fields: list[str], length: int) -> Any:
    import jax

    kernel, args, kwargs = mcmc.sampler, mcmc._args, mcmc._kwargs
    constrain = mcmc.postprocess_fn or kernel.postprocess_fn(args, kwargs)
    if mcmc.num_chains > 1 and mcmc.chain_method == "vectorized":
        constrain = jax.vmap(constrain)

    def draw(state: Any, _: None) -> tuple[Any, dict[str, Any]]:
        state = jax.lax.fori_loop(
            0, mcmc.thinning, lambda _, last: kernel.sample(last, args, kwargs), state
        )
        collected = {field: operator.attrgetter(field)(state) for field in fields}
        return state, collected | {kernel.sample_field: constrain(collected[kernel.sample_field])}

    return _over_chains(mcmc, lambda state: jax.lax.scan(draw, state, length=length))


def _columns(mcmc: Any, chunk: dict[str, Any]) -> dict[str, Any]:
    sites = chunk[mcmc.sampler.sample_field]
    own = {column: chunk[field] for field, column in _OWN_COLUMNS.items() if field in chunk}
    return (sites if isinstance(sites, dict) else {"x": sites}) | own


def _attach(mcmc: Any, columns: dict[str, Any], until: Strings, options: Options | None) -> Run:
    names = [name for site, x in columns.items() for name in indexed_names(site, x.shape[2:])]
    facts = {"thinned": mcmc.thinning > 1, "ensemble": mcmc.sampler.is_ensemble_kernel}
    return Run(names, mcmc.num_chains, until, options, marks_warmup=mcmc.num_warmup > 0, **facts)


def _keep(mcmc: Any, chunks: list[dict[str, Any]], state: Any) -> None:
    """Leaves `mcmc` as a run of this length would."""
    import jax
    import numpy

    states = jax.tree.map(lambda *parts: jax.device_put(numpy.concatenate(parts, axis=1)), *chunks)
    mcmc._states, mcmc._states_flat, mcmc._last_state = states, None, state
    mcmc.num_samples = jax.tree.leaves(states)[0].shape[1] * mcmc.thinning
    mcmc._set_collection_params()


def run(
    mcmc: Any,
    rng_key: Any,
    *args: Any,
    until: Strings = (),
    options: Options | None = None,
    chunk_size: int = 100,
    extra_fields: Sequence[str] = (),
    init_params: Any = None,
    **kwargs: Any,
) -> Any:
    """As `mcmc.run`, and returns `mcmc`, whose `num_samples` falls to the number that were made.

    All chains advance together, `chunk_size` draws at a time, whatever the `chain_method`.
    `tourstop.result(mcmc)` gives the final snapshot.
    """
    import jax
    import numpy

    _native.check_options(split(until, options or {}, Options)[0], [])
    left = mcmc.num_samples // mcmc.thinning
    if chunk_size < 1 or left < 1:
        raise ValueError("chunk_size and num_samples must allow at least one draw")
    state = _warm_up(mcmc, rng_key, *args, init_params=init_params, **kwargs)
    kernel = mcmc.sampler
    kept = [kernel.sample_field, *kernel.default_fields, *(f for f in extra_fields if f[0] != "~")]
    removed = {field.partition(".")[2] for field in extra_fields if field[0] == "~"}
    fields = kept + [field for field in _OWN_COLUMNS if hasattr(state, field)]
    compiled = functools.cache(functools.partial(_compile, mcmc, fields))
    chunks: list[dict[str, Any]] = []
    watched, stopped = None, False
    try:
        while left and not stopped:
            length = min(left, chunk_size)
            following, chunk = compiled(length)(state)
            chunk = jax.device_get(chunk)
            for site in removed:
                del chunk[kernel.sample_field][site]
            chunks.append({field: chunk[field] for field in kept})
            state, left = following, left - length
            columns = _columns(mcmc, chunk)
            watched = watched or _attach(mcmc, columns, until, options)
            parts = [x.reshape(mcmc.num_chains, length, -1) for x in columns.values()]
            stopped = watched.push_blocks(numpy.concatenate(parts, axis=2, dtype=float))
    finally:
        if watched:
            _keep(mcmc, chunks, state)
            watched.close(failed=bool(left) and not stopped)
            keep_result(mcmc, watched.result)
    return mcmc
