"""Devices tracked by SteamVR."""
