"""A report as the parts that assets/parts.js draws, always as text."""

from collections.abc import Iterable, Iterator

from trexviz.reports import tree
from trexviz.reports.tree import Ref, Text, plain
from trexviz.support.formatting import printable, printable_lines, shorten
from trexviz.support.json_text import Json
from trexviz.support.quantity import Quantity


def parts(nodes: Iterable[tree.Node]) -> list[Json]:
    """A flat list, in which a section is a heading and what follows it."""
    return [part for node in nodes for part in _parts(node)]


def details_document(details: tree.Details) -> Json:
    """What the details panel shows."""
    return {
        "title": printable(details.report.title),
        "layer": details.layer,
        **({"layers": list(details.layers)} if details.layers else {}),
        **({"marks": list(map(_name, details.marks))} if details.marks else {}),
        "parts": parts(details.report.children),
    }


def _parts(node: tree.Node) -> Iterator[Json]:
    match node:
        case tree.Paragraph(text, tone) if text:
            yield {"type": "paragraph", "text": list(_spans(text)), "tone": tone}
        case tree.Section(title, children):
            yield from [{"type": "heading", "text": printable(title)}] * bool(title)
            yield from parts(children)
        case tree.Only("page", children):
            yield from parts(children)
        case tree.Command(line):
            yield {"type": "command", "text": printable(line)}
        case tree.Code(title, text):
            yield {"type": "code", "title": title, "text": printable_lines(text)}
        case tree.Pairs(stacked=True):
            yield from parts(tree.Section(*row) for row in node.filled)
        case tree.Pairs():
            rows = [[printable(label), parts(body)] for label, body in node.filled]
            yield {"type": "pairs", "rows": rows}
        case tree.Items(items, _, limit) if items:
            yield {"type": "items", "items": list(map(_item, items)), "limit": limit}
        case tree.Table(headers, lines):
            body = [{"select": _name(x.select), "cells": list(map(_cell, x.cells))} for x in lines]
            yield {"type": "table", "titles": headers, "rows": body}
        case tree.Chart(_, title, caption, figure, selects):
            words = {"title": title, "text": printable(caption)}
            yield {"type": "chart", **words, "figure": figure, "selects": selects}


def _spans(text: Text) -> Iterator[str | list[str]]:
    """Strings, and links as their text and what they select."""
    if isinstance(text, tuple):
        yield from (span for piece in text for span in _spans(piece))
    else:
        yield [str(text), _name(text)] if isinstance(text, Ref) else printable(str(text))


def _item(item: tree.Item) -> Json:
    fields = {
        "title": printable(plain(item.title)),
        "select": _name(item.select),
        "text": printable(plain(item.text)),
        "aside": ", ".join(map(str, item.figures)),
        "tag": item.tag,
        "colour": item.colour,
        "share": item.share and round(item.share, 4),
        "depth": item.depth,
        "verbatim": item.verbatim,
        "opened": item.opened,
        "parts": parts(item.children),
    }
    return {key: value for key, value in fields.items() if value}


def _cell(text: Text) -> tuple[str, float | None]:
    return printable(shorten(plain(text), 400)), text.value if isinstance(text, Quantity) else None


def _name(ref: Ref | None) -> str:
    return f"{ref.sort}/{ref.number}" if ref else ""
