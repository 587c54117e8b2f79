"""What a person can be and do. A file whose reading falls outside these was probably misread.

Pairs are the least and the most.
"""

STATURES_M = (0.9, 2.3)  # from a child of three to the tallest athletes
ADULT_STATURES_M = (1.35, 2.15)  # outside of which a guessed size is worth a second look
HEAD_HEIGHTS_M = (0.9, 2.3)  # of a device on the head of someone who stands or sits on a chair
ARM_PER_LEG = (0.42, 1.0)  # shoulder to wrist over hip to ankle; most people have about 0.63
TRUNK_PER_LEG = (0.4, 1.3)  # the hip joints to the head's, over hip to ankle; most people have about 0.75
MOST_LOPSIDED = 1.3  # one side's bone over the other's
FASTEST_M_S = 13.0  # of the whole body; a sprinter's best is 12.4
