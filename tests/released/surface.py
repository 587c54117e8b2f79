"""Describes what livetrack promises to programs. `python -m tests.released.surface FILE` saves that for a release."""

import inspect
import json
import sys
from functools import reduce
from importlib.metadata import distribution
from pathlib import Path

from typer.main import get_command

import livetrack
from livetrack.cli.main import app
from livetrack.plugins import describe_plugins

# Everything in docs/python.md and docs/plugins.md that is called. A dot leads to a member.
CALLABLES = """
    read_frames load_calibration save_calibration Pipeline Pipeline.step Parameter Device Frame.from_poses Sample
    Motion.rigid Motion.world_poses Motion.pose
    Source.poll Source.close Virtualizer.step Solver.solve Metric.measure
    ik.solve ik.Goal ik.Control ik.PseudoInverse ik.PseudoInverse.step ik.DampedLeastSquares
    ik.DampedLeastSquares.step ik.Pose.world_poses
    Editor Editor.props Editor.save Editor.undo Editor.redo Editor.trim Editor.change_speed Editor.drag
    Editor.preview_drag Editor.pin Editor.pin_feet Editor.detect_plants Editor.speeds_and_heights Editor.add_plant
    Editor.move_plant Editor.delete_plant Editor.apply_plants Editor.load_plants Editor.save_plants
    Editor.place_tracker Editor.remove_tracker Editor.set_tracker_model Editor.load_layout Editor.save_layout
    Editor.compare Editor.try_rig
    Monitor Monitor.receive Monitor.send Monitor.close
""".split()  # noqa: SIM905


def _default(value):
    if value is inspect.Parameter.empty:
        return "required"
    is_plain = value is None or isinstance(value, bool | int | float | str | tuple)
    return repr(value) if is_plain else "optional"


def signatures():
    """Each parameter's name, how it may be passed, and its default."""
    found = {}
    for name in CALLABLES:
        parameters = inspect.signature(reduce(getattr, name.split("."), livetrack)).parameters.values()
        found[name] = [f"{each.name}: {each.kind.name.lower()} = {_default(each.default)}" for each in parameters]
    return found


def _flag(parameter):
    takes = "a switch" if getattr(parameter, "is_flag", False) else "a value"
    times = "repeatable" if parameter.multiple or parameter.nargs == -1 else "once"
    return f"{takes}, {times}, {'required' if parameter.required else f'default {parameter.default}'}"


def commands():
    """Each command's flags by their spelling, and its arguments by their place."""
    program = get_command(app)
    found = {}
    for name, command in {"": program, **program.commands}.items():
        arguments = [each for each in command.params if each.param_type_name == "argument"]
        found[name] = {f"argument {place}": _flag(each) for place, each in enumerate(arguments, 1)}
        for option in (each for each in command.params if each not in arguments):
            found[name] |= {spelling: _flag(option) for spelling in (*option.opts, *option.secondary_opts)}
    return found


def entry_points():
    found = {}
    for entry in distribution("livetrack").entry_points:
        found.setdefault(entry.group, []).append(entry.name)
    return found


def plugin_parameters():
    return {
        f"{plugin['kind']} {plugin['name']}": {
            each["name"]: f"{each['allowed']}; default {each['default']!r}" for each in plugin["parameters"]
        }
        for plugin in describe_plugins()
    }


def surface():
    return {
        "names": [*livetrack.__all__, *(f"ik.{name}" for name in livetrack.ik.__all__)],
        "signatures": signatures(),
        "commands": commands(),
        "entry_points": entry_points(),
        "plugin_parameters": plugin_parameters(),
    }


if __name__ == "__main__":
    Path(sys.argv[1]).write_text(json.dumps(surface(), indent=1) + "\n", "utf-8")
