"""What import-linter's layers cannot say."""

import ast
import inspect

import grimp
import networkx as nx
import pytest
from helpers import ROOT

import eventlab

PACKAGES = {"eventlab": ".", "eventlab_generators": "generators", "eventlab_datasets": "datasets"}


def test_no_modules_import_each_other_in_a_circle():
    found = grimp.build_graph(*PACKAGES, cache_dir=None)
    imports = nx.DiGraph(
        {each: found.find_modules_directly_imported_by(each) for each in found.modules}
    )
    assert [each for each in nx.strongly_connected_components(imports) if len(each) > 1] == []


def test_no_private_name_is_imported_from_a_library():
    private = []
    for package, folder in PACKAGES.items():
        for path in (ROOT / folder / package).rglob("*.py"):
            for node in ast.walk(ast.parse(path.read_text())):
                if isinstance(node, ast.Import | ast.ImportFrom):
                    names = [f"{getattr(node, 'module', '')}.{each.name}" for each in node.names]
                    foreign = [n for n in names if not n.lstrip(".").startswith("eventlab")]
                    private += [n for n in foreign if "._" in n or "numba.core" in n]
    assert private == []


@pytest.mark.parametrize(
    "name", [name for name in eventlab.__all__ if inspect.isfunction(getattr(eventlab, name))]
)
def test_a_public_function_has_an_example(name):
    assert ">>> " in getattr(eventlab, name).__doc__
