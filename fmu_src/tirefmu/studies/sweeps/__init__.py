"""Sweeps: one study, run for many values of its parameters. See docs/sweeps.md."""
