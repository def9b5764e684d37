"""Packing a class as an FMU, in either runtime."""
