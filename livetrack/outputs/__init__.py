"""What a tick is sent to: VMC, VRChat and livetrack's own messages."""
