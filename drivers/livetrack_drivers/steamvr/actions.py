"""Reading controllers through SteamVR's actions, which `input/actions.json` declares and binds.

The legacy `getControllerState` must never be called: SteamVR may answer it by lending a hand's role to a moving
tracker, which turns that tracker's axes by 90°.
"""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from livetrack_drivers.steamvr.connection import interface

MANIFEST = Path(__file__).resolve().with_name("input") / "actions.json"  # SteamVR takes no relative path
_ACTION_SET = "/actions/livetrack"
_RECORD_ACTIONS = (f"{_ACTION_SET}/in/record_left", f"{_ACTION_SET}/in/record_right")
_ANY_DEVICE = 0
_NO_DATA = 13  # routine, as while the dashboard is open


class Actions:
    """The input of one connection. Make it before that polls its first event, as SteamVR requires.

    No failure is raised, since poses must not depend on input. It is told once, when a button is first missed.
    """

    def __init__(self, openvr: Any, say: Callable[[str], None]) -> None:
        self._openvr = openvr
        self._say = say
        self._failure = ""
        self._has_told = False
        self._active_sets = (openvr.VRActiveActionSet_t * 1)()  # the bindings would blank a list
        self._record_actions: list[int] = []
        with self._noting_failure():
            self._input = interface(openvr, "VRInput")
            self._input.setActionManifestPath(str(MANIFEST))
            self._active_sets[0].ulActionSet = self._input.getActionSetHandle(_ACTION_SET)
            self._record_actions = [self._input.getActionHandle(name) for name in _RECORD_ACTIONS]

    def is_record_held(self, indices: list[int] | None) -> bool:
        """Return whether the button for takes is down on a device with one of these indices, or on any for None."""
        is_held = False
        if self._record_actions:
            with self._noting_failure():
                self._input.updateActionState(self._active_sets)
                is_held = any(self._is_held(action, indices) for action in self._record_actions)
        if self._failure and not self._has_told:
            self._has_told = True
            self._say(
                f"SteamVR will not give livetrack the controllers' buttons (OpenVR: {self._failure}). Tracking is not "
                "affected. Press Space for takes, or update and restart SteamVR."
            )
        return is_held

    def _is_held(self, action: int, indices: list[int] | None) -> bool:
        with self._noting_failure():
            state = self._input.getDigitalActionData(action, _ANY_DEVICE)
            if state.bActive and state.bState:
                return indices is None or self._index_of(state.activeOrigin) in indices
        return False

    def _index_of(self, origin: int) -> int:
        return self._input.getOriginTrackedDeviceInfo(origin).trackedDeviceIndex

    @contextmanager
    def _noting_failure(self) -> Iterator[None]:
        try:
            yield
        except self._openvr.OpenVRError as error:
            if getattr(error, "error_value", None) != _NO_DATA:
                self._failure = type(error).__name__
        except (KeyError, UnicodeError) as error:  # a code that is newer than the bindings, or a path that is no UTF-8
            self._failure = repr(error)
