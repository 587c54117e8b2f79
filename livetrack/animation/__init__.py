"""Footplants: finding them, and holding them."""
