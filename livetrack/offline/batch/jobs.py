"""One take's part of an export: it is solved once, and each of its segments is written to a scratch folder."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import NamedTuple, NoReturn

from livetrack.errors import LivetrackError
from livetrack.formats.performances import save_performances
from livetrack.formats.recordings import Recording
from livetrack.formats.time_range import TimeRange
from livetrack.offline.damage import check_replacement
from livetrack.offline.retargeted_files import Retargeting
from livetrack.progress import Progress, Say, in_passes, part_of_work

_SOLVING_SHARE = 0.8  # of the time that a take needs


class Piece(NamedTuple):
    """A segment, or a whole take, that is to be exported."""

    time_range: TimeRange
    output: Path  # its main file, beside which any of props and of several performers go
    made_from: str  # a digest of all that the files depend on


class Made(NamedTuple):
    """What came of a piece: its files, still in the scratch folder, or the reason why there are none."""

    piece: Piece
    files: Sequence[Path] = ()
    failure: str = ""


@dataclass(frozen=True)
class Job:
    take: Path
    recorded: str  # when the take began
    pieces: Sequence[Piece]
    retargeting: Retargeting  # as `portable` gives it
    roles: Mapping[str, str]

    def failed(self, failure: str) -> list[Made]:
        return [Made(piece, failure=failure) for piece in self.pieces]

    def do(self, scratch: Path, say: Say, progress: Progress) -> list[Made]:
        """Write each piece in a new folder within `scratch`. One that fails does not stop the others."""
        passes = 3 if self.retargeting.route.options.refine else 2
        solving = in_passes(part_of_work(progress, 0.0, _SOLVING_SHARE), passes)
        recording = Recording(self.take, self.roles, solving)
        retargeting = replace(_saying(self.retargeting, say), open_recording=lambda _: recording)
        try:
            opened = retargeting.opened(self.take)
        except LivetrackError as error:
            return self.failed(str(error))

        def make(piece: Piece, folder: Path) -> Made:
            def as_it_will_be(text: str) -> str:
                return text.replace(str(folder), str(piece.output.parent))

            files: list[Path] = []
            try:
                part = opened._replace(performance=piece.time_range.cut(opened.performance, self.take))
                own = _saying(retargeting, lambda text: say(as_it_will_be(text)))
                save_performances(own.files_of(part, folder / piece.output.name), None, files.append)
                for file in files:
                    check_replacement(recording, piece.output.with_name(file.name))
            except LivetrackError as error:
                return Made(piece, failure=as_it_will_be(str(error)))
            return Made(piece, files)

        made = []
        for count, piece in enumerate(self.pieces):
            progress(_SOLVING_SHARE + (1.0 - _SOLVING_SHARE) * count / len(self.pieces))
            made.append(make(piece, scratch / str(count)))
        return made


def unheard(_: object) -> None:
    return


def _saying(retargeting: Retargeting, say: Say) -> Retargeting:
    route = replace(retargeting.route, say=say, on_stage=unheard, on_faults=unheard)
    return replace(retargeting, route=route, saving=replace(retargeting.saving, say=say))


def no_clip(path: Path) -> NoReturn:
    raise LivetrackError(f"{path} is a clip with the name of a take. Rename it, and retarget it by itself.")


def portable(retargeting: Retargeting) -> Retargeting:
    """Return the same choices without the functions that tie them to this process."""
    return replace(_saying(retargeting, unheard), open_clip=no_clip, open_recording=Recording)
