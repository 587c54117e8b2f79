"""Getting to know a live performer: what is fitted when, what is adopted between takes, and what a profile keeps."""

from dataclasses import replace

from livetrack.calibration.calibration import Calibration
from livetrack.calibration.person import KnownBody, Person
from livetrack.calibration.profile import Profile
from livetrack.calibration.same_person import (
    could_be_of_height,
    could_be_one_person,
    is_same_body,
    known_body_of,
    on_body,
)
from livetrack.errors import LivetrackError
from livetrack.offline.profiles import offer_of_better_body, open_profile, person_of
from livetrack.outputs.tick import PerformerResult, Tick
from livetrack.service.performer.background_fit import BackgroundFit, Wearing
from livetrack.service.performer.profile_keeper import ProfileKeeper
from livetrack.service.settings import RunSettings
from livetrack.service.voice import Voice
from livetrack.tracking.fingerprint import Fingerprint

# Besides after each take, a fit is made once the movement has grown by this much, and by this share.
_WORTH_A_FIT = 100
_GROWTH_SHARE = 0.5


class Learner:
    """Follows the performer's steps on the loop's thread, and offers better calibrations between takes.

    Someone who has no profile gets one without a name, which lasts until the next calibration. A new profile
    starts afresh with each calibration, until it is established: by a take, or a fit, once the pose is settled.
    """

    def __init__(self, settings: RunSettings, voice: Voice, *, is_live: bool) -> None:
        self._settings = settings
        self._say = voice.say
        self._found = open_profile(settings.profile, voice.say) if settings.profile else None  # when the run began
        self._first_person = person_of(self._found, settings.height_m, voice.say)
        self._named = ProfileKeeper(self._found, voice.say) if self._found else None
        self._is_established = self._found is not None
        self._fit = BackgroundFit(voice.say)
        self._wearing: Wearing | None = None
        self._in_force: Calibration | None = None  # the latest that was settled
        self._latest: Calibration | None = None
        self._take: Fingerprint | None = None  # of the one that is being recorded
        self._playback = None if is_live else Fingerprint()
        self._is_misfit = False
        self._is_fit_due = False
        self._is_accepted = False
        if self._found and (offer := offer_of_better_body(self._found)):
            self._say(f"{offer}, or press A.")

    @property
    def person(self) -> Person:
        """What a calibration may take as given."""
        if self._named and self._is_established:
            return Person(known=self._named.profile.in_use)
        return self._first_person

    def see(self, tick: Tick, result: PerformerResult, *, is_given: bool, is_settled: bool) -> None:
        """Take in a tick that has been sent.

        A calibration that `is_given` came from the user or the source. Until it `is_settled`, a pose may replace it.
        """
        self._follow_takes(tick)
        if self._playback:
            self._playback.see(tick.frame)
        calibration = result.step.calibration
        self._latest = calibration
        self._is_misfit = result.step.misfit is not None
        is_new = calibration is not self._in_force
        if calibration and is_new and is_settled and (self._is_established or not result.is_provisional):
            self._begin_wearing(calibration, is_given)
        wearing = self._wearing
        if not (wearing and calibration is self._in_force):
            return
        if self._settings.background_fit:
            wearing.movement.see(result.step)
        if is_settled:
            self._fit_if_due(wearing)
            if wearing.keeper is self._named and (self._take or wearing.amount_fitted):
                self._is_established = True

    def accept(self) -> str:
        """Have the best estimate of the body put in use as soon as no take is being recorded."""
        if not self._wearing:
            raise LivetrackError("There is no calibration yet, so there is no body to improve on. Calibrate first.")
        self._wearing.keeper.profile.require_a_better_body()
        self._is_accepted = True
        return f"The better body is used {'once this take has ended' if self._take else 'from now on'}."

    def between_takes(self, is_take_near: bool) -> Calibration | None:
        """Return a calibration to adopt now, if any: with the body that was accepted, or better mounts for a take."""
        wearing = self._wearing
        if not (wearing and self._in_force) or self._latest is not self._in_force:
            return None
        if self._is_accepted:
            body = self._use_best(wearing)
            fitted = wearing.with_best_body
            is_fitted = fitted is not None and is_same_body(fitted.body, body.body)
            self._in_force = fitted if is_fitted else on_body(self._in_force, body)
            return self._in_force
        better = wearing.with_better_mounts
        if is_take_near and better and better is not self._in_force and is_same_body(better.body, self._in_force.body):
            self._say("The mounts have been refitted to your movement. The skeleton is the same.")
            self._in_force = better
            return better
        return None

    def close(self) -> bool:
        """Let the profile learn from the last movement, and return whether it was saved."""
        self._fit.wind_down()
        if self._settings.profile and self._latest and not (self._named or self._wearing):
            self._keeper_of(self._latest, is_given=False)  # a short run still starts the profile
        named = self._named
        if not named:
            self._fit.close(waits=False)
            return True
        self._end_take()
        wearing = self._wearing
        if wearing and wearing.keeper is named:
            if self._is_accepted:
                self._use_best(wearing)
            self._fit.ask(wearing)
        if self._fit.is_busy:
            self._say("Learning from the last movement, which takes a moment.")
        self._fit.close(waits=True)
        self._count_playback_once(named)
        is_saved = named.close()
        if is_saved and self._has_learned(named):
            self._say(f"The profile {named.profile.name} has learned from this run.")
        if is_saved and (offer := offer_of_better_body(named.profile)):
            self._say(offer)
        return is_saved

    def _fit_if_due(self, wearing: Wearing) -> None:
        """Ask for a fit if a take has ended or the movement has grown, but begin none during a take."""
        growth = wearing.movement.amount - wearing.amount_fitted
        has_grown = growth > max(_WORTH_A_FIT, _GROWTH_SHARE * wearing.amount_fitted)
        if (self._is_fit_due or has_grown) and not (self._take or self._fit.is_busy):
            self._is_fit_due = False
            self._fit.ask(wearing)

    def _follow_takes(self, tick: Tick) -> None:
        take = tick.status.take
        if take.state == "off" or not take.duration_s:
            self._end_take()
        if take.state != "off":
            self._take = self._take or Fingerprint()
            self._take.see(tick.frame)

    def _end_take(self) -> None:
        if self._take and self._wearing:
            if not self._is_misfit:  # or it could not be learned from once it is mended
                self._wearing.takes.append(self._take.text())
            self._is_fit_due = True
        self._take = None

    def _begin_wearing(self, calibration: Calibration, is_given: bool) -> None:
        if self._is_established and self._wearing and self._wearing.keeper is self._named:
            self._fit.ask(self._wearing)
        keeper = self._keeper_of(calibration, is_given)
        if self._wearing and self._wearing.keeper is not keeper:
            self._is_accepted = False
        self._wearing = Wearing(calibration, keeper, refits_mounts=not is_given)
        self._in_force = calibration

    def _keeper_of(self, calibration: Calibration, is_given: bool) -> ProfileKeeper:
        """Return the keeper of the profile that a new calibration's movement is to teach, which may be a new one."""
        name = self._settings.profile
        if self._named and self._is_established:
            in_use = self._named.profile.in_use
            if is_same_body(calibration.body, in_use.body):
                return self._named
            if is_given and could_be_one_person(known_body_of(calibration), in_use):
                self._say(f"The calibration that was given is used as it is, so the skeleton is not that of {name}.")
                return self._named
            self._say(f"This body is not that of {name}, so the profile is left as it is.")
        elif name and could_be_of_height(calibration.body, self._settings.height_m):
            return self._start_profile(calibration)
        elif name:
            self._say(f"This body is not of the height given, so it does not start the profile {name}.")
        return ProfileKeeper(Profile.of("", calibration), self._say)

    def _start_profile(self, calibration: Calibration) -> ProfileKeeper:
        profile = Profile.of(self._settings.profile, calibration)
        self._say(f"Started the profile {profile.name}{' afresh' if self._named else ''}.")
        self._named = self._named or ProfileKeeper(profile, self._say, is_new=True)
        self._named.change(lambda _: profile)
        return self._named

    def _use_best(self, wearing: Wearing) -> KnownBody:
        self._is_accepted = False
        best = wearing.keeper.profile.best
        wearing.keeper.change(lambda profile: profile.using(best))
        return best

    def _has_learned(self, named: ProfileKeeper) -> bool:
        before = self._found.best if self._found else named.profile.previous or named.profile.in_use
        return named.profile.best is not before

    def _count_playback_once(self, named: ProfileKeeper) -> None:
        """Note the recording that was played; or, as only its end can show, take back what it had taught before."""
        if not (self._playback and self._has_learned(named)):
            return
        fingerprint = self._playback.text()
        found = self._found
        if found and fingerprint in found.takes:
            named.change(lambda profile: replace(profile, best=found.best))
            self._say("The profile has learned from this recording already, so it is not counted again.")
        else:
            named.change(lambda profile: profile.taught(profile.best, [fingerprint]))
