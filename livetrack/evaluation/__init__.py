"""Metrics, stream comparison, studies and reports."""
