"""What one file holds, in the form that every reader returns."""

from dataclasses import dataclass
from typing import NamedTuple

from trexviz.model.engine import Binding, TimeRow
from trexviz.model.facts import BuildFacts
from trexviz.model.layer import Layer


class LayerList(NamedTuple):
    """The layers of all optimization profiles, in file order."""

    layers: tuple[Layer, ...]
    bindings: tuple[Binding, ...] | None
    schema_major: int | None = None

    @property
    def detailed(self) -> bool:
        """Whether there is more than names."""
        return any(layer.type is not None for layer in self.layers)


class TimeTable(NamedTuple):
    """A profile: one row for each layer that was timed."""

    rows: tuple[TimeRow, ...]
    runs: int | None
    omits_zero_rows: bool = False  # True of the table that trtexec prints in its log.


@dataclass(frozen=True, slots=True)
class Contents:
    """One file. A log can hold all three parts."""

    source: str  # The file's name, for messages.
    layers: LayerList | None = None
    times: TimeTable | None = None
    facts: BuildFacts | None = None
    is_log: bool = False  # A dedicated file wins over a log that holds the same part.
    is_doubtful: bool = False  # A bare list of names may as well be a model's class labels.
    notes: tuple[str, ...] = ()
