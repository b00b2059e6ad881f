"""Marks as SVG: plain attributes and text, which survive GitHub, slides and Inkscape."""

from collections.abc import Iterable
from functools import lru_cache
from html import escape

from trexviz.drawing.marks import NONE, Mark, MarkGroup, Path, Text
from trexviz.drawing.metrics import FONT_FAMILY, is_measured, text_width
from trexviz.drawing.palette import PAPER
from trexviz.drawing.sheet import Sheet


def sheet_svg(sheet: Sheet) -> bytes:
    """A whole document, in UTF-8."""
    size = f'width="{sheet.width}" height="{sheet.height}"'
    head = (
        f'<svg xmlns="http://www.w3.org/2000/svg" {size} '
        f'viewBox="0 0 {sheet.width} {sheet.height}" font-family="{FONT_FAMILY}">\n'
        f"<title>{escape(sheet.title)}</title>\n"
        f'<rect {size} fill="{PAPER}"/>'
    )
    # Line by line: as one text, a single "…" would double the memory that the whole takes.
    lines = [head.encode()]
    for x, y, groups in (*sheet.header, sheet.graph):
        lines.append(f'<g transform="translate({x} {y})">'.encode())
        lines += [group_svg(group).encode() for group in groups]
        lines.append(b"</g>")
    return b"\n".join([*lines, b"</svg>\n"])


def group_svg(group: MarkGroup) -> str:
    """One element."""
    role, data, tooltip, marks, _ = group
    attributes = ""
    for key, value in data.items():
        attributes += f' data-{key}="{escape(value) if isinstance(value, str) else value}"'
    title = f"<title>{escape(tooltip, False)}</title>" if tooltip else ""
    return f'<g class="{role}"{attributes}>{title}{marks_svg(marks)}</g>'


def marks_svg(marks: Iterable[Mark]) -> str:
    """The elements of some marks. All but their places recurs all over a picture, so is cached."""
    svg = ""
    for mark in marks:
        if isinstance(mark, Text):
            svg += f'<text x="{mark.x}" y="{mark.y}"{_text(*mark[2:])}'
        elif isinstance(mark, Path):
            svg += f'<path d="{mark.commands}"{_path(*mark[1:])}'
        else:
            svg += f'<rect x="{mark.x}" y="{mark.y}"{_rect(*mark[2:])}'
    return svg


@lru_cache(maxsize=4096)
def _text(
    text: str,
    size: float,
    fill: str,
    bold: bool,
    anchor: str,
    role: str,
    data: tuple[str, str] | None,
) -> str:
    extra = f' data-{data[0]}="{escape(data[1])}"' if data else ""
    # Where the reader's font is wider than the one measured, this keeps the text in its box.
    if len(text) > 4 and is_measured(text) and "  " not in f" {text} ":
        width = text_width(text, size, bold)
        extra += f' textLength="{width:.1f}" lengthAdjust="spacingAndGlyphs"'
    return f"{_font(size, fill, bold, anchor, role)}{extra}>{escape(text, False)}</text>"


@lru_cache(maxsize=4096)
def _font(size: float, fill: str, bold: bool, anchor: str, role: str) -> str:
    extra = ' font-weight="bold"' if bold else ""
    extra += f' text-anchor="{anchor}"' if anchor != "start" else ""
    return f' font-size="{size:g}"{_paint(role, fill)}{extra}'


@lru_cache(maxsize=4096)
def _rect(
    width: float, height: float, fill: str, stroke: str, radius: float, weight: float, role: str
) -> str:
    size = f' width="{width:g}" height="{height:g}" rx="{radius:g}"'
    return f"{size}{_paint(role, fill, stroke, weight)}/>"


@lru_cache(maxsize=4096)
def _path(stroke: str, fill: str, weight: float, dashes: str, role: str, precision: str) -> str:
    extra = f' stroke-dasharray="{dashes}"' if dashes else ""
    extra += f' data-precision="{precision}"' if precision else ""
    return f"{_paint(role, fill, stroke, weight)}{extra}/>"


def _paint(role: str, fill: str, stroke: str = NONE, weight: float = 1) -> str:
    paint = f' class="{role}" fill="{fill}"' if role else f' fill="{fill}"'
    return paint if stroke == NONE else f'{paint} stroke="{stroke}" stroke-width="{weight:g}"'
