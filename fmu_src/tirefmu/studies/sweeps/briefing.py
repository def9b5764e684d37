"""What a worker is sent once, and what it does with each case. It needs no file of the user's."""

import math
import pickle
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from tirefmu import __version__
from tirefmu.core.compiler import cache_folder
from tirefmu.core.errors import ModelError
from tirefmu.core.layout import layout_of
from tirefmu.files.writing import write_file
from tirefmu.studies.sweeps.plan import Plan, code_fingerprint, parameters_of


@dataclass(frozen=True)
class Briefing:
    version: str
    code: str
    fmus: dict[str, bytes]
    """By their names in the cache. A worker of another platform looks for other names, and compiles its own."""
    pickled_setups: bytes
    """Only the same code is sure to unpickle them."""

    @classmethod
    def of(cls, plan: Plan) -> "Briefing":
        fmus = {path.name: path.read_bytes() for path in plan.fmus()}
        return cls(__version__, code_fingerprint(), fmus, pickle.dumps(plan.setups))

    def settle(self) -> str:
        """Get ready on this machine. Returns why that cannot be done, or nothing."""
        if self.code != code_fingerprint():
            return f"a worker's tirefmu ({__version__}) is not the same code as the sweep's ({self.version})"
        for name, archive in self.fmus.items():
            if not (path := cache_folder() / name).exists():
                write_file(path, archive)
        return ""

    @cached_property
    def _setups(self) -> Any:
        return pickle.loads(self.pickled_setups)

    def run(self, setup: int, values: dict[str, Any]) -> dict[str, Any]:
        try:
            result = self._setups[setup].run(parameters_of(values))
        except ModelError as error:
            return {"error": str(error)}
        except Exception as error:  # a fault that one case finds must not cost the others
            return {"error": f"{type(error).__name__}: {error}"}
        finally:
            layout_of.cache_clear()  # type: ignore[attr-defined]  # each case has classes of its own
        figures = {name: _for_json(value) for name, value in result.summary.items() if name != "cycle"}
        return {"figures": figures, "notes": list(result.notes)}


def _for_json(value: Any) -> Any:
    value = value.item() if isinstance(value, np.generic) else value
    return None if isinstance(value, float) and not math.isfinite(value) else value
