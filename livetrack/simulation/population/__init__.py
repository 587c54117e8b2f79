"""People who might come to be captured: how they are built, what they wear and where, and how they hold a pose.

The calibration is learned from these, so they are meant to be wider than any one studio's habits. Everything is drawn
for many people at once, who are the first axis of each array.
"""
