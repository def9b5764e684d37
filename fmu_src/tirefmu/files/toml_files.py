"""What all our TOML files share: how they are read, and how a fault names its file."""

import tomllib
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from tirefmu.core.errors import ModelError

LARGEST_FILE = 1_000_000  # bytes


def read_toml(path: Path) -> dict[str, Any]:
    if path.stat().st_size > LARGEST_FILE:
        raise ModelError(f"a parameter file may hold at most {LARGEST_FILE:,} bytes")
    try:
        text = path.read_text(encoding="utf-8-sig")
        table = tomllib.loads(text)
    except UnicodeDecodeError as error:
        raise ModelError(f"byte {error.start} is not UTF-8, which TOML must be: save the file as UTF-8") from None
    except (ValueError, RecursionError) as error:
        raise ModelError(f"not valid TOML: {error}") from None
    if not text.strip():
        raise ModelError("the file is empty")
    return table


@contextmanager
def naming(path: Path) -> Iterator[None]:
    try:
        yield
    except ModelError as error:
        raise ModelError(f"{path}: {error}") from None


def section(table: Mapping[str, Any], name: str) -> dict[str, Any]:
    if not isinstance(found := table.get(name, {}), Mapping):
        raise ModelError(f"{name} must be one table, under the heading [{name}]")
    return dict(found)


def flattened(table: Mapping[str, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    """TOML reads `tire.radius = 0.3` as a table in a table."""
    for key, value in table.items():
        if isinstance(value, Mapping) and value:
            yield from flattened(value, f"{prefix}{key}.")
        else:
            yield prefix + key, value
