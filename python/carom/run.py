"""A scene in progress."""

import math
import operator
import warnings
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Literal, Self, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray

from carom import _core
from carom._arguments import FilePath, as_toml, indices, points, refuse_clash, rows
from carom._core import Error
from carom.records import CONTACT, EVENT, JOINT, PARTICLE, TOUCH, TRIANGLE, Records, as_measurements
from carom.scene import Scene, as_scene

if TYPE_CHECKING:
    from carom.mesh import Mesh

Device: TypeAlias = Literal["cpu", "cuda", "cuda-emulated"]
EventChoice: TypeAlias = bool | Mapping[str, object]
Summary: TypeAlias = dict[str, int | float | str]

_ENDLESS = 2**64 - 1


def check_threads(threads: int) -> int:
    if not 0 <= threads <= 65536:
        raise Error(f"'threads' must be from 0, for every core, to 65536, not {threads}")
    return threads


class Run:
    """A world and its script. Each array that it returns is a copy, which later steps leave alone."""

    _events: Records | None

    def __init__(
        self, scene: Scene | FilePath, *, events: EventChoice = False, threads: int = 0, device: Device = "cpu"
    ) -> None:
        """Builds the world of a scene, or of a scene file.

        `events` is True to keep every event, or a filter such as `{"kind": "absorb", "other": "floor"}`. Otherwise
        events are only counted, which is faster. `threads` is 0 for every core; the result does not depend on it.
        The `device` "cuda" runs only particles that ignore each other.
        """
        scene = as_scene(scene)
        self._hold(_core.Run(scene._core, check_threads(threads), device), events, scene.files)
        for warning in self._core.warnings():
            warnings.warn(warning, stacklevel=2)

    # Stepping.

    def step(self, count: int = 1) -> None:
        """Takes `count` steps, even past the scene's duration, unless the script stops the run."""
        if operator.index(count) < 0:
            raise Error(f"a run cannot go back, so it cannot take {count} steps")
        self._advance(count, _ENDLESS)

    def run_to(self, time: float) -> None:
        """Steps to the first boundary between steps at or after `time`, unless the script stops the run."""
        last_step = _core.steps_in(time, self.dt)
        if not time >= 0 or last_step < self.steps:
            raise Error(f"a run cannot go back from {self.time:g} s to {time:g} s")
        self._advance(_ENDLESS, last_step)

    def finish(self) -> None:
        """Steps to the scene's end."""
        self._advance(_ENDLESS, self._core.last_step())

    def _advance(self, count: int, last_step: int) -> None:
        try:
            self._core.advance(count, last_step)
        finally:
            if self._events is not None:
                self._events = self._core.take_events().view(EVENT)

    # Reading.

    @property
    def steps(self) -> int:
        return self._core.steps()

    @property
    def dt(self) -> float:
        return self._core.dt()

    @property
    def time(self) -> float:
        return self.steps * self.dt

    @property
    def finished(self) -> bool:
        """Whether it has reached the scene's duration, or the script has stopped it."""
        return self._core.finished()

    @property
    def events(self) -> Records:
        """Those of the last `step`, `run_to` or `finish`, in time order, as `carom.EVENT`."""
        if self._events is None:
            raise Error("this run only counts its events; start it with events=True to keep them")
        return self._events

    def particles(self) -> Records:
        """All particles in id order, as `carom.PARTICLE`."""
        return self._core.particles().view(PARTICLE)

    def contacts(self) -> Records:
        """The lasting contacts that carry load now, as `carom.CONTACT`."""
        return self._core.contacts().view(CONTACT)

    def joints(self) -> Records:
        """The travel and speed of each joint, in the order of their colliders, as `carom.JOINT`."""
        return self._core.joints().view(JOINT)

    def measurements(self) -> Records:
        """The scene's measurements so far: a row for each sample, with `time` and fields such as `outlet.mass_rate`."""
        return as_measurements(self._core.measurements(), dict(self._core.overall()))

    def maps(self) -> Records:
        """What has happened to each triangle of the scene's surface maps, as `carom.TRIANGLE`."""
        return self._core.maps().view(TRIANGLE)

    def summary(self) -> Summary:
        """What `carom run --json` gives, in one flat dict: the counts, the hash, and the overall measurements."""
        return self._counts() | dict(self._core.overall())

    def _counts(self) -> Summary:
        return {
            "steps": self.steps,
            "time": self.time,
            **dict(self._core.counts()),
            "deepest_overlap": self._core.deepest_overlap(),
            "hash": f"{self._core.hash():016x}",
        }

    @property
    def colliders(self) -> list[str]:
        """Their names, by id."""
        return self._core.colliders()

    @property
    def materials(self) -> list[str]:
        """Their names, by id."""
        return self._core.materials()

    @property
    def clumps(self) -> list[str]:
        """The names of their definitions, by id."""
        return self._core.clumps()

    def ids(self, name: str) -> range:
        """Of the particles that a named table made, whether or not they still exist."""
        first, count = self._core.group(name)
        return range(first, first + count)

    # Changing. A recording holds each of these.

    def apply(self, action: str, /, **keys: object) -> None:
        """Does now what a `[[script]]` table would: `run.apply("kick", particle="cue", impulse=[1, 0, 0])`."""
        self._change("action", {"action": action, **keys})

    def add_particles(
        self,
        position: ArrayLike,
        velocity: ArrayLike = (0, 0, 0),
        *,
        radius: ArrayLike = 0,
        mass: ArrayLike = 0,
        spin: ArrayLike = (0, 0, 0),
        clump: str | None = None,
        quaternion: ArrayLike | None = None,
        material: str | None = None,
        layers: ArrayLike | None = None,
        lifetime: float | None = None,
    ) -> NDArray[np.int64]:
        """Adds a particle for each row of `position`, and returns their ids.

        The other arrays have a row for each particle, or one value for all. A mass of 0 asks for the default, and so
        does a radius of 0 for a `clump`.
        """
        if quaternion is not None and clump is None:
            raise Error("'quaternion' applies only with 'clump', since a ball keeps no orientation")
        places = points("position", position)
        count = len(places)
        common = {"clump": clump, "material": material, "layers": layers, "lifetime": lifetime}
        first = self._core.add_particles(
            "action = " + as_toml({"action": "add_particles", "position": [0, 0, 0], **common}),
            places,
            rows("velocity", velocity, count, 3),
            rows("spin", spin, count, 3),
            rows("radius", radius, count),
            rows("mass", mass, count),
            rows("quaternion", (0, 0, 0, 1) if quaternion is None else quaternion, count, 4),
        )
        return np.arange(first, first + count)

    def set_particles(
        self,
        ids: ArrayLike,
        *,
        position: ArrayLike | None = None,
        velocity: ArrayLike | None = None,
        spin: ArrayLike | None = None,
        quaternion: ArrayLike | None = None,
    ) -> None:
        """Replaces the given values, particle by particle. If one is refused, those before it stay changed."""
        chosen = indices("ids", ids)

        def vectors(name: str, values: ArrayLike | None, width: int = 3) -> NDArray[np.float64] | None:
            return None if values is None else rows(name, values, len(chosen), width)

        self._core.set_particles(
            chosen,
            vectors("position", position),
            vectors("velocity", velocity),
            vectors("spin", spin),
            vectors("quaternion", quaternion, 4),
        )

    def add_collider(self, shape: "str | Mesh", **keys: object) -> None:
        """Adds a collider with the keys of a `[[colliders]]` table. Its shape may be a `Mesh` in memory."""
        if isinstance(shape, str):
            self._change("collider", {"shape": shape, **keys})
        else:
            self._change("collider", {"shape": "mesh", **keys}, shape._core)

    def add_emitter(self, **keys: object) -> None:
        """Adds an emitter with the keys of an `[[emitters]]` table."""
        self._change("emitter", keys)

    def move_collider(self, name: str, **pose: object) -> None:
        """Sweeps a collider to a `position`, and a rotation in any of the scene's forms, during the next step."""
        self._change("move", {"collider": name, **pose})

    def _change(self, table: str, keys: Mapping[str, object], mesh: _core.Mesh | None = None) -> None:
        for warning in self._core.change(f"{table} = {as_toml(keys)}", mesh):
            warnings.warn(warning, stacklevel=3)

    # Queries of the colliders as they stand, sensors aside.

    def sweep(self, start: ArrayLike, end: ArrayLike, radius: ArrayLike = 0) -> Records:
        """The first touch of each ball moved from `start` to `end`, as `carom.TOUCH`."""
        starts, ends = points("start", start), points("end", end)
        count = len(ends) if len(starts) == 1 else len(starts)
        touches = self._core.sweep(
            rows("start", starts, count, 3), rows("end", ends, count, 3), rows("radius", radius, count)
        )
        return touches.view(TOUCH)

    def nearest(self, point: ArrayLike, within: ArrayLike = math.inf) -> Records:
        """The nearest surface point to each point, as `carom.TOUCH`. The distance is negative inside a solid."""
        places = points("point", point)
        return self._core.nearest(places, rows("within", within, len(places))).view(TOUCH)

    # Keeping.

    @contextmanager
    def record(self, file: FilePath, *, frame_rate: float | None = None) -> Iterator[None]:
        """Writes the steps and changes of a `with` block to a recording."""
        if frame_rate is not None and not frame_rate >= 0:
            raise Error("'frame_rate' must be 0 or more")
        refuse_clash(file, self._inputs)
        self._core.start_recording(file, frame_rate)
        try:
            yield
        finally:
            self._core.finish_recording()

    def copy(self) -> Self:
        """An independent run with the same future."""
        return self._of(self._core.copy(), self._event_choice, self._inputs)

    __copy__ = copy

    def __repr__(self) -> str:
        return f"<carom.Run at {self.time:g} s with {dict(self._core.counts())['particles']} particles>"

    @classmethod
    def _of(cls, core: _core.Run, events: EventChoice, inputs: list[Path]) -> Self:
        run = cls.__new__(cls)
        run._hold(core, events, inputs)
        return run

    def _hold(self, core: _core.Run, events: EventChoice, inputs: list[Path]) -> None:
        self._core, self._event_choice, self._inputs = core, events, inputs
        self._events = None
        if events is not False:
            core.keep_events("events = " + as_toml({} if events is True else events))
            self._events = np.empty(0, EVENT)
