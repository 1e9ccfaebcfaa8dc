"""One run over many workers."""

from dataclasses import dataclass
from functools import partial

import numpy as np

from carom._arguments import FilePath
from carom._cluster import Cluster, Job, Payload, Scheduler
from carom._core import Error
from carom.records import EVENT, Records
from carom.run import EventChoice, Run, Summary
from carom.scene import Scene, as_scene


@dataclass(frozen=True)
class SplitResult:
    """What one `Run` would hold after `finish`, but for its measurements."""

    events: Records
    particles: Records
    summary: Summary


def split(
    scene: Scene | FilePath,
    parts: int,
    *,
    events: EventChoice = True,
    scheduler: Scheduler = None,
    workers: int = 0,
    threads: int = 0,
) -> SplitResult:
    """Deals particles that ignore each other into `parts`, runs each part on a worker, and joins the results.

    They equal those of one process to the bit. `events` is as for `Run`, and the other options as for `sweep`.
    """
    if not 1 <= parts <= 65536:
        raise Error(f"'parts' must be from 1 to 65536, not {parts}")
    scene = as_scene(scene)
    files = {file: Payload.of(file) for file in scene._files[1:]}
    jobs = [Job(scene._source({}), files, partial(_run_part, index, parts, events)) for index in range(parts)]
    results = []
    with Cluster(scheduler, workers, threads) as cluster:
        for _, outcome in cluster.results(jobs):
            if isinstance(outcome, Exception):
                raise outcome
            results.append(outcome)
    return _joined(results)


def _run_part(index: int, parts: int, events: EventChoice, scene: Scene, threads: int) -> SplitResult:
    run = Run(scene, events=events, threads=threads)
    run._core.keep_share(index, parts)
    run.finish()
    return SplitResult(np.empty(0, EVENT) if events is False else run.events, run.particles(), run._counts())


def _joined(parts: list[SplitResult]) -> SplitResult:
    events = np.concatenate([part.events for part in parts])
    particles = np.concatenate([part.particles for part in parts])

    # Every part has the same clock and emitters, though one may stop sooner. The other figures are sums.
    summary = dict(max((part.summary for part in parts), key=lambda summary: int(summary["steps"])))
    for key in summary.keys() - {"steps", "time", "waiting", "hash"}:
        summary[key] = sum(int(part.summary[key]) for part in parts)
    summary["hash"] = f"{sum(int(str(part.summary['hash']), 16) for part in parts) % 2**64:016x}"

    # The sort is stable, so one particle's events at one instant keep their order.
    order = np.lexsort((events["particle"], events["time"]))
    return SplitResult(events[order], particles[np.argsort(particles["id"])], summary)
