"""The VMC addresses that livetrack sends, and that its `vmc:` sources hear."""

ROOT = "/VMC/Ext/Root/Pos"
BONE = "/VMC/Ext/Bone/Pos"
WEIGHT = "/VMC/Ext/Blend/Val"
APPLY = "/VMC/Ext/Blend/Apply"
STATUS = "/VMC/Ext/OK"
TIME = "/VMC/Ext/T"
DEVICE_ADDRESSES = {"headset": "/VMC/Ext/Hmd/Pos", "controller": "/VMC/Ext/Con/Pos", "tracker": "/VMC/Ext/Tra/Pos"}
UNSCALED = "/Local"  # after a device's address: its pose in the tracking space
