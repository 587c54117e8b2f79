"""Reading controllers through SteamVR's actions, which `input/actions.json` declares and binds.

The legacy `getControllerState` must never be called: SteamVR may answer it by lending a hand's role to a moving
tracker, which turns that tracker's axes by 90°.
"""

from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from livetrack.arrays import Floats
from livetrack.body.humanoid import SIDES
from livetrack_drivers.steamvr.connection import interface
from livetrack_drivers.steamvr.skeleton import BONE_COUNT

MANIFEST = Path(__file__).resolve().with_name("input") / "actions.json"  # SteamVR takes no relative path
_ACTION_SET = "/actions/livetrack"
_FINGER_SET = "/actions/fingers"  # active only in a run that wants them
_RECORD_ACTIONS = (f"{_ACTION_SET}/in/record_left", f"{_ACTION_SET}/in/record_right")
_ANY_DEVICE = 0
_PARENT_SPACE = 1
_WITHOUT_CONTROLLER = 1  # the range of motion in which a hand that squeezes its controller is a fist
_NO_DATA = 13  # routine, as while the dashboard is open


class Skeleton(NamedTuple):
    device_index: int
    transforms: Floats  # (31, 8) as VRBoneTransform_t, each in its parent's frame; the next reading overwrites them


class Squeeze(NamedTuple):
    device_index: int
    trigger: float  # from 0 to 1
    grip: float


class _HandActions(NamedTuple):
    skeleton: int
    trigger: int
    grip: int


class _Failures:
    """A context that swallows OpenVR's errors, and keeps the name of the last one that was not routine."""

    def __init__(self, openvr: Any) -> None:
        self.last = ""
        self._openvr = openvr

    def __enter__(self) -> None:
        pass

    def __exit__(self, kind: object, error: BaseException | None, traceback: object) -> bool:
        if isinstance(error, self._openvr.OpenVRError):
            if getattr(error, "error_value", None) != _NO_DATA:
                self.last = type(error).__name__
            return True
        if isinstance(error, KeyError | UnicodeError):  # a code newer than the bindings, or a path that is no UTF-8
            self.last = repr(error)
            return True
        return False


class Actions:
    """The input of one connection. Make it before that polls its first event, as SteamVR requires.

    No failure is raised, since poses must not depend on input. It is told once, when input is first missed.
    """

    def __init__(self, openvr: Any, say: Callable[[str], None], with_fingers: bool = False) -> None:
        self._say = say
        self._with_fingers = with_fingers
        self._failures = _Failures(openvr)
        self._has_told = False
        sets = (_ACTION_SET, _FINGER_SET) if with_fingers else (_ACTION_SET,)
        self._active_sets = (openvr.VRActiveActionSet_t * len(sets))()  # the bindings would blank a list
        self._transform_array = (openvr.VRBoneTransform_t * BONE_COUNT)()
        self._transforms = np.frombuffer(self._transform_array, np.float32).reshape(BONE_COUNT, 8)
        self._record_actions: list[int] = []
        self._hands: dict[str, _HandActions] = {}
        self._is_fresh = False  # the last update worked
        with self._failures:
            self._input = interface(openvr, "VRInput")
            self._input.setActionManifestPath(str(MANIFEST))
            for active, name in zip(self._active_sets, sets, strict=True):
                active.ulActionSet = self._input.getActionSetHandle(name)
            if with_fingers:
                self._hands = {side: self._hand_actions(side) for side in SIDES}
            self._record_actions = [self._input.getActionHandle(name) for name in _RECORD_ACTIONS]

    @property
    def has_failed(self) -> bool:
        return bool(self._failures.last)

    def update(self) -> None:
        """Fetch the state that later calls read."""
        self._is_fresh = False
        if self._record_actions:
            with self._failures:
                self._input.updateActionState(self._active_sets)
                self._is_fresh = True

    def is_record_held(self, indices: list[int] | None) -> bool:
        """Return whether the button for takes is down on a device with one of these indices, or on any for None."""
        if not self._with_fingers:  # which have had this tick's one update
            self.update()
        is_held = self._is_fresh and any(self._is_held(action, indices) for action in self._record_actions)
        self.tell_of_failure()
        return is_held

    def skeleton(self, side: str) -> Skeleton | None:
        """Return a hand's skeleton, or None while there is none."""
        if self._is_fresh:
            action = self._hands[side].skeleton
            with self._failures:
                state = self._input.getSkeletalActionData(action)
                if state.bActive:
                    self._input.getSkeletalBoneData(action, _PARENT_SPACE, _WITHOUT_CONTROLLER, self._transform_array)
                    return Skeleton(self._index_of(state.activeOrigin), self._transforms)
        return None

    def squeeze(self, side: str) -> Squeeze | None:
        """Return how a hand presses its trigger and grip, or None while they are not to be had."""
        if self._is_fresh:
            actions = self._hands[side]
            with self._failures:
                trigger = self._input.getAnalogActionData(actions.trigger, _ANY_DEVICE)
                if trigger.bActive and 0.0 <= trigger.x <= 1.0:
                    grip = self._input.getDigitalActionData(actions.grip, _ANY_DEVICE)
                    return Squeeze(self._index_of(trigger.activeOrigin), trigger.x, float(grip.bActive and grip.bState))
        return None

    def tell_of_failure(self) -> None:
        if self.has_failed and not self._has_told:
            self._has_told = True
            missing = "fingers or buttons" if self._with_fingers else "buttons"
            self._say(
                f"SteamVR will not give livetrack the controllers' {missing} (OpenVR: {self._failures.last}). Tracking "
                "is not affected. Press Space for takes, or update and restart SteamVR."
            )

    def _hand_actions(self, side: str) -> _HandActions:
        names = (f"{_FINGER_SET}/in/{kind}_{side.lower()}" for kind in _HandActions._fields)
        return _HandActions(*map(self._input.getActionHandle, names))

    def _is_held(self, action: int, indices: list[int] | None) -> bool:
        with self._failures:
            state = self._input.getDigitalActionData(action, _ANY_DEVICE)
            if state.bActive and state.bState:
                return indices is None or self._index_of(state.activeOrigin) in indices
        return False

    def _index_of(self, origin: int) -> int:
        return self._input.getOriginTrackedDeviceInfo(origin).trackedDeviceIndex
