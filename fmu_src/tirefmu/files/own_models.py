"""Users' own models: the classes in a script, and start values for their variables."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from tirefmu.core import own_code
from tirefmu.core.errors import ModelError
from tirefmu.core.mistakes import is_users, pointing_at_the_line
from tirefmu.core.review import review
from tirefmu.core.slave import Slave
from tirefmu.core.variables import Declaration
from tirefmu.files.quantities import number_for


def read_models(path: Path) -> list[type[Slave]]:
    """The subclasses of Slave that the script defines, except those whose names start with _."""
    if not path.is_file():
        raise ModelError(f"there is no file {path}")
    with pointing_at_the_line():
        script = own_code.load_script(path)
    classes = {name: found for name, found in vars(script).items() if isinstance(found, type)}
    defined = [cls for name, cls in classes.items() if cls.__module__ == script.__name__ and name == cls.__name__]
    models = [cls for cls in defined if issubclass(cls, Slave) and not cls.__name__.startswith("_")]
    if not models:
        raise ModelError(f"{path} defines no model: write a subclass of tirefmu.Slave, or of tirefmu.Tire")
    for model in models:
        for cls in model.__mro__:
            if issubclass(cls, Slave) and is_users(cls.__module__) and not own_code.package_of(cls.__module__):
                raise ModelError(f"{model.__name__} builds on {cls.__module__}: put that module beside {path}")
        review(model, Slave)
    return models


def values_of(name: str, value: Any, declarations: Mapping[str, Declaration]) -> dict[str, float]:
    """One variable's value, or a list for an array, by FMI name. Empty if there is no such variable."""
    if name in declarations:
        return {name: number_for(name, declarations[name], value)}
    elements = [element for element in declarations if element.startswith(f"{name}[") and element.endswith("]")]
    if elements and not (isinstance(value, list | tuple) and len(value) == len(elements)):
        raise ModelError(f"{name} is an array: give a list of {len(elements)} values, or one as {name}[1]")
    return {element: number_for(element, declarations[element], value[j]) for j, element in enumerate(elements)}
