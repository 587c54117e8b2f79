"""A hardware model: which virtualizers each device passes through."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Self

from livetrack.plugins import configured
from livetrack.tracking.frame import Device

# From the body to the computer. It places a stage that is added to a model; other plug-ins go last.
_USUAL_ORDER = (
    *("wobble", "hybrid", "latency", "rate", "tilt", "drift", "wander", "noise"),
    *("dropout", "relock", "freeze", "flyaway"),
)


@dataclass(frozen=True)
class Stage:
    kind: str
    values: Mapping[str, Any] = field(default_factory=dict)
    devices: tuple[str, ...] = ()  # roles or serial numbers; empty for all
    excepted: tuple[str, ...] = ()

    def __post_init__(self) -> None:
        configured("virtualizer", self.kind, self.values)


def _rank(stage: Stage) -> int:
    return _USUAL_ORDER.index(stage.kind) if stage.kind in _USUAL_ORDER else len(_USUAL_ORDER)


def _overridden(chain: list[Stage], stages: list[Stage]) -> list[Stage]:
    """Return the chain with these stages in place of those of their kinds."""
    if not chain:
        return stages
    for kind in dict.fromkeys(stage.kind for stage in stages):
        new = [stage for stage in stages if stage.kind == kind]
        places = [at for at, old in enumerate(chain) if old.kind == kind]
        places += [at for at, old in enumerate(chain) if _rank(old) > _rank(new[0])] + [len(chain)]
        chain = [*chain[: places[0]], *new, *(old for old in chain[places[0] :] if old.kind != kind)]
    return chain


@dataclass(frozen=True)
class Model:
    """Each layer overrides those before it. Within one, a stage that names a device overrides those that do not."""

    name: str
    layers: tuple[tuple[Stage, ...], ...] = ()
    by_serial: Mapping[str, "Model"] = field(default_factory=dict)  # devices that have a model of their own

    def stages_for(self, device: Device) -> list[Stage]:
        if device.serial in self.by_serial:
            return self.by_serial[device.serial].stages_for(device)
        chain: list[Stage] = []
        names = {device.serial, device.role}
        for layer in self.layers:
            stages = [stage for stage in layer if names.isdisjoint(stage.excepted)]
            chain = _overridden(chain, [stage for stage in stages if not stage.devices])
            chain = _overridden(chain, [stage for stage in stages if names.intersection(stage.devices)])
        return chain

    def with_own(self, models: Mapping[str, "Model"]) -> Self:
        return replace(self, by_serial=dict(models))

    def overridden(self, stages: Sequence[Stage]) -> Self:
        """Return this model with stages that override its own for every device."""
        own = {serial: model.overridden(stages) for serial, model in self.by_serial.items()}
        return replace(self, layers=(*self.layers, tuple(stages)), by_serial=own) if stages else self

    def named_devices(self) -> set[str]:
        return {name for layer in self.layers for stage in layer for name in (*stage.devices, *stage.excepted)}


def stages_of_flags(
    latency_ms: float | None, rate_hz: float | None, drift_mm_s: float | None, noise_mm: float | None
) -> list[Stage]:
    flags = (
        ("latency", "ms", latency_ms),
        ("rate", "hz", rate_hz),
        ("drift", "mm_s", drift_mm_s),
        ("noise", "mm", noise_mm),
    )
    return [Stage(kind, {name: value}) for kind, name, value in flags if value is not None]
