import ast
import dataclasses
import gc
import importlib
import pickle
import pkgutil
import re
import subprocess
import sys

import networkx as nx
import pytest

import trexviz
from tests.support import CASES, ROOT, SAMPLES
from trexviz.support.patterns import regex

ORDER = [
    "support",
    "trt",
    "model",
    "readers",
    "analysis",
    "drawing",
    "reports",
    "render",
    "app",
    "capture",
    "api",
    "cli",
]


def test_an_engine_has_its_analyses():
    engine = trexviz.load(SAMPLES / "detector" / "graph.json")
    assert engine.name == "detector" and "output1" in engine.outputs
    assert nx.has_path(engine.graph, ("input", engine.inputs[0]), ("output", "output1"))
    assert engine.loops[0].kind == "name-clash"
    assert engine.layers[engine.reformats[0].layer].type == "Reformat"
    assert engine.findings[0].cost_ms < engine.total_ms
    assert engine.to_dataframe()["time_ms"].sum() == pytest.approx(engine.total_ms)
    assert engine._repr_svg_().count("data-layer") > 20 and "layer sum" in repr(engine)


def test_text_loads_as_a_file_does_and_mixes_with_paths():
    folder = CASES / "profile-reordered"
    text = (folder / "graph.json").read_text()
    assert trexviz.load(text).total_ms is None
    for given in (text, text.replace("\n", ""), text.encode()):
        assert trexviz.load(given, folder / "profile.json").layers == trexviz.load(folder).layers


def test_export_takes_a_view(tmp_path):
    trexviz.load(SAMPLES / "detector").export(
        tmp_path / "a.svg", trexviz.View(focus="#3", radius=0)
    )
    assert (tmp_path / "a.svg").read_text(encoding="utf-8").count("data-layer") == 1


@pytest.mark.parametrize("inputs", [(), ("absent.json",), ('{"Layers": [',), ({"Layers": []},)])
def test_bad_input_raises_our_error(inputs):
    with pytest.raises(trexviz.InputError):
        trexviz.load(*inputs)


def test_the_public_api_is_listed_in_the_manual():
    manual = (ROOT / "docs" / "reference.md").read_text(encoding="utf-8")
    members = [name for name in vars(trexviz.Engine) if not name.startswith("_")]
    assert all(getattr(trexviz, name) for name in trexviz.__all__)
    assert [name for name in (*trexviz.__all__, *members) if f"`{name}" not in manual] == []


def test_nothing_heavy_is_imported_until_it_is_needed():
    script = (
        f"import sys, trexviz; trexviz.load({str(SAMPLES / 'quantized-after')!r}).to_svg(); "
        "trexviz.capture_live; print(*sys.modules)"
    )
    modules = subprocess.check_output([sys.executable, "-c", script], text=True).split()
    assert not {"dash", "plotly", "tensorrt", "pandas", "flask", "rich", "onnx"} & set(modules)


@pytest.mark.parametrize(
    ("command", "spared"),
    [
        ("lint", ("analysis.loops", "render.json.engine")),
        ("summary", ("render.json.engine", "reports.source_view")),
        ("explain", ("analysis.rules", "reports.layer")),
    ],
)
def test_a_command_with_no_model_imports_only_what_it_uses(command, spared):
    script = (
        "import sys; from trexviz.cli.main import main; main(sys.argv[1:]); print(*sys.modules)"
    )
    arguments = [sys.executable, "-c", script, command, SAMPLES / "quantized-before"]
    modules = set(subprocess.check_output(arguments, text=True).split())
    ours = {f"trexviz.{name}" for name in (*spared, "analysis.source.matching")}
    assert "trexviz.readers.load" in modules and not modules & {*ours, "onnx", "chardet"}


def test_every_deferred_pattern_compiles():
    modules = [
        importlib.import_module(each.name)
        for each in pkgutil.walk_packages(trexviz.__path__, "trexviz.")
    ]
    patterns = [each for each in gc.get_objects() if type(each) is type(regex(""))]
    assert len(patterns) > len(modules) / 3
    assert all(each.groups == re.compile(each.pattern, each.flags).groups for each in patterns)


def test_a_layer_from_a_file_is_what_its_constructor_makes():
    for layer in trexviz.load(SAMPLES / "detector").layers:
        made = dataclasses.replace(layer)
        assert (made, hash(made), made.time_ms) == (layer, hash(layer), layer.time_ms)
        assert layer.time_ms is not None and layer.placed(0, None).time_ms is None
        assert pickle.loads(pickle.dumps(layer)) == layer
        with pytest.raises(dataclasses.FrozenInstanceError):
            layer.name = "other"


def test_imports_run_one_way():
    wrong = []
    for path in (ROOT / "trexviz").rglob("*.py"):
        own = path.relative_to(ROOT / "trexviz").parts[0].removesuffix(".py")
        for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
            names = [alias.name for alias in node.names] if isinstance(node, ast.Import) else []
            if isinstance(node, ast.ImportFrom):
                names = [f"{node.module}.{alias.name}" for alias in node.names]
            for top, package, *_ in (f"{name}.".split(".") for name in names):
                ours = top == "trexviz" and own in ORDER and package in ORDER
                upward = ours and ORDER.index(package) > ORDER.index(own)
                foreign = own == "model" and top not in (*sys.stdlib_module_names, "trexviz")
                gpu = top in ("tensorrt", "cuda") and own != "capture"
                if upward or foreign or gpu:
                    wrong.append((path.name, top, package))
    assert wrong == []


@pytest.mark.parametrize("script", ["drawing/rasteriser.py", "drawing/layout/worker.py"])
def test_a_script_runs_without_the_package_on_its_path(script):
    start = "import runpy, sys; sys.modules['trexviz'] = None; runpy.run_path(sys.argv[1])"
    assert subprocess.run([sys.executable, "-c", start, ROOT / "trexviz" / script]).returncode == 0


def test_no_module_imports_itself_in_a_circle():
    paths = {
        ".".join(path.relative_to(ROOT).with_suffix("").parts).removesuffix(".__init__"): path
        for path in (ROOT / "trexviz").rglob("*.py")
    }
    imports = nx.DiGraph(
        (module, inner if (inner := f"{node.module}.{alias.name}") in paths else node.module)
        for module, path in paths.items()
        for node in ast.walk(ast.parse(path.read_text(encoding="utf-8")))
        if isinstance(node, ast.ImportFrom) and node.module.startswith("trexviz.")
        for alias in node.names
    )
    # Analysis imports each analysis on first use, and hands itself to those that need others.
    imports.remove_edges_from(list(imports.out_edges("trexviz.analysis.analysis")))
    assert len(imports) > 100 and list(nx.simple_cycles(imports)) == []
