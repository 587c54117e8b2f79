"""Why some performers have not been told apart yet, in words for the user."""

from collections.abc import Sequence
from typing import NamedTuple

from livetrack.calibration.sorting.claims import Claim
from livetrack.calibration.sorting.sighting import Sighting
from livetrack.limits import MOST_PERFORMERS
from livetrack.printable import listed


class Wait(NamedTuple):
    nearness: int  # the higher, the less was lacking
    reason: str
    remedy: str = ""  # for a recording that is over, where there is a better one than to pose again


def why_waiting(latest: Sighting | None, claims: Sequence[Claim], wanted: int) -> Wait:
    """Return why so many people are still wanted, given the latest sighting and the claims that are not certain."""
    if len(claims) > wanted:
        remedy = f"Check the number of performers, of whom there can be {MOST_PERFORMERS}."
        return Wait(6, f"{len(claims)} people pose, and only {wanted} {'is' if wanted == 1 else 'are'} wanted", remedy)
    if latest and (contested := latest.contested()):
        return Wait(5, f"it is not clear who wears {listed(sorted(contested))}: move further apart")
    held_out = [claim for claim in claims if not claim.is_casual]
    claimed = {serial for claim in claims for serial in claim.person.serials}
    near = {serial for claim in held_out for serial in claim.worn_near | claim.lying_near}
    if len(claims) < wanted or any(claim.is_odd for claim in claims):
        near.update(*(claim.in_reach for claim in held_out))
    near = near - claimed or near
    if near:
        remedy = f"if it is not worn, --role {min(near)}=prop leaves it out"
        return Wait(4, f"{min(near)} is near someone who poses, but is not theirs: move further apart ({remedy})")
    if any(claim.is_casual for claim in claims):
        return Wait(3, "someone's arms hang: hold them out")
    if latest and (misses := latest.misses()):
        return Wait(2, max(misses, key=lambda miss: miss.failed).reason)
    if latest:
        return Wait(1, "nobody is upright, with both arms straight and held alike")
    return Wait(0, "nobody has held still")
