"""One run over many workers."""

from dataclasses import dataclass
from functools import partial

import numpy as np

from carom import _core
from carom._arguments import FilePath
from carom._cluster import Cluster, Job, Payload, Scheduler
from carom._core import Error
from carom.records import EVENT, Records, as_measurements
from carom.run import EventChoice, Run, Summary
from carom.scene import Scene, as_scene


@dataclass(frozen=True)
class SplitResult:
    """What one `Run` would hold after `finish`."""

    events: Records
    particles: Records
    summary: Summary
    measurements: Records
    maps: Records


@dataclass(frozen=True)
class _Part:
    events: Records
    particles: Records
    counts: Summary
    samples: "list[_core._Sample]"
    """The sums behind each row of its measurements."""
    maps: Records


def split(
    scene: Scene | FilePath,
    parts: int,
    *,
    events: EventChoice = True,
    scheduler: Scheduler = None,
    workers: int = 0,
    threads: int = 0,
) -> SplitResult:
    """Divides particles that ignore each other into `parts`, runs each part on a worker, and joins the results.

    The results equal those of one process to the bit, except that maps may differ by rounding. `events` is as for
    `Run`, and the other options are as for `sweep`.
    """
    if not 1 <= parts <= 65536:
        raise Error(f"'parts' must be from 1 to 65536, not {parts}")
    scene = as_scene(scene)
    files = {file: Payload.of(file) for file in scene._files[1:]}
    jobs = [Job(scene._source({}), files, partial(_run_part, index, parts, events)) for index in range(parts)]
    results = {}
    with Cluster(scheduler, workers, threads) as cluster:
        for index, outcome in cluster.results(jobs):
            if isinstance(outcome, Exception):
                raise outcome
            results[index] = outcome
    return _joined(scene, [results[index] for index in range(parts)])


def _run_part(index: int, parts: int, events: EventChoice, scene: Scene, threads: int) -> _Part:
    run = Run(scene, events=events, threads=threads)
    run._core.keep_share(index, parts)
    run.finish()
    kept = np.empty(0, EVENT) if events is False else run.events
    return _Part(kept, run.particles(), run._counts(), _core.samples_of(run._core), run.maps())


def _joined(scene: Scene, parts: list[_Part]) -> SplitResult:
    # Every part has the same clock, colliders and emitters, but one may stop sooner because its particles are gone.
    # What they share is therefore taken from the longest. The other counts are sums.
    parts = sorted(parts, key=lambda part: -int(part.counts["steps"]))
    counts = dict(parts[0].counts)
    for key in counts.keys() - {"steps", "time", "waiting", "deepest_overlap", "hash"}:
        counts[key] = sum(int(part.counts[key]) for part in parts)
    counts["deepest_overlap"] = max(float(part.counts["deepest_overlap"]) for part in parts)
    counts["hash"] = f"{sum(int(str(part.counts['hash']), 16) for part in parts) % 2**64:016x}"

    events = np.concatenate([part.events for part in parts])
    particles = np.concatenate([part.particles for part in parts])
    rows, overall = _core.join_samples(scene._core, [part.samples for part in parts])
    return SplitResult(
        # The sort is stable, so one particle's events at one instant keep their order.
        events[np.lexsort((events["particle"], events["time"]))],
        particles[np.argsort(particles["id"])],
        counts | dict(overall),
        as_measurements(rows, dict(overall)),
        _joined_maps(parts),
    )


def _joined_maps(parts: list[_Part]) -> Records:
    maps = parts[0].maps.copy()
    for part in parts[1:]:
        for name in _core.map_quantities:
            # A pressure is a mean over the part's own time. The other values are sums.
            is_shorter_mean = name == "pressure" and part.counts["steps"] != parts[0].counts["steps"]
            weight = int(part.counts["steps"]) / int(parts[0].counts["steps"]) if is_shorter_mean else 1
            maps[name] += part.maps[name] * weight
    return maps
