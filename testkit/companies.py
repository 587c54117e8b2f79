"""Several people of the simulated population in one room, who strike the calibration pose, as frames."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from livetrack.arrays import Floats
from livetrack.calibration.sorting.members import numbered
from livetrack.calibration.sorting.watch import SortingWatch
from livetrack.geometry.rotations import multiply, rotate, unit_length
from livetrack.simulation.population.builds import Builds, draw_builds
from livetrack.simulation.population.drawing import turns
from livetrack.simulation.population.holding import A_POSE, ARMS_DOWN, T_POSE, Holding, draw_holding, spoil
from livetrack.simulation.population.rigs import rigs_of
from livetrack.simulation.population.wearing import Wearing, draw_wearing
from livetrack.tracking.frame import Device, Frame
from livetrack.tracking.roles import LAYOUTS, PROP, WORN_ROLES

ARRANGEMENTS = ("side by side", "in file", "face to face", "any way")
WITH_HEAD = tuple(LAYOUTS.values())
HEADLESS = tuple(LAYOUTS[count][1:] for count in (5, 6, 10, 11))
_HEAD = WORN_ROLES.index("head")
_CHANGE_S = 0.5  # from one pose to the next
_HOLD_S = 1.2
_AFTER_S = 1.5  # with the arms lowered
_NOISE_M = 0.0005
_FIDGET_M = 0.04  # of whoever waits for their turn


@dataclass(frozen=True)
class Staging:
    """How a company stands. What is not given differs from one company to the next."""

    people: int = 2
    spacing_m: float = 1.0  # between neighbours' hips
    arrangement: str | None = None
    arms: tuple[float, float] | None = None  # a T-pose or an A-pose, otherwise
    layouts: Sequence[Sequence[str]] | None = None
    is_in_turn: bool = False
    is_seated: bool = False
    spares: int = 0  # devices with no role, on the floor and on tables; one prop comes with them
    has_roles: bool = False
    has_kinds: bool = False
    rate_hz: float = 30.0


class Company(NamedTuple):
    frames: list[Frame]
    truth: list[frozenset[str]]  # each person's serial numbers; the first has the headset
    posed_at_s: float  # when the last of them has taken up the pose


def _wearing(rng: np.random.Generator, builds: Builds) -> Wearing:
    """Return what people wear, of whom the first has a headset and the others a tracker on the head."""
    draws = [draw_wearing(rng, builds) for _ in range(40)]
    people = range(len(builds.shapes))
    picks = [next(each for each in draws if each.is_tracker[at, _HEAD] == (at > 0)) for at in people]
    return Wearing(*(np.array([pick[part][at] for at, pick in enumerate(picks)]) for part in range(3)))


def places_of(rng: np.random.Generator, staging: Staging) -> tuple[Floats, Floats]:
    """Return where each person stands, and how they are turned, in a room that is itself turned any way."""
    arrangement = staging.arrangement or rng.choice(ARRANGEMENTS)
    steps = np.arange(staging.people)
    zeros = np.zeros(staging.people)
    across, ahead, headings_deg = {
        "side by side": (steps, zeros, zeros),
        "in file": (zeros, steps, zeros),
        "face to face": (steps // 2, steps % 2, 180.0 * (steps % 2)),
        "any way": (steps // 2, steps % 2, rng.uniform(0.0, 360.0, staging.people)),
    }[arrangement]
    room_deg = rng.uniform(0.0, 360.0)
    spots_m = staging.spacing_m * np.stack([across, zeros, ahead], axis=1)
    order = rng.permutation(staging.people)
    headings = turns(y=room_deg + headings_deg + rng.normal(0.0, 4.0, staging.people))
    return rotate(turns(y=room_deg), spots_m)[order], headings[order]


def layouts_of(rng: np.random.Generator, staging: Staging) -> Sequence[Sequence[str]]:
    """Return each person's roles. The first has a device on the head."""
    choices = (WITH_HEAD, *[WITH_HEAD + HEADLESS] * (staging.people - 1))
    return staging.layouts or [own[rng.integers(len(own))] for own in choices]


def _spare_poses(rng: np.random.Generator, count: int, spots_m: Floats) -> Floats:
    """Return the poses of devices that lie on the floor or on a table, a step or two from the nearest person."""
    poses: list[Floats] = []
    while len(poses) < count:
        position_m = spots_m.mean(axis=0) + rng.uniform(-3.0, 3.0, 3) * (1.0, 0.0, 1.0)
        if 0.7 < np.linalg.norm(spots_m - position_m, axis=1).min() < 2.0:
            position_m[1] = rng.choice([0.03, 0.78])
            poses.append(np.concatenate([position_m, unit_length(rng.normal(size=4))]))
    return np.array(poses).reshape(-1, 7)


def draw_company(rng: np.random.Generator, staging: Staging) -> Company:
    """Return people who fidget, strike the pose together or in turn, and lower their arms. No device's order tells."""
    count = staging.people
    builds = draw_builds(rng, count)
    wearing = _wearing(rng, builds)
    spots_m, headings = places_of(rng, staging)

    def poses_of(holding: Holding) -> Floats:
        rigs = rigs_of(builds, wearing, holding)
        hips_m = rigs.joint_positions_m[:, :1] * (1.0, 0.0, 1.0)
        positions_m = spots_m[:, None] + rotate(headings[:, None], rigs.device_positions_m - hips_m)
        return np.concatenate([positions_m, multiply(headings[:, None], rigs.device_rotations)], axis=-1)

    arms = staging.arms or (T_POSE, A_POSE)[rng.integers(2)]
    idle, held, lowered = (
        draw_holding(rng, count, each, staging.is_seated, builds.is_real) for each in (ARMS_DOWN, arms, ARMS_DOWN)
    )
    spoil(rng, idle)
    keys = np.stack([poses_of(holding) for holding in (idle, held, lowered)], axis=1)
    layouts = layouts_of(rng, staging)
    starts_s = 0.3 + (rng.permutation(count) * (_HOLD_S + _CHANGE_S) if staging.is_in_turn else rng.random(count) / 4)
    times_s = np.arange(0.0, starts_s.max() + 2 * _CHANGE_S + _HOLD_S + _AFTER_S, 1.0 / staging.rate_hz)

    tracks = []
    described: list[tuple[int, str, str]] = []  # each device's owner, role and kind
    for person, roles in enumerate(layouts):
        columns = [WORN_ROLES.index(role) for role in roles]
        tracks.append(_track(rng, keys[person][:, columns], times_s - starts_s[person]))
        for role, is_tracker in zip(roles, wearing.is_tracker[person, columns], strict=True):
            described.append((person, role, "tracker" if is_tracker else "headset" if role == "head" else "controller"))
    if staging.spares:
        tracks.append(np.tile(_spare_poses(rng, staging.spares + 1, spots_m), (len(times_s), 1, 1)))
        described += [(-1, "", "tracker")] * staging.spares + [(-1, PROP, "tracker")]

    order = rng.permutation(len(described))
    owners, roles, kinds = zip(*(described[at] for at in order), strict=True)
    devices = tuple(
        Device(f"LHR-{number:02}", role if staging.has_roles or role == PROP else "", kind if staging.has_kinds else "")
        for number, role, kind in zip(rng.permutation(len(order)), roles, kinds, strict=True)
    )
    poses = np.concatenate(tracks, axis=1)[:, order]
    poses[..., :3] += rng.normal(0.0, _NOISE_M, poses[..., :3].shape)
    frames = [Frame.from_poses(t, devices, at[:, :3], at[:, 3:]) for t, at in zip(times_s.tolist(), poses, strict=True)]
    truth = [
        frozenset(device.serial for device, owner in zip(devices, owners, strict=True) if owner == person)
        for person in range(count)
    ]
    return Company(frames, truth, float(starts_s.max()) + _CHANGE_S)


def _track(rng: np.random.Generator, keys: Floats, times_s: Floats) -> Floats:
    """Return the poses (times, devices, 7) of someone who leaves the first key at time 0, and holds the second."""
    keys = keys.copy()
    keys[..., 3:] *= np.sign((keys[..., 3:] * keys[1, :, 3:]).sum(axis=-1, keepdims=True))
    raised, lowered = (
        0.5 - 0.5 * np.cos(np.pi * np.clip((times_s - start_s) / _CHANGE_S, 0.0, 1.0))[:, None, None]
        for start_s in (0.0, _CHANGE_S + _HOLD_S)
    )
    poses = keys[0] + raised * (keys[1] - keys[0]) + lowered * (keys[2] - keys[1])
    sway_m = rng.uniform(0.0, _FIDGET_M) * np.sin(5.0 * times_s[:, None, None] + rng.uniform(0.0, 6.3, 3))
    poses[..., :3] += (1.0 - raised + lowered) * sway_m * keys[1, :, 1:2]
    poses[..., 3:] = unit_length(poses[..., 3:])
    return poses


def companies(seed: int, count: int, staging: Staging) -> Iterator[Company]:
    """Give so many companies, each from a seed of its own."""
    return (draw_company(np.random.default_rng([seed, number]), staging) for number in range(count))


def watched(frames: Sequence[Frame], people: int) -> tuple[SortingWatch, float]:
    """Return a watch for so many unnamed people that has seen the frames, and the time at which it stopped."""
    watch = SortingWatch(numbered(people))
    for frame in frames:
        watch.observe(frame)
        if watch.is_done:
            break
    watch.finish()
    return watch, frame.time
