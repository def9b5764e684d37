"""Answers to two reference-counting faults in the C++ loader of pythonfmu 0.7, which would crash the host."""

import ctypes
import sys
from abc import ABCMeta
from pathlib import Path


class KeepsEntryScript(ABCMeta):
    """The loader reads `__mro__` of each class in the entry script, be it only imported, before it lets go."""

    @property  # type: ignore[misc]
    def __mro__(cls) -> tuple[type, ...]:
        keep_entry_script_alive()
        return vars(type)["__mro__"].__get__(cls)  # type: ignore[no-any-return]


def keep_entry_script_alive() -> None:
    """At each instantiation the loader gives up a reference to the entry script's globals that it never took.

    It has just put the FMU's resources first on the path, and those name the script.
    """
    pointer = Path(next(iter(sys.path), ""), "slavemodule.txt")
    if pointer.is_file() and (script := sys.modules.get(pointer.read_text(encoding="utf-8").strip())):
        _add_reference(vars(script))


def survive_exception(slave: object, log_queue: object) -> None:
    """The loader releases these at each exception, and once more when the instance is freed."""
    for released in (slave, type(slave), log_queue):
        _add_reference(released)


def _add_reference(target: object) -> None:
    ctypes.pythonapi.Py_IncRef(ctypes.py_object(target))
