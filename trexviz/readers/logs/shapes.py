"""The shapes that a run built for, and those that it ran."""

import re
from collections.abc import Iterable, Mapping, Sequence

from trexviz.model.run import FixedShape, ShapeRange

_DIMS = r"(?:-?\d{1,18}(?:x-?\d{1,18}){0,63}|scalar)"
_NAME = r".{1,1000}?"
_RANGES = [
    re.compile(pattern)
    for pattern in (
        rf"Input build shape(?: \(profile (?P<profile>\d{{1,6}})\))? ?: (?P<name>{_NAME})="
        rf"(?P<min>{_DIMS})\+(?P<opt>{_DIMS})\+(?P<max>{_DIMS})$",
        rf"Set shape of input tensor (?P<name>{_NAME}) for optimization profile "
        rf"(?P<profile>\d{{1,6}}) to: MIN=(?P<min>{_DIMS}) OPT=(?P<opt>{_DIMS}) "
        rf"MAX=(?P<max>{_DIMS})$",
        rf"Model input (?P<name>{_NAME}) \(profile (?P<profile>\d{{1,6}})\): "
        rf"min=(?P<min>{_DIMS}), opt=(?P<opt>{_DIMS}), max=(?P<max>{_DIMS})$",
    )
]
_BINDING = rf" binding for ({_NAME}) with dimensions ({_DIMS}|)(?: |$)"
INPUT = re.compile(rf"(?:Created input|Input){_BINDING}")
OUTPUT = re.compile(rf"(?:Created output|Output){_BINDING}")
ASKED_FOR = re.compile(rf"Input inference shape ?: ({_NAME})=({_DIMS})$")
MADE_UP = re.compile(
    rf"(?:Dynamic dimensions required for input|Shape missing for input with dynamic shape): "
    rf"({_NAME})(?:, but no shapes were provided\. | ?)Automatically (?:overriding|setting) "
    rf"shape to: ({_DIMS})"
)


def named_shapes(pattern: re.Pattern[str], texts: Iterable[str]) -> dict[str, FixedShape]:
    """The name and the shape from each line that fits one of the patterns above."""
    return {found[1]: _shape(found[2]) for found in map(pattern.match, texts) if found}


def build_ranges(texts: Sequence[str], flags: Sequence[tuple[str, str]]) -> tuple[ShapeRange, ...]:
    """The ranges that the log prints, or else those on its command line."""
    ranges = {}
    for found in (pattern.match(text) for text in texts for pattern in _RANGES):
        if found:
            name, profile = found["name"], int(found["profile"] or 0)
            shapes = (_shape(found[key]) for key in ("min", "opt", "max"))
            ranges[profile, name] = ShapeRange(name, profile, *shapes)
    return tuple(ranges.values()) or _ranges_from_flags(flags)


def parse_shapes(spec: str) -> list[tuple[str, FixedShape]] | None:
    """Read ``a:1x3,b:1x8``, or return None. A name may hold colons, and may stand in quotes."""
    pairs = []
    for entry in spec.split(","):
        name, _, dims = entry.strip().rpartition(":")
        if not name or not re.fullmatch(_DIMS, dims, re.ASCII):
            return None
        pairs.append((name.strip("'\""), _shape(dims)))
    return pairs


def _ranges_from_flags(flags: Sequence[tuple[str, str]]) -> tuple[ShapeRange, ...]:
    profiles: dict[int, dict[str, Mapping[str, FixedShape]]] = {}
    profile = 0
    for flag, value in flags:
        if flag == "profile" and re.fullmatch(r"\d{1,6}", value):
            profile = int(value)
        elif flag in ("minShapes", "optShapes", "maxShapes"):
            profiles.setdefault(profile, {})[flag[:3]] = dict(parse_shapes(value) or ())
    # Given --optShapes alone, trtexec uses it for all three.
    return tuple(
        ShapeRange(name, at, *(given.get(key, {}).get(name, opt) for key in ("min", "opt", "max")))
        for at, given in profiles.items()
        for name, opt in given.get("opt", {}).items()
    )


def _shape(text: str) -> FixedShape:
    return () if text in ("", "scalar") else tuple(map(int, text.split("x")))
