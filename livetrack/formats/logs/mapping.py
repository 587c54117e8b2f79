"""A log's mapping: all that the reader needs to know of a log. What the user leaves out of it is guessed."""

# ruff: noqa: RUF012  # pydantic copies a default list or table

from pathlib import Path
from typing import Annotated, Any, Self

from pydantic import Field

from livetrack.errors import LivetrackError
from livetrack.formats.documents.sections import (
    Document,
    Number,
    NumberOrText,
    Section,
    Several,
    Switch,
    Text,
    WholeNumber,
    reading_toml,
    wanted,
)
from livetrack.formats.logs.options import ENGINE_EULER_ORDERS, TIME_UNITS_S, UNITS_M, LogOptions, check_setting
from livetrack.geometry.axes import ENGINE_AXES
from livetrack.tracking.roles import parse_role

KIND = "log-mapping"
Column = Annotated[int | str, wanted("a column's name in quotes, or its number")]  # numbers count from 1
Unit = Annotated[str | float, wanted("a unit's name in quotes, or a number")]
# How many columns each may be.
_ROTATIONS = {"quaternion": (4,), "angles": (3,), "yaw_pitch_roll": (3,), "rotation_vector": (3,), "matrix": (9, 12)}


class PoseColumns(Section):
    """The columns of one pose in a row."""

    device: Column | None = None
    name: Several[Text] = []  # of the device, where no column has it; the rows take several in turn
    role: Column | None = None
    time: Column | None = None  # where each pose in a row has its own
    position: Several[Column] = []
    quaternion: Several[Column] = []  # x, y, z, w
    angles: Several[Column] = []  # about x, y and z
    yaw_pitch_roll: Several[Column] = []  # about up, sideways and forward
    rotation_vector: Several[Column] = []  # the axis times the angle in radians
    matrix: Several[Column] = []  # row by row: 3x3, or 3x4 with the position
    valid: Column | None = None

    @property
    def euler(self) -> list[Column]:
        return self.angles or self.yaw_pitch_roll

    @property
    def rotation(self) -> list[Column]:
        return self.quaternion or self.euler or self.rotation_vector or self.matrix

    @property
    def place(self) -> list[Column]:
        """The columns of x, y and z, wherever they are given."""
        return self.position or self.matrix[3::4]

    @property
    def columns(self) -> list[Column]:
        single = (self.device, self.role, self.time, self.valid)
        return [*self.position, *self.rotation, *(c for c in single if c is not None)]


def _key(default: Any, example: object, meaning: str) -> Any:
    """Declare a key of a mapping, with what a draft says of it."""
    return Field(default, examples=[example], description=meaning)


class LogMapping(Document):
    """docs/formats.md explains each key."""

    separator: Text | None = _key(None, ",", "between cells")
    first_line: WholeNumber | None = _key(None, 2, "of the data, counted from 1")
    only: dict[str, Text] = _key({}, {"player": "1"}, "read only the rows that have these cells")
    time: Column | None = _key(None, "time", "its column")
    fraction: Column | None = _key(None, "nanosec", "a column to add to whole seconds, in the unit of its name or ns")
    time_format: Text | None = _key(None, "%d/%m/%Y %H:%M:%S.%f", "for dates that are not in ISO 8601")
    time_is_step: Switch = _key(False, True, "each time is counted from the frame before")
    time_unit: Unit | None = _key(None, "s", f"{', '.join(TIME_UNITS_S)}, or the seconds in one")
    rate: Number | None = _key(None, 90, "frames a second, in place of times")
    frame: Column | None = _key(None, "frame", "a column that counts those frames; without it, the rows do")
    unit: Unit | None = _key(None, "m", f"{', '.join(UNITS_M)}, or the metres in one")
    axes: Text | None = _key(None, "openvr", f'{", ".join(ENGINE_AXES)}, or where x, y and z point: "forward left up"')
    floor: Number | None = _key(None, 0.0, "its height in metres")
    quaternions: Text | None = _key(None, "wxyz", "xyzw or wxyz: the order of the four columns, whatever their names")
    euler: Text | None = _key(None, "yxz", "the order of the turns; or unity, unreal, blender, ros or triad")
    angle_unit: Text | None = _key(None, "deg", "deg or rad")
    inverse: Switch = _key(False, True, "its rotations turn the world into the device, and not the other way")
    valid_values: Several[NumberOrText] = _key([], ["Running_OK"], "what the valid column has for a tracked device")
    sparse: Switch = _key(False, True, "a pose whose cells are empty is no sample, rather than a lost one")
    roles: dict[str, Text] = _key({}, {"tracker_1": "waist"}, "by a device's name, or by a word of the role column")
    poses: Several[PoseColumns] = []

    @property
    def time_columns(self) -> list[Column]:
        return [column for column in (self.time, *(pose.time for pose in self.poses)) if column is not None]

    @property
    def is_timed(self) -> bool:
        """Whether a column has times or frame numbers."""
        return bool(self.time_columns) or self.frame is not None

    @property
    def is_counted(self) -> bool:
        """Whether the rows' order is all that gives their times."""
        return self.time_is_step or not self.is_timed

    @property
    def euler_order(self) -> str | None:
        """The order of the Euler angles: as it is given, or else that of the engine whose axes the log has."""
        return ENGINE_EULER_ORDERS.get(self.euler or self.axes or "", self.euler)

    @property
    def columns(self) -> list[Column]:
        """All the columns that are read."""
        times = [column for column in (self.time, self.fraction, self.frame) if column is not None]
        return [*times, *self.only, *(column for pose in self.poses for column in pose.columns)]

    def but(self, **changes: Any) -> Self:
        return self.model_copy(update=changes)


def _check_pose(pose: PoseColumns) -> None:
    given = [key for key in _ROTATIONS if getattr(pose, key)]
    if len(given) > 1:
        raise LivetrackError(f"Each [[poses]] needs one rotation. Give one of {', '.join(_ROTATIONS)}.")
    counts = {key: _ROTATIONS[key] for key in given} | {"position": (0,) if len(pose.matrix) == 12 else (3,)}
    for key, allowed in counts.items():
        columns = getattr(pose, key)
        if len(columns) not in allowed or len(set(columns)) < len(columns):
            raise LivetrackError(f"{key} is {columns}. Give {' or '.join(map(str, allowed))} different columns.")
    if pose.name and pose.device is not None:
        raise LivetrackError("A [[poses]] has both a name and a device column. Remove one.")


def load_log_mapping(path: Path) -> LogMapping:
    with reading_toml(path, KIND, LogMapping) as mapping:
        for key, value in mapping:
            check_setting(key, value, key)
        if mapping.separator is not None and (len(mapping.separator) != 1 or mapping.separator in '"\r\n'):
            raise LivetrackError(f'separator is {mapping.separator!r}. Give one character, such as ";" or "\\t".')
        if mapping.first_line is not None and mapping.first_line < 1:
            raise LivetrackError(f"first_line is {mapping.first_line}. Count the lines from 1.")
        for pose in mapping.poses:
            _check_pose(pose)
        names = [name for pose in mapping.poses for name in pose.name]
        if len(set(names)) < len(names):
            raise LivetrackError("Two devices have the same name. Give each its own.")
        if mapping.time is None and len({pose.time is None for pose in mapping.poses}) > 1:
            raise LivetrackError("Only some [[poses]] have a time. Give each one, or one time above them all.")
        roles = {word: role and parse_role(role) for word, role in mapping.roles.items()}
        return mapping.but(roles=roles, valid_values=list(map(str, mapping.valid_values)))


def stated_mapping(options: LogOptions) -> LogMapping:
    """Return the user's mapping file, if any, under their flags. --input-rate waits until the log's times are seen."""
    mapping = load_log_mapping(Path(options.columns)) if options.columns else LogMapping()
    flags = {key: value for key, value in vars(options).items() if value is not None and key not in ("columns", "rate")}
    return mapping.but(**flags, rate=None if options.time_unit else mapping.rate and (options.rate or mapping.rate))
