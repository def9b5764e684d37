"""Users' own scripts, with the modules beside them, as a private package inside this one.

A pythonfmu FMU carries a renamed copy of this package, so that FMUs of different sources can share a process. A
script's imports of `tirefmu` and of its neighbours are led to that copy as they run, and its text stays as it is.
"""

import builtins
import hashlib
import sys
from importlib.machinery import ModuleSpec, PathFinder, SourceFileLoader
from importlib.util import module_from_spec
from pathlib import Path
from types import CodeType, ModuleType
from typing import Any

ROOT = __name__.partition(".")[0]
PREFIX = f"{ROOT}.own_"
SCRIPT = "_script"
"""The script's name in its package: that of its file may be no identifier."""

outside_imports: dict[str, set[str]] = {}
"""For each private package, the top-level names of what else it imports."""


def load_script(path: Path) -> ModuleType:
    """Run the script afresh. Its package is named after its content, so the FMUs do not depend on where it lies."""
    install()
    package = PREFIX + hashlib.sha256(path.read_bytes()).hexdigest()[:12]
    for name in modules_of(package):
        del sys.modules[name]
    outside_imports.pop(package, None)
    sys.modules[package] = ModuleType(package)
    sys.modules[package].__path__ = [str(path.absolute().parent)]
    loader = _Loader(f"{package}.{SCRIPT}", str(path.absolute()))
    spec = ModuleSpec(loader.name, loader, origin=loader.path)
    spec.has_location = True
    script = sys.modules[spec.name] = module_from_spec(spec)
    loader.exec_module(script)
    return script


def package_of(module: str) -> str | None:
    return ".".join(module.split(".")[:2]) if module.startswith(PREFIX) else None


def modules_of(package: str) -> dict[str, ModuleType]:
    return {name: module for name, module in list(sys.modules.items()) if package_of(name) == package}


def install() -> None:
    if _FINDER not in sys.meta_path:
        sys.meta_path.insert(0, _FINDER)


class _Finder:
    def find_spec(self, name: str, path: Any, target: object = None) -> ModuleSpec | None:
        spec = PathFinder.find_spec(name, path) if name.startswith(PREFIX) else None
        if spec and isinstance(spec.loader, SourceFileLoader):
            spec.loader = _Loader(name, spec.loader.path)
        return spec


_FINDER = _Finder()


class _Loader(SourceFileLoader):
    def get_code(self, fullname: str) -> CodeType:
        """Never from __pycache__, which misses an edit made within the same second."""
        return compile(self.get_data(self.path), self.path, "exec", dont_inherit=True)

    def exec_module(self, module: ModuleType) -> None:
        vars(module)["__builtins__"] = vars(builtins) | {"__import__": self._import}
        super().exec_module(module)

    def _import(self, name: str, globals: Any = None, locals: Any = None, fromlist: Any = (), level: int = 0) -> Any:
        top, package = name.partition(".")[0], package_of(self.name) or ""
        if level:
            return builtins.__import__(name, globals, locals, fromlist, level)
        if top == "tirefmu":
            home = ROOT
        elif f"{package}.{top}" in sys.modules or self._is_neighbour(top, package):
            home = f"{package}.{top}"
        else:
            module = builtins.__import__(name, globals, locals, fromlist)
            outside_imports.setdefault(package, set()).add(top)
            return module
        module = builtins.__import__(home + name.removeprefix(top), fromlist=fromlist)
        return module if fromlist else sys.modules[home]

    @staticmethod
    def _is_neighbour(top: str, package: str) -> bool:
        """As in Python, a folder with no __init__.py counts only if nothing installed has its name."""
        spec = None if top in sys.stdlib_module_names else PathFinder.find_spec(top, sys.modules[package].__path__)
        return spec is not None and (spec.loader is not None or PathFinder.find_spec(top) is None)
