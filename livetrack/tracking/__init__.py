"""Roles, frames, and the gate that judges each sample."""
