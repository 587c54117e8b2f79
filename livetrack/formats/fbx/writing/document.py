"""An FBX document: its objects and their connections, and the header, settings and definitions that go round them."""

import math
from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from livetrack.formats.fbx.facts import FileFacts
from livetrack.formats.fbx.writing.properties import (
    COMPOUND,
    DOUBLE,
    ENUM,
    INTEGER,
    OBJECT,
    RGB,
    TEMPLATES,
    TEXT,
    TIME,
    listing,
)
from livetrack.formats.fbx.writing.records import CREATION_TIME, FILE_ID, VERSION, Record, full_name, safe_name

Id = np.int64
SCENE = Id(0)  # the parent of the topmost models
TICKS_A_SECOND = 46_186_158_000
_DOCUMENT_ID = 1_000_000  # the objects' follow
_CREATOR = "livetrack"
_CREATED = {"Year": 1970, "Month": 1, "Day": 1, "Hour": 10, "Minute": 0, "Second": 0, "Millisecond": 0}
_TIME_MODES: dict[float, int] = {120: 1, 100: 2, 60: 3, 50: 4, 48: 5, 30: 6, 25: 10, 24: 11, 96: 15, 72: 16}
_NTSC_TIME_MODES = {30_000 / 1001: 9, 24_000 / 1001: 13, 60_000 / 1001: 17}
_CUSTOM_TIME_MODE = 14
_SAME_RATE = 1e-4  # relative; a BVH's frame time of 0.008333 s stands for 120 frames a second


def nominal_rate_hz(rate_hz: float) -> float:
    """Return the whole or NTSC frame rate that a rate was rounded from, or else the rate itself."""
    usual = (round(rate_hz), *_NTSC_TIME_MODES)
    return next((float(each) for each in usual if math.isclose(each, rate_hz, rel_tol=_SAME_RATE)), rate_hz)


class Take(NamedTuple):
    """What the list of takes says of a stack."""

    name: str
    stop_ticks: np.int64

    def record(self) -> Record:
        name = safe_name(self.name)
        spans = [Record(key, np.int64(0), self.stop_ticks) for key in ("LocalTime", "ReferenceTime")]
        return Record("Take", name, children=[Record("FileName", f"{name}.tak"), *spans])


def _header() -> list[Record]:
    stamp = [Record("Version", 1000), *(Record(key, value) for key, value in _CREATED.items())]
    notes = [Record(key, "") for key in ("Title", "Subject", "Author", "Keywords", "Revision", "Comment")]
    authors = []
    for group in ("Original", "LastSaved"):
        authors += [COMPOUND.record(group), TEXT.record(f"{group}|ApplicationName", _CREATOR)]
    scene_info = [
        Record("Type", "UserData"),
        Record("Version", 100),
        Record("MetaData", children=[Record("Version", 100), *notes]),
        listing(authors),
    ]
    extension = [
        Record("FBXHeaderVersion", 1003),
        Record("FBXVersion", VERSION),
        Record("EncryptionType", 0),
        Record("CreationTimeStamp", children=stamp),
        Record("Creator", _CREATOR),
        Record("SceneInfo", full_name("GlobalInfo", "SceneInfo"), "UserData", children=scene_info),
    ]
    return [
        Record("FBXHeaderExtension", children=extension),
        Record("FileId", FILE_ID),
        Record("CreationTime", CREATION_TIME),
        Record("Creator", _CREATOR),
    ]


def _global_settings(space: FileFacts, rate_hz: float, stop_ticks: np.int64) -> Record:
    modes = _TIME_MODES | _NTSC_TIME_MODES
    settings = [
        INTEGER.record("UpAxis", space.up_axis),
        INTEGER.record("UpAxisSign", space.up_axis_sign),
        INTEGER.record("FrontAxis", space.front_axis),
        INTEGER.record("FrontAxisSign", space.front_axis_sign),
        INTEGER.record("CoordAxis", space.coord_axis),
        INTEGER.record("CoordAxisSign", space.coord_axis_sign),
        INTEGER.record("OriginalUpAxis", space.up_axis),
        INTEGER.record("OriginalUpAxisSign", space.up_axis_sign),
        DOUBLE.record("UnitScaleFactor", space.unit_scale_factor),
        DOUBLE.record("OriginalUnitScaleFactor", space.unit_scale_factor),
        RGB.record("AmbientColor", (0, 0, 0)),
        TEXT.record("DefaultCamera", "Producer Perspective"),
        ENUM.record("TimeMode", modes.get(rate_hz, _CUSTOM_TIME_MODE)),
        TIME.record("TimeSpanStart", 0),
        TIME.record("TimeSpanStop", stop_ticks),
        DOUBLE.record("CustomFrameRate", rate_hz),
    ]
    return Record("GlobalSettings", children=[Record("Version", 1000), listing(settings)])


def _documents(active_stack: str) -> Record:
    properties = listing([OBJECT.record("SourceObject"), TEXT.record("ActiveAnimStackName", active_stack)])
    document = Record("Document", Id(_DOCUMENT_ID), "Scene", "Scene", children=[properties, Record("RootNode", SCENE)])
    return Record("Documents", children=[Record("Count", 1), document])


class Document:
    """The objects of a file that is being built."""

    def __init__(self) -> None:
        self._objects: list[Record] = []
        self._connections: list[Record] = []
        self._counts = Counter({"GlobalSettings": 1})

    def add(self, kind: str, name: str, subtype: str, children: Sequence[Record]) -> Id:
        """Add an object of a kind such as "Model", whose name `full_name` gave, and return its id."""
        own = Id(_DOCUMENT_ID + 1 + len(self._objects))
        self._objects.append(Record(kind, own, name, subtype, children=children))
        self._counts[kind] += 1
        return own

    def connect(self, child: Id, parent: Id) -> None:
        self._connections.append(Record("C", "OO", child, parent))

    def drive(self, source: Id, owner: Id, property_name: str) -> None:
        """Connect an object to one property of another."""
        self._connections.append(Record("C", "OP", source, owner, property_name))

    def records(self, space: FileFacts, rate_hz: float, takes: Sequence[Take]) -> list[Record]:
        """Return the top level of the file, which opens on the first of its takes."""
        current = safe_name(takes[0].name)
        return [
            *_header(),
            _global_settings(space, rate_hz, takes[0].stop_ticks),
            _documents(current),
            Record("References", children=[]),
            self._definitions(),
            Record("Objects", children=self._objects),
            Record("Connections", children=self._connections),
            Record("Takes", children=[Record("Current", current), *(take.record() for take in takes)]),
        ]

    def _definitions(self) -> Record:
        children = [Record("Version", 100), Record("Count", self._counts.total())]
        for kind, count in self._counts.items():
            templates = [TEMPLATES[kind].record()] if kind in TEMPLATES else []
            children.append(Record("ObjectType", kind, children=[Record("Count", count), *templates]))
        return Record("Definitions", children=children)
