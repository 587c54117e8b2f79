"""What a take holds. docs/formats.md describes it for other programs."""

import struct

FORMAT = "livetrack-take"
VERSION = 1
VERSION_OF_SEVERAL = 2  # performers, whom a reader of version 1 would take for one
MAGIC = b"\x89MCAP0\r\n"
METADATA_NAME = "livetrack"

# The topics. All but the frames and the values are JSON.
FRAMES = "/frames"
DEVICES = "/devices"
CALIBRATION = "/calibration"  # or all the performers, each with their own
EVENTS = "/events"
COMMANDS = "/commands"
RECAP = "/recap"  # the metadata and the calibration in force once more, for a reader that has lost them
CHANNELS = "/channels"  # the list of a frame's channels: its fingers, eyes and expressions
VALUES = "/values"  # of one of those
# Their MCAP channels are numbered from 1 in this order, which is how a reader knows them when their records are lost.
TOPICS = (FRAMES, DEVICES, CALIBRATION, EVENTS, COMMANDS, RECAP, CHANNELS, VALUES)

RECORD_HEAD = struct.Struct("<BQ")  # of any MCAP record: the opcode, and the size of the body
FILLER_OPCODE = 0x80  # the first that MCAP leaves to applications, and that other readers pass over

FRAME_HEAD = "<dI"  # the tick's time and the number of samples, which follow as tracking.frame.SAMPLE
VALUES_HEAD = "<IddI"  # the channel's place in the list, its time, its strength, and how many float32 follow

# ROS 1 serialisation is plain packed little-endian, so stating the layout this way lets MCAP tools decode frames.
FRAME_SCHEMA_NAME = "livetrack/Frame"
FRAME_SCHEMA = f"""float64 time_s
livetrack/Sample[] samples
{"=" * 80}
MSG: livetrack/Sample
float64 time_s
float32[3] position_m
float32[4] rotation_xyzw
float32 battery
uint32 status
"""
VALUES_SCHEMA_NAME = "livetrack/Values"
VALUES_SCHEMA = """uint32 channel
float64 time_s
float64 strength
float32[] values
"""
