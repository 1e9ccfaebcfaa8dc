"""One scene over many values and seeds."""

import hashlib
import inspect
import itertools
import json
import math
import sys
import time
import warnings
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import nullcontext, suppress
from functools import cache, partial
from pathlib import Path
from typing import TYPE_CHECKING, TypeAlias

import numpy as np

from carom import _core
from carom._arguments import FilePath, as_toml, refuse_clash
from carom._cluster import Cluster, Job, Payload, Scheduler
from carom._core import Error
from carom._imports import Digests, noting_imports
from carom._journal import Journal, Row
from carom.run import EventChoice, Run
from carom.scene import Overrides, Scene, as_scene

if TYPE_CHECKING:
    import pandas

Grid: TypeAlias = Mapping[str, Iterable[object]] | Sequence[Overrides]
Measure: TypeAlias = Callable[[Run], Mapping[str, object] | None]
Outcome: TypeAlias = tuple[Row, Digests]

_MOST_CASES = 1_000_000


def sweep(
    scene: Scene | FilePath,
    grid: Grid | None = None,
    *,
    seeds: Iterable[int] | None = None,
    measure: Measure = Run.finish,
    events: EventChoice = False,
    output: FilePath | None = None,
    scheduler: Scheduler = None,
    workers: int = 0,
    threads: int = 0,
) -> "pandas.DataFrame":
    """Runs a scene once for each case and seed, and returns a table with a row for each, in order.

    `grid` gives values by path, as in `{"world.dt": [0.01, 0.001]}`, and every combination is a case. It may instead
    be a list of overrides, one for each case. `measure` gets each new `Run`, made with `events`; it steps the run and
    may return more columns. A case that fails has its message in the column `error`.

    `output` names a CSV file for the table. Each result is saved beside it at once, so the same call resumes.
    `scheduler` is the address of a Dask cluster, or a client of one. Without it, `workers` local processes are used.
    """
    base = as_scene(scene)
    cases = _cases(grid, seeds)
    jobs = _jobs(base, cases, partial(_run_case, measure, events, output is not None))
    if output is not None:
        refuse_clash(output, {*base.files, *(file for job in jobs if isinstance(job, Job) for file in job.files)})
    journal = Journal(_journal_beside(output))

    recipe = _recipe(base, measure, events)
    prints = {index: _fingerprint(job, recipe) for index, job in enumerate(jobs) if isinstance(job, Job)}
    with Cluster(scheduler, workers, threads) as cluster:
        journal.restore(cluster.present_digests)
        due = {prints[index]: job for index, job in enumerate(jobs) if isinstance(job, Job)}
        due = {key: job for key, job in due.items() if key not in journal.rows}
        failures = _run_all(due, journal, cluster) if due else {}
        if changed := journal.changed_since_added(cluster.present_digests):
            warnings.warn(
                f"some cases ran with an older copy of the {changed[0]}, and will run again if the sweep is resumed; "
                "restart any workers that have been running since before it changed",
                stacklevel=2,
            )

    rows = [
        _failed(job) if isinstance(job, Error) else failures.get(prints[index]) or journal.rows[prints[index]]
        for index, job in enumerate(jobs)
    ]
    table = _table(cases, rows)
    if output is not None:
        Path(output).write_text(as_csv(table), encoding="utf-8")
    if failed := [row["error"] for row in rows if "error" in row]:
        warnings.warn(f"{len(failed)} of {len(rows)} cases failed, the first with: {failed[0]}", stacklevel=2)
    return table


def _cases(grid: Grid | None, seeds: Iterable[int] | None) -> list[Overrides]:
    def axis(path: str, values: Iterable[object]) -> list[Overrides]:
        if isinstance(values, str | Mapping) or not isinstance(values, Iterable):
            raise Error(f"'{path}' needs a list of values, not {values!r}")
        return [{path: value} for value in itertools.islice(values, _MOST_CASES + 1)]

    if grid is None or isinstance(grid, Mapping):
        axes = [axis(path, values) for path, values in (grid or {}).items()]
    else:
        axes = [list(itertools.islice(grid, _MOST_CASES + 1))]
        if not all(isinstance(case, Mapping) for case in axes[0]):
            raise Error("'grid' must be a dict of lists by path, or a list of dicts, one for each case")
    if seeds is not None:
        if any("world.seed" in case for values in axes for case in values):
            raise Error("give the seeds once: either as 'seeds' or as values of world.seed")
        if not isinstance(seeds, Iterable):
            raise Error(f"'seeds' needs a list, such as range({seeds}) or [{seeds}]")
        axes.append(axis("world.seed", seeds))
    if not 1 <= math.prod(map(len, axes)) <= _MOST_CASES:
        raise Error(f"a sweep must have from 1 to {_MOST_CASES} cases, not {math.prod(map(len, axes))}")
    return [{path: value for part in parts for path, value in part.items()} for parts in itertools.product(*axes)]


def _jobs(base: Scene, cases: list[Overrides], work: Callable[[Scene, int], Outcome]) -> list[Job[Outcome] | Error]:
    """A job for each case, or the reason that its scene cannot be read."""
    payload = cache(Payload.of)
    # Finding a scene's files means reading its meshes, which is slow. An override can change the files only if it holds
    # text or empties a list or table, so the scene is read once for all cases that agree in those overrides.
    files_by_texts: dict[tuple[str, ...], dict[Path, Payload]] = {}
    jobs: list[Job[Outcome] | Error] = []
    for case in cases:
        tomls = {path: as_toml(value) for path, value in case.items()}
        texts = tuple(f"{path}={toml}" for path, toml in tomls.items() if '"' in toml or toml in ("[]", "{}"))
        try:
            if texts not in files_by_texts:
                files_by_texts[texts] = {file: payload(file) for file in base.override(case)._files[1:]}
            jobs.append(Job(base._source(case), files_by_texts[texts], work))
        except Error as error:
            jobs.append(error)
    if not files_by_texts and isinstance(jobs[0], Error):
        raise jobs[0]
    return jobs


def _journal_beside(output: FilePath | None) -> Path | None:
    if output is None:
        return None
    file = Path(output)
    if file.is_dir() or not file.parent.is_dir():
        raise Error(f"{file}: cannot be written, as it is not a file in a folder that exists")
    is_device = file.exists() and not file.is_file()
    return None if is_device else file.with_name(f"{file.name}.journal")


def _run_case(measure: Measure, events: EventChoice, may_resume: bool, scene: Scene, threads: int) -> Outcome:
    with noting_imports() if may_resume else nullcontext(Digests()) as digests:
        return _measured_row(measure, events, scene, threads), digests


def _measured_row(measure: Measure, events: EventChoice, scene: Scene, threads: int) -> Row:
    start = time.perf_counter()
    run = Run(scene, events=events, threads=threads)
    measured = measure(run)
    if measured is None:
        measured = {}
    if not isinstance(measured, Mapping) or "error" in measured:
        raise Error(f"'measure' must return a dict of columns, none of them 'error', not {measured!r}")
    row = {**measured, **run.summary(), "seconds": time.perf_counter() - start} | dict(measured)
    # The row passes through JSON as it does in the journal, so that a resumed sweep gives the same table.
    return dict(json.loads(json.dumps(row, default=_plain)))


def _plain(value: object) -> object:
    if isinstance(value, np.ndarray | np.generic):
        return value.tolist()
    raise Error(f"'measure' must give numbers, text or arrays, not {value!r}")


def _recipe(base: Scene, measure: Measure, events: EventChoice) -> str:
    """A digest of what all cases share. The pickle of `measure` holds its code and the values that it uses, or only
    its name if it can be imported. The journal keeps track of the modules that it calls."""
    source = ""
    with suppress(OSError, TypeError):
        source = inspect.getsource(measure.func if isinstance(measure, partial) else measure)
    engine = Payload.of(Path(_core.__file__))
    return _digest([engine.digest, base.text, Payload.pickled(measure).digest, source, as_toml(events)])


def _fingerprint(job: Job[Outcome], recipe: str) -> str:
    _, _, assignments = job.source
    return _digest([recipe, assignments, [payload.digest for payload in job.files.values()]])


def _digest(facts: list[object]) -> str:
    return hashlib.sha256(json.dumps(facts).encode()).hexdigest()


def _failed(error: Exception) -> Row:
    return {"error": str(error) if isinstance(error, Error) else f"{type(error).__name__}: {error}"}


def _run_all(due: dict[str, Job[Outcome]], journal: Journal, cluster: Cluster) -> dict[str, Row]:
    """Puts results in the journal. Failures are returned instead, so that resuming tries them again."""
    keys, jobs, failures = list(due), list(due.values()), {}
    _show(f"0 of {len(due)} cases")
    try:
        for done, (index, outcome) in enumerate(cluster.results(jobs), 1):
            if isinstance(outcome, Exception):
                failures[keys[index]] = _failed(outcome)
            else:
                journal.add(keys[index], *outcome)
            _show(f"{done} of {len(due)} cases")
    finally:
        _show("")
    return failures


def _show(progress: str) -> None:
    if sys.stderr.isatty():
        print(f"\r\033[K{progress}", end="", file=sys.stderr, flush=True)


def _table(cases: list[Overrides], rows: list[Row]) -> "pandas.DataFrame":
    import pandas

    table = pandas.DataFrame([{**case, **row} for case, row in zip(cases, rows, strict=True)])
    table = table.drop(columns="error", errors="ignore")
    table["error"] = [row.get("error", "") for row in rows]
    return table


def as_csv(table: "pandas.DataFrame") -> str:
    def inert(cell: object) -> object:
        """A spreadsheet would run text that starts like a formula."""
        return f"'{cell}" if isinstance(cell, str) and cell.lstrip().startswith(("=", "+", "-", "@")) else cell

    cells = table.apply(lambda column: column if column.dtype.kind in "biuf" else column.map(inert))
    # Counts stay whole numbers, even beside the empty cells of a failed case.
    return str(cells.rename(columns=inert).convert_dtypes().to_csv(index=False))
