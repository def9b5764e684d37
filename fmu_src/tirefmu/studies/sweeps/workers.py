"""Cases run in processes of their own, so that one that crashes takes nothing else with it.

The standard pools lose every case in flight when one process dies, and Dask's workers may not start them.
"""

import os
import pickle
import queue
import shutil
import signal
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Mapping
from contextlib import suppress
from typing import Any, BinaryIO

from tirefmu.core.errors import ModelError

LONGEST_IDLE = 60.0  # s
"""A process with nothing to do ends by itself, as a sweep that was killed cannot tell a cluster."""

_ONE_THREAD = dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"), "1")


class Workers:
    """As many processes as there are threads that call `run`. Each is first sent the `briefing`, a pickled Briefing."""

    def __init__(self, briefing: bytes) -> None:
        self._briefing, self._idle, self._all = briefing, list[_Process](), set[_Process]()
        self._lock, self._is_closed = threading.Lock(), False

    def run(self, case: tuple[Any, ...]) -> dict[str, Any]:
        """A case's outcome. It raises only if no case could run."""
        process = self._idle_process() or self._new_process()
        outcome = process.ask(pickle.dumps(case))
        if outcome is None:
            return {"error": f"its process {self._end(process)}"}
        self._idle.append(process)
        return dict(outcome)

    def close(self) -> None:
        with self._lock:
            self._is_closed = True
        for process in list(self._all):
            self._end(process)

    def _idle_process(self) -> "_Process | None":
        with suppress(IndexError):
            while not (process := self._idle.pop()).is_fit():
                self._end(process)
            return process
        return None

    def _new_process(self) -> "_Process":
        with self._lock:
            if self._is_closed:
                raise ModelError("the sweep has ended")
            self._all.add(process := _Process())
        if (refusal := process.ask(self._briefing)) != "":
            ending = self._end(process)
            raise ModelError(refusal or f"a worker {ending} as it started")
        return process

    def _end(self, process: "_Process") -> str:
        self._all.discard(process)
        return process.end()


class _Process:
    def __init__(self) -> None:
        self._scratch, self._used = tempfile.mkdtemp(prefix="tirefmu-"), time.monotonic()
        self._process: Any = subprocess.Popen(
            [sys.executable, "-P", "-m", __name__, self._scratch],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            env=os.environ | _ONE_THREAD | {"PYTHONPATH": os.pathsep.join(filter(None, sys.path))},
            start_new_session=True,  # else Ctrl-C would pass for a crash
        )

    def ask(self, message: bytes) -> Any:
        """None if the process dies instead."""
        with suppress(EOFError, OSError, ValueError, pickle.UnpicklingError):
            _send(message, self._process.stdin)
            answer, self._used = pickle.load(self._process.stdout), time.monotonic()
            return answer
        with suppress(subprocess.TimeoutExpired):
            self._process.wait(5)  # for its own exit status
        return None

    def is_fit(self) -> bool:
        return self._process.poll() is None and time.monotonic() - self._used < LONGEST_IDLE / 2

    def end(self) -> str:
        """How it ended."""
        self._process.kill()
        status = self._process.wait()
        for pipe in (self._process.stdin, self._process.stdout):
            with suppress(OSError):
                pipe.close()
        shutil.rmtree(self._scratch, ignore_errors=True)
        return f"died: {signal.strsignal(-status)}" if status < 0 else f"ended with status {status}"


def _send(message: object, pipe: BinaryIO) -> None:
    pickle.dump(message, pipe)
    pipe.flush()


def _serve(scratch: str) -> None:
    answers, requests = os.fdopen(os.dup(1), "wb"), queue.SimpleQueue[bytes]()
    os.dup2(2, 1)  # an outside FMU may print
    tempfile.tempdir = scratch

    def leave() -> None:
        shutil.rmtree(scratch, ignore_errors=True)
        os._exit(0)

    def listen() -> None:
        """In a thread, to end with the sweep even in the middle of a case."""
        with suppress(EOFError, pickle.UnpicklingError):
            while True:
                requests.put(pickle.load(sys.stdin.buffer))
        leave()

    threading.Thread(target=listen, daemon=True).start()
    with suppress(queue.Empty, BrokenPipeError):
        briefing = pickle.loads(requests.get())
        _send(briefing.settle(), answers)
        while True:
            outcome: Mapping[str, Any] = briefing.run(*pickle.loads(requests.get(timeout=LONGEST_IDLE)))
            _send(outcome, answers)
    leave()


if __name__ == "__main__":
    _serve(sys.argv[1])
