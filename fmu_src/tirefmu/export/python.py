"""The pythonfmu FMU: it carries the class and runs it in the host's Python."""

import contextlib
import hashlib
import re
import sys
import tempfile
import zipfile
from importlib.metadata import packages_distributions
from pathlib import Path

from pythonfmu import FmuBuilder

import tirefmu
from tirefmu.core import own_code
from tirefmu.core.errors import ModelError
from tirefmu.core.layout import layout_of
from tirefmu.core.slave import Slave
from tirefmu.export.archive import write_archive
from tirefmu.export.reference import html_page
from tirefmu.export.templating import templates

BUNDLED_FOLDERS = ("physics", "core", "slaves")
REQUIREMENTS = ("casadi>=3.7", "numpy")
WHAT_IS_CARRIED = (
    "That FMU carries the modules that `import` statements find beside the script, and tirefmu's models and maths. "
    "Put data in a module, and the rest under `if __name__ == '__main__':`"
)
BUILD_OPTIONS = {"needsExecutionTool": False}  # PyFMI refuses an FMU that says true


def write_python_fmu(model: type[Slave], path: Path) -> Path:
    """A process keeps one module of each name, so the script and the package are named after their content."""
    root = Path(tirefmu.__file__).parent
    paths = [
        root / "__init__.py",
        *sorted(path for folder in BUNDLED_FOLDERS for path in (root / folder).rglob("*.py")),
    ]
    sources = {path.relative_to(root).as_posix(): path.read_text(encoding="utf-8") for path in paths}
    carried = [name for name in tirefmu.__all__ if tirefmu._HOMES[name].startswith(BUNDLED_FOLDERS)]
    sources["__init__.py"] += f"\n__all__ = {carried}\n"  # for `import *`
    own_package = own_code.package_of(model.__module__)
    own = _own_sources(own_package) if own_package else {}
    script = templates.get_template("entry_script.py.jinja").render(
        model=model, variables=layout_of(model).variables, bases=_importable_bases, sizes=_sizes, has_own_code=bool(own)
    )
    digest = hashlib.sha256(repr((sources, own, script)).encode()).hexdigest()[:16]
    package, script_name = f"tirefmu_{digest}", f"{model.__name__.lower()}_{digest}"

    code = {f"{package}/{name}": text for name, text in sources.items()} | {f"{script_name}.py": script}
    contents = {
        **{name: _renamed(text, package).encode() for name, text in code.items()},
        **{f"{package}/{name}": content for name, content in own.items()},
        "requirements.txt": _requirements(own_package).encode(),
        "documentation/index.html": html_page(model).encode(),
    }
    with tempfile.TemporaryDirectory() as temporary:
        folder = Path(temporary)
        for name, content in contents.items():
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            (folder / name).write_bytes(content)
        try:
            packed = _pack(folder, f"{script_name}.py", package)
        except Exception as error:
            if not own:
                raise
            raise ModelError(f"{model.__name__} fails inside the pythonfmu FMU: {error}\n{WHAT_IS_CARRIED}") from error
        with zipfile.ZipFile(packed) as archive:
            return write_archive(path, {name: archive.read(name) for name in archive.namelist()})


def _own_sources(package: str) -> dict[str, bytes]:
    """The user's script, and the modules beside it that it has imported."""
    sources = {}
    for name, module in sorted(own_code.modules_of(package).items()):
        file = getattr(module, "__file__", None)
        if file and not file.endswith(".py"):
            raise ModelError(f"{file} is not Python source. {WHAT_IS_CARRIED}")
        place = "/".join(name.split(".")[1:]) + ("/__init__.py" if hasattr(module, "__path__") else ".py")
        sources[place] = Path(file).read_bytes() if file else b""
    return sources


def _requirements(own_package: str | None) -> str:
    imported = own_code.outside_imports.get(own_package or "", set()) - {"casadi", "numpy", "pythonfmu"}
    imported -= sys.stdlib_module_names
    installed = packages_distributions() if imported else {}
    names = {name for module in imported for name in installed.get(module, [module])}
    return "".join(f"{line}\n" for line in (*REQUIREMENTS, *sorted(names)))


def _importable_bases(cls: type) -> list[type]:
    if getattr(sys.modules[cls.__module__], cls.__name__, None) is cls:
        return [cls]
    return [found for base in cls.__bases__ for found in _importable_bases(base)]


def _sizes(model: type) -> dict[str, int]:
    return {name: value for name in dir(model) if type(value := getattr(model, name)) is int}


def _pack(folder: Path, script: str, package: str) -> Path:
    """pythonfmu's builder runs the script, here far from the user's files. It leaves it imported, and on the path."""
    path_before, finders_before, modules_before = list(sys.path), list(sys.meta_path), set(sys.modules)
    try:
        extras = [folder / package, folder / "requirements.txt"]
        with contextlib.chdir(folder):
            return Path(
                FmuBuilder.build_FMU(
                    folder / script, folder / "packed", extras, folder / "documentation", **BUILD_OPTIONS
                )
            )
    finally:
        sys.path[:], sys.meta_path[:] = path_before, finders_before
        for name in set(sys.modules) - modules_before:
            if str(getattr(sys.modules[name], "__file__", "")).startswith(str(folder)):
                del sys.modules[name]


def _renamed(source: str, package: str) -> str:
    return re.sub(r"^(\s*from) tirefmu\b", rf"\1 {package}", source, flags=re.MULTILINE)
