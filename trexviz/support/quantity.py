"""A number in a report."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any


@dataclass(frozen=True, slots=True)
class Quantity:
    """A number with the function that spells it, so that a view can still sort by it."""

    value: float | None
    spell: Callable[[Any], str] = "{:,}".format

    def __str__(self) -> str:
        return self.spell(self.value)
