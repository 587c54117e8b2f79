"""Who is to be sorted out, and which of them a person who has just been found is."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from livetrack.tracking.naming import numbered_names

FEWEST_DEVICES = 3  # on one person


@dataclass(frozen=True)
class Member:
    """One of several performers. Until they are sorted, any `serials` only say which person is meant."""

    name: str
    serials: frozenset[str] = frozenset()
    is_sorted: bool = False  # `serials` are all of their devices


class Found(NamedTuple):
    """The devices of one person."""

    serials: frozenset[str]
    has_headset: bool


def numbered(count: int) -> list[Member]:
    """Return so many performers, of whom nothing is known."""
    return [Member(name) for name in numbered_names(count)]


def placed(members: Sequence[Member], people: Sequence[Found], is_headset_to_come: bool) -> dict[int, Member]:
    """Return the members that these people are, by their places. There must be enough who are not yet sorted.

    Someone is the member with whom they share the most devices. The others take the open places in order: the headset's
    wearer first, and then by their lowest serial number. Places that name no device go first, and the first of them is
    kept if the headset's wearer is still to come.
    """
    left = sorted(people, key=lambda person: (not person.has_headset, min(person.serials)))
    places = [place for place, member in enumerate(members) if not member.is_sorted]
    matches = [(len(members[place].serials & person.serials), place, person) for place in places for person in left]
    person_at: dict[int, Found] = {}
    for shared, place, person in sorted(matches, key=lambda match: -match[0]):
        if shared and place not in person_at and person in left:
            person_at[place] = person
            left.remove(person)
    unnamed = [place for place in places if not members[place].serials]
    if is_headset_to_come:
        unnamed = unnamed[1:] + unnamed[:1]
    named = [place for place in places if members[place].serials and place not in person_at]
    person_at.update(zip(unnamed + named, left, strict=False))
    return {place: Member(members[place].name, person_at[place].serials, is_sorted=True) for place in sorted(person_at)}


def describe_members(members: Sequence[Member]) -> str:
    """Return a sentence for each member that lists their devices."""
    return " ".join(f"Performer {member.name} has {', '.join(sorted(member.serials))}." for member in members)
