"""Tell apart the optimization profiles that a layer file lists one after another."""

from collections.abc import Sequence

from trexviz.model.engine import Binding
from trexviz.model.layer import Layer
from trexviz.model.tensor import TensorUse
from trexviz.trt.names import PROFILE_TAG


def split_profiles(layers: Sequence[Layer]) -> dict[int, list[Layer]]:
    """Group the layers by profile. Their indices still count through the whole file."""
    tags = [_tag(layer) for layer in layers]
    if not any(tags):
        return {0: list(layers)}
    # A __myl_ kernel carries no tag, but its region belongs to one profile.
    regions = {
        layer.region: tag
        for layer, tag in zip(layers, tags, strict=True)
        if tag and layer.region is not None
    }
    groups: dict[int, list[Layer]] = {}
    current = 0
    for layer, tag in zip(layers, tags, strict=True):
        # Profiles follow one another, so a layer with no sign of its own stays with the last.
        current = tag or regions.get(-1 if layer.region is None else layer.region, current)
        groups.setdefault(current, []).append(layer)
    return dict(sorted(groups.items()))


def bindings_of(
    bindings: Sequence[Binding], layers: Sequence[Layer], profile: int
) -> tuple[Binding, ...]:
    """The bindings of one profile, under the names that its layers use."""
    used = {use.name for layer in layers for use in (*layer.inputs, *layer.outputs)}
    chosen: dict[str, Binding] = {}
    for binding in bindings:
        name = PROFILE_TAG.sub("", binding.name)
        tagged = f"{name} [profile {profile}]"
        chosen.setdefault(name, binding._replace(name=tagged if tagged in used else name))
    return tuple(chosen.values())


def _tag(layer: Layer) -> int:
    named: tuple[Layer | TensorUse, ...] = (layer, *layer.outputs, *layer.inputs)
    for each in named:
        if "[profile " in each.name and (found := PROFILE_TAG.search(each.name)):
            return int(found[1])
    return 0
