"""The HIERARCHY section of a BVH. A mistake in one that is parsed is a ValueError that says what is wrong."""

import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field

from livetrack.formats.joint_names import LONGEST_NAME
from livetrack.limits import DEEPEST_NESTING, MOST_JOINTS

LARGEST_NUMBER = 1e9  # in a BVH; more is taken for damage
_MOST_CHANNELS = 6
_MOST_STATEMENTS = 20 * MOST_JOINTS  # a joint with an End Site has nine
_STATEMENT = re.compile(
    r"""
    [{}]
    | (?i:ROOT|JOINT) [ \t]++ \S++ (?= [ \t]*+ \n \s*+ \{ )  # on a line of its own, a name may hold braces
    | (?i:ROOT|JOINT) \b [^{}\n]*+  # or spaces and keywords
    | \S [^{}\n]*? (?= [ \t] (?:OFFSET|CHANNELS|JOINT|ROOT|End[ ]Site) \b | [{}\n] | \Z )
    """,
    re.VERBOSE,
)
_CHANNEL = re.compile(r"[xyz](position|rotation)")


@dataclass
class Joint:
    name: str
    parent: int
    offset: tuple[float, ...] = (0.0, 0.0, 0.0)
    channels: list[str] = field(default_factory=list)  # in lower case
    tip: tuple[float, ...] | None = None  # the offset of its End Site


def _statements(text: str) -> Iterator[str]:
    """Yield each brace, and each keyword with its words, however the file spreads them over lines."""
    for count, found in enumerate(_STATEMENT.finditer(text)):
        if count > _MOST_STATEMENTS:
            raise ValueError(f"its hierarchy has more lines than {MOST_JOINTS} joints need")
        yield found[0].strip()


def _offset(words: list[str]) -> tuple[float, ...]:
    with suppress(ValueError):
        offset = tuple(float(word.replace(",", ".")) for word in words)
        if all(abs(value) < LARGEST_NUMBER for value in offset):
            return offset
    raise ValueError(f"an OFFSET must be three finite numbers, unlike {' '.join(words)[:60]!r}")


class _Parser:
    def __init__(self) -> None:
        self.joints: list[Joint] = []
        self.open_braces: list[int | None] = []  # the joint of each, or None for an End Site
        self._awaiting_brace: int | None = None  # the joint that was just named

    def take(self, statement: str) -> None:
        keyword, *words = statement.split()
        keyword = keyword.upper()
        inside = self.open_braces[-1] if self.open_braces else None
        channels = [word.lower() for word in words[1:]]  # their stated count is not relied on
        if keyword in ("ROOT", "JOINT"):
            if inside is None and self.joints:
                raise ValueError(f"{statement[:60]!r} is outside the first skeleton, and a file may have only one")
            if len(statement) > LONGEST_NAME:
                raise ValueError(f"the name in {statement[:60]!r} is longer than {LONGEST_NAME} characters")
            self._awaiting_brace = len(self.joints)
            self.joints.append(Joint(" ".join(words), parent=-1 if inside is None else inside))
        elif keyword == "{":
            self.open_braces.append(self._awaiting_brace)
            self._awaiting_brace = None
        elif keyword == "}" and self.open_braces:
            self.open_braces.pop()
        elif keyword == "OFFSET" and len(words) == 3:
            self._set_offset(inside, words)
        elif keyword == "CHANNELS" and inside is not None and all(map(_CHANNEL.fullmatch, channels)):
            if len(channels) > _MOST_CHANNELS:
                raise ValueError(f"{self.joints[inside].name!r} has more than six channels")
            self.joints[inside].channels = channels
        elif keyword not in ("HIERARCHY", "END"):
            raise ValueError(f"{statement[:60]!r} makes no sense in the hierarchy")

    def _set_offset(self, inside: int | None, words: list[str]) -> None:
        """Give an OFFSET to the joint that it is inside, or, in an End Site, to that joint's tip."""
        if inside is not None:
            self.joints[inside].offset = _offset(words)
        elif len(self.open_braces) > 1 and (owner := self.open_braces[-2]) is not None:
            self.joints[owner].tip = _offset(words)


def parse_hierarchy(text: str) -> list[Joint]:
    """Return the joints of a hierarchy that has no comments, parents first."""
    parser = _Parser()
    for statement in _statements(text):
        if len(parser.joints) > MOST_JOINTS:
            raise ValueError(f"it has more than {MOST_JOINTS} joints")
        if len(parser.open_braces) > DEEPEST_NESTING:
            raise ValueError(f"it nests its joints over {DEEPEST_NESTING} deep")
        parser.take(statement)
    if not parser.joints:
        raise ValueError("its hierarchy has no ROOT")
    if parser.open_braces:
        raise ValueError("the braces of its hierarchy do not match")
    return parser.joints


def hierarchy_text(joints: Sequence[Joint]) -> str:
    """Return the HIERARCHY section for joints that are depth first, as a parsed file's are."""
    lines = ["HIERARCHY"]

    def offset(values: Sequence[float]) -> str:
        return "OFFSET " + " ".join(f"{value:.6f}" for value in values)

    def describe(index: int, indent: str) -> None:
        joint = joints[index]
        channels = " ".join([str(len(joint.channels)), *map(str.capitalize, joint.channels)])
        lines.extend([f"{indent}{'JOINT' if index else 'ROOT'} {joint.name}", indent + "{"])
        lines.extend([f"{indent}\t{offset(joint.offset)}", f"{indent}\tCHANNELS {channels}"])
        for child in (child for child, each in enumerate(joints) if each.parent == index):
            describe(child, indent + "\t")
        if joint.tip:
            lines.extend(f"{indent}\t{line}" for line in ("End Site", "{", "\t" + offset(joint.tip), "}"))
        lines.append(indent + "}")

    describe(0, "")
    return "\n".join(lines)
