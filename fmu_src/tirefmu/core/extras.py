"""Libraries that the core install leaves out."""

from collections.abc import Iterator
from contextlib import contextmanager

from tirefmu.core.errors import ModelError


@contextmanager
def needing_extra(extra: str) -> Iterator[None]:
    """Turn a failed import inside into a message that names the extra to install."""
    try:
        yield
    except ModuleNotFoundError as error:
        raise ModelError(f"this needs {error.name}: in tirefmu's folder, pip install '.[{extra}]'") from None
