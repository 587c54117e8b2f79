"""Checking that a mapping, whether given or guessed, fits a log's columns and rows."""

from collections.abc import Iterator
from itertools import islice

from livetrack.errors import unknown_name
from livetrack.formats.logs.mapping import LogMapping, PoseColumns
from livetrack.formats.logs.names import are_only_numbered
from livetrack.formats.logs.options import ENGINE_EULER_ORDERS, NAMED_YAWS
from livetrack.formats.logs.refusals import NeedsMapping, Refusal
from livetrack.formats.logs.scan import Scan
from livetrack.formats.logs.table import Table
from livetrack.geometry.axes import pose_conversion
from livetrack.printable import listed
from livetrack.tracking.frame import Status
from livetrack.tracking.roles import ROLES

_ROWS_OF_A_REAL_DEVICE = 20
_MOST_FILLED = 1.1  # poses in a row, on average, where devices take turns


def _questions_of_quaternion(table: Table, mapping: LogMapping, pose: PoseColumns) -> Iterator[Refusal]:
    places = list(map(table.index, pose.quaternion))
    is_numbered = are_only_numbered(list(map(table.name, pose.quaternion)))
    if is_numbered and not mapping.quaternions:
        yield NeedsMapping("Its quaternions are only numbered. Say their order: --input-quaternions wxyz, or xyzw.")
    if mapping.quaternions and not is_numbered and places != sorted(places):
        yield Refusal(
            f"Its quaternions' order is given twice: as {mapping.quaternions}, and by the mapping's quaternion = "
            f"{pose.quaternion}. Leave out quaternions and --input-quaternions, and list the columns of x, y, z and w."
        )


def _questions_of_turns(table: Table, mapping: LogMapping, pose: PoseColumns) -> Iterator[Refusal]:
    names = ", ".join(table.name(column) or str(column) for column in pose.euler)
    right, up, back = ("xyz"[axis] for axis in pose_conversion(mapping.axes or "openvr")[0][:3])
    if not mapping.euler_order:
        yield NeedsMapping(
            f"Its rotations are Euler angles ({names}), whose order a log does not show. If an engine wrote it, give "
            "--input-axes unity, unreal, blender or ros. Otherwise give the order of the turns, such as --input-euler "
            f"{up}{right}{back}, or --input-euler triad for triad_openvr's. If they are a rotation vector, or three of "
            "a quaternion's four columns, say so in a mapping."
        )
    elif (
        pose.yaw_pitch_roll
        and mapping.euler not in NAMED_YAWS
        and mapping.euler_order.replace("-", "") != up + right + back
    ):
        yield NeedsMapping(
            f"Its angles are a yaw, a pitch and a roll ({names}), which turn about {up}, {right} and {back} where {up} "
            f"is up, but their order is {mapping.euler_order}. Give --input-euler {up}{right}{back}, or the right "
            "--input-axes. For ROS's roll, pitch and yaw about x, y and z, whatever is up, give --input-euler ros. For "
            "any other kind, list the columns as angles about x, y and z in a mapping."
        )


def _no_rotation(table: Table, mapping: LogMapping, pose: PoseColumns) -> Refusal:
    found = f"It has a position ({', '.join(table.name(column) or str(column) for column in pose.position)})"
    remedy = "record again and log the rotations too: a body cannot be solved from positions alone."
    unread = table.unread(mapping)
    if len(unread) < 3 and all(isinstance(column, str) for column in pose.position):  # so no name comes twice
        return Refusal(f"{found} but lacks qx, qy, qz and qw, or any other rotation. To solve it, {remedy}")
    return NeedsMapping(
        f"{found}, but no columns are named as that device's rotation. If others hold it"
        f"{f' ({listed(unread)} are unread)' if unread else ''}, give each [[poses]] of a mapping one rotation. "
        f"Otherwise {remedy}"
    )


def questions_of_rotations(table: Table, mapping: LogMapping) -> Iterator[Refusal]:
    """Yield the refusals of a mapping that lacks a rotation, leaves its order open, or gives that in two ways."""
    for pose in mapping.poses:
        if pose.quaternion:
            yield from _questions_of_quaternion(table, mapping, pose)
        elif pose.euler:
            yield from _questions_of_turns(table, mapping, pose)
        elif not pose.rotation:
            yield _no_rotation(table, mapping, pose)


def questions_of_roles(mapping: LogMapping, unknown: dict[tuple[str, str], int]) -> Iterator[Refusal]:
    """Yield the refusal of the first word that is no role, given the line of each serial number and such word."""
    for (serial, word), line in islice(unknown.items(), 1):
        remedy = f'Give solve --role {serial}=ROLE, or in a mapping\'s roles give each word a role, or "" for none.'
        roles = mapping.roles | {word: "" for _, word in unknown}
        yield NeedsMapping(f"{unknown_name('role', word[:60], ROLES)} {remedy}", line, roles=roles)


def _take_turns(scan: Scan) -> bool:
    """Return whether the rows of a wide log each have one pose, and leave the cells of the others empty."""
    rows = [row for own in scan.first_rows.values() for row in own]
    filled = [row for row in rows if row.cells[row.group.x].strip()]
    is_mostly_empty = len(rows) > _MOST_FILLED * len(filled) and len({row.device for row in filled}) > 1
    return is_mostly_empty and len(filled) <= _MOST_FILLED * len({row.line for row in filled})


def doubts_of_devices(scan: Scan) -> Iterator[str]:
    """Yield words for the devices that can hardly have been meant."""
    most_rows = max(map(len, scan.first_rows.values()), default=0)
    poses = scan.samples.mapping.poses
    by_rows = (
        ", and list a matrix's cells row by row, even if it was written column by column" if poses[0].matrix else ""
    )
    if len(poses) > 1 and _take_turns(scan):
        yield "each row has one pose, and the others count as lost. If devices take turns, give a mapping sparse = true"
    elif scan.looks and not scan.good_looks:
        yield "none of the samples that were looked at is a valid pose. Check its columns in a mapping" + by_rows
    else:
        for device, rows in scan.first_rows.items():
            is_valid = all(scan.samples.status(row) == Status.OK for row in rows)
            if is_valid and len(rows) == 1 and most_rows >= _ROWS_OF_A_REAL_DEVICE:
                yield f"{device.serial} is only on line {rows[0].line}. If that is a total or a misspelling, mend it"
            elif is_valid and device not in scan.good_looks:
                yield f"{device.serial} has no pose, only zeros or empty cells. If it was tracked, check its columns"


def doubts_of_rows(scan: Scan) -> Iterator[str]:
    """Yield words for the times that can hardly have been meant, and for keys that had no effect."""
    samples = scan.samples
    mapping = samples.mapping
    if scan.times_repeat and mapping.time_columns:
        yield (
            "many rows repeat a time, and only the last counts. If the times were rounded, give --input-rate; "
            "if devices share a name, give each its own"
        )
    engines = ENGINE_EULER_ORDERS.get(mapping.axes or "")
    if engines and mapping.euler_order != engines and any(pose.angles for pose in mapping.poses):
        yield (
            f"{mapping.axes}'s own angles have the order {engines}, each turn about the axes that the last has left. "
            "If they are its own, leave out --input-euler"
        )
    if scan.steps_disagree:
        yield "its time steps add up differently for each device. If they are from row to row, give --input-rate"
    if mapping.only and not scan.first_rows:
        yield "no row has the cells that the mapping's only asks for"
    elif unused := [word for word in mapping.roles if word not in samples.role_words]:
        serials = [device.serial for device in scan.first_rows]
        yield f"the mapping's roles name {listed(unused)}, which it does not have. Its devices are {listed(serials)}"
    if mapping.valid_values and all(pose.valid is None for pose in mapping.poses):
        yield "the mapping has valid_values, but no column is read as valid. Name it in [[poses]]"
    if samples.cut_line:
        yield f"its last line, {samples.cut_line}, is cut short and was left out"
