"""People who might come to be captured: how they are built, what they wear and where, and how they hold a pose.

Some are real people. The others are animation skeletons in virtual trackers, as `simulate`, studies and VMC sources
give them, whose joints lie where a rigger put them and whose trackers need not lie on any skin. The calibration is
learned from these, so they are meant to be wider than any one studio's habits. Everything is drawn for many people at
once, who are the first axis of each array.
"""
