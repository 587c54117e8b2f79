"""Skeletons, the 22-bone humanoid, motions and forward kinematics."""
