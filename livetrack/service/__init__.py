"""The live loop: pacing, recording and outputs."""
