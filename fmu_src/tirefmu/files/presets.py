"""Finding a file that a user names by its path, or by the name of a preset in models/."""

from pathlib import Path

import tirefmu
from tirefmu.core.errors import ModelError

_PACKAGE = Path(tirefmu.__file__).parent
# A wheel carries the presets inside the package; a checkout has them beside fmu_src.
MODELS_FOLDER = _PACKAGE / "models" if (_PACKAGE / "models").is_dir() else _PACKAGE.parents[1] / "models"


def presets(kind: str) -> dict[str, Path]:
    """`kind` is "tire", "vehicle" or "cycle"."""
    pattern = "*.csv" if kind == "cycle" else "*.toml"
    return {path.stem: path for path in sorted((MODELS_FOLDER / f"{kind}s").glob(pattern))}


def find_file(kind: str, name: str | Path, beside: Path = Path()) -> Path:
    if (beside / name).is_file():
        return beside / name
    known = presets(kind)
    if str(name) not in known:
        raise ModelError(f"{str(name)!r} is neither a file nor a {kind} preset ({', '.join(known)})")
    return known[str(name)]
