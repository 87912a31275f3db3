import json
from typing import Any

from . import _native


class Result(dict[str, Any]):
    """A run's snapshot, with the fields of `tourstop --json`. It prints as the command does."""

    @property
    def status(self) -> str:
        """running, met, suspect, refuted, ended, limit, stopped or failed."""
        return str(self["status"])

    @property
    def met(self) -> bool:
        """Whether every goal was met, with nothing that makes the run suspect."""
        return self.status == "met"

    def parameter(self, name: str) -> dict[str, Any]:
        """The figures of one parameter, such as "theta[0,1]"."""
        for figures in self["parameters"]:
            if figures["name"].replace(" ", "") == name.replace(" ", ""):
                return dict(figures)
        raise KeyError(name)

    def __str__(self) -> str:
        return _native.describe(json.dumps(self), False).rstrip("\n")

    def _repr_pretty_(self, printer: Any, cycle: bool) -> None:
        printer.text(str(self))


def result(fit: object) -> Result | None:
    """The final snapshot of a fit that an adapter stopped, or None if no monitor watched it."""
    try:
        found: Result | None = vars(fit)["_tourstop_result"]
    except (KeyError, TypeError):
        raise ValueError(f"no tourstop adapter made this {type(fit).__name__}") from None
    return found


def keep_result(fit: object, found: Result | None) -> None:
    vars(fit)["_tourstop_result"] = found
