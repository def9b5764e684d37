"""Where cases run: on this machine's cores, or on a Dask cluster."""

import os
import uuid
from collections.abc import Callable, Iterator
from concurrent.futures import CancelledError, Future, ThreadPoolExecutor
from contextlib import contextmanager, suppress
from functools import partial
from typing import Any, NamedTuple

from tirefmu.core.errors import ModelError
from tirefmu.core.extras import needing_extra
from tirefmu.studies.sweeps.workers import Workers


class Pool(NamedTuple):
    submit: Callable[[tuple[Any, ...]], Future[dict[str, Any]]]
    cores: Callable[[], int]
    """A cluster's may change."""
    losses: tuple[type[Exception], ...] = ()
    """What a case raises when its whole worker died."""

    def outcome(self, future: Future[dict[str, Any]]) -> dict[str, Any]:
        try:
            return future.result()
        except self.losses:
            return {"error": "every worker that took it died"}


@contextmanager
def local_pool(briefing: bytes, cores: int | None) -> Iterator[Pool]:
    count = cores or (len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1)
    workers = Workers(briefing)
    with ThreadPoolExecutor(count) as threads:
        try:
            yield Pool(lambda case: threads.submit(workers.run, case), lambda: count)
        finally:
            workers.close()


@contextmanager
def cluster_pool(briefing: bytes, scheduler: str) -> Iterator[Pool]:
    with needing_extra("cluster"):
        from distributed import Client, KilledWorker

        from tirefmu.studies.sweeps.dask_plugin import WorkersPlugin, run_case
    try:
        client: Any = Client(scheduler, set_as_default=False)
    except (OSError, ValueError) as error:
        raise ModelError(f"no Dask scheduler answers at {scheduler}: {error}") from None
    name = f"tirefmu-{uuid.uuid4().hex}"
    with client:
        try:
            client.register_plugin(WorkersPlugin(briefing), name=name)
        except Exception as error:  # whatever a remote process raised
            raise ModelError(f"the cluster's scheduler and workers need tirefmu[cluster] installed: {error}") from None
        executor = client.get_executor(pure=False)
        try:
            yield Pool(
                partial(executor.submit, run_case, name), lambda: sum(client.nthreads().values()), (KilledWorker,)
            )
        except (CancelledError, OSError):
            if client.status == "running":
                raise
            raise ModelError(f"the scheduler at {scheduler} was lost. Run the sweep again to go on") from None
        finally:
            with suppress(OSError):
                if client.status == "running":
                    executor.shutdown(wait=False)
                    client.unregister_worker_plugin(name)
