"""The pythonfmu FMU: it carries the class and runs it in the host's Python."""

import hashlib
import re
import sys
import tempfile
import zipfile
from pathlib import Path

from pythonfmu import FmuBuilder

import tirefmu
from tirefmu.core.slave import Slave
from tirefmu.export.archive import write_archive
from tirefmu.export.reference import html_page
from tirefmu.export.templating import templates

BUNDLED_FOLDERS = ("physics", "core", "slaves")
REQUIREMENTS = "casadi>=3.7\nnumpy\n"
BUILD_OPTIONS = {"needsExecutionTool": False}  # PyFMI refuses an FMU that says true


def write_python_fmu(model: type[Slave], path: Path) -> Path:
    """A process keeps one module of each name, so the script and the package are named after their content."""
    root = Path(tirefmu.__file__).parent
    paths = sorted(path for folder in BUNDLED_FOLDERS for path in (root / folder).rglob("*.py"))
    sources = {path.relative_to(root).as_posix(): path.read_text(encoding="utf-8") for path in paths}
    script = _entry_script(model)
    digest = hashlib.sha256(repr((sources, script)).encode()).hexdigest()[:16]
    package, script_name = f"tirefmu_{digest}", f"{model.__name__.lower()}_{digest}"

    with tempfile.TemporaryDirectory() as temporary:
        folder = Path(temporary)
        code = {f"{package}/{name}": text for name, text in sources.items()} | {f"{script_name}.py": script}
        contents = {name: _renamed(text, package) for name, text in code.items()} | {
            f"{package}/__init__.py": "",
            "requirements.txt": REQUIREMENTS,
            "documentation/index.html": html_page(model),
        }
        for name, text in contents.items():
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            (folder / name).write_text(text, encoding="utf-8", newline="\n")
        packed = _pack(folder, f"{script_name}.py", [package, "requirements.txt"])
        with zipfile.ZipFile(packed) as archive:
            return write_archive(path, {name: archive.read(name) for name in archive.namelist()})


def _entry_script(model: type[Slave]) -> str:
    return templates.get_template("entry_script.py.jinja").render(model=model, bases=_importable_bases, sizes=_sizes)


def _importable_bases(cls: type) -> list[type]:
    if getattr(sys.modules[cls.__module__], cls.__name__, None) is cls:
        return [cls]
    return [found for base in cls.__bases__ for found in _importable_bases(base)]


def _sizes(model: type) -> dict[str, int]:
    return {name: value for name in dir(model) if type(value := getattr(model, name)) is int}


def _pack(folder: Path, script: str, project_files: list[str]) -> Path:
    """pythonfmu's builder leaves the script imported and its folder on the path."""
    path_before, modules_before = list(sys.path), set(sys.modules)
    try:
        extras = [folder / name for name in project_files]
        return Path(
            FmuBuilder.build_FMU(folder / script, folder / "packed", extras, folder / "documentation", **BUILD_OPTIONS)
        )
    finally:
        sys.path[:] = path_before
        for name in set(sys.modules) - modules_before:
            if str(getattr(sys.modules[name], "__file__", "")).startswith(str(folder)):
                del sys.modules[name]


def _renamed(source: str, package: str) -> str:
    return re.sub(r"^(\s*from) tirefmu\b", rf"\1 {package}", source, flags=re.MULTILINE)
