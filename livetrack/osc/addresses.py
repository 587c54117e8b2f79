"""The addresses and ports of livetrack's own OSC messages, which docs/streaming.md describes."""

VERSION = 1
MONITOR_PORT = 39570
SKELETON = "/livetrack/skeleton"
POSE = "/livetrack/pose"
DEVICE = "/livetrack/device"
REAL = "/livetrack/real"
FEET = "/livetrack/feet"
ROLES = "/livetrack/roles"
STATUS = "/livetrack/status"

CONTROL_PORT = 39571
REPLY = "/livetrack/reply"
# What the remote control hears, by command.
COMMANDS = {
    "start": "/livetrack/take/start",
    "stop": "/livetrack/take/stop",
    "toggle": "/livetrack/take/toggle",
    "marker": "/livetrack/take/marker",
    "calibrate": "/livetrack/calibration/new",
    "cancel": "/livetrack/calibration/cancel",
    "last-calibration": "/livetrack/calibration/last",
    "accept-body": "/livetrack/calibration/accept",
    "swap": "/livetrack/calibration/swap",
    "role": "/livetrack/role",
    "exchange": "/livetrack/performers/exchange",
    "recentre": "/livetrack/recentre",
    "neutral": "/livetrack/face/neutral",
    "clear-neutral": "/livetrack/face/clear",
    "filter": "/livetrack/filter",
    "smoothing": "/livetrack/smoothing",
    "status": "/livetrack/status/get",
}
