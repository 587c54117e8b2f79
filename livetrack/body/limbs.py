"""The humanoid's arms and legs by name. Each field is a bone's index, and a bone's joint is at its upper end."""

from typing import NamedTuple

from livetrack.body.humanoid import BONE_INDEX, PARENTS, SIDES

HIPS = BONE_INDEX["Hips"]
NECK = BONE_INDEX["Neck"]
HEAD = BONE_INDEX["Head"]


class Arm(NamedTuple):
    side: str  # "Left" or "Right"
    sign: float  # of X on that side
    shoulder: int  # the collar bone
    upper: int
    lower: int  # its joint is the elbow
    end: int  # the hand, whose joint is the wrist

    @property
    def bones(self) -> tuple[int, int, int, int]:
        return self.shoulder, self.upper, self.lower, self.end


class Leg(NamedTuple):
    side: str
    sign: float
    upper: int  # the thigh
    lower: int  # the shin, whose joint is the knee
    end: int  # the foot, whose joint is the ankle
    toes: int

    @property
    def bones(self) -> tuple[int, int, int, int]:
        return self.upper, self.lower, self.end, self.toes


def _bones(side: str, *parts: str) -> list[int]:
    return [BONE_INDEX[side + part] for part in parts]


Limb = Arm | Leg
LEFT_ARM, RIGHT_ARM = ARMS = tuple(
    Arm(side, sign, *_bones(side, "Shoulder", "UpperArm", "LowerArm", "Hand")) for side, sign in SIDES.items()
)
LEFT_LEG, RIGHT_LEG = LEGS = tuple(
    Leg(side, sign, *_bones(side, "UpperLeg", "LowerLeg", "Foot", "Toes")) for side, sign in SIDES.items()
)
LIMBS: tuple[Limb, ...] = (*ARMS, *LEGS)

# The joint at which each bone ends. The trunk's bones end up the spine; the head, hands and toes end at no joint.
END_OF_BONE = {parent: PARENTS.index(parent) for parent in PARENTS if parent >= 0}
