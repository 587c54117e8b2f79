"""Tracker CSV as people save it, and other tools' logs of poses."""
