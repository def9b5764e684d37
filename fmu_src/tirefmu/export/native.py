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
from tirefmu.core.interpreter import NO_SOLUTION
from tirefmu.core.kernels import MOST_ATTEMPTS, Verdict
from tirefmu.core.layout import layout_of
from tirefmu.core.slave import Slave
from tirefmu.core.tangents import with_tangents
from tirefmu.export.archive import write_archive, xml_bytes
from tirefmu.export.reference import html_page
from tirefmu.export.templating import templates

ALL_TARGETS = ("x86_64-linux", "x86_64-windows", "x86_64-darwin", "aarch64-darwin")
KERNELS = ("start", "check", "outputs", "derivatives", "begin", "usual_attempt", "attempt")
FMI2_FOLDERS = {"linux": "linux64", "windows": "win64", "darwin": "darwin64"}
FMI2_HEADERS = ("fmi2Functions.h", "fmi2FunctionTypes.h", "fmi2TypesPlatform.h")


def targets_for(platform: str, fmi: int = 2) -> list[str]:
    """FMI 2.0 has one folder for Linux, so on Arm Linux `all` puts this machine's library there."""
    host = compiler.host_target()
    if platform == "host":
        return [host]
    return [host if target.endswith("-linux") and host.endswith("-linux") else target for target in ALL_TARGETS]


def write_native_fmu(model: type[Slave], path: Path, targets: Iterable[str], fmi: int = 2) -> Path:
    layout = layout_of(model)
    kernels = kernels_of(layout)
    tracer, tangents = with_tangents(kernels)
    code = c_source(tracer, {name: getattr(kernels, name) for name in KERNELS} | tangents)
    header = templates.get_template("model.h.jinja").render(
        layout=layout,
        rules=kernels.rules,
        guid=identity(model, code),
        no_solution=NO_SOLUTION,
        most_attempts=MOST_ATTEMPTS,
        verdicts=Verdict,
        nominal=nominal,
    )
    shim = files("tirefmu.export") / "shim"
    sources = {name: (shim / name).read_bytes() for name in ("fmi2.c", "instance.h", "exchange.h")}
    sources |= {"kernels.h": code.encode(), "model.h": header.encode()}
    members = {
        "modelDescription.xml": xml_bytes(describe(model, code, _add_interfaces)),
        "documentation/index.html": html_page(model).encode(),
        **{f"sources/{name}": content for name, content in sources.items()},
        **_binaries(model.__name__, sources, list(targets)),
    }
    return write_archive(path, members)


def _add_interfaces(root: Element) -> None:
    for tag, capabilities in (("ModelExchange", MODEL_EXCHANGE), ("CoSimulation", CO_SIMULATION)):
        interface = SubElement(root, tag, capabilities, modelIdentifier=root.attrib["modelName"])
        SubElement(SubElement(interface, "SourceFiles"), "File", name="fmi2.c")


def _binaries(name: str, sources: dict[str, bytes], targets: list[str]) -> dict[str, bytes]:
    sources = sources | {header: (files("fmpy") / "c-code" / header).read_bytes() for header in FMI2_HEADERS}
    with ThreadPoolExecutor() as pool:
        paths = pool.map(lambda target: compiler.shared_library(name, "fmi2.c", sources, target), targets)
    found: dict[str, list[bytes]] = {}
    for target, path in zip(targets, paths, strict=True):
        member = f"binaries/{FMI2_FOLDERS[target.partition('-')[2]]}/{name}{path.suffix}"
        found.setdefault(member, []).append(path.read_bytes())
    return {
        member: parts[0] if len(parts) == 1 else compiler.universal_library(parts) for member, parts in found.items()
    }
