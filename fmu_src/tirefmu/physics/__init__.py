"""Pure functions, one topic a file. They take numbers, NumPy arrays or traced symbols, and know no FMI."""
