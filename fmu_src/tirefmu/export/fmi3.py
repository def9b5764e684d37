"""modelDescription.xml and buildDescription.xml for FMI 3.0, in which an array is one variable."""

import re
from typing import Any
from xml.etree.ElementTree import Element, SubElement

from tirefmu.core.dependencies import dependencies
from tirefmu.core.description import identity, outline, role_attributes, type_attributes
from tirefmu.core.layout import Layout, Variable, layout_of

_EVERY_INTERFACE = {"canGetAndSetFMUState": "true", "canSerializeFMUState": "true"}
INTERFACES = {
    "ModelExchange": {
        "providesDirectionalDerivatives": "true",
        "needsCompletedIntegratorStep": "true",
        **_EVERY_INTERFACE,
    },
    "CoSimulation": {"canHandleVariableCommunicationStepSize": "true", **_EVERY_INTERFACE},
}


def arrays(layout: Layout) -> dict[str, list[Variable]]:
    """The elements of each variable. `Fz_left[1]` is one of `Fz_left`; `tire[1].radius` stays a scalar."""
    found: dict[str, list[Variable]] = {}
    for variable in layout.public:
        found.setdefault(re.sub(r"\[\d+\](?=\)?$)", "", variable.name), []).append(variable)
    return found


def describe(model: Any, code: str) -> Element:
    layout = layout_of(model)
    root = outline(model, _add_interfaces, fmiVersion="3.0", instantiationToken=identity(model, code))
    reference = {element.slot: elements[0].slot for elements in arrays(layout).values() for element in elements}

    variables = SubElement(root, "ModelVariables")
    for name, elements in arrays(layout).items():
        _add_variable(variables, name, elements, layout)
    time = "time" if "time" not in arrays(layout) else "clock.time"
    SubElement(
        variables,
        "Float64",
        name=time,
        valueReference=str(len(layout.public)),
        causality="independent",
        variability="continuous",
        unit="s",
    )

    structure = SubElement(root, "ModelStructure")
    for tag, unknowns in zip(
        ("Output", "ContinuousStateDerivative", "InitialUnknown"), dependencies(layout), strict=True
    ):
        merged: dict[int, set[int]] = {}
        for slot, knowns in unknowns.items():
            merged.setdefault(reference[slot], set()).update(reference[known] for known in knowns)
        for unknown, on in merged.items():
            SubElement(structure, tag, valueReference=str(unknown), dependencies=" ".join(map(str, sorted(on))))
    return root


def describe_build(model: type, source_file: str) -> Element:
    root = Element("fmiBuildDescription", fmiVersion="3.0")
    configuration = SubElement(root, "BuildConfiguration", modelIdentifier=model.__name__)
    SubElement(SubElement(configuration, "SourceFileSet", language="C99"), "SourceFile", name=source_file)
    return root


def _add_interfaces(root: Element) -> None:
    for tag, capabilities in INTERFACES.items():
        SubElement(root, tag, capabilities, modelIdentifier=root.attrib["modelName"])


def _add_variable(parent: Element, name: str, elements: list[Variable], layout: Layout) -> None:
    first = elements[0]
    attributes = role_attributes(first) | {"name": name} | type_attributes(first, layout, first_index=0)
    if "start" in attributes:
        attributes["start"] = " ".join(type_attributes(element, layout, first_index=0)["start"] for element in elements)
    variable = SubElement(parent, "Int32" if first.declaration.is_integer else "Float64", attributes)
    if name != first.name:
        SubElement(variable, "Dimension", start=str(len(elements)))
