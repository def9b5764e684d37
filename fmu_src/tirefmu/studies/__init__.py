"""Runs of built FMUs through FMPy."""
