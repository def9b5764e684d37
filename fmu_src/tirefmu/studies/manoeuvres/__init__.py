"""The standard manoeuvres of a car that turns, their figures, and their report."""
