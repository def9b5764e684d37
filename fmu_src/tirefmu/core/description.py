"""modelDescription.xml from a model's class: for FMI 2.0, and the parts that FMI 3.0 shares."""

import inspect
import uuid
from collections.abc import Callable, Mapping
from contextlib import suppress
from typing import Any
from xml.etree.ElementTree import Element, SubElement

from pythonfmu.enums import Fmi2Causality, Fmi2Initial, Fmi2Variability

from tirefmu.core.dependencies import dependencies
from tirefmu.core.errors import ModelError
from tirefmu.core.layout import Derivative, Layout, Variable, layout_of
from tirefmu.core.units import DISPLAY_UNITS, base_unit
from tirefmu.core.variables import Input, Output, Parameter, State

EVERY_INTERFACE = {
    "canNotUseMemoryManagementFunctions": "true",
    "canGetAndSetFMUstate": "true",
    "canSerializeFMUstate": "true",
}
CO_SIMULATION = {"canHandleVariableCommunicationStepSize": "true", **EVERY_INTERFACE}
MODEL_EXCHANGE = {"providesDirectionalDerivative": "true", **EVERY_INTERFACE}


def nominal(state: State) -> float:
    """The size at which its two tolerances are equal. Solvers scale their relative tolerance by it."""
    return float(f"{state.within / state.relative:.6g}") if state.within and state.relative else 1.0


def summary(model: type) -> str:
    return (inspect.getdoc(model) or "").partition("\n")[0]


def identity(model: type, code: str = "") -> str:
    """A GUID that follows from the model's variables and `code`, so that the same input gives the same FMU."""
    variables = [(v.name, v.declaration.unit, v.start) for v in layout_of(model).variables.values()]
    return str(uuid.uuid5(uuid.NAMESPACE_OID, repr((model.__module__, model.__name__, variables, code))))


def fmi_attributes(variable: Variable) -> dict[str, Any]:
    declaration = variable.declaration
    description = declaration.description
    if isinstance(declaration, Input):
        return {"description": description, "causality": Fmi2Causality.input, "variability": Fmi2Variability.continuous}
    if isinstance(declaration, Parameter):
        causality, variability, initial = Fmi2Causality.parameter, Fmi2Variability.fixed, Fmi2Initial.exact
    else:
        causality = Fmi2Causality.output if isinstance(declaration, Output) else Fmi2Causality.local
        variability, initial = Fmi2Variability.continuous, Fmi2Initial.calculated
        if isinstance(declaration, Output) and declaration.mean:
            description += " (in co-simulation, the mean over the step)"
    return {"description": description, "causality": causality, "variability": variability, "initial": initial}


def _co_simulation(root: Element) -> None:
    SubElement(root, "CoSimulation", CO_SIMULATION, modelIdentifier=root.attrib["modelName"])


def outline(model: Any, add_interfaces: Callable[[Element], None], **of_version: str) -> Element:
    """All that comes before the variables."""
    root = Element(
        "fmiModelDescription",
        of_version,
        modelName=model.__name__,
        description=summary(model),
        generationTool="tirefmu",
        variableNamingConvention="structured",
    )
    add_interfaces(root)
    _add_units(SubElement(root, "UnitDefinitions"), layout_of(model))
    categories = SubElement(root, "LogCategories")
    SubElement(categories, "Category", name="logStatusError", description="Why a call failed")

    experiment = model.default_experiment
    times = {"startTime": experiment.start_time, "stopTime": experiment.stop_time, "stepSize": experiment.step_size}
    SubElement(root, "DefaultExperiment", _as_text(times))
    return root


def describe(model: Any, code: str = "", add_interfaces: Callable[[Element], None] = _co_simulation) -> Element:
    layout = layout_of(model)
    root = outline(model, add_interfaces, fmiVersion="2.0", guid=identity(model, code), numberOfEventIndicators="0")
    variables = SubElement(root, "ModelVariables")
    for variable in layout.public:
        details = type_attributes(variable, layout, first_index=1)
        if isinstance(variable.declaration, State):
            details["reinit"] = "true"  # when parameters or inputs come after initialization
        element = SubElement(variables, "ScalarVariable", role_attributes(variable))
        SubElement(element, "Integer" if variable.declaration.is_integer else "Real", details)

    structure = SubElement(root, "ModelStructure")
    for tag, unknowns in zip(("Outputs", "Derivatives", "InitialUnknowns"), dependencies(layout), strict=True):
        if unknowns:
            element = SubElement(structure, tag)
            for slot, knowns in unknowns.items():
                SubElement(element, "Unknown", index=str(slot + 1), dependencies=" ".join(str(k + 1) for k in knowns))
    return root


def _add_units(parent: Element, layout: Layout) -> None:
    displays: dict[str, dict[str, None]] = {"s": {}}
    for variable in layout.public:
        unit, display = variable.declaration.unit, variable.declaration.display
        displays.setdefault(unit, {})
        if display:
            if DISPLAY_UNITS.get(display, [None])[0] != unit:
                known = ", ".join(f"{name} for {shown[0]}" for name, shown in DISPLAY_UNITS.items())
                raise ModelError(f"{variable.name} in {unit} cannot be shown in {display}; there are {known}")
            displays[unit][display] = None
    for unit, names in displays.items():
        element = SubElement(parent, "Unit", name=unit)
        with suppress(ModelError):  # a user's rpm or A.h goes by its name alone, which FMI allows
            SubElement(element, "BaseUnit", _as_text(base_unit(unit)))
        for name in names:
            _, factor, offset = DISPLAY_UNITS[name]
            SubElement(element, "DisplayUnit", _as_text({"name": name, "factor": factor, "offset": offset or None}))


def role_attributes(variable: Variable) -> dict[str, str]:
    role = {key: getattr(value, "name", value) for key, value in fmi_attributes(variable).items()}
    return {"name": variable.name, "valueReference": str(variable.slot), **role}


def type_attributes(variable: Variable, layout: Layout, first_index: int) -> dict[str, str]:
    """A derivative names its state by a number that counts from `first_index`."""
    declaration = variable.declaration
    # FMI's minimum is inclusive; the FMU itself refuses the limit where that is exclusive.
    details = {
        "min": declaration.at_least if declaration.above is None else declaration.above,
        "max": declaration.at_most,
    }
    if isinstance(declaration, Input | Parameter):
        details["start"] = int(variable.start) if declaration.is_integer else variable.start
    if isinstance(declaration, Derivative):
        details["derivative"] = variable.slot + len(layout.derivatives) + first_index
    if isinstance(declaration, State):
        details["nominal"] = nominal(declaration)
    if not declaration.is_integer:
        details |= {"unit": declaration.unit, "displayUnit": declaration.display}
    return _as_text(details)


def _as_text(attributes: Mapping[str, object]) -> dict[str, str]:
    return {key: str(value) for key, value in attributes.items() if value is not None}
