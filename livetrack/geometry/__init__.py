"""Rotations, rigid transforms and axis conventions."""
