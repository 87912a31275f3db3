"""All the chains of a run in one process, which is what an adapter has."""

import uuid
from typing import Any, Self

from . import _progress
from ._chain import Chain, attach
from ._options import Options, Strings
from ._result import Result

_BUFFER_BYTES = 32 << 20  # for all chains together


def shows_progress(options: Options | None) -> bool:
    return _progress.is_wanted((options or {}).get("progress"))


class Run:
    def __init__(
        self, names: list[str], chains: int, until: Strings, options: Options | None, **facts: Any
    ) -> None:
        """`facts` are further arguments of `attach`, which the user's options replace."""
        defaults = {"token": uuid.uuid4().hex, "buffer_bytes": _BUFFER_BYTES // max(chains, 4)}
        given: dict[str, Any] = {**defaults, **facts, **(options or {})}
        self.chains: list[Chain] = []
        self.result: Result | None = None
        for number in range(1, chains + 1):
            self.chains.append(attach(names, until, chain=number, chains=chains, **given))

    def push_blocks(self, blocks: Any) -> bool:
        """Takes a block of draws for each chain."""
        stops = [chain.push(block) for chain, block in zip(self.chains, blocks, strict=True)]
        return any(stops)

    def close(self, failed: bool = False) -> None:
        first, *others = self.chains
        for chain in others:
            chain._end(not failed)
            chain._closed = True
        first.close(failed)
        self.result = first._final if failed else first.result
        for chain in self.chains:
            chain._detach()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, kind: type[BaseException] | None, *details: object) -> None:
        self.close(failed=kind is not None)
