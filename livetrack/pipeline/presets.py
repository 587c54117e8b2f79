"""How much the solver may add to what the devices say."""

from dataclasses import dataclass

from livetrack.errors import unknown_name


@dataclass(frozen=True)
class Preset:
    locks_feet: bool = True
    guides_feet: bool = True  # they stay above the floor, and step where no device measures them
    smooths: bool = True  # each angle is pulled towards its last value
    prior_strength: float = 1.0
    overstretch_rad: float = 0.0  # how far past straight a knee or elbow may go, where devices measure it


ANIMATION = Preset()
UNLOCKED = Preset(locks_feet=False)
MEASUREMENT = Preset(locks_feet=False, guides_feet=False, smooths=False, prior_strength=0.1, overstretch_rad=0.45)
_BY_NAME = {"animation": ANIMATION, "measurement": MEASUREMENT}


def preset_named(name: str) -> Preset:
    if name not in _BY_NAME:
        raise unknown_name("preset", name, _BY_NAME)
    return _BY_NAME[name]
