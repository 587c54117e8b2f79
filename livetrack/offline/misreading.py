"""A log's last check: a body that does not fit its devices may mean that they were misread."""

from collections.abc import Collection

from livetrack.formats.logs.survey import open_survey
from livetrack.formats.recordings import Recording
from livetrack.tracking.frame import Status


def doubt_of_reading(recording: Recording, faults: Collection[str]) -> str:
    """Return what to try with a log whose solve has listed these kinds of fault, if a misreading can cause them.

    Angles in a wrong order also leap where the log's own come near gimbal lock. An engine's order is not in doubt.
    """
    has_misfit = "misfit" in faults
    if recording.is_take or not (has_misfit or Status.JUMPED.label in faults):
        return ""
    found = open_survey(recording.path, recording.log)
    has_chosen_order = bool(found.mapping.euler) and any(pose.euler for pose in found.mapping.poses)
    if has_misfit and found.doubts:
        return f"That misfit may come of misreading the log, so try this first. {found.doubts[0]}"
    if has_misfit and not found.table.is_ours:
        flag = "--input-euler" if has_chosen_order else "--input-quaternions"
        flags = f"--input-axes or {flag}" if has_chosen_order or found.mapping.poses[0].quaternion else "--input-axes"
        return (
            f"If the devices stayed as they were worn, {recording.path} may be misread. Try another {flags}, or a "
            "mapping with inverse = true."
        )
    if has_chosen_order and not found.doubts:
        return f"Devices jump in {recording.path}. If they were tracked well, try another order as --input-euler."
    return ""
