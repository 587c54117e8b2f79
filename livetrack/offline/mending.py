"""Exchanging swapped devices in a recording's calibration, when the user gives their true roles."""

from livetrack.calibration.calibration import Calibration
from livetrack.formats.recordings import Recording
from livetrack.pipeline.pipeline import PerformerPipeline
from livetrack.progress import Say


def with_chosen_roles(calibration: Calibration, recording: Recording, say: Say) -> Calibration:
    """Return the calibration with devices exchanged as the recording's roles ask, if its movement shows them swapped.

    Only the movement can tell how each device sits in its new place. And roles that the calibration pose overruled are
    often still being given, which must not undo a sound calibration.
    """
    calibrated = calibration.roles
    changed = {serial: role for serial, role in recording.roles.items() if calibrated.get(serial, role) != role}
    if not changed:
        return calibration
    for result in map(PerformerPipeline(calibration).step, recording.frames()):
        misfit = result.misfit
        if misfit and misfit.mended and changed.items() <= misfit.true_roles.items():
            say(misfit.describe_mend())
            return misfit.mended
    return calibration
