"""livetrack's own OSC messages. docs/streaming.md describes them."""

VERSION = 1
MONITOR_PORT = 39570
SKELETON = "/livetrack/skeleton"
POSE = "/livetrack/pose"
DEVICE = "/livetrack/device"
STATUS = "/livetrack/status"
