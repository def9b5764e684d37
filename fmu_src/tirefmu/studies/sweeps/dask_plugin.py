"""What a Dask worker does for a sweep. Each of its threads keeps one of our processes busy."""

from typing import Any

from distributed import WorkerPlugin, get_worker

from tirefmu.studies.sweeps.workers import Workers


class WorkersPlugin(WorkerPlugin):  # type: ignore[misc]
    """Dask hands a plugin to every worker, even to those that join later."""

    def __init__(self, briefing: bytes) -> None:
        self._briefing = briefing

    def setup(self, worker: Any) -> None:
        self.workers = Workers(self._briefing)

    def teardown(self, worker: Any) -> None:
        self.workers.close()


def run_case(plugin: str, case: tuple[Any, ...]) -> Any:
    return get_worker().plugins[plugin].workers.run(case)
