"""Runs jobs on Dask workers that need not share a disk with the caller."""

import hashlib
import itertools
import logging
import os
import pickle
import sys
import warnings
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from functools import cache, cached_property
from importlib.machinery import ModuleSpec
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING, Any, Generic, TypeAlias, TypeVar
from uuid import uuid4

from carom import _core
from carom._core import Error
from carom.run import check_threads
from carom.scene import Scene

if TYPE_CHECKING:
    import distributed

Scheduler: TypeAlias = "str | distributed.Client | None"
Result = TypeVar("Result")

# Enough to fill any cluster. Each job that a scheduler holds costs memory there and here.
_MOST_PENDING = 10_000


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
    """All that the scene reads but its own text."""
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
    """A new process would first run the user's script again, sweep and all, unless its module is named `__main__`."""
    script = sys.modules["__main__"]
    original, script.__spec__ = script.__spec__, ModuleSpec("__main__", None)
    try:
        yield
    finally:
        script.__spec__ = original


class Cluster:
    """A connection to workers, which ends with its `with` block. So does a cluster that it started."""

    def __init__(self, scheduler: Scheduler, workers: int, threads: int, jobs: int) -> None:
        if workers < 0 or (workers and scheduler is not None):
            raise Error("'workers' is the number of processes of a local cluster, and does not go with a scheduler")
        self._scheduler = scheduler
        self._workers = min(workers or max(cores() // (check_threads(threads) or 1), 1), jobs)
        self._threads = threads or (max(cores() // self._workers, 1) if scheduler is None else 1)
        self._uploaded: dict[str, distributed.Future] = {}
        self._pickled = cache(Payload.pickled)

    def __enter__(self) -> "Cluster":
        with ExitStack() as stack:
            self._client = self._connect(stack)
            if not self._client.nthreads():
                print("the scheduler has no workers yet; waiting for one", file=sys.stderr)
            self._cleanup = stack.pop_all()
        return self

    def __exit__(self, *_: object) -> None:
        self._uploaded.clear()
        self._cleanup.close()

    def _connect(self, stack: ExitStack) -> "distributed.Client":
        import distributed

        if isinstance(self._scheduler, distributed.Client):
            return self._scheduler
        target = self._scheduler
        if target is None:
            stack.enter_context(_script_kept_from_workers())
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
            target = stack.enter_context(local)
        try:
            if isinstance(target, str):
                # A client that is given a malformed address takes a minute to let the process end.
                distributed.comm.resolve_address(target)
            return stack.enter_context(distributed.Client(target, set_as_default=False))
        except (OSError, ValueError) as error:
            raise Error(f"cannot reach the scheduler '{target}': {error}") from None

    def results(self, jobs: Sequence[Job[Result]]) -> Iterator[tuple[int, Result | Exception]]:
        """Each job's index with its result or its error, as they come."""
        import distributed

        unsent = enumerate(jobs)
        pending: dict[distributed.Future, int] = {}
        arrivals = distributed.as_completed(loop=self._client.loop)

        def top_up() -> None:
            for index, job in itertools.islice(unsent, _MOST_PENDING - len(pending)):
                pending[future := self._submit(job)] = index
                arrivals.add(future)

        suspects = []
        try:
            top_up()
            for future in arrivals:
                index, outcome = pending.pop(future), self._outcome(future)
                top_up()
                if isinstance(outcome, distributed.KilledWorker):
                    suspects.append(index)
                else:
                    yield index, outcome
        finally:
            self._client.cancel(list(pending))
        # Dask blames a worker's death on every job that it held, so those get turns alone. It takes two, since a
        # job's first death of its own may be an accident.
        for index in suspects:
            for _ in range(2):
                self._uploaded.clear()
                outcome = self._outcome(self._submit(jobs[index]))
                died = isinstance(outcome, distributed.KilledWorker)
                if not died:
                    break
            yield index, Error("its worker died each time, perhaps for lack of memory") if died else outcome

    def _submit(self, job: Job[Result]) -> "distributed.Future":
        files = {str(file): self._upload(payload) for file, payload in job.files.items()}
        text, name, assignments = job.source
        common = (self._upload(self._pickled(value)) for value in (job.work, text))
        arguments = *common, name, assignments, files, self._threads, _core.version
        return self._client.submit(_do, *arguments, key=f"carom-{uuid4().hex}")

    def _upload(self, payload: Payload) -> "distributed.Future":
        # As a task, which the scheduler can repeat. Scattered data would be lost with the worker that holds it.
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
