"""The built FMUs that the tests share. They are built for this machine only."""

from pathlib import Path

import pytest

from tirefmu.core.compiler import host_target
from tirefmu.export.native import targets_for, write_native_fmu
from tirefmu.export.python import write_python_fmu
from tirefmu.slaves.catalog import MODELS
from tirefmu.studies.build import PYTHONFMU_TARGETS

SHARED_DATA = Path(__file__).parents[2] / "shared" / "data"


def pytest_addoption(parser):
    parser.addoption("--everything", action="store_true", help="also run the slow tests, and those in other FMI hosts")


def pytest_collection_modifyitems(config, items):
    if not config.getoption("--everything"):
        for item in items:
            if item.get_closest_marker("slow"):
                item.add_marker(pytest.mark.skip(reason="slow, or needs another FMI host: .ci/run runs it"))


@pytest.fixture(scope="session")
def build_fmu(tmp_path_factory):
    """build_fmu("Car", "python", axles=3) gives the path of that FMU, and builds it once."""
    built = {}

    def build(name, runtime="native", **sizes):
        if runtime == "python" and host_target() not in PYTHONFMU_TARGETS:
            pytest.skip("pythonfmu has no binary for this machine")
        key = (name, runtime, *sizes.items())
        if key not in built:
            model, path = MODELS[name].configured(**sizes), tmp_path_factory.mktemp(runtime) / f"{name}.fmu"
            native = runtime == "native"
            built[key] = write_native_fmu(model, path, targets_for("host")) if native else write_python_fmu(model, path)
        return built[key]

    return build


@pytest.fixture(params=["native", "python"])
def runtime(request):
    return request.param


@pytest.fixture
def fmu(build_fmu, runtime):
    """fmu("Tire") gives the path of that FMU. A test that uses it runs once in each runtime."""
    return lambda name, **sizes: build_fmu(name, runtime, **sizes)


@pytest.fixture(scope="session")
def shared_data():
    if not SHARED_DATA.is_dir():
        pytest.skip("the outside reference data is not in ../shared/data")
    return SHARED_DATA
