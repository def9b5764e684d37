"""Fitting the Magic Formula to measurements."""
