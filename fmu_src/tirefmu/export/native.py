"""The native FMU: a model's kernels as C, compiled with the FMI shim. It needs no Python."""

from collections.abc import Iterable
from concurrent.futures import ThreadPoolExecutor
from importlib.resources import files
from pathlib import Path
from xml.etree.ElementTree import Element, SubElement

from tirefmu.core import compiler
from tirefmu.core.c_code import c_source
from tirefmu.core.dependencies import kernels_of
from tirefmu.core.description import CO_SIMULATION, MODEL_EXCHANGE, describe, identity, nominal
from tirefmu.core.errors import ModelError
from tirefmu.core.interpreter import NO_SOLUTION
from tirefmu.core.kernel import Verdict
from tirefmu.core.kernels import ATTEMPTS_BETWEEN_CHECKS, MOST_ATTEMPTS
from tirefmu.core.layout import layout_of
from tirefmu.core.slave import Slave
from tirefmu.core.tangents import with_tangents
from tirefmu.export import fmi3
from tirefmu.export.archive import write_archive, xml_bytes
from tirefmu.export.modelica import modelica_adapter
from tirefmu.export.reference import html_page
from tirefmu.export.templating import templates

KERNELS = ("start", "check", "outputs", "derivatives", "begin", "usual_attempt", "attempt", "end")
FMI2_FOLDERS = {"linux": "linux64", "windows": "win64", "darwin": "darwin64"}
SHIM_HEADERS = ("functions.h", "exchange.h", "instance.h")
STANDARD_HEADERS = {
    2: ("fmi2Functions.h", "fmi2FunctionTypes.h", "fmi2TypesPlatform.h"),
    3: ("fmi3Functions.h", "fmi3FunctionTypes.h", "fmi3PlatformTypes.h"),
}


def targets_for(platform: str, fmi: int = 2) -> list[str]:
    """FMI 2.0 has one folder for Linux. It gets the x86 library, except in a build on Arm Linux."""
    host = compiler.host_target()
    if platform == "host":
        return [host]
    left_out = "x86_64-linux" if host == "aarch64-linux" else "aarch64-linux"
    return [target for target in compiler.TARGETS if fmi == 3 or target != left_out]


def write_native_fmu(model: type[Slave], path: Path, targets: Iterable[str], fmi: int = 2) -> Path:
    if fmi not in STANDARD_HEADERS:
        raise ModelError(f"fmi = {fmi!r} must be 2 or 3")
    layout = layout_of(model)
    kernels = kernels_of(layout)
    tracer, tangents = with_tangents(kernels)
    code = c_source(tracer, {name: getattr(kernels, name) for name in KERNELS} | tangents)
    header = templates.get_template("model.h.jinja").render(
        layout=layout,
        rules=kernels.rules,
        guid=identity(model, code),
        no_solution=NO_SOLUTION,
        attempts_between_checks=ATTEMPTS_BETWEEN_CHECKS,
        most_attempts=MOST_ATTEMPTS,
        verdicts=Verdict,
        nominal=nominal,
        lengths={elements[0].slot: len(elements) for elements in fmi3.arrays(layout).values()},
    )
    shim = files("tirefmu.export") / "shim"
    sources = {name: (shim / name).read_bytes() for name in (f"fmi{fmi}.c", *SHIM_HEADERS)}
    sources |= {"kernels.h": code.encode(), "model.h": header.encode()}
    members = {
        **(_fmi2_files if fmi == 2 else _fmi3_files)(model, code),
        "documentation/index.html": html_page(model).encode(),
        **{f"sources/{name}": content for name, content in sources.items()},
        **_binaries(model.__name__, sources, list(targets), fmi),
    }
    return write_archive(path, members)


def _fmi2_files(model: type[Slave], code: str) -> dict[str, bytes]:
    return {
        "modelDescription.xml": xml_bytes(describe(model, code, _add_interfaces)),
        f"extra/tirefmu/{model.__name__}_FMU.mo": modelica_adapter(model).encode(),
    }


def _fmi3_files(model: type[Slave], code: str) -> dict[str, bytes]:
    return {
        "modelDescription.xml": xml_bytes(fmi3.describe(model, code)),
        "sources/buildDescription.xml": xml_bytes(fmi3.describe_build(model, "fmi3.c")),
    }


def _add_interfaces(root: Element) -> None:
    for tag, capabilities in (("ModelExchange", MODEL_EXCHANGE), ("CoSimulation", CO_SIMULATION)):
        interface = SubElement(root, tag, capabilities, modelIdentifier=root.attrib["modelName"])
        SubElement(SubElement(interface, "SourceFiles"), "File", name="fmi2.c")


def _binaries(name: str, sources: dict[str, bytes], targets: list[str], fmi: int) -> dict[str, bytes]:
    sources = sources | {header: (files("fmpy") / "c-code" / header).read_bytes() for header in STANDARD_HEADERS[fmi]}
    with ThreadPoolExecutor() as pool:
        paths = pool.map(lambda target: compiler.shared_library(name, f"fmi{fmi}.c", sources, target), targets)
    found: dict[str, list[bytes]] = {}
    for target, path in zip(targets, paths, strict=True):
        folder = FMI2_FOLDERS[target.partition("-")[2]] if fmi == 2 else target
        member = f"binaries/{folder}/{name}{path.suffix}"
        found.setdefault(member, []).append(path.read_bytes())
    return {
        member: parts[0] if len(parts) == 1 else compiler.universal_library(parts) for member, parts in found.items()
    }
