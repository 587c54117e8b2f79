"""The gate: which samples may reach the body. It sees only the devices' own histories, so it needs no calibration."""

import math

import numpy as np

from livetrack.arrays import Record, Records
from livetrack.compiling import compiled
from livetrack.geometry.quaternions import difference, norm, quaternion
from livetrack.geometry.vectors import Vector, add, dot, length, scale, store, subtract, vector
from livetrack.tracking.frame import Device, Frame, Status

OK, LOST, INVALID = int(Status.OK), int(Status.LOST), int(Status.INVALID)
FROZEN, JUMPED = int(Status.FROZEN), int(Status.JUMPED)

_FARTHEST_M = 1e4
_SLOWEST_UPDATE_S = 0.06
_STALE_S = 0.25  # a sample held for longer than this, and than three of its usual intervals, is lost
# A sample may miss its extrapolation by this much: a constant, plus what the hardest kick or punch adds.
_JUMP_SLACK_M, _HARDEST_ACCELERATION_M_S2 = 0.10, 600.0
_UNSEEN_SPEED_M_S = 4.0  # how fast a device may stray from its extrapolation while it is not trusted
_EXTRAPOLATION_S = 0.1
_FLIP_RAD, _FASTEST_TURN_RAD_S, _FLIP_M = 1.5, 70.0, 0.5  # a pose that flips over counts as a jump of this length
# A device that never comes back was right after all. It is believed after this long for each metre, or at the latest:
_DOUBT_S_PER_M, _LONGEST_DOUBT_S = 4.0, 3.0
_RIGID_M = 0.1
_SUDDEN_STOP_M_S = 0.3  # from this speed, nothing worn stops dead within one sample
_NOISY = 0.3  # sensor noise reverses a device's acceleration in most samples; clean motion does in few
_STILL_AFTER_S = 1.0  # a noise-free device that stopped dead has, after this long, really stopped

TRACK = np.dtype(
    [
        ("health", "i8"),
        ("sample_time", "f8"),
        ("interval", "f8"),  # the usual time between new poses
        ("pose", "f8", 7),  # the newest, trusted or not
        ("changed_at", "f8"),
        ("trusted_at", "f8"),
        ("trusted_position", "f8", 3),
        ("trusted_rotation", "f8", 4),
        ("velocity", "f8", 3),
        ("velocity_change", "f8", 3),
        ("reversal_rate", "f8"),
        ("repeat_rate", "f8"),
        ("rounded_rate", "f8"),  # how often a new pose repeats a coordinate, as only coarsely rounded ones do
        ("jump", "f8", 3),
        ("jump_m", "f8"),
    ]
)


class Gate:
    """Keeps one track a device, in the order of the current frame's devices."""

    def __init__(self) -> None:
        self.tracks: Records = np.zeros(0, TRACK)
        self._serials: list[str] = []

    def follow(self, devices: tuple[Device, ...]) -> None:
        """Carry the histories over to another list of devices."""
        tracks: Records = np.zeros(len(devices), TRACK)
        tracks["health"], tracks["repeat_rate"] = LOST, 0.1
        tracks["sample_time"] = tracks["changed_at"] = tracks["trusted_at"] = -np.inf
        for index, device in enumerate(devices):
            if device.serial in self._serials:
                tracks[index] = self.tracks[self._serials.index(device.serial)]
        self.tracks, self._serials = tracks, [device.serial for device in devices]

    def judge(self, frame: Frame) -> bool:
        """Set each track's health. Return whether the whole space moved, as at an origin reset or a cut."""
        return _judge(self.tracks, frame.samples, float(frame.time))


@compiled
def _trust(track: Record, sample: Record, continuous: bool) -> None:
    position, elapsed = vector(sample.position), sample.time - track.trusted_at
    velocity = (0.0, 0.0, 0.0)
    if continuous and 0.0 < elapsed < _STALE_S:
        # Over very short intervals the difference is mostly noise, so it only nudges the estimate.
        measured = scale(subtract(position, vector(track.trusted_position)), 1.0 / elapsed)
        change = scale(subtract(measured, vector(track.velocity)), min(1.0, elapsed / 0.008))
        reverses = dot(change, vector(track.velocity_change)) < 0.0
        track.reversal_rate += 0.05 * (reverses - track.reversal_rate)
        store(track.velocity_change, change)
        velocity = add(vector(track.velocity), change)
    store(track.velocity, velocity)
    store(track.trusted_position, position)
    store(track.trusted_rotation, quaternion(sample.rotation))
    track.trusted_at, track.health = sample.time, OK


@compiled
def _has_jumped(track: Record, sample: Record) -> bool:
    """`track.pose` is still the pose before this one, trusted or not."""
    if math.isinf(track.trusted_at):
        return False
    position, rotation, elapsed = vector(sample.position), quaternion(sample.rotation), sample.time - track.trusted_at
    expected = add(vector(track.trusted_position), scale(vector(track.velocity), min(elapsed, _EXTRAPOLATION_S)))
    miss, turned = subtract(position, expected), length(difference(rotation, quaternion(track.trusted_rotation)))
    if track.health == JUMPED:
        step_m = length(subtract(position, vector(track.pose)))
        flipped_back = length(difference(rotation, quaternion(track.pose[3:]))) > 0.7 * _FLIP_RAD
        if step_m < 0.5 * track.jump_m and not flipped_back:  # it is still away, or gliding home
            home = length(miss) < _JUMP_SLACK_M and turned < 0.5 * _FLIP_RAD
            return not home and elapsed < min(_DOUBT_S_PER_M * track.jump_m, _LONGEST_DOUBT_S)
        store(track.jump, (0.0, 0.0, 0.0))
    allowed_m = _JUMP_SLACK_M + min(0.5 * _HARDEST_ACCELERATION_M_S2 * elapsed**2, 0.15 + _UNSEEN_SPEED_M_S * elapsed)
    flipped = turned > max(_FLIP_RAD, _FASTEST_TURN_RAD_S * elapsed)
    if length(miss) <= allowed_m and not flipped:
        return False
    if not flipped and length(add(miss, vector(track.jump))) < 0.3 * length(miss):  # it undoes one that was believed
        store(track.jump, (0.0, 0.0, 0.0))
        return False
    store(track.jump, miss)
    track.jump_m = max(length(miss), _FLIP_M * flipped)
    return True


@compiled
def vouch_for(track: Record, sample: Record, expected: Vector, rotation_error: float) -> None:
    """A body that has the device just where it is ends the doubt, from the next sample on."""
    near_m = min(0.3 * track.jump_m, 0.25)
    if length(subtract(vector(sample.position), expected)) < near_m and rotation_error < 0.5 * _FLIP_RAD:
        track.trusted_at = -math.inf
        store(track.jump, (0.0, 0.0, 0.0))


@compiled
def _learn_pace(track: Record, since_last_pose_s: float, repeated: bool) -> None:
    if 0.0 < since_last_pose_s < (_SLOWEST_UPDATE_S if repeated else math.inf):
        track.interval += 0.1 * (since_last_pose_s - track.interval) if track.interval > 0.0 else since_last_pose_s
        track.repeat_rate += 0.02 * (repeated - track.repeat_rate)


@compiled
def _judge_repeat(track: Record, sample: Record) -> None:
    """The pose is the last one, bit for bit: polled between updates, perfectly still, or frozen."""
    unchanged_s = sample.time - track.changed_at
    # Where polls outrun updates, repeats are routine. Elsewhere the first one already counts.
    routine_s = 1.9 * track.interval + 0.004 if track.repeat_rate > 0.03 else 0.0
    if track.health == JUMPED or (track.health == OK and unchanged_s < routine_s):
        return
    stopped_dead = length(vector(track.velocity)) > _SUDDEN_STOP_M_S and unchanged_s < _STILL_AFTER_S
    rounding_hides_noise = track.rounded_rate > 0.1 and unchanged_s < _STILL_AFTER_S
    if stopped_dead or (track.reversal_rate > _NOISY and not rounding_hides_noise):
        track.health = FROZEN
    else:
        _trust(track, sample, False)


@compiled
def _judge_sample(track: Record, sample: Record, time: float) -> None:
    position, rotation = vector(sample.position), quaternion(sample.rotation)
    if sample.status != OK:
        track.health = sample.status
    elif not (0.0 < length(position) < _FARTHEST_M and abs(norm(rotation) - 1.0) < 0.1):
        track.health = INVALID
    elif time - sample.time > max(_STALE_S, 3.0 * track.interval):
        track.health = LOST
    elif sample.time != track.sample_time:
        pose = (*position, *rotation)
        repeated, repeats = track.sample_time != track.changed_at, True
        track.sample_time = sample.time
        for k in range(7):
            repeats &= pose[k] == track.pose[k]
        if repeats:
            _judge_repeat(track, sample)
            return
        jumped = _has_jumped(track, sample)
        rounded = pose[0] == track.pose[0] or pose[1] == track.pose[1] or pose[2] == track.pose[2]
        track.rounded_rate += 0.05 * (rounded - track.rounded_rate)
        store(track.pose, pose)
        _learn_pace(track, sample.time - track.changed_at, repeated)
        track.changed_at = sample.time
        if jumped:
            track.health = JUMPED
        else:
            _trust(track, sample, track.health == OK)


@compiled
def _jumped_as_one(tracks: Records) -> bool:
    for a in range(len(tracks)):
        for b in range(a):
            if tracks[a].health == JUMPED and tracks[b].health == JUMPED:
                before = length(subtract(vector(tracks[a].trusted_position), vector(tracks[b].trusted_position)))
                if abs(length(subtract(vector(tracks[a].pose), vector(tracks[b].pose))) - before) > _RIGID_M:
                    return False
    return True


@compiled
def _judge(tracks: Records, samples: Records, time: float) -> bool:
    jumped = moving_on = 0
    for index in range(len(tracks)):
        track = tracks[index]
        _judge_sample(track, samples[index], time)
        jumped += track.health == JUMPED
        moving_on += track.health == OK
    space_moved = jumped > 2 * moving_on and (jumped >= 3 or (jumped == 2 and _jumped_as_one(tracks)))
    if space_moved:
        for index in range(len(tracks)):
            if tracks[index].health == JUMPED:
                _trust(tracks[index], samples[index], False)
                store(tracks[index].jump, (0.0, 0.0, 0.0))
    return space_moved
