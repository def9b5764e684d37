"""A study's cases: which there are, and the fingerprint of all that their results depend on."""

import hashlib
import itertools
import json
import math
from collections.abc import Iterator, Mapping
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

import tirefmu
from tirefmu.core.errors import ModelError
from tirefmu.files.study import SOURCES, Study
from tirefmu.files.study_values import MOST_CASES, Varied, probability
from tirefmu.studies.driven_car import study_fmu
from tirefmu.studies.sweeps.setups import Setup, setup_from

MOST_SETUPS = 1000


class Case(NamedTuple):
    number: int
    setup: int
    values: dict[str, Any]
    """All that is varied, as the table shows it."""


class Plan:
    """Every point of the grid, each with the same random samples. The cases are made one at a time."""

    def __init__(self, study: Study) -> None:
        self.study = study
        given = study.grid | study.random
        self._sources = {name: Varied(name).grid(given[name]) for name in given if name in SOURCES}
        if math.prod(map(len, self._sources.values())) > MOST_SETUPS:
            raise ModelError(f"a study may have at most {MOST_SETUPS:,} combinations of {' and '.join(self._sources)}")
        mixes = [dict(zip(self._sources, mix, strict=True)) for mix in itertools.product(*self._sources.values())]
        self.setups: list[Setup] = [setup_from(study.sources | mix, study.fixed, study.beside) for mix in mixes]
        self._setup_of = {_canonical(mix): k for k, mix in enumerate(mixes)}

        self.varied = {name: Varied(name) if name in SOURCES else self._varied(name) for name in given}
        self._grid = {name: self.varied[name].grid(x) for name, x in study.grid.items()}
        self._random = {name: self.varied[name].distribution(x) for name, x in study.random.items()}
        self.size = study.samples * math.prod(map(len, self._grid.values()))
        if self.size > MOST_CASES:
            raise ModelError(f"the study has {self.size:,} cases, and the limit is {MOST_CASES:,}")
        self._first = parameters_of(next(self.cases()).values)
        for name in self._first:
            self._refuse_if_unused(name)

    def _varied(self, name: str) -> Varied:
        first, *others = (setup.varied(name) for setup in self.setups)
        if any(other.bare_unit != first.bare_unit for other in others):
            raise ModelError(f"{name} cannot be varied over vehicles that differ in point_unit")
        return first

    def _refuse_if_unused(self, name: str) -> None:
        if all(setup.why_unused(name, self._first) for setup in self.setups):
            raise ModelError(f"{name} has no effect {self.setups[0].why_unused(name, self._first)}")

    def cases(self) -> Iterator[Case]:
        points = itertools.product(*self._grid.values())
        pairs = ((point, sample) for point in points for sample in range(1, self.study.samples + 1))
        for number, (point, sample) in enumerate(pairs, 1):
            values = dict(zip(self._grid, point, strict=True))
            values |= {name: draw(probability(self.study.seed, name, sample)) for name, draw in self._random.items()}
            yield Case(number, self._setup_of[_canonical({name: values[name] for name in self._sources})], values)

    def fmus(self) -> set[Path]:
        """Compiled here, so that no worker has to."""
        return {
            study_fmu(setup.settings().configure(setup.model(setup.settings(self._first)))) for setup in self.setups
        }

    def fingerprint(self) -> str:
        """Of what was read, not of how it was written: comments, layout and the folder's place do not count."""
        digest = hashlib.sha256(_canonical(self.setups).encode())
        for case in self.cases():
            digest.update(_canonical(case.values).encode())
        return digest.hexdigest()


def parameters_of(values: Mapping[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in values.items() if name not in SOURCES}


@cache
def code_fingerprint() -> str:
    paths = (path for path in Path(tirefmu.__file__).parent.rglob("*") if path.suffix in (".py", ".c", ".h"))
    texts = (path.read_text(encoding="utf-8") for path in sorted(paths, key=lambda path: path.parts))
    return hashlib.sha256("".join(texts).encode()).hexdigest()


def _canonical(value: Any) -> str:
    return json.dumps(_plain(value), sort_keys=True)


def _plain(value: Any) -> Any:
    """Pickles of equal things can differ, so they are no fingerprint."""
    match value:
        case None | str() | int() | float():
            return value
        case bytes():
            return hashlib.sha256(value).hexdigest()
        case np.ndarray() if value.dtype == float:
            return _plain(value.tobytes())
        case type():
            return value.__name__
        case Path():
            return value.as_posix()
        case Mapping():
            return {str(key): _plain(item) for key, item in value.items()}
        case set():
            return sorted(value)
        case list() | tuple():
            return [_plain(item) for item in value]
    if hasattr(value, "tolist"):
        return _plain(value.tolist())
    # A table's `source` is the path that its messages name.
    return [type(value).__name__, _plain({name: item for name, item in vars(value).items() if name != "source"})]
