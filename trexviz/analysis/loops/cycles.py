"""The cycles of a drawing with one node for each name, which is how trex draws."""

from collections import defaultdict
from collections.abc import Mapping, Sequence

from trexviz.model.layer import Layer


def cycles_by_name(layers: Sequence[Layer]) -> dict[str, int]:
    """Number the strongly connected components that hold a cycle, and map each name to its own.

    This is Kosaraju's algorithm. networkx has one, but importing it would add a third to the time
    of a whole export. The tests hold the two against each other.
    """
    after: defaultdict[str, list[str]] = defaultdict(list)
    before: defaultdict[str, list[str]] = defaultdict(list)
    for layer in layers:
        for use in layer.inputs:
            after[use.name].append(layer.name)
            before[layer.name].append(use.name)
        for use in layer.outputs:
            after[layer.name].append(use.name)
            before[use.name].append(layer.name)
    seen: set[str] = set()
    finished = [
        name for root in after if root not in seen for name in _postorder(root, after, seen)
    ]
    seen = set()
    components = (_postorder(root, before, seen) for root in finished[::-1] if root not in seen)
    return {
        name: number
        for number, names in enumerate(components)
        for name in names
        if len(names) > 1 or name in after.get(name, ())
    }


def _postorder(root: str, arrows: Mapping[str, Sequence[str]], seen: set[str]) -> list[str]:
    """The names not yet seen that a root reaches, each after all that it leads to."""
    path, names = [(root, iter(arrows.get(root, ())))], []
    seen.add(root)
    while path:
        for name in path[-1][1]:
            if name not in seen:
                seen.add(name)
                path.append((name, iter(arrows.get(name, ()))))
                break
        else:
            names.append(path.pop()[0])
    return names
