"""A hardware model in a take's metadata."""

import json
from dataclasses import asdict
from pathlib import Path
from typing import Any

from livetrack.errors import LivetrackError
from livetrack.formats.take.reader import TakeReader
from livetrack.simulation.models import Model, Stage


def model_notes(model: Model, seed: int, is_applied: bool) -> dict[str, str]:
    """`is_applied` is whether the take's own frames have been through it."""
    whole, applied = json.dumps(asdict(model)), json.dumps(is_applied)
    return {"model": model.name, "model_json": whole, "seed": str(seed), "model_applied": applied}


def _model(document: Any) -> Model:
    layers = tuple(
        tuple(Stage(s["kind"], s["values"], tuple(s["devices"]), tuple(s["excepted"])) for s in layer)
        for layer in document["layers"]
    )
    return Model(document["name"], layers, {serial: _model(own) for serial, own in document["by_serial"].items()})


def noted_model(path: Path) -> Model:
    take = TakeReader(path)
    next(take.frames(), None)
    if "model_json" not in take.about:
        raise LivetrackError(f"The take {path} notes no model. To make one from it, use livetrack fit-model.")
    return _model(json.loads(take.about["model_json"]))
