"""What can be done to a stream of poses (frames, 7) once both of its ends are known."""

import numpy as np
from scipy.ndimage import convolve1d, gaussian_filter1d

from livetrack.arrays import Bools, Floats, smoothstep, true_spans
from livetrack.body.motion import Motion
from livetrack.geometry.rotations import continuous, difference, turned, unit_length

_JITTER_S = 0.03
_SHORT_GAP_S = 0.45  # about this short, the two ends say more about a gap than the prior does


def smooth(values: Floats, frame_time_s: float, spread_s: float) -> Floats:
    """Smooth without lag or flattened peaks, by a Gaussian-weighted parabola around each frame (Savitzky-Golay)."""
    spread = spread_s / frame_time_s
    reach = min(int(3.0 * spread + 0.5), len(values) - 1)
    if reach < 2:
        return values
    offsets = np.arange(-reach, reach + 1)
    roots = np.exp(-0.25 * (offsets / spread) ** 2)
    kernel = np.linalg.pinv(roots[:, None] * np.vander(offsets, 3))[-1] * roots
    padded = np.pad(values, [(reach, reach), *[(0, 0)] * (values.ndim - 1)], "reflect", reflect_type="odd")
    return convolve1d(padded, kernel, axis=0)[reach:-reach]


def denoise(poses: Floats, frame_time_s: float) -> Floats:
    """Remove only as much fine detail as the device also has at its quietest, which is its jitter."""
    poses = np.hstack([poses[:, :3], continuous(poses[:, 3:])])
    detail = poses - smooth(poses, frame_time_s, _JITTER_S)
    for part in (slice(0, 3), slice(3, 7)):
        power = gaussian_filter1d((detail[:, part] ** 2).sum(axis=1), 4.0 * _JITTER_S / frame_time_s)
        poses[:, part] -= detail[:, part] * np.minimum(2.0 * np.percentile(power, 5) / (power + 1e-30), 1.0)[:, None]
    poses[:, 3:] = unit_length(poses[:, 3:])
    return poses


def smooth_motion(motion: Motion, spread_s: float) -> Motion:
    """Return a rigid skeleton's motion with its root's path and every rotation smoothed, without lag."""
    root_positions = smooth(motion.translations[:, 0], motion.frame_time_s, spread_s)
    rotations = unit_length(smooth(continuous(motion.local_rotations), motion.frame_time_s, spread_s))
    return Motion.rigid(motion.skeleton, root_positions, rotations, motion.frame_time_s)


def _difference(a: Floats, b: Floats) -> Floats:
    """The shift and the turn from poses `b` to poses `a`."""
    return np.concatenate([a[..., :3] - b[..., :3], difference(a[..., 3:], b[..., 3:])], axis=-1)


def _moved(poses: Floats, differences: Floats) -> Floats:
    rotations = turned(poses[..., 3:], differences[..., 3:])
    return np.concatenate([poses[..., :3] + differences[..., :3], rotations], axis=-1)


def fill_gaps(measured: Floats, trusted: Bools, carried: Floats, frame_time_s: float) -> Floats:
    """Fill from both sides. `carried` is where the body, solved live, had the device."""
    filled = np.where(trusted[:, None], measured, carried)
    for start, stop in true_spans(~trusted):
        before = start - 1
        frames = stop - start + 1
        if before < 0 or stop == len(filled):
            continue
        along = (np.arange(1, frames) / frames)[:, None]
        # The live solve, bent to meet the device where it came back.
        leaving = _difference(filled[before], carried[before])
        meeting = _difference(filled[stop], carried[stop])
        bent = _moved(carried[start:stop], leaving + smoothstep(along) * (meeting - leaving))
        # A Hermite curve that keeps the velocities at both ends.
        outward = _difference(filled[before], filled[max(before - 1, 0)])
        inward = _difference(filled[stop + 1], filled[stop]) if trusted[stop + 1 : stop + 2].any() else np.zeros(6)
        curve = smoothstep(along) * _difference(filled[stop], filled[before])
        curve += frames * along * (1.0 - along) * ((1.0 - along) * outward - along * inward)
        nearest_end_s = frames * frame_time_s * along * (1.0 - along)
        share = np.exp(-((4.0 * nearest_end_s / _SHORT_GAP_S) ** 2))
        filled[start:stop] = _moved(bent, share * _difference(_moved(filled[before], curve), bent))
    return filled
