"""Streaming solutions into a BVH file at an exact frame rate."""

import itertools
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import ExitStack, closing
from pathlib import Path

import numpy as np

from livetrack.animation.performance import Performance
from livetrack.arrays import Floats, Ints
from livetrack.body.details import Details
from livetrack.body.face import EYE_BONES
from livetrack.body.hands import FINGER_BONES, tips_with_fingers, with_fingers
from livetrack.body.humanoid import BONES, both_sides, part_of, tip_offsets
from livetrack.body.skeleton import Skeleton
from livetrack.formats.bvh.unwritten_face import UnwrittenFace
from livetrack.formats.files import whole_file
from livetrack.formats.growing_file import GrowingFile
from livetrack.geometry.euler import follow_euler_angles
from livetrack.geometry.interpolation import poses_between
from livetrack.geometry.quaternions import IDENTITY
from livetrack.geometry.resampling import Resampler
from livetrack.progress import Say

CM_PER_M = 100.0
# Each joint's middle axis is one that it does not turn 90 degrees about, which keeps it clear of gimbal lock.
_LIMB_ORDERS = {"Shoulder": "ZXY", "UpperArm": "ZXY", "Hand": "ZYX"} | dict.fromkeys(
    ("UpperLeg", "LowerLeg", "Foot", "Toes"), "XZY"
)
ORDERS = [_LIMB_ORDERS.get(part_of(bone), "YZX") for bone in BONES]
ORDER_OF = (
    dict(zip(BONES, ORDERS, strict=True))
    | {bone: "YZX" if "Thumb" in bone else "ZYX" for bone in FINGER_BONES}
    | dict.fromkeys(EYE_BONES, "YXZ")
)
_RESTING_FINGERS = np.tile([0.0, 0.0, 0.0, *IDENTITY], (len(FINGER_BONES), 1))
_RESTING_HAND = [b"0.0000"] * (3 * len(FINGER_BONES) // 2)
_COUNT_WIDTH = 10  # room to patch the frame count in place
_MOST_PENDING_ROWS = 2000


def _axes_of(orders: Sequence[str]) -> Ints:
    return np.array([["XYZ".index(axis) for axis in order] for order in orders])


def compile_bvh_writer() -> None:
    """Load or compile what writing runs: the compiler would hold up the live loop."""
    poses_between(np.ones((1, 7)), np.ones((1, 7)), 0.5)
    follow_euler_angles(np.tile(IDENTITY, (len(BONES), 1)), _axes_of(ORDERS), np.zeros((len(BONES), 3)))


def hierarchy_of(body: Skeleton, orders: Sequence[str], tips: Mapping[int, Floats]) -> tuple[str, list[int]]:
    """Return the HIERARCHY section of a skeleton in metres, and the joints in the order in which it lists them."""
    lines = ["HIERARCHY"]
    order = []

    def offset(metres: Floats) -> str:
        return "OFFSET " + " ".join(f"{CM_PER_M * value:.4f}" for value in metres)

    def describe(joint: int, indent: str) -> None:
        order.append(joint)
        turns = " ".join(f"{axis}rotation" for axis in orders[joint])
        if joint:
            inside = [offset(body.offsets[joint]), f"CHANNELS 3 {turns}"]
        else:  # some readers add the root's offset to its position and some do not
            inside = ["OFFSET 0 0 0", f"CHANNELS 6 Xposition Yposition Zposition {turns}"]
        if joint in tips:
            inside += ["End Site", "{", "\t" + offset(tips[joint]), "}"]
        lines.extend([f"{indent}{'JOINT' if joint else 'ROOT'} {body.names[joint]}", indent + "{"])
        lines.extend(f"{indent}\t{line}" for line in inside)
        for child in (index for index, parent in enumerate(body.parents) if parent == joint):
            describe(child, indent + "\t")
        lines.append(indent + "}")

    describe(0, "")
    return "\n".join(lines), order


class _Layout:
    """The text of a BVH of the humanoid, with or without its fingers."""

    def __init__(self, body: Skeleton, has_fingers: bool, rotation_order: str | None) -> None:
        self.has_fingers = has_fingers
        skeleton = with_fingers(body) if has_fingers else body
        orders = [rotation_order or ORDER_OF[bone] for bone in (BONES + FINGER_BONES)[: len(skeleton.names)]]
        self.axes = _axes_of(orders)
        tips = tips_with_fingers(body) if has_fingers else tip_offsets(body)
        hierarchy, self.joints = hierarchy_of(skeleton, orders, tips)
        self.before_count = f"{hierarchy}\nMOTION\nFrames: ".encode()
        self.row = " ".join(["%.4f"] * (3 + 3 * len(self.joints))) + "\n"

    def with_resting_fingers(self, row: bytes) -> bytes:
        """Return a row of this layout, which has no fingers, with theirs after each hand's."""
        numbers = row.split()
        for hand in reversed(both_sides("Hand")):
            end = 3 + 3 * (self.joints.index(hand) + 1)
            numbers[end:end] = _RESTING_HAND
        return b" ".join(numbers) + b"\n"


class BvhWriter:
    """After every `flush` the file is a whole BVH. It is created by the first flush that has a row for it.

    It has finger joints once it has been given fingers, which are at rest in the rows before.
    """

    def __init__(
        self,
        target: Path | GrowingFile,
        body: Skeleton,
        fps: float,
        origin_time: float,
        rotation_order: str | None = None,
    ) -> None:
        """Rows fall at `origin_time` + k / fps, from the one nearest to the first poses.

        `rotation_order`, such as "ZYX", is for all joints. Without it, each has the order that suits it.
        """
        self.frame_count = 0
        self._body = body
        self._rotation_order = rotation_order
        self._layout = _Layout(body, has_fingers=False, rotation_order=rotation_order)
        self._fps = fps
        self._resampler = Resampler(fps, origin_time)
        self._file = GrowingFile(target) if isinstance(target, Path) else target
        self._rows: list[bytes] = []
        self._angles = np.zeros((len(BONES) + len(FINGER_BONES), 3))

    def add(self, time: float, local_poses: Floats, finger_rotations: Floats | None = None) -> None:
        """Take the humanoid's local poses (22, 7) at the next time, and any rotations (30, 4) of FINGER_BONES."""
        poses = np.concatenate([local_poses, _RESTING_FINGERS])
        if finger_rotations is not None:
            self.make_room_for_fingers()
            poses[len(BONES) :, 3:] = finger_rotations
        for row in self._resampler.add(time, poses):
            self._add_row(row)

    def make_room_for_fingers(self) -> None:
        """Give the file finger joints, if it has none. After an OSError it is as it was, and can go on without."""
        old = self._layout
        if old.has_fingers:
            return
        new = _Layout(self._body, has_fingers=True, rotation_order=self._rotation_order)

        def widened(lines: Iterable[bytes]) -> Iterator[bytes]:
            yield self._head(new, self.frame_count)
            rows = itertools.islice(lines, self._head(old, self.frame_count).count(b"\n"), None)
            yield from map(old.with_resting_fingers, rows)

        if self.frame_count:
            self._file.rewrite(widened)
        self._rows = [old.with_resting_fingers(row) for row in self._rows]
        self._layout = new

    def flush(self) -> None:
        if not self._rows:
            return
        total = self.frame_count + len(self._rows)
        head = b"" if self.frame_count else self._head(self._layout, total)
        self._file.append(head + b"".join(self._rows))
        self.frame_count = total
        self._rows.clear()
        if not head:  # after the rows: a count that is too high hangs some readers
            self._file.patch(len(self._layout.before_count), _count_text(total))

    def close(self) -> None:
        """End on the row nearest to the last pose."""
        try:
            for row in self._resampler.finish():
                self._add_row(row)
            self.flush()
        finally:
            self._file.close()

    def _head(self, layout: _Layout, frame_count: int) -> bytes:
        return layout.before_count + _count_text(frame_count) + f"\nFrame Time: {1 / self._fps:.12f}\n".encode()

    def _add_row(self, local_poses: Floats) -> None:
        layout = self._layout
        count = len(layout.joints)
        follow_euler_angles(np.ascontiguousarray(local_poses[:count, 3:]), layout.axes, self._angles[:count])
        position_cm = CM_PER_M * local_poses[0, :3]
        degrees = np.degrees(self._angles[layout.joints])
        self._rows.append((layout.row % (*position_cm.tolist(), *degrees.ravel().tolist())).encode())
        if len(self._rows) >= _MOST_PENDING_ROWS:
            self.flush()


def _count_text(frame_count: int) -> bytes:
    return f"{frame_count:<{_COUNT_WIDTH}}".encode()


def finger_rotations_in(details: Details) -> Floats | None:
    """Return what `BvhWriter.add` takes of some details."""
    return details.rotations_of(FINGER_BONES) if details.has_fingers else None


def write_bvh(path: Path, performance: Performance, rotation_order: str | None = None) -> None:
    """Write the only actor, who is the humanoid, with any fingers, at the performance's own frame rate."""
    write_bvh_in_parts(path, [performance], rotation_order)


def write_bvh_in_parts(
    path: Path, parts: Iterable[Performance], rotation_order: str | None = None, say: Say | None = None
) -> int:
    """Write a performance's parts as they come, and return the number of frames. If any raises, nothing is written.

    `say` is told of any eyes and expressions, which a BVH leaves out.
    """
    writer = None
    frame_numbers = itertools.count()
    face = UnwrittenFace()
    with whole_file(path) as draft, ExitStack() as stack:
        for part in parts:
            if writer is None:
                writer = stack.enter_context(
                    closing(BvhWriter(draft, part.motion.skeleton, 1.0 / part.frame_time_s, 0.0, rotation_order))
                )
            details = part.actor.details
            face.see(details.at(0))
            fingers = details.rotations_of(FINGER_BONES, len(part)) if details.has_fingers else itertools.repeat(None)
            for local_poses, finger_rotations in zip(part.motion.local_poses(), fingers, strict=False):
                writer.add(next(frame_numbers) * part.frame_time_s, local_poses, finger_rotations)
    assert writer
    if say:
        for notice in face.notices(path):
            say(notice)
    return writer.frame_count
