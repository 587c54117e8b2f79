"""Loops: finding the best cycle of a motion, and closing it. Motions here are in metres with Y up, on any skeleton."""
