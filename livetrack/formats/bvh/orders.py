"""The orders of a BVH's rotation channels, outermost first, as its CHANNELS lines list them."""

from livetrack.errors import unknown_name

ROTATION_ORDERS = ("ZYX", "ZXY", "YZX", "YXZ", "XZY", "XYZ")
POSITION_CHANNELS = ["xposition", "yposition", "zposition"]


def parse_rotation_order(text: str | None) -> str | None:
    """Return the one order that the user wants for all joints, or None to leave each joint its own."""
    if text is not None and text.upper() not in ROTATION_ORDERS:
        raise unknown_name("rotation order", text, ROTATION_ORDERS)
    return text and text.upper()


def rotation_channels(order: str) -> list[str]:
    return [f"{axis.lower()}rotation" for axis in order]
