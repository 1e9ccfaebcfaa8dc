"""Runs jobs on Dask workers that need not share a disk with the caller."""

import hashlib
import itertools
import logging
import os
import pickle
import sys
import time
import warnings
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, ExitStack, contextmanager, suppress
from dataclasses import dataclass
from functools import cache, cached_property
from importlib.machinery import ModuleSpec
from pathlib import Path
from queue import Empty, SimpleQueue
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING, Any, Generic, TypeAlias, TypeVar
from uuid import uuid4

from carom import _core
from carom._core import Error
from carom._imports import Digests, present_digests
from carom.run import check_threads
from carom.scene import Scene

if TYPE_CHECKING:
    import distributed

Scheduler: TypeAlias = "str | distributed.Client | None"
Result = TypeVar("Result")

# This many jobs fill any cluster. More would only cost memory, on the scheduler and here.
_MOST_PENDING = 10_000
# A local worker restarts in seconds. This many leave room for a busy machine, and for several deaths in a row.
_LONGEST_RESTART = 300


def cores() -> int:
    from dask.system import CPU_COUNT

    return int(CPU_COUNT)


@dataclass(frozen=True)
class Payload:
    """Bytes that go to the cluster once, however many jobs need them."""

    data: bytes

    @cached_property
    def digest(self) -> str:
        return hashlib.sha256(self.data).hexdigest()

    @staticmethod
    def of(file: Path) -> "Payload":
        return Payload(file.read_bytes())

    @staticmethod
    def pickled(value: object) -> "Payload":
        import cloudpickle

        return Payload(cloudpickle.dumps(value))


@dataclass(frozen=True)
class Job(Generic[Result]):
    source: tuple[str, Path, list[str]]
    files: Mapping[Path, Payload]
    """Every file that the scene reads, apart from the scene file itself."""
    work: Callable[[Scene, int], Result]
    """Takes the scene, and the number of threads to use."""


def _do(
    work: bytes, text: bytes, name: Path, assignments: list[str], files: Mapping[str, bytes], threads: int, version: str
) -> Any:
    if version != _core.version:
        raise Error(f"a worker has carom {_core.version}, not {version}, and might compute other results")
    with TemporaryDirectory(prefix="carom-") as mirror:
        for file, data in files.items():
            copy = Path(mirror, os.path.normpath(file).lstrip("/"))
            copy.parent.mkdir(parents=True, exist_ok=True)
            copy.write_bytes(data)
        try:
            return pickle.loads(work)(Scene._from_source(pickle.loads(text), name, assignments, mirror), threads)
        except Error as error:
            raise Error(str(error).replace(mirror, "")) from None


@contextmanager
def _script_kept_from_workers() -> Iterator[None]:
    """Python's multiprocessing runs the user's script again in each new process, and so would start the sweep again.
    It does not if the script's spec is named `__main__`."""
    script = sys.modules["__main__"]
    original, script.__spec__ = script.__spec__, ModuleSpec("__main__", None)
    try:
        yield
    finally:
        script.__spec__ = original


def _dead_workers_restarted() -> AbstractContextManager[object]:
    """A local cluster looks for a worker 15 s after its death, and retires it for good if it is absent then. It often
    is if a case keeps killing it, and the sweep would be left with no workers. This puts off that check."""
    import dask

    setting: AbstractContextManager[object] = dask.config.set({"distributed.deploy.lost-worker-timeout": "10000h"})
    return setting


class Cluster:
    """Connects to workers when they are first needed, and disconnects at the end of its `with` block. A local cluster
    that it started ends then too."""

    def __init__(self, scheduler: Scheduler, workers: int, threads: int) -> None:
        if workers < 0 or (workers and scheduler is not None):
            raise Error("'workers' is the number of processes of a local cluster, and does not go with a scheduler")
        self._scheduler = scheduler
        self._workers = workers or max(cores() // (check_threads(threads) or 1), 1)
        self._threads = threads
        self._uploaded: dict[str, distributed.Future] = {}
        self._pickled = cache(Payload.pickled)
        self._cleanup = ExitStack()
        self._has_said_waiting = False

    def __enter__(self) -> "Cluster":
        return self

    def __exit__(self, *_: object) -> None:
        self._uploaded.clear()
        self._cleanup.close()

    @cached_property
    def _client(self) -> "distributed.Client":
        import distributed

        if isinstance(self._scheduler, distributed.Client):
            if isinstance(self._scheduler.cluster, distributed.LocalCluster):
                self._cleanup.enter_context(_dead_workers_restarted())
            return self._scheduler
        target = self._start_local_cluster() if self._scheduler is None else self._scheduler
        try:
            if isinstance(target, str):
                # A client that is given a malformed address takes a minute to let the process end.
                distributed.comm.resolve_address(target)
            return self._cleanup.enter_context(distributed.Client(target, set_as_default=False))
        except (OSError, ValueError) as error:
            raise Error(f"cannot reach the scheduler '{target}': {error}") from None

    def _start_local_cluster(self) -> "distributed.LocalCluster":
        import distributed

        self._cleanup.enter_context(_script_kept_from_workers())
        self._cleanup.enter_context(_dead_workers_restarted())
        # A Dask scheduler runs any code that it is sent, so this one admits only holders of a temporary key.
        local = distributed.LocalCluster(
            n_workers=self._workers,
            threads_per_worker=1,
            memory_limit=None,
            host="127.0.0.1",
            security=True,
            dashboard_address="127.0.0.1:0",
            scheduler_kwargs={"dashboard": False},
            silence_logs=logging.CRITICAL,
            # A terminal sends Ctrl-C to the workers too. They should end at once, and with no traceback.
            preload=["import signal\nsignal.signal(signal.SIGINT, signal.SIG_DFL)"],
        )
        return self._cleanup.enter_context(local)

    def present_digests(self, sources: list[str]) -> Digests:
        """The digests of the code that the workers would load now. Those of a scheduler may have other files."""
        if self._scheduler is None:
            return present_digests(sources)
        digests: Digests = self._finished(self._client.submit(present_digests, sources, pure=False)).result()
        return digests

    def results(self, jobs: Sequence[Job[Result]]) -> Iterator[tuple[int, Result | Exception]]:
        """Yields each job's index with its result or its error, in the order in which they finish."""
        import distributed

        self._workers = min(self._workers, len(jobs))
        self._threads = self._threads or (max(cores() // self._workers, 1) if self._scheduler is None else 1)
        client = self._client
        unsent = enumerate(jobs)
        pending: dict[distributed.Future, int] = {}
        arrivals: SimpleQueue[distributed.Future] = SimpleQueue()

        def top_up() -> None:
            for index, job in itertools.islice(unsent, _MOST_PENDING - len(pending)):
                pending[future := self._submit(job)] = index
                future.add_done_callback(arrivals.put)

        suspects = []
        try:
            top_up()
            while pending:
                future = self._next_of(arrivals)
                index, outcome = pending.pop(future), self._outcome(future)
                top_up()
                if isinstance(outcome, distributed.KilledWorker):
                    suspects.append(index)
                else:
                    yield index, outcome
        finally:
            client.cancel(list(pending))
        # Dask blames a worker's death on every job that it held, so each of those is run again alone. It gets two
        # tries, since its first death alone may be an accident.
        for index in suspects:
            for _ in range(2):
                self._uploaded.clear()
                outcome = self._outcome(self._finished(self._submit(jobs[index])))
                died = isinstance(outcome, distributed.KilledWorker)
                if not died:
                    break
            yield index, Error("its worker died each time, perhaps for lack of memory") if died else outcome

    def _finished(self, future: "distributed.Future") -> "distributed.Future":
        arrivals: SimpleQueue[distributed.Future] = SimpleQueue()
        future.add_done_callback(arrivals.put)
        return self._next_of(arrivals)

    def _next_of(self, arrivals: "SimpleQueue[distributed.Future]") -> "distributed.Future":
        """Dask would wait silently and for ever if no worker were left, so this looks at the workers while it waits."""
        last_seen = time.monotonic()
        while True:
            with suppress(Empty):
                return arrivals.get(timeout=1)
            if self._client.nthreads():
                last_seen = time.monotonic()
            elif self._scheduler is None:
                if time.monotonic() - last_seen > _LONGEST_RESTART:
                    raise Error("every local worker has died and failed to start again")
            elif not self._has_said_waiting:
                print("the scheduler has no workers; waiting for one", file=sys.stderr)
                self._has_said_waiting = True

    def _submit(self, job: Job[Result]) -> "distributed.Future":
        files = {str(file): self._upload(payload) for file, payload in job.files.items()}
        text, name, assignments = job.source
        common = (self._upload(self._pickled(value)) for value in (job.work, text))
        arguments = *common, name, assignments, files, self._threads, _core.version
        return self._client.submit(_do, *arguments, key=f"carom-{uuid4().hex}")

    def _upload(self, payload: Payload) -> "distributed.Future":
        # The bytes go as a task, which the scheduler can repeat. Scattered data would be lost if its worker died.
        if payload.digest not in self._uploaded:
            with warnings.catch_warnings(action="ignore", category=UserWarning):
                self._uploaded[payload.digest] = self._client.submit(bytes, payload.data, key=f"file-{uuid4().hex}")
        return self._uploaded[payload.digest]

    @staticmethod
    def _outcome(future: "distributed.Future") -> Any:
        try:
            return future.result()
        except Exception as error:
            return error
