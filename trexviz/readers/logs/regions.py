"""A verbose log lists a Myelin region as one layer, where other files list the kernels in it."""

import math
from collections.abc import Iterable, Sequence
from itertools import groupby

from trexviz.model.contents import Contents, LayerList, TimeTable
from trexviz.model.engine import TimeRow
from trexviz.model.layer import LayerKind, Timing
from trexviz.trt.names import MYELIN_SUFFIX


def with_regions_reconciled(parts: Sequence[Contents]) -> Sequence[Contents]:
    """Keep whichever says more: the log's graph, or the kernels."""
    log = next((part for part in parts if part.is_log and _is_coarse(part.layers)), None)
    if log is None or log.layers is None:
        return parts
    names = {layer.name for layer in log.layers.layers}
    regions = [layer.name for layer in log.layers.layers if layer.kind is LayerKind.REGION]

    def lists_kernels(own: Iterable[str]) -> bool:
        others = set(own) - names
        return bool(others) and all(_region(name) for name in others)

    finer = [x for x in parts if x.layers and lists_kernels(each.name for each in x.layers.layers)]
    if any(part.layers and part.layers.detailed for part in finer):
        return [part._replace(layers=None) if part is log else part for part in parts]
    reconciled = []
    for part in parts:
        times, notes = part.times, part.notes
        if times and any(_region(row.name) for row in times.rows):
            times = _summed(times, regions)
            if times is None:
                note = (
                    f"The graph in {log.source} was left out: it shows each Myelin region as one "
                    f"layer, and {part.source} times the kernels inside them."
                )
                without = log._replace(layers=None, notes=(*log.notes, note))
                return [without if each is log else each for each in parts]
            notes += (
                f"{log.source} shows each Myelin region as one layer, so the times of a region's "
                f"kernels in {part.source} are summed.",
            )
        layers = None if any(part is each for each in finer) else part.layers
        reconciled.append(part._replace(layers=layers, times=times, notes=notes))
    return reconciled


def _is_coarse(listed: LayerList | None) -> bool:
    layers = listed.layers if listed and listed.detailed else ()
    return any(x.kind is LayerKind.REGION for x in layers) and all(x.region is None for x in layers)


def _region(name: str) -> str | None:
    found = MYELIN_SUFFIX.search(name[-60:])
    return found[1] if found else None


def _summed(table: TimeTable, regions: Sequence[str]) -> TimeTable | None:
    """None if the regions do not pair off, or if summing would hide most of the time."""
    runs = [(key, list(rows)) for key, rows in groupby(table.rows, lambda row: _region(row.name))]
    sums = [math.fsum(row.timing.mean_ms for row in rows) for key, rows in runs if key]
    if len(sums) != len(regions) or 2 * sum(sums) > sum(row.timing.mean_ms for row in table.rows):
        return None
    summed = (TimeRow(name, Timing(time_ms)) for name, time_ms in zip(regions, sums, strict=True))
    rows = (row for key, own in runs for row in ([next(summed)] if key else own))
    return table._replace(rows=tuple(rows))
