"""Clips x layouts x models x solvers x seeds."""
