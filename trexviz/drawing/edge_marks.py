"""Draw the edges: straight down beside the nodes of a rank, and curved between ranks."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import pairwise

from trexviz.drawing import palette
from trexviz.drawing.fittings import (
    CAPTION_HEIGHT,
    CAPTION_SIZE,
    STEM_GAP,
    STUB_ARM,
    STUB_HEIGHT,
    STUB_SIZE,
    Stub,
)
from trexviz.drawing.layout.arrange import Layout
from trexviz.drawing.layout.wiring import Wire
from trexviz.drawing.marks import NONE, Bounds, Group, Mark, Path, Rect, Text, polygon
from trexviz.drawing.scene import Link, Scene
from trexviz.model.tensor import TensorUse
from trexviz.model.words import printable, shorten

LINE_WIDTH = 1.8
UNCERTAIN_DASHES = "1.5 3"
BACK_EDGE_DASHES = "7 4"

_ARROW = 7
_ARRIVAL_GAP = 18


def edge_groups(scene: Scene, layout: Layout, boxes: Sequence[Bounds]) -> Iterator[Group]:
    """Every line, caption, stub and back edge."""
    stems: dict[int, float] = {}
    for at, footprint in enumerate(layout.footprints):
        if footprint.captions:
            yield _captions(layout, at, boxes[at], stems)
        for side, stubs in ((-1, footprint.stubs_in), (1, footprint.stubs_out)):
            if stubs:
                yield from _stubs(stubs, boxes[at], side)
    arriving: defaultdict[int, list[tuple[float, Wire, Link]]] = defaultdict(list)
    for wire in (wire for wires in layout.wiring.wires for wire in wires):
        for link, target in zip(wire.lines, wire.targets, strict=True):
            passed = layout.rank[target] - layout.rank[wire.source] - 1
            above = layout.grid.trunks[id(wire)][passed - 1].x if passed else stems[id(wire)]
            arriving[target].append((above, wire, link))
    for target, arrivals in arriving.items():
        arrivals.sort(key=lambda each: each[0])
        ends = _arrival_points([above for above, _, _ in arrivals], boxes[target])
        for (_, wire, link), end in zip(arrivals, ends, strict=True):
            start = (stems[id(wire)], boxes[wire.source][3])
            yield _line(layout, wire, link, start, end, layout.rank[target])
    yield from _back_edges(scene, layout, boxes)


def _arrival_points(sources: Sequence[float], box: Bounds) -> list[float]:
    """Spread arrivals over a node's top. One that can come straight down does."""
    centre, room = (box[0] + box[2]) / 2, box[2] - box[0] - 44
    above = centre - room / 2 <= sources[0] and sources[-1] <= centre + room / 2
    if above and all(right - left >= STEM_GAP for left, right in pairwise(sources)):
        return list(sources)
    gap = min(_ARRIVAL_GAP, room / len(sources))
    straight = min(range(len(sources)), key=lambda at: abs(sources[at] - centre))
    points = [sources[straight] + (at - straight) * gap for at in range(len(sources))]
    if points[0] >= centre - room / 2 and points[-1] <= centre + room / 2:
        return points
    return [centre + (at - (len(sources) - 1) / 2) * gap for at in range(len(sources))]


def _captions(layout: Layout, at: int, box: Bounds, stems: dict[int, float]) -> Group:
    """Place the stems under a node, in the order in which they fan out, and label each."""

    def heading(wire: Wire) -> float:
        trunk = layout.grid.trunks[id(wire)]
        return trunk[0].x if trunk else layout.grid.nodes[wire.targets[0]].x

    footprint = layout.footprints[at]
    captions = footprint.captions
    if len(captions) > 1:
        captions = sorted(captions, key=lambda caption: heading(caption[0]))
    centre, y = (box[0] + box[2]) / 2, box[3]
    gap = min(STEM_GAP, (box[2] - box[0] - 24) / len(captions))
    reach = gap * (len(captions) - 1) / 2
    marks: list[Mark] = []
    for position, (wire, left, right) in enumerate(captions):
        x = stems[id(wire)] = centre - reach + position * gap
        if left or right:
            y += CAPTION_HEIGHT
            marks += [
                Text(
                    centre - reach - 7, y, left, CAPTION_SIZE, palette.MUTED, False, "end", "soft"
                ),
                Text(centre + reach + 7, y, right, CAPTION_SIZE, palette.MUTED, role="soft"),
            ]
            if len(captions) > 1:
                marks.append(Rect(x - 3, y - 6.5, 6, 6, _colour(wire.first), radius=3))
    bounds = (centre - footprint.width / 2, box[3], centre + footprint.width / 2, y + 4)
    return Group("caption", {"edge": captions[0][0].first.number}, "", marks, bounds)


def _line(
    layout: Layout, wire: Wire, link: Link, start: tuple[float, float], end: float, last: int
) -> Group:
    first = layout.rank[wire.source]
    columns = [slot.x for slot in layout.grid.trunks[id(wire)][: last - first - 1]]
    x, tip = start[0], layout.tops[last]
    commands = [f"M {x:.1f} {start[1]:.0f}"]
    for row, next_x in enumerate([*columns, end], start=first + 1):
        if next_x != x:
            high, low = layout.bottoms[row - 1], layout.tops[row] - (_ARROW if row == last else 0)
            middle = (high + low) / 2
            commands.append(
                f"L {x:.1f} {high:.0f} C {x:.1f} {middle:.0f} {next_x:.1f} {middle:.0f} "
                f"{next_x:.1f} {low:.0f}"
            )
            x = next_x
    commands.append(f"L {x:.1f} {tip - _ARROW + 1:.0f}")
    edge = link.edge
    dashes = UNCERTAIN_DASHES if edge.uncertain else ""
    marks = _arrow(" ".join(commands), edge.use, dashes, x, tip)
    across = (start[0], end, *columns)
    bounds = (min(across) - 5, start[1], max(across) + 5, tip)
    return Group(
        "edge",
        {"edge": link.number, "ends": f"{link.source} {link.target}"},
        _tooltip(link),
        marks,
        bounds,
    )


def _stubs(stubs: Sequence[Stub], box: Bounds, side: int) -> Iterator[Group]:
    """Stubs that come in stand on the left, at side -1; those that go out on the right."""
    wall = box[0] if side < 0 else box[2]
    near = wall + side * STUB_ARM
    for position, stub in enumerate(stubs):
        y = (box[1] + box[3]) / 2 + (position - (len(stubs) - 1) / 2) * STUB_HEIGHT
        link, left = stub.links[0], near - stub.width if side < 0 else near
        start, tip = min(wall, near), max(wall, near)
        dashes = UNCERTAIN_DASHES if link.edge.uncertain else ""
        commands = f"M {start:.1f} {y:.1f} L {tip - _ARROW + 1:.1f} {y:.1f}"
        marks: list[Mark] = [
            *_arrow(commands, link.edge.use, dashes, tip, y, down=False),
            Rect(left, y - 13, stub.width, 26, palette.PAPER, _colour(link), 5, role="sheet"),
            Text(left + 6, y - 2, stub.where, STUB_SIZE, bold=True, role="strong"),
            Text(left + 6, y + 9, stub.what, STUB_SIZE, palette.MUTED, role="soft"),
        ]
        far = {"far-layer": stub.far_layer, "far-node": stub.far_node}
        data = {"edge": link.number, **{key: at for key, at in far.items() if at is not None}}
        bounds = (min(left, wall), y - 13, max(left + stub.width, wall), y + 13)
        yield Group("stub", data, _tooltip(link), marks, bounds)


def _back_edges(scene: Scene, layout: Layout, boxes: Sequence[Bounds]) -> Iterator[Group]:
    """A real loop's carried values go round the left of everything between their two ends."""
    for number, loop in enumerate(scene.analysis.loops):
        for lane, edge in enumerate(loop.back_edges):
            if edge.writer not in scene.node_of or edge.reader not in scene.node_of:
                continue
            writer, reader = scene.node_of[edge.writer], scene.node_of[edge.reader]
            high, low = sorted((layout.rank[writer], layout.rank[reader]))
            passed = (slot for row in layout.grid.ranks[high : low + 1] for slot in row)
            x = min(slot.x - slot.width / 2 for slot in passed) - 8 * (lane % 6)
            if writer == reader:
                x = layout.grid.nodes[writer].x - layout.footprints[writer].width / 2 - 9
            start, end = boxes[writer][0] + 14, boxes[reader][0] + 14
            below = layout.bottoms[layout.rank[writer]] + 6 + 3 * (lane % 3)
            above = boxes[reader][1] - 12 - 3 * (lane % 3)
            route = [
                (start, boxes[writer][3]),
                (start, below),
                (x, below),
                (x, above),
                (end, above),
            ]
            commands = polygon(*route, (end, boxes[reader][1] - _ARROW + 1)).removesuffix(" Z")
            marks = _arrow(commands, edge.use, BACK_EDGE_DASHES, end, boxes[reader][1])
            tooltip = f"{printable(shorten(edge.use.name, 200))}, carried to the loop's next pass"
            bounds = (
                x - 2,
                min(above, boxes[writer][3]),
                max(start, end) + 5,
                max(below, above + 18),
            )
            yield Group("edge back", {"loop": number}, tooltip, marks, bounds)


def _arrow(
    commands: str, use: TensorUse, dashes: str, x: float, y: float, down: bool = True
) -> list[Mark]:
    """A line, and a head that points down or right with its tip at (x, y)."""
    if down:
        base = f"{y - _ARROW:.1f}"
        wings = f"{x - 4:.1f} {base} L {x + 4:.1f} {base}"
    else:
        base = f"{x - _ARROW:.1f}"
        wings = f"{base} {y - 4:.1f} L {base} {y + 4:.1f}"
    colour = palette.precision_colour(use.precision)
    return [
        Path(commands, colour, NONE, LINE_WIDTH, dashes, "", use.precision.value),
        Path(f"M {x:.1f} {y:.1f} L {wings} Z", NONE, colour),
    ]


def _colour(link: Link) -> str:
    return palette.precision_colour(link.edge.use.precision)


def _tooltip(link: Link) -> str:
    use = link.edge.use
    text = f"{printable(shorten(use.name, 200))}\n{use.shape_label} {printable(use.format_label)}"
    return (
        text + "\nUncertain: the reader may use another part of this buffer." * link.edge.uncertain
    )
