"""A log's mapping: all that the reader needs to know of a log. What the user leaves out of it is guessed."""

# ruff: noqa: RUF012  # pydantic copies a default list or table

from pathlib import Path
from typing import Annotated, Any, Self

from livetrack.errors import LivetrackError
from livetrack.formats.documents.sections import (
    Document,
    Number,
    Section,
    Several,
    Switch,
    Text,
    WholeNumber,
    reading_toml,
    wanted,
)
from livetrack.formats.logs.options import LogOptions, check_setting
from livetrack.tracking.roles import parse_role

KIND = "log-mapping"
Column = Annotated[int | str, wanted("a column's name in quotes, or its number")]  # numbers count from 1
Unit = Annotated[str | float, wanted("a unit's name in quotes, or a number")]
_ROTATIONS = {"quaternion": (4,), "angles": (3,), "yaw_pitch_roll": (3,), "matrix": (9, 12)}  # how many columns each is


class PoseColumns(Section):
    """The columns of one pose in a row."""

    device: Column | None = None
    name: Several[Text] = []  # of the device, where no column has it; the rows take several in turn
    role: Column | None = None
    time: Column | None = None  # where each pose in a row has its own
    position: Several[Column] = []
    quaternion: Several[Column] = []  # x, y, z, w
    angles: Several[Column] = []  # about x, y and z
    yaw_pitch_roll: Several[Column] = []  # the first, second and third turn
    matrix: Several[Column] = []  # row by row: 3x3, or 3x4 with the position
    valid: Column | None = None

    @property
    def euler(self) -> list[Column]:
        return self.angles or self.yaw_pitch_roll

    @property
    def place(self) -> list[Column]:
        """The columns of x, y and z, wherever they are given."""
        return self.position or self.matrix[3::4]

    @property
    def columns(self) -> list[Column]:
        single = (self.device, self.role, self.time, self.valid)
        return [*self.position, *self.quaternion, *self.euler, *self.matrix, *(c for c in single if c is not None)]


class LogMapping(Document):
    """docs/formats.md explains each key."""

    separator: Text | None = None
    first_line: WholeNumber | None = None
    only: dict[str, Text] = {}  # rows are read only if they have these cells
    time: Column | None = None
    nanoseconds: Column | None = None
    time_format: Text | None = None
    time_is_step: Switch = False
    time_unit: Unit | None = None
    rate: Number | None = None  # it takes the place of the times
    frame: Column | None = None
    unit: Unit | None = None
    axes: Text | None = None
    floor: Number | None = None
    quaternions: Text | None = None
    euler: Text | None = None
    angle_unit: Text | None = None
    valid_values: Several[Text] = []
    sparse: Switch = False
    roles: dict[str, Text] = {}  # by a device's name, or by a word of the role column
    poses: Several[PoseColumns] = []

    @property
    def is_timed(self) -> bool:
        """Whether a column has times or frame numbers."""
        return any(column is not None for column in (self.time, self.frame, *(pose.time for pose in self.poses)))

    @property
    def columns(self) -> list[Column]:
        """All the columns that are read."""
        times = [column for column in (self.time, self.nanoseconds, self.frame) if column is not None]
        return [*times, *self.only, *(column for pose in self.poses for column in pose.columns)]

    def but(self, **changes: Any) -> Self:
        return self.model_copy(update=changes)


def _check_pose(pose: PoseColumns) -> None:
    given = [key for key in _ROTATIONS if getattr(pose, key)]
    if len(given) != 1:
        raise LivetrackError(f"Each [[poses]] needs one rotation. Give one of {', '.join(_ROTATIONS)}.")
    counts = {given[0]: _ROTATIONS[given[0]], "position": (0,) if len(pose.matrix) == 12 else (3,)}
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
        return mapping.but(roles={word: role and parse_role(role) for word, role in mapping.roles.items()})


def stated_mapping(options: LogOptions) -> LogMapping:
    """Return the user's mapping file, if any, under their flags. --input-rate waits until the log's times are seen."""
    mapping = load_log_mapping(Path(options.columns)) if options.columns else LogMapping()
    flags = {key: value for key, value in vars(options).items() if value is not None and key not in ("columns", "rate")}
    return mapping.but(**flags, rate=None if options.time_unit else mapping.rate and (options.rate or mapping.rate))
