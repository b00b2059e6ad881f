"""An engine with its analyses, each computed once and only when it is asked for."""

from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import TYPE_CHECKING

from trexviz.analysis.graph.dataflow import Dataflow, build_dataflow
from trexviz.analysis.reformats import Reformat, ReformatGroup, explain_reformats, group_reformats
from trexviz.analysis.rtx_notice import rtx_notice
from trexviz.analysis.source.join import Source
from trexviz.model.engine import Engine
from trexviz.model.network import Scope

if TYPE_CHECKING:  # Imported on use: each command needs only some.
    from trexviz.analysis.graph.blocks import BlockRun
    from trexviz.analysis.graph.modules import Module
    from trexviz.analysis.loops import Loop
    from trexviz.analysis.quantization.audit import Audit
    from trexviz.analysis.rules import Finding
    from trexviz.analysis.work.attention import Attention
    from trexviz.analysis.work.headroom import Headroom
    from trexviz.analysis.work.operations import Operations
    from trexviz.analysis.work.rates import WorkByLayer
    from trexviz.analysis.work.titles import LayerName


class Analysis:
    """What every view starts from."""

    def __init__(self, engine: Engine) -> None:
        self.engine = engine

    @cached_property
    def flow(self) -> Dataflow:
        """The DAG."""
        return build_dataflow(self.engine)

    @cached_property
    def loops(self) -> "tuple[Loop, ...]":
        """What looks like a loop in a drawing with one node for each name."""
        from trexviz.analysis.loops import find_loops

        return find_loops(self.flow)

    @cached_property
    def blocks(self) -> "tuple[BlockRun, ...]":
        """The runs of repeated blocks."""
        from trexviz.analysis.graph.blocks import find_blocks

        return find_blocks(self.flow)

    @cached_property
    def source(self) -> Source:
        """The model's nodes, modules and lines of code behind each layer."""
        if not self.engine.networks:
            return Source(self.flow)
        from trexviz.analysis.source.choose import join_source

        return join_source(self.flow)

    @property
    def scopes(self) -> Sequence[Scope]:
        """Each layer's path of modules in the model, by index; empty where it is unknown."""
        return self.source.scopes

    @cached_property
    def _operations(self) -> "Sequence[Operations]":
        from trexviz.analysis.work.operations import find_operations

        return find_operations(self.flow, self.source)

    @cached_property
    def attentions(self) -> "tuple[Attention, ...]":
        """The attention blocks, fused or not."""
        from trexviz.analysis.work.attention import find_attentions

        return find_attentions(self.flow, self._operations)

    @cached_property
    def names(self) -> "Sequence[LayerName]":
        """Each layer's title and operations, by index."""
        from trexviz.analysis.work.titles import name_layers

        return name_layers(self.engine, self._operations, self.attentions)

    @cached_property
    def modules(self) -> "Module":
        """The tree of the model's modules, in parts where one is entered twice."""
        from trexviz.analysis.graph.modules import module_tree

        return module_tree(self.flow, self.scopes)

    @cached_property
    def work(self) -> "WorkByLayer":
        """Each layer's bytes, multiply-adds and rates, by index."""
        from trexviz.analysis.work.rates import WorkByLayer

        return WorkByLayer(self.flow, self.source)

    @cached_property
    def headroom(self) -> "Headroom":
        """What layers could gain, by the rates that this engine reaches."""
        from trexviz.analysis.work.headroom import Headroom

        return Headroom(self.engine, self.work)

    @cached_property
    def quantization(self) -> "Audit":
        """What is quantized, where that ends, and which Q/DQ to change."""
        from trexviz.analysis.quantization.audit import audit_quantization

        return audit_quantization(self)

    @cached_property
    def reformats(self) -> tuple[Reformat, ...]:
        """Every copy, free reformat and move-only kernel, explained, in execution order."""
        return explain_reformats(self)

    @cached_property
    def reformat_groups(self) -> tuple[ReformatGroup, ...]:
        """The reformats by cause, costliest first."""
        return group_reformats(self.reformats)

    @cached_property
    def reformat_of(self) -> Mapping[int, Reformat]:
        """The reformats by layer index."""
        return {reformat.layer: reformat for reformat in self.reformats}

    @cached_property
    def all_findings(self) -> "tuple[Finding, ...]":
        """Whatever the rules find, by saving, down to what is too small to matter."""
        from trexviz.analysis.rules import run_rules

        return run_rules(self)

    @cached_property
    def findings(self) -> "tuple[Finding, ...]":
        """The findings worth showing, by saving, and then the observations."""
        from trexviz.analysis.rules import MIN_SHARE, above_share

        return above_share(self.all_findings, MIN_SHARE)

    @cached_property
    def finding_of(self) -> "Mapping[int, Finding]":
        """The findings by layer index. No layer is in two."""
        return {index: finding for finding in self.findings for index in finding.layers}

    @cached_property
    def verdict(self) -> tuple[str, ...]:
        """At most five lines: what bounds the engine, what is good, and the next lever."""
        from trexviz.analysis.verdict import verdict_of

        return verdict_of(self)

    @property
    def notes(self) -> tuple[str, ...]:
        """What the user should know about the files and what was inferred from them."""
        return rtx_notice(self.engine) + self.engine.notes + self.flow.notes + self.source.notes
