"""Damped least-squares inverse kinematics for any skeleton."""
