"""Reading and writing Magic Formula tires as .tir files. See docs/tires.md."""

import dataclasses
import math
import re
from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

from tirefmu.core.errors import ModelError
from tirefmu.core.layout import unknown_name
from tirefmu.files import tir_keys as keys
from tirefmu.files.tir_syntax import Line, Units, read_lines
from tirefmu.files.tire_data import TireData
from tirefmu.files.writing import write_file
from tirefmu.slaves.magic_formula_coefficients import COEFFICIENTS
from tirefmu.slaves.tire import Tire
from tirefmu.slaves.tire_laws import Law, MagicFormulaLaw

VERSIONS = {6: "5.2", 61: "6.1", 62: "6.2"}
_MOST_LISTED = 200
_FITTYPS = {5: 6, 6: 6, 21: 6, 51: 6, 52: 6, 61: 61, 62: 62}
_FORMATS = r"PAC2002|MF_?0?5\w*|MF_?6\w*|USER|MF-?TYRE|MF-?SWIFT|SWIFT-TYRE"
_WORDS = {"TYRESIDE": {"LEFT": 1.0, "RIGHT": 2.0}, "FE_METHOD": {"NO": 0.0, "YES": 1.0}}
_FORCE_SECTIONS = r"(SCALING|LONGITUDINAL|LATERAL|ALIGNING|OVERTURNING|ROLLING)_COEFFICIENTS"


@dataclass(frozen=True)
class MagicFormulaTire(TireData):
    coefficients: Mapping[str, float] = field(repr=False)
    """All that the equations use, by .tir name, in SI units."""
    details: Mapping[str, float] = field(default_factory=dict, repr=False)
    """The dimensions and measured ranges that the file gives."""
    notes: tuple[str, ...] = field(default=(), compare=False)
    assumed: frozenset[str] = field(default=frozenset(), compare=False, repr=False)
    """Coefficients that stand in for what the file lacks. They are not written."""
    unused: tuple[Line, ...] = field(default=(), compare=False, repr=False)
    """The file's other lines, which are written back."""

    law = Law(MagicFormulaLaw)

    @property
    def description(self) -> str:
        return f"Magic Formula {VERSIONS[int(self.coefficients['FITTYP'])]}"

    @cached_property
    def parameters(self) -> Mapping[str, float]:  # type: ignore[override]
        values = dict(self.coefficients)
        radius, values["pressure"] = values.pop("UNLOADED_RADIUS"), values.pop("INFLPRES")
        if "UNLOADED_RADIUS" not in self.assumed:
            values["radius"] = radius
        if values["FITTYP"] < 61:
            values |= {"QSY7": 1.0, "QSY8": 0.0}
        return values | {
            "parameterization": Tire.parameterization["load_dependent"],
            "radius_model": Tire.radius_model["load_and_speed"],
            "rolling_model": Tire.rolling_model["magic_formula"],
            "rolling_FNOMIN": values["FNOMIN"],
            "rolling_LONGVL": values["LONGVL"],
        }

    def replace(self, **values: float) -> "MagicFormulaTire":
        """This tire with other coefficients or details."""
        for name in values.keys() - keys.UNITS - keys.DETAILS.keys():
            raise unknown_name(name, "a key of a .tir file", [*keys.UNITS, *keys.DETAILS])
        return dataclasses.replace(
            self,
            coefficients={name: float(values.get(name, old)) for name, old in self.coefficients.items()},
            details={**self.details, **{name: float(x) for name, x in values.items() if name in keys.DETAILS}},
            assumed=self.assumed - values.keys(),
        )


def default_tire() -> MagicFormulaTire:
    """A generic passenger tire in Magic Formula 6.1."""
    starts = {name: found.start for name, found in COEFFICIENTS.items() if not callable(found.start)}
    return MagicFormulaTire(keys.NEUTRAL).replace(**starts, INFLPRES=starts["NOMPRES"])


def is_tir(path: Path) -> bool:
    return path.suffix.lower() == ".tir"


def read_tir(path: str | Path) -> MagicFormulaTire:
    try:
        return _Reader(read_lines(Path(path))).tire()
    except ModelError as error:
        raise ModelError(f"{path}: {error}") from None
    except OSError as error:
        raise ModelError(f"{path}: {error.strerror}") from None


class _Reader:
    def __init__(self, lines: list[Line]) -> None:
        self.units = Units(lines)
        self.notes: list[str] = []
        self.given: dict[str, Line] = {}
        self.values: dict[str, float] = {}
        self.unused: list[Line] = []
        self._refuse_other_models(lines)
        for line in lines:
            if line.section != "UNITS":
                self._take(line)

    @staticmethod
    def _refuse_other_models(lines: list[Line]) -> None:
        for line in lines:
            if line.key == "PROPERTY_FILE_FORMAT" and not re.fullmatch(_FORMATS, line.word):
                raise line.error("is another tire model than Magic Formula 5.2, PAC2002, 6.1 or 6.2")
            if line.key == "FITTYP" and line.value() not in _FITTYPS:
                raise line.error("is another version than Magic Formula 5.2 (5, 6, 21), 6.1 (61) or 6.2 (62)")
            if line.key == "PCY2" and line.value():
                raise line.error("belongs to the motorcycle Magic Formula, which is another tire model")

    def _take(self, line: Line) -> None:
        name = keys.PAC2002_NAMES.get(line.key, line.key)
        unit = keys.UNITS.get(name) or keys.DETAILS.get(name)
        if unit is None:
            first_word = re.split(r"\W", line.key or line.word, maxsplit=1)[0]
            if first_word in keys.UNITS and line.section != "MDI_HEADER":
                raise ModelError(f"line {line.number}: {first_word} must be written as {first_word} = value")
            self.unused.append(line)
            return
        value = self._word(line) if name in _WORDS else self.units.to_si(line.value(), unit)
        if not math.isfinite(value):
            raise line.error("is too large")
        if self.values.setdefault(name, value) != value:
            raise line.error(f"contradicts line {self.given[name].number}")
        self.given.setdefault(name, line)

    def _word(self, line: Line) -> float:
        if line.key == "TYRESIDE" and line.word in ("UNKNOWN", "SYMMETRIC"):
            self.notes.append(f"TYRESIDE is {line.word}: it is taken as LEFT, and mirrored on the right.")
            return _WORDS["TYRESIDE"]["LEFT"]
        if line.word not in _WORDS[line.key]:
            raise line.error(f"must be {' or '.join(_WORDS[line.key])}")
        return _WORDS[line.key][line.word]

    def tire(self) -> MagicFormulaTire:
        self._require_forces()
        self.values["FITTYP"] = float(self._version())
        ignored = self._drop_other_versions_keys()
        assumed = self._assume_what_cannot_be_zero()
        self._choose_combination()
        c = {name: self.values.get(name, neutral) for name, neutral in keys.NEUTRAL.items()}
        absent = keys.UNITS.keys() - self.values.keys() - ignored - keys.SCALE_FACTORS - {"FE_METHOD", "Q_V1"}
        self._note("Absent, so without effect", sorted(absent - {"TYRESIDE"}))
        self._note("TYRESIDE is absent, and taken as", ["LEFT"] if "TYRESIDE" in absent else [])
        self._note("Not part of these equations, so unused", map(_quoted, filter(_would_matter, self.unused)))
        lengths = ("LONGITUDINAL_STIFFNESS", "LATERAL_STIFFNESS") if c["FITTYP"] >= 61 else ("PTX1", "PTY1")
        self._note(
            "The file gives no relaxation length, so the FMU uses",
            (f"relaxation_length_{axis}" for axis, name in zip("xy", lengths, strict=True) if not c[name]),
        )
        self._note_sign_changes(c)
        details = {name: value for name, value in self.values.items() if name in keys.DETAILS}
        # The units of the other lines are unknown, so in a file that is written in SI they could not be trusted.
        unused = self.unused if self.units.are_si else [_as_comment(line) for line in self.unused]
        return MagicFormulaTire(c, details, tuple(self.notes), assumed, tuple(unused))

    def _note(self, lead: str, items: Iterable[str]) -> None:
        if listed := list(items):
            rest = f" and {len(listed) - _MOST_LISTED} more" if len(listed) > _MOST_LISTED else ""
            self.notes.append(f"{lead}: {', '.join(listed[:_MOST_LISTED])}{rest}.")

    def _note_sign_changes(self, c: Mapping[str, float]) -> None:
        """Linear terms in load are fitted near the nominal one. Past their zero, the forces point the wrong way."""
        for term, what in (("PKX", "slip stiffness"), ("PDX", "peak Fx"), ("PDY", "peak Fy")):
            if c[f"{term}2"] and 0 < (dfz := -c[f"{term}1"] / c[f"{term}2"]) < 2:
                load = c["FNOMIN"] * c["LFZO"] * (1 + dfz)
                self.notes.append(f"By {term}2, the {what} falls to 0 at a load of {load:.0f} N: stay well below that.")

    def _require_forces(self) -> None:
        if not self.values.keys() & {"PCX1", "PDX1", "PKX1", "PCY1", "PDY1", "PKY1"}:
            raise ModelError("it has no Magic Formula coefficients (PCX1, PCY1, ...): it is empty, or another model")
        if self.values.get("PKY1") == self.values.get("PDY1") == 0:
            raise self.given["PDY1"].error("and PKY1 = 0: this is an unfilled template, which gives no lateral force")
        longitudinal = ["PCX1", "PDX1", "PKX1"]
        if not any(self.values.get(name) for name in longitudinal):
            self.notes.append("PCX1, PDX1 and PKX1 are 0 or absent: this tire has no longitudinal force.")
            longitudinal = []
        for name in ("FNOMIN", *longitudinal, "PCY1", "PDY1", "PKY1", "PKY2"):
            if name not in self.values:
                raise ModelError(f"{name} is missing from [{keys.section_of(name)}]")
            if self.values[name] == 0:
                raise self.given[name].error("must not be 0")
        for name in ("FNOMIN", "LFZO", *keys.ASSUMED):
            if self.values.get(name, 1) < 0 or (name == "LFZO" and self.values.get(name) == 0):
                raise self.given[name].error("must be above 0")

    def _version(self) -> int:
        if fittyp := int(self.values.get("FITTYP", 0)):
            if fittyp in (51, 52):
                self.notes.append(f"FITTYP = {fittyp} means a motorcycle tire, but the keys are 5.2's: read as 5.2.")
            return _FITTYPS[fittyp]
        if any(line.key == "PROPERTY_FILE_FORMAT" and re.match("PAC|MF_?0?5", line.word) for line in self.unused):
            return 6
        version = 61 if self.values.keys() & {"PKY4", "PKY6"} else 6
        self.notes.append(f"FITTYP is absent. By its keys, the file is read as Magic Formula {VERSIONS[version]}.")
        return version

    def _drop_other_versions_keys(self) -> frozenset[str]:
        ignored = keys.ONLY_5
        if self.values["FITTYP"] < 61:
            as_in_pac2002 = {name for name, line in self.given.items() if line.key != name}
            ignored = keys.ONLY_6 - as_in_pac2002
            if "NOMPRES" not in as_in_pac2002:
                ignored |= keys.PRESSURE_TERMS
        for name in [name for name in self.given if name in ignored]:
            if self.values.pop(name) != keys.NEUTRAL[name]:
                self.unused.append(self.given[name])
        return ignored

    def _assume_what_cannot_be_zero(self) -> frozenset[str]:
        values = self.values
        assumed = frozenset(name for name in keys.ASSUMED if not values.get(name))
        needs_pressure = any(values.get(name) for name in (*keys.PRESSURE_TERMS, "QSY8"))
        pressure = values.get("NOMPRES") or values.get("INFLPRES") or keys.ASSUMED["NOMPRES"]
        values |= {name: pressure if name.endswith("PRES") else keys.ASSUMED[name] for name in assumed}
        if "VERTICAL_STIFFNESS" in assumed and (values.get("DREFF") or values.get("FREFF")):
            self.notes.append("The rolling radius depends on VERTICAL_STIFFNESS, which is assumed.")
        harmless = {"Q_RE0"} - self.given.keys() | (set() if needs_pressure else {"NOMPRES", "INFLPRES"})
        self._note(
            "Absent or 0, so assumed (SI)", (f"{name} = {values[name]:g}" for name in sorted(assumed - harmless))
        )
        return assumed

    def _choose_combination(self) -> None:
        weighted = all(self.values.get(name) for name in ("RBX1", "RCX1", "RBY1", "RCY1"))
        if self.values.get("PKX1") and (self.values.get("FE_METHOD") or not weighted):
            reason = "FE_METHOD is YES" if weighted else "RBX1, RCX1, RBY1 or RCY1 is 0 or absent"
            self.notes.append(f"{reason}: the slips combine on the adhesion ellipse, and no R coefficient is used.")
            self.values["FE_METHOD"] = 1.0
        else:
            self.values["FE_METHOD"] = 0.0


def _would_matter(line: Line) -> bool:
    """Whether an unused line looks like a coefficient of the forces, with a value that has an effect."""
    if not (line.key in keys.UNITS or re.fullmatch(_FORCE_SECTIONS, line.section)):
        return False
    try:
        return line.value() != (line.key.startswith("L") and line.key != "LMUV")
    except ModelError:
        return True


def _quoted(line: Line) -> str:
    return f"{(line.key or line.text)[:40]!a}".strip("'") + f" (line {line.number})"


def _as_comment(line: Line) -> Line:
    return line._replace(key="", text=f"$ in the source's units: {line.key} {line.text}")


def write_tir(tire: MagicFormulaTire, path: str | Path, comment: str = "") -> None:
    """Write in SI units, with every digit, so that reading the file gives the same tire."""
    if not isinstance(tire, MagicFormulaTire):
        raise ModelError(f"a .tir file holds a Magic Formula tire, and this one's law is {tire.description}")
    path = Path(path)
    lines = [f"! {line}" for line in comment.splitlines()]
    for section, rows in _sections(tire).items():
        lines += [f"[{section}]", *rows] if rows else []
    try:
        write_file(path, "\n".join(lines) + "\n")
    except OSError as error:
        raise ModelError(f"{path}: {error.strerror}") from None


def _sections(tire: MagicFormulaTire) -> dict[str, list[str]]:
    is_6 = tire.coefficients["FITTYP"] >= 61
    names = {} if is_6 else {name: alias for alias, name in keys.PAC2002_NAMES.items()}
    foreign = keys.ONLY_5 if is_6 else keys.ONLY_6 - names.keys()
    left_out = tire.assumed | {name for name in foreign if tire.coefficients[name] == keys.NEUTRAL[name]}
    header = {"FILE_TYPE": "'tir'", "FILE_VERSION": "3.0", "FILE_FORMAT": "'ASCII'"}
    units = {"LENGTH": "'meter'", "FORCE": "'newton'", "ANGLE": "'radians'", "MASS": "'kg'", "TIME": "'second'"}
    model = {"PROPERTY_FILE_FORMAT": "'USER'" if is_6 else "'PAC2002'"}

    sections: dict[str, list[str]] = defaultdict(list)
    for section, entries in (("MDI_HEADER", header), ("UNITS", units), ("MODEL", model)):
        sections[section] = [_row(key, text) for key, text in entries.items()]
    sections |= {section: sections[section] for section in keys.SECTIONS}
    for name, value in {**tire.coefficients, **tire.details}.items():
        if not math.isfinite(value):
            raise ModelError(f"{name} = {value} must be a finite number")
        if name not in left_out:
            words = {number: f"'{word}'" for word, number in _WORDS.get(name, {}).items()}
            text = words.get(value, repr(value).removesuffix(".0"))
            remark = COEFFICIENTS[name].description if name in COEFFICIENTS and not words else ""
            key = names.get(name, name)
            sections[keys.section_of(key)].append(_row(key, text, remark))
    for line in tire.unused:
        if line.key not in {*header, *model, *keys.UNITS, *keys.PAC2002_NAMES}:
            sections[line.section or "MDI_HEADER"].append(_row(line.key, line.text) if line.key else line.text)
    return sections


def _row(key: str, text: str, remark: str = "") -> str:
    return f"{key:<24} = {text:<24} $ {remark}" if remark else f"{key:<24} = {text}"
