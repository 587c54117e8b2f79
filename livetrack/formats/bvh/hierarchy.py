"""Parsing the HIERARCHY section of a BVH. A mistake in it is a ValueError that says what is wrong."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field

from livetrack.limits import DEEPEST_NESTING, MOST_JOINTS

LARGEST_NUMBER = 1e9  # in a BVH; more is taken for damage
_MOST_CHANNELS = 6
_BRACE = re.compile(r"([{}])")
_SPACE_BEFORE_KEYWORD = re.compile(r"(?<=\S)[ \t]+(?=(OFFSET|CHANNELS|JOINT|ROOT|End Site)\b)")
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
    text = _BRACE.sub(r"\n\1\n", text)
    text = _SPACE_BEFORE_KEYWORD.sub("\n", text)
    return filter(None, map(str.strip, text.splitlines()))


def _offset(words: list[str]) -> tuple[float, ...]:
    offset = tuple(float(word.replace(",", ".")) for word in words)
    if not all(abs(value) < LARGEST_NUMBER for value in offset):
        raise ValueError(f"an OFFSET is {' '.join(words)[:60]}")
    return offset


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
                raise ValueError(f"{statement!r} is outside the first skeleton")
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
                raise ValueError(f"{self.joints[inside].name} has more than six channels")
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
        if len(parser.joints) > MOST_JOINTS or len(parser.open_braces) > DEEPEST_NESTING:
            raise ValueError(f"it has more than {MOST_JOINTS} joints, or nests them over {DEEPEST_NESTING} deep")
        parser.take(statement)
    if not parser.joints or parser.open_braces:
        raise ValueError("its hierarchy is empty or its braces do not match")
    return parser.joints
