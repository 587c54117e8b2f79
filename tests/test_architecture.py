"""The rooms of docs/architecture.md, and what every command's help owes its reader."""

import ast
import re
import shlex
import tomllib
from graphlib import TopologicalSorter

import pytest
from typer.main import get_command

import livetrack
from livetrack.cli.main import app
from tests.support import ROOT

COMMANDS = get_command(app).commands


def imports():
    """Of each module, the project's own that it imports, at any depth in it."""
    paths = [*(ROOT / "livetrack").rglob("*.py"), *(ROOT / "drivers/livetrack_drivers").rglob("*.py")]
    names = {
        ".".join(p.relative_to(ROOT).with_suffix("").parts).removeprefix("drivers.").removesuffix(".__init__"): p
        for p in paths
    }
    found = {}
    for name, path in names.items():
        nodes = [node for node in ast.walk(ast.parse(path.read_text("utf-8"))) if isinstance(node, ast.ImportFrom)]
        wanted = {full if (full := f"{n.module}.{each.name}") in names else n.module for n in nodes for each in n.names}
        found[name] = wanted & names.keys()
    return found


def test_there_is_no_import_cycle():
    graph = imports()
    assert len(list(TopologicalSorter(graph).static_order())) == len(graph) > 200


def test_the_manual_lists_the_rooms_in_the_order_that_ci_enforces():
    table = (ROOT / "docs/architecture.md").read_text("utf-8").partition("## Rooms")[2].partition("\n## ")[0]
    places = [line.split("|")[1] for line in table.splitlines() if line.startswith("| `")]
    listed = [room for place in places for room in re.findall(r"`(\w+)(?:/|\.py)`", place)]
    layers = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))["tool"]["importlinter"]["contracts"][0]
    assert listed == [room for layer in reversed(layers["layers"]) for room in layer.split(" | ")]


def test_every_file_that_the_manual_names_exists():
    named = re.findall(r"`(\w+/[\w/]*(?:\.py)?)`", (ROOT / "docs/architecture.md").read_text("utf-8"))
    places = [path for path in named if not path.endswith("/") or path.count("/") > 1]
    assert len(places) > 20
    assert [path for path in places if not ((ROOT / path).exists() or (ROOT / "livetrack" / path).exists())] == []


def test_no_test_leans_on_a_script():
    sources = {path.name: path.read_text("utf-8") for path in (ROOT / "tests").rglob("*.py")}
    assert [name for name, source in sources.items() if re.search(r"(?m)^ *(from|import) scripts\b", source)] == []


def test_every_public_name_exists():
    assert all(getattr(livetrack, name) for name in livetrack.__all__)


@pytest.mark.parametrize("name", COMMANDS)
def test_a_commands_help_explains_each_flag_and_has_an_example_that_parses(name):
    command = COMMANDS[name]
    assert [p.name for p in command.params if not (p.help and p.help[0].isalnum() and p.help.endswith("."))] == []
    (example,) = re.findall(r"Example: (.*)", command.help)
    assert shlex.split(example)[:2] == ["livetrack", name]
    command.make_context(name, shlex.split(example)[2:])
