"""Reading recordings."""

import math
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from carom import _core
from carom._arguments import FilePath
from carom._core import Error
from carom.records import EVENT, JOINT, PARTICLE, TRIANGLE, Records, as_measurements
from carom.run import EventChoice, Run, check_threads


class Recording:
    """An open .carom file. Frames and events are read from it as they are asked for."""

    def __init__(self, file: FilePath) -> None:
        self._core = _core.Recording(file)
        self._file = Path(file).absolute()

    @property
    def complete(self) -> bool:
        """False if its run was killed, or is still going."""
        return self._core.complete()

    @property
    def times(self) -> NDArray[np.float64]:
        """Of the stored frames."""
        return np.array(self._core.frame_steps(), dtype=np.float64) * self._core.dt()

    @property
    def colliders(self) -> list[str]:
        return self._core.colliders()

    @property
    def materials(self) -> list[str]:
        return self._core.materials()

    @property
    def clumps(self) -> list[str]:
        return self._core.clumps()

    def frame(self, time: float) -> Records:
        """The particles of the last stored frame at or before `time`, to single precision, as `carom.PARTICLE`."""
        return self._core.frame(self._step_before(time)).view(PARTICLE)

    def joints(self, time: float) -> Records:
        """The joints of the last stored frame at or before `time`, as `carom.JOINT`."""
        return self._core.joints(self._step_before(time)).view(JOINT)

    def events(self, after: float = -math.inf, before: float = math.inf) -> Records:
        """The stored events between two times, both included, as `carom.EVENT`."""
        return self._core.events(after, before).view(EVENT)

    def measurements(self) -> Records:
        """As `Run.measurements`, with a row for each stored snapshot. Nothing is simulated again."""
        return as_measurements(self._core.measurements(), self._core.quantities())

    def maps(self, time: float | None = None) -> Records:
        """The surface maps of the last snapshot, or of the last one at or before `time`, as `carom.TRIANGLE`."""
        return self._core.maps(self._core.last_step() if time is None else self._step_before(time)).view(TRIANGLE)

    def run_at(self, time: float, *, events: EventChoice = False, threads: int = 0) -> Run:
        """The run as it stood at `time`, to the bit. It goes on by the script alone, without the recorded changes."""
        return Run._of(self._core.replay_to(self._step_at(time), check_threads(threads)), events, [self._file])

    def _step_before(self, time: float) -> int:
        step = self._step_at(time)
        # The boundary after `time` counts only if it is `time` but for rounding.
        if math.isclose(step * self._core.dt(), time, rel_tol=1e-8):
            return step
        return max(step - 1, self._core.first_step())

    def _step_at(self, time: float) -> int:
        first, last, dt = self._core.first_step(), self._core.last_step(), self._core.dt()
        step = _core.steps_in(time, dt)
        if not (time >= 0 and first <= step <= last):
            raise Error(f"{self._file}: it runs from {first * dt:g} s to {last * dt:g} s, so it has no {time:g} s")
        return step
