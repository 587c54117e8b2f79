"""Profiles and recordings: whom the user says a recording shows, and what a profile learns from it."""

from collections.abc import Sequence
from dataclasses import dataclass

from livetrack.body.humanoid import stature_of
from livetrack.calibration.calibration import Calibration
from livetrack.calibration.fit.glimpse import Glimpse
from livetrack.calibration.fit.verdict import fit_if_informative
from livetrack.calibration.person import Person
from livetrack.calibration.profile import Profile
from livetrack.calibration.same_person import could_be_of_height, is_same_body, known_body_of
from livetrack.errors import LivetrackError
from livetrack.formats.documents.profile_folder import (
    find_profile,
    no_such_profile,
    profile_command,
    profile_folder,
    save_profile,
)
from livetrack.formats.files import check_folder
from livetrack.formats.recordings import Recording
from livetrack.offline.calibrate import two_people_in
from livetrack.pipeline.movement import Movement
from livetrack.pipeline.pipeline import PerformerPipeline
from livetrack.pipeline.presets import UNLOCKED
from livetrack.progress import Say
from livetrack.tracking.fingerprint import Fingerprint


def open_profile(name: str, say: Say) -> Profile | None:
    """Return the profile that is to learn. If the name is new, say so, and name those that might have been meant."""
    profile = find_profile(name)
    check_folder(profile_folder())
    if not profile:
        say(f"{no_such_profile(name)} The first calibration will start a new one.")
    return profile


def person_of(profile: Profile | None, height_m: float | None, say: Say) -> Person:
    """Return what a calibration may take as given. A profile's body outranks a height."""
    if not profile:
        return Person(height_m)
    if not could_be_of_height(profile.in_use.body, height_m):
        say(
            f"The height of {height_m:.2f} m is not used: the profile {profile.name} has a body, which is "
            f"{stature_of(profile.in_use.body):.2f} m tall. For someone else, give another name."
        )
    return Person(known=profile.in_use)


def offer_of_better_body(profile: Profile) -> str:
    """Return what the user is told if a profile's best estimate is clearly better than its body in use, or nothing."""
    if gains := profile.clear_gains():
        return f"{profile.name} has a better body: {gains}. To use it: {profile_command('accept', profile.name)}"
    return ""


@dataclass(frozen=True, eq=False)
class _Lesson:
    """What one recording has to teach."""

    start: Calibration
    glimpses: list[Glimpse]
    fingerprint: str


def _lesson_of(recording: Recording, start: Calibration, say: Say) -> _Lesson:
    pipeline = PerformerPipeline(start, preset=UNLOCKED)
    movement = Movement()
    fingerprint = Fingerprint()
    for frame in recording.frames():
        movement.see(pipeline.step(frame))
        fingerprint.see(frame)
    if trouble := movement.trouble:
        say(f"{recording.path}: {trouble.describe()} That movement is left out. livetrack faults says more.")
    return _Lesson(start, movement.glimpses(), fingerprint.text())


def _shows(start: Calibration, person: Person) -> bool:
    """Return whether a calibration that was chosen for this person has turned out to be theirs."""
    if person.known:
        return is_same_body(start.body, person.known.body)
    return could_be_of_height(start.body, person.height_m)


def _own_takes(
    name: str, person: Person, takes: Sequence[tuple[Recording, Calibration]], say: Say
) -> list[tuple[Recording, Calibration]]:
    """Return the takes that show this person, of which there must be some."""
    own = [(recording, start) for recording, start in takes if _shows(start, person)]
    strangers = ", ".join(str(recording.path) for recording, start in takes if not _shows(start, person))
    if strangers:
        cause = f"The body in {strangers} is not {'that of ' + name if person.known else 'of the height given'}"
        if not own:
            remedy = "For someone else, give another name" if person.known else "Mend --height, or leave it out"
            raise LivetrackError(f"{cause}, so no profile was changed. {remedy}.")
        say(f"{cause}, so the profile does not learn from that.")
    if not person.known and (two_people := two_people_in(*zip(*own, strict=True))):
        raise LivetrackError(f"{two_people} No profile was made. Give the recordings of {name} alone.")
    return own


def _new_lessons(takes: Sequence[tuple[Recording, Calibration]], counted: Sequence[str], say: Say) -> list[_Lesson]:
    """Return a lesson for each of the takes that is neither counted already nor a copy of another."""
    lessons: dict[str, _Lesson] = {}
    for recording, start in takes:
        lesson = _lesson_of(recording, start, say)
        if lesson.fingerprint in counted or lesson.fingerprint in lessons:
            say(f"The profile has learned from {recording.path} already, so it is not counted again.")
        else:
            lessons[lesson.fingerprint] = lesson
    return list(lessons.values())


def teach_profile(
    name: str, person: Person, takes: Sequence[tuple[Recording, Calibration]], fits: bool, say: Say
) -> Profile:
    """Improve a profile's best estimate by the takes' movement if it `fits`, making it if it is new; and save it.

    Each take comes with the calibration that was chosen for `person`.
    """
    own = _own_takes(name, person, takes, say)
    profile = find_profile(name)
    lessons = _new_lessons(own, profile.takes if profile else (), say) if fits else []
    calibration = own[-1][1]
    learned_from = []
    if lessons:
        glimpsed = [(lesson.start, lesson.glimpses) for lesson in lessons]
        (*_, calibration), report = fit_if_informative(glimpsed, profile.best if profile else None)
        say(report)
        if calibration is not lessons[-1].start:
            learned_from = [lesson.fingerprint for lesson in lessons if lesson.glimpses]
    profile = find_profile(name)  # another command may have changed it during the fit
    if not profile:
        profile = Profile.of(name, calibration, learned_from)
    elif learned_from:
        profile = profile.taught(known_body_of(calibration), learned_from)
    else:
        return profile
    save_profile(profile)
    return profile
