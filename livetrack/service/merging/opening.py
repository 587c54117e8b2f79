"""Opening what `--merge` names."""

from collections.abc import Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager
from ipaddress import ip_address

from livetrack.errors import LivetrackError
from livetrack.osc.listening import parse_address
from livetrack.outputs.engine_stream import names_in
from livetrack.outputs.sender import Sender
from livetrack.outputs.target import Target
from livetrack.plugins import Declared, Parameter, load_plugin, parse_query, plugin_names, with_parameters
from livetrack.service.merging.feed import Feed
from livetrack.service.merging.merger import Merger
from livetrack.service.merging.parts import PARTS_BY_WORD
from livetrack.service.sources import open_with_argument

_MOST_MERGES = 12  # each may have four channels
_LONGEST_NAME = 60  # characters, in a channel's key
# The options that every merged source has, beside its plug-in's own.
_DELAY = Declared("delay", float, 0.0, Parameter("how long to hold it back", "s", 0, 5))
_MIRROR = Declared("mirror", bool, False, Parameter("swap its left and right"))
_PERFORMER = Declared("performer", str, "", Parameter("whose it is; by default the first's"))
_WITHOUT = Declared("without", str, "", Parameter("what to leave out: fingers, eyes or face, with commas"))
_COMMON = (_DELAY, _MIRROR, _PERFORMER, _WITHOUT)


def _name_of(target: Target) -> str:
    return target.url.partition("?")[0].strip()


def _parts_named(text: str) -> set[str]:
    words = set(names_in(text, "part", list(PARTS_BY_WORD)))
    if len(words) == len(PARTS_BY_WORD):
        raise LivetrackError("That leaves nothing to merge. Take one of them out of without.")
    return {part for word in words for part in PARTS_BY_WORD[word]}


def _open_feed(target: Target) -> Feed:
    name = _name_of(target)
    if "://" in name:
        kind, _, address = name.partition("://")
        raise LivetrackError(f"{name} is a place to send to. A merge listens: write it as {kind}:{address}.")
    if name.lower().endswith(".csv") and name.partition(":")[0] not in plugin_names("merge"):
        raise LivetrackError(
            f"{name} is a file, and --merge listens to a program. "
            f"Add a recorded face to a take with livetrack merge TAKE {name} -o OUT.mcap."
        )
    plugin = load_plugin("merge", name.partition(":")[0])
    options = parse_query(target.url.partition("?")[2]) | dict(target.options)
    try:
        common = [each.checked(options.pop(each.name, each.default)) for each in _COMMON]
        delay_s, is_mirrored, performer, without = common
        left_out = _parts_named(without)
    except LivetrackError as error:
        raise LivetrackError(f"The merge {name} cannot be set up this way. {error}") from None
    opener = with_parameters(plugin, options, f"merge {name}", also_offered=[each.name for each in _COMMON])
    try:
        source = open_with_argument(opener, name)
    except LivetrackError:
        raise
    except Exception as error:
        raise LivetrackError(f"The merge {name} cannot be opened: {error!r}. Mend its plug-in.") from error
    return Feed(
        source, name[:_LONGEST_NAME], delay_s=delay_s, is_mirrored=is_mirrored, performer=performer, left_out=left_out
    )


def _is_sent_to(address: str, sender: Sender) -> bool:
    """Return whether a sender's datagrams come to this [HOST:]PORT, as far as the addresses alone show."""
    host, port = parse_address(address)
    sent_host, sent_port = sender.address[:2]
    is_heard_on_loopback = host in ("0.0.0.0", "localhost") and ip_address(sent_host).is_loopback
    return port == sent_port and (host == sent_host or is_heard_on_loopback)


def echoes(targets: Sequence[Target], senders: Sequence[Sender]) -> list[str]:
    """Return a warning for each of a run's streams that goes to a port from which it merges VMC."""
    names = [name for name in map(_name_of, targets) if name.startswith("vmc:")]
    return [
        f"{sender.name} goes to this run's own --merge {name}, so the run hears itself. "
        "Give --send the receiver's port, and --merge a port of its own."
        for name in names
        for sender in senders
        if _is_sent_to(name.removeprefix("vmc:"), sender)
    ]


@contextmanager
def open_merger(targets: Sequence[Target]) -> Iterator[Merger]:
    """Give a merger whose sources are listening. Open the run's own source first: the two may share a port."""
    if len(targets) > _MOST_MERGES:
        raise LivetrackError(f"There are {len(targets)} sources to merge. Give at most {_MOST_MERGES}.")
    names = [_name_of(target)[:_LONGEST_NAME] for target in targets]
    for name in names:
        if names.count(name) > 1:
            raise LivetrackError(f"{name} is merged twice. Give it once, and each other sender a port of its own.")
    with ExitStack() as stack:
        yield Merger([stack.enter_context(closing(_open_feed(target))) for target in targets])
