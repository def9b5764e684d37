"""A run of the FSAE tire consortium as a .mat file: one vector for each channel, and their units in `channel`."""

from pathlib import Path

import numpy as np

from tirefmu.core.errors import ModelError
from tirefmu.core.extras import needing_extra
from tirefmu.files.tables import MOST_ROWS, Column, Table

with needing_extra("fit"):
    import pandas as pd
    import scipy.io


def read_matlab_run(path: Path) -> Table:
    with path.open("rb") as file:
        try:
            longest = max((np.prod(shape) for _, shape, _ in scipy.io.whosmat(file)), default=0)
            variables = scipy.io.loadmat(file, simplify_cells=True) if longest <= MOST_ROWS else None
        except Exception as error:  # SciPy's reader raises many kinds
            raise ModelError(f"{path} cannot be read ({error}); save it from MATLAB with -v7") from None
    if variables is None:
        raise ModelError(f"{path}: it has more than {MOST_ROWS:,} rows")
    legend = variables.get("channel")
    fields = list(legend.values()) if isinstance(legend, dict) else []  # the names, and then the units
    pairs = zip(*map(np.ravel, fields[:2]), strict=False) if len(fields) > 1 else ()
    units = {str(name).strip(): unit.strip() for name, unit in pairs if isinstance(unit, str)}
    vectors = {
        name: values
        for name, values in variables.items()
        if isinstance(values, np.ndarray) and values.ndim == 1 and values.dtype.kind in "fiu"
    }
    rows = pd.RangeIndex(1, max(map(len, vectors.values()), default=0) + 1)
    if rows.empty:
        raise ModelError(f"{path}: it holds no vectors of numbers")
    columns = (
        Column(str(path), name, name, units.get(name), pd.Series(values, rows))
        for name, values in vectors.items()
        if len(values) == len(rows)
    )
    return Table(str(path), tuple(columns))
