"""A hardware model in a take's metadata."""

import json
from dataclasses import asdict
from pathlib import Path
from typing import Any

from livetrack.errors import LivetrackError
from livetrack.formats.take.reader import read_opening
from livetrack.simulation.models import Model, Stage


def model_notes(model: Model, seed: int, is_applied: bool) -> dict[str, str]:
    """Return the metadata that notes a model. `is_applied` is whether the take's own frames have been through it."""
    return {
        "model": model.name,
        "model_json": json.dumps(asdict(model)),
        "seed": str(seed),
        "model_applied": json.dumps(is_applied),
    }


def _stage(document: Any) -> Stage:
    return Stage(document["kind"], document["values"], tuple(document["devices"]), tuple(document["excepted"]))


def _model(document: Any) -> Model:
    layers = tuple(tuple(map(_stage, layer)) for layer in document["layers"])
    by_serial = {serial: _model(own) for serial, own in document["by_serial"].items()}
    return Model(document["name"], layers, by_serial)


def noted_model(path: Path) -> Model:
    about = read_opening(path).about
    if "model_json" not in about:
        raise LivetrackError(f"The take {path} notes no model. To make one from it, use livetrack fit-model.")
    return _model(json.loads(about["model_json"]))
