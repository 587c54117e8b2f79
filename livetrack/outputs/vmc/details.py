"""A performer's fingers, eyes and expressions as a VMC stream carries them."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from livetrack.animation.staging import Stager
from livetrack.arrays import Floats
from livetrack.body.details import Details
from livetrack.outputs.vmc.detail_bones import DetailBones, DetailTarget
from livetrack.outputs.vmc.expressions import SentExpressions
from livetrack.tracking.channels import details_in
from livetrack.tracking.frame import Channel


class SentDetails(NamedTuple):
    bones: tuple[str, ...] = ()
    unity_poses: Floats = np.zeros((0, 7))
    expressions: tuple[str, ...] = ()
    weights: Floats = np.zeros(0)


NOTHING_SENT = SentDetails()


class ShownDetails:
    def __init__(self, stager: Stager, expressions: SentExpressions, unsent_bones: set[str]) -> None:
        self._stager = stager
        self._expressions = expressions
        self._unsent_bones = unsent_bones
        self._bones: DetailBones | None = None
        self._laid_out_for: object = None
        self._local_poses: Floats | None = None  # that the latest poses were made from
        self._target: DetailTarget | None = None  # likewise
        self._names = NOTHING_SENT.bones
        self._unity_poses = NOTHING_SENT.unity_poses

    def of(self, channels: Mapping[str, Channel], target: DetailTarget) -> SentDetails:
        details = self._stager.show_details(details_in(channels))
        if details.local_poses is not self._local_poses or target is not self._target:
            self._local_poses = details.local_poses
            self._target = target
            self._follow_bones(details, target)
        return SentDetails(self._names, self._unity_poses, *self._expressions.of(details, channels))

    def _follow_bones(self, details: Details, target: DetailTarget) -> None:
        layout = (details.bones, np.isnan(details.local_poses[:, 0]).tobytes(), target)
        if self._bones is None or layout != self._laid_out_for:
            self._laid_out_for = layout
            self._bones = DetailBones(target, details, self._unsent_bones)
        self._names = self._bones.names
        self._unity_poses = self._bones.unity_poses(details)
