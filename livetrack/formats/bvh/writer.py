"""Streaming solutions into a BVH file at an exact frame rate."""

import itertools
from collections.abc import Iterable, Mapping, Sequence
from contextlib import ExitStack, closing
from pathlib import Path

import numpy as np

from livetrack.animation.performance import Performance
from livetrack.arrays import Floats, Ints
from livetrack.body.humanoid import BONES, part_of, tip_offsets
from livetrack.body.skeleton import Skeleton
from livetrack.formats.files import whole_file
from livetrack.formats.growing_file import GrowingFile
from livetrack.geometry.euler import follow_euler_angles
from livetrack.geometry.interpolation import poses_between
from livetrack.geometry.quaternions import IDENTITY
from livetrack.geometry.resampling import Resampler

CM_PER_M = 100.0
# Each joint's middle axis is one that it does not turn 90 degrees about, which keeps it clear of gimbal lock.
_LIMB_ORDERS = {"Shoulder": "ZXY", "UpperArm": "ZXY", "Hand": "ZYX"} | dict.fromkeys(
    ("UpperLeg", "LowerLeg", "Foot", "Toes"), "XZY"
)
ORDERS = [_LIMB_ORDERS.get(part_of(bone), "YZX") for bone in BONES]
_ROW = " ".join(["%.4f"] * (3 + 3 * len(BONES))) + "\n"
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


class BvhWriter:
    """After every `flush` the file is a whole BVH. It is created by the first flush that has a row for it."""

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
        orders = [rotation_order or own for own in ORDERS]
        self._axes = _axes_of(orders)
        self.frame_count = 0
        self._fps = fps
        self._resampler = Resampler(fps, origin_time)
        hierarchy, self._order = hierarchy_of(body, orders, tip_offsets(body))
        self._head = f"{hierarchy}\nMOTION\nFrames: ".encode()
        self._file = GrowingFile(target) if isinstance(target, Path) else target
        self._rows: list[str] = []
        self._angles = np.zeros((len(BONES), 3))

    def add(self, time: float, local_poses: Floats) -> None:
        """Take the humanoid's local poses (22, 7) at the next time."""
        for row in self._resampler.add(time, local_poses):
            self._add_row(row)

    def flush(self) -> None:
        if not self._rows:
            return
        rows = "".join(self._rows).encode()
        total = self.frame_count + len(self._rows)
        count = f"{total:<{_COUNT_WIDTH}}".encode()
        head = b"" if self.frame_count else self._head + count + f"\nFrame Time: {1 / self._fps:.12f}\n".encode()
        self._file.append(head + rows)
        self.frame_count = total
        self._rows.clear()
        if not head:  # after the rows: a count that is too high hangs some readers
            self._file.patch(len(self._head), count)

    def close(self) -> None:
        """End on the row nearest to the last pose."""
        try:
            for row in self._resampler.finish():
                self._add_row(row)
            self.flush()
        finally:
            self._file.close()

    def _add_row(self, local_poses: Floats) -> None:
        follow_euler_angles(np.ascontiguousarray(local_poses[:, 3:]), self._axes, self._angles)
        position_cm = CM_PER_M * local_poses[0, :3]
        degrees = np.degrees(self._angles[self._order])
        self._rows.append(_ROW % (*position_cm.tolist(), *degrees.ravel().tolist()))
        if len(self._rows) >= _MOST_PENDING_ROWS:
            self.flush()


def write_bvh(path: Path, performance: Performance, rotation_order: str | None = None) -> None:
    """Write the only actor, who is the humanoid, at the performance's own frame rate."""
    write_bvh_in_parts(path, [performance], rotation_order)


def write_bvh_in_parts(path: Path, parts: Iterable[Performance], rotation_order: str | None = None) -> int:
    """Write a performance's parts as they come, and return the number of frames. If any raises, nothing is written."""
    writer = None
    frame_numbers = itertools.count()
    with whole_file(path) as draft, ExitStack() as stack:
        for part in parts:
            if writer is None:
                writer = stack.enter_context(
                    closing(BvhWriter(draft, part.motion.skeleton, 1.0 / part.frame_time_s, 0.0, rotation_order))
                )
            for local_poses in part.motion.local_poses():
                writer.add(next(frame_numbers) * part.frame_time_s, local_poses)
    assert writer
    return writer.frame_count
