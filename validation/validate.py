"""Runs the scenes of this folder and prints, as Markdown tables, how they compare with theory and published data."""

import argparse
import csv
import json
import math
import statistics
import subprocess
import tempfile
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path

GRAVITY = 9.81
Table = list[dict[str, float]]


@dataclass
class Comparison:
    quantity: str
    found: float
    reference: float
    error: float | None = None  # The standard error of `found`.

    def row(self) -> str:
        error = f" ± {self.error:.2g}" if self.error else ""
        difference = f"{100 * (self.found / self.reference - 1):+.2f}%"
        return f"| {self.quantity} | {self.found:.5g}{error} | {self.reference:.5g} | {difference} |"


@dataclass
class Result:
    state: Table
    events: Table


@dataclass
class Carom:
    program: Path
    folder: Path
    seconds: float = 0  # Spent stepping so far.

    def run(self, scene: str | Path, *options: object, settings: dict[str, object] | None = None) -> Result:
        """Events are read only if the options choose a `--kind`."""
        state, events = self.folder / "state.csv", self.folder / "events.csv"
        command = [self.program, "run", Path(__file__).parent / scene, "--json", "--state", state, *options]
        command += ["--events", events] if "--kind" in options else []
        command += [f"--set={path}={value}" for path, value in (settings or {}).items()]
        summary = subprocess.run([str(word) for word in command], stdout=subprocess.PIPE, check=True).stdout
        self.seconds += json.loads(summary)["step_seconds"]
        return Result(read_numbers(state), read_numbers(events) if "--kind" in options else [])


def read_numbers(file: Path) -> Table:
    with file.open(newline="") as stream:
        rows = csv.DictReader(stream)
        return [{key: float(row[key]) for key in row if key not in ("kind", "other") and row[key]} for row in rows]


def mean_and_error(samples: list[float]) -> tuple[float, float]:
    return statistics.fmean(samples), statistics.stdev(samples) / math.sqrt(len(samples))


def in_blocks(events: Table, begin: float, end: float, count: int = 10) -> list[Table]:
    """Splits events by time. The blocks' scatter gives the error of their mean."""
    blocks: list[Table] = [[] for _ in range(count)]
    for event in events:
        if begin <= event["time"] < end:
            blocks[int((event["time"] - begin) / (end - begin) * count)].append(event)
    return blocks


def temperature(state: Table) -> float:
    """Of unit masses, without the drift of the whole."""
    return statistics.fmean(statistics.pvariance([ball[axis] for ball in state]) for axis in ("vx", "vy", "vz"))


def collision_rate(pressure: float, heat: float) -> float:
    """For each sphere of unit diameter and mass, from the virial theorem."""
    return 6 * (pressure - 1) * math.sqrt(heat / math.pi)


# Z = PV / NT for each packing, by the equation of state of Kolafa, Labík and Malijevský.
PRESSURES = {0.1: 1.52165, 0.3: 3.98398, 0.45: 9.40411}


def pressure(carom: Carom) -> Iterator[Comparison]:
    count = 4000
    for packing, expected in PRESSURES.items():
        side = (count * math.pi / 6 / packing) ** (1 / 3)
        free_time = 1 / collision_rate(expected, 1)
        begin, end = 100 * free_time, 300 * free_time
        settings: dict[str, object] = {"world.periodic": [side] * 3, "world.duration": end, "world.dt": free_time / 4}
        result = carom.run("gas.toml", "--kind", "impact", "--after", begin, settings=settings)

        heat, blocks = temperature(result.state), in_blocks(result.events, begin, end)
        exposure = count * (end - begin) / len(blocks)
        virials = [1 + sum(event["impulse"] for event in block) / (3 * heat * exposure) for block in blocks]
        found, error = mean_and_error(virials)
        yield Comparison(f"Z at a packing of {packing}", found, expected, error)
        found, error = mean_and_error([2 * len(block) / exposure for block in blocks])
        yield Comparison(f"Collision rate at {packing}", found, collision_rate(expected, heat), error)


def cooling(carom: Carom) -> Iterator[Comparison]:
    start, restitution = 10, 0.95
    heat = temperature(carom.run("cooling.toml", "--duration", start).state)
    scale = 6 / ((1 - restitution**2) * collision_rate(PRESSURES[0.1], heat))
    for time in (10, 30, 100):
        found = temperature(carom.run("cooling.toml", "--duration", start + time).state) / heat
        yield Comparison(f"T / T₀ at t = {time}", found, (1 + time / scale) ** -2)


def transmission(carom: Carom) -> Iterator[Comparison]:
    count = 400_000
    for length, expected in {1: 0.671984, 2: 0.514231, 5: 0.310525, 10: 0.190942, 20: 0.109321}.items():
        settings: dict[str, object] = {"colliders.pump.position": [0, length, 0], "world.seed": length}
        share = len(carom.run("duct.toml", "--kind", "absorb", "--collider", "pump", settings=settings).events) / count
        yield Comparison(f"L / R = {length}", share, expected, math.sqrt(share * (1 - share) / count))


def rebound(carom: Carom) -> Iterator[Comparison]:
    def strike(degrees: float) -> tuple[float, float]:
        along, down = 3.9 * math.sin(math.radians(degrees)), 3.9 * math.cos(math.radians(degrees))
        (ball,) = carom.run("rebound.toml", settings={"particles.0.velocity": [along, -down, 0]}).state
        return ball["vx"] / along, -ball["wz"]

    for degrees in (20, 60):
        rigid = max(5 / 7, 1 - 2 * 0.092 / math.tan(math.radians(degrees)))
        yield Comparison(f"Tangential restitution at {degrees}°, against rigid theory", strike(degrees)[0], rigid)
    for angle, measured in {20.0: 0.597, 30.1: 0.688, 39.4: 0.771, 49.7: 0.848, 60.0: 0.901}.items():
        yield Comparison(f"Tangential restitution at {angle}°", strike(angle)[0], measured)
    for angle, measured in {39.1: 595, 50.3: 453, 60.3: 382}.items():
        yield Comparison(f"Spin at {angle}°, rad/s", strike(angle)[1], measured)


def silo(carom: Carom) -> Iterator[Comparison]:
    grain, begin, end = 0.02, 1, 2.5
    for hole in (0.16, 0.2):
        result = carom.run("silo.toml", "--kind", "absorb", settings={"colliders.floor.radius": hole / 2})
        core = [ball for ball in result.state if 0.2 < ball["y"] < 0.6 and math.hypot(ball["x"], ball["z"]) < 0.3]
        grains_per_volume = len(core) / (math.pi * 0.3**2 * 0.4)
        expected = 0.58 * grains_per_volume * math.sqrt(GRAVITY) * (hole - 1.45 * grain) ** 2.5

        blocks = in_blocks(result.events, begin, end, 5)
        found, error = mean_and_error([len(block) * len(blocks) / (end - begin) for block in blocks])
        yield Comparison(f"Grains a second through a hole of {hole / grain:.0f} d", found, expected, error)


def slot(carom: Carom) -> Iterator[Comparison]:
    opening, grams_each = 1, 2500e3 * math.pi / 6 * 0.00224**3
    published = {15.7: 0.206, 31.4: 0.399, 47.2: 0.586, 62.9: 0.783, 78.7: 1.014}

    def discharge(rolling_friction: float) -> tuple[float, list[float]]:
        """The steady rate, and the times at which the published masses have left."""
        settings: dict[str, object] = {"materials.default.rolling_friction": rolling_friction}
        gone = 0
        passages: list[float] = []
        for event in carom.run("slot.toml", "--kind", "cross", settings=settings).events:
            gone += 1 if event["speed"] < 0 else -1
            if gone > len(passages):
                passages.append(event["time"] - opening)
        times = [passages[round(grams / grams_each)] for grams in published if grams < len(passages) * grams_each]
        return statistics.linear_regression(times[:4], list(published)[:4]).slope, times

    rate, times = discharge(0)
    yield Comparison("Steady rate, g/s", rate, 82)
    for (grams, expected), found in zip(published.items(), times, strict=False):
        yield Comparison(f"Seconds until {grams} g have left", found, expected)
    yield Comparison("Steady rate with rolling friction 0.09, against Lethe", discharge(0.09)[0], 91.7)


def surface_slope(state: Table) -> float:
    """In degrees, over the middle of the bed. The fourth highest bead of a column is not one that hops."""
    width = 0.006
    columns = [index * width for index in range(-6, 12)]
    heights = [sorted(ball["y"] for ball in state if abs(ball["x"] - x) < width / 2)[-4] for x in columns]
    return math.degrees(math.atan(statistics.linear_regression(columns, heights).slope))


def speed_down_slope(state: Table, depth: float) -> list[float]:
    """Of the beads at this distance from the axis, on the line at right angles to a slope of 27 degrees."""
    sine, cosine = math.sin(math.radians(27)), math.cos(math.radians(27))
    return [
        -(ball["vx"] * cosine + ball["vy"] * sine)
        for ball in state
        if abs(ball["x"] * cosine + ball["y"] * sine) < 0.009
        and abs(ball["x"] * sine - ball["y"] * cosine - depth) < 0.0015
    ]


def drum(carom: Carom) -> Iterator[Comparison]:
    def sample(rolling_friction: float, count: int) -> list[Table]:
        """States a tenth of a second apart, once the flow is steady. Each run goes on from the last one's recording."""
        states = []
        source: str | Path = "drum.toml"
        settings: dict[str, object] = {"materials.default.rolling_friction": rolling_friction}
        for index in range(count):
            recording = carom.folder / f"drum-{rolling_friction}-{index}.carom"
            options = ["--duration", 2 + index / 10, "--record", recording, "--filter-recording", "--kind", "crush"]
            states.append(carom.run(source, *options, settings=settings).state)
            source, settings = recording, {}
        return states

    found, error = mean_and_error([surface_slope(state) for state in sample(0, 10)])
    yield Comparison("Slope with no rolling friction, degrees", found, 27, error)

    states = sample(0.1, 20)
    found, error = mean_and_error([surface_slope(state) for state in states])
    yield Comparison("Slope with Lethe's rolling friction, degrees", found, 27, error)

    def speed(depth: float) -> tuple[float, float]:
        return mean_and_error([statistics.fmean(near) for state in states if (near := speed_down_slope(state, depth))])

    depths = [0.04 + index / 1000 for index in range(50)]
    yield Comparison(
        "Distance from the axis at which the flow turns, m", min(depths, key=lambda depth: abs(speed(depth)[0])), 0.059
    )
    for depth, measured in {0.035: 0.33, 0.044: 0.21, 0.077: -0.10, 0.113: -0.14}.items():
        found, error = speed(depth)
        yield Comparison(f"Speed down the slope at {depth} m, m/s", found, measured, error)


CASES: dict[str, Callable[[Carom], Iterator[Comparison]]] = {
    case.__name__: case for case in (pressure, cooling, transmission, rebound, silo, slot, drum)
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--carom", type=Path, required=True, help="the program to run")
    parser.add_argument("cases", nargs="*", metavar="CASE", help=f"any of {', '.join(CASES)}; default all")
    arguments = parser.parse_args()
    if unknown := set(arguments.cases) - set(CASES):
        parser.error(f"there is no case {', '.join(sorted(unknown))}; choose from {', '.join(CASES)}")

    for name in arguments.cases or CASES:
        with tempfile.TemporaryDirectory() as folder:
            carom = Carom(arguments.carom, Path(folder))
            print(f"## {name}\n\n| quantity | carom | reference | difference |\n| --- | --- | --- | --- |")
            for comparison in CASES[name](carom):
                print(comparison.row(), flush=True)
            print(f"\nStepping took {carom.seconds:.1f} s.\n")


if __name__ == "__main__":
    main()
