"""Runs the scenes of this folder and prints, as Markdown tables, how they compare with theory and published data.

The exit status is 1 if any value is outside its tolerance and is not a known miss, or if a known miss has grown.
"""

import argparse
import csv
import json
import math
import statistics
import subprocess
import sys
import tempfile
from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path

GRAVITY = 9.81
Table = list[dict[str, float]]

# Chance puts about one value in 300 this many standard errors out, when the error comes from ten blocks.
STANDARD_ERRORS = 4


@dataclass
class Comparison:
    quantity: str
    found: float
    reference: float
    error: float = 0  # The standard error of `found`.
    uncertainty: float = 0  # How far the truth may be from `reference`.
    known_miss: float = 0  # If carom is known to be wrong here, the largest relative difference, with its sign.

    @property
    def tolerance(self) -> float:
        return self.uncertainty + STANDARD_ERRORS * self.error

    @property
    def verdict(self) -> str:
        if abs(self.found - self.reference) <= self.tolerance:
            return "agrees"
        if self.known_miss and 0 < (self.found / self.reference - 1) / self.known_miss <= 1:
            return "known miss"
        return "FAILS"

    def row(self) -> str:
        error = f" ± {self.error:.2g}" if self.error else ""
        difference, tolerance = 100 * (self.found / self.reference - 1), 100 * self.tolerance / abs(self.reference)
        limit = f", up to {self.known_miss:+.0%}" if self.known_miss and self.verdict != "agrees" else ""
        return (
            f"| {self.quantity} | {self.found:.5g}{error} | {self.reference:.5g} | {difference:+.2f}% "
            f"| {tolerance:.2f}% | {self.verdict}{limit} |"
        )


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
        texts = ("kind", "other", "clump")
        return [{key: float(row[key]) for key in row if key not in texts and row[key]} for row in rows]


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
    size_error = 4 / count  # A periodic box departs from an endless gas by a few parts in its number of spheres.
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
        yield Comparison(f"Z at a packing of {packing}", found, expected, error, size_error * expected)
        rate = collision_rate(expected, heat)
        found, error = mean_and_error([2 * len(block) / exposure for block in blocks])
        yield Comparison(f"Collision rate at {packing}", found, rate, error, size_error * rate)


def cooling(carom: Carom) -> Iterator[Comparison]:
    count, start, restitution = 4000, 10, 0.95
    heat = temperature(carom.run("cooling.toml", "--duration", start).state)
    scale = 6 / ((1 - restitution**2) * collision_rate(PRESSURES[0.1], heat))
    for time in (10, 30, 100):
        found = temperature(carom.run("cooling.toml", "--duration", start + time).state) / heat
        expected = (1 + time / scale) ** -2
        # The collisions come at random, and the energy that each one takes is exponentially distributed.
        collisions = -1.5 * count * math.log(expected) / (1 - restitution**2)
        error = -expected * math.log(expected) * math.sqrt(2 / collisions)
        yield Comparison(f"T / T₀ at t = {time}", found, expected, error)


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
        quantity = f"Tangential restitution at {degrees}°, against rigid theory"
        yield Comparison(quantity, strike(degrees)[0], rigid, uncertainty=1e-12)

    # Angular momentum ties the spin to the tangential restitution. The measured ones disagree by up to these amounts.
    restitution_uncertainty, spin_uncertainty = 0.015, 50
    # A real contact that sticks springs back, and a rigid one does not.
    known_misses = {20.0: 0.2, 30.1: 0.04}
    for angle, measured in {20.0: 0.597, 30.1: 0.688, 39.4: 0.771, 49.7: 0.848, 60.0: 0.901}.items():
        quantity, miss = f"Tangential restitution at {angle}°", known_misses.get(angle, 0)
        yield Comparison(quantity, strike(angle)[0], measured, uncertainty=restitution_uncertainty, known_miss=miss)
    for angle, measured in {39.1: 595, 50.3: 453, 60.3: 382}.items():
        yield Comparison(f"Spin at {angle}°, rad/s", strike(angle)[1], measured, uncertainty=spin_uncertainty)


def silo(carom: Carom) -> Iterator[Comparison]:
    grain, begin, end = 0.02, 1, 2.5
    for hole in (0.16, 0.2):
        result = carom.run("silo.toml", "--kind", "absorb", settings={"colliders.floor.radius": hole / 2})
        core = [ball for ball in result.state if 0.2 < ball["y"] < 0.6 and math.hypot(ball["x"], ball["z"]) < 0.3]
        grains_per_volume = len(core) / (math.pi * 0.3**2 * 0.4)
        expected = 0.58 * grains_per_volume * math.sqrt(GRAVITY) * (hole - 1.45 * grain) ** 2.5

        blocks = in_blocks(result.events, begin, end, 5)
        found, error = mean_and_error([len(block) * len(blocks) / (end - begin) for block in blocks])
        uncertainty = expected * 0.03 / 0.58  # The coefficient is quoted as low as 0.55.
        yield Comparison(f"Grains a second through a hole of {hole / grain:.0f} d", found, expected, error, uncertainty)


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
        counts = [round(grams / grams_each) for grams in published]
        times = [passages[count] if count < len(passages) else math.inf for count in counts]
        return statistics.linear_regression(times[:4], list(published)[:4]).slope, times

    def compare(quantity: str, found: float, reference: float) -> Comparison:
        """The two published simulations give 82 and 91.7 g/s, and so differ by 12%."""
        return Comparison(quantity, found, reference, uncertainty=0.12 * reference)

    rate, times = discharge(0)
    yield compare("Steady rate, g/s", rate, 82)
    for (grams, expected), found in zip(published.items(), times, strict=True):
        yield compare(f"Seconds until {grams} g have left", found, expected)
    yield compare("Steady rate with rolling friction 0.09, against Lethe", discharge(0.09)[0], 91.7)


def hopper(carom: Carom) -> Iterator[Comparison]:
    def discharge(quantity: str, count: int, measured: float, settings: dict[str, object]) -> Comparison:
        """The rate does not depend on the depth of the bed, so half of the experiment's grains will do."""
        events = carom.run("hopper.toml", "--kind", "absorb", settings=settings).events
        found, error = mean_and_error([100 * len(block) / 0.1 / count for block in in_blocks(events, 0.8, 1.8)])
        return Comparison(quantity, found, measured, error, uncertainty=0.1 * measured)

    spheres: dict[str, object] = {
        "clumps.grain.spheres": [[0, 0, 0, 0.003]],
        "particles.0.count": 7000,
        "materials.grain.friction": 0.4,
        "materials.grain.rolling_friction": 0.04,
        "materials.grain.density": 1592,
    }
    yield discharge("Spheres, % of 14,000 a second", 14_000, 19.3, spheres)
    yield discharge("Cylinders, % of 22,000 a second", 22_000, 18.6, {})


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

    # The data state no uncertainty. These are one bead, its angle over the 0.1 m of the fit, and the change in speed
    # across a bead's radius in the flowing layer.
    bead, slope_uncertainty, speed_uncertainty = 0.003, 1.7, 0.02

    # This bed rocks, and a soft-sphere one goes as low as 12 degrees.
    found, error = mean_and_error([surface_slope(state) for state in sample(0, 10)])
    yield Comparison("Slope with no rolling friction, degrees", found, 27, error, slope_uncertainty, known_miss=-0.55)

    states = sample(0.1, 20)
    found, error = mean_and_error([surface_slope(state) for state in states])
    yield Comparison(
        "Slope with Lethe's rolling friction, degrees", found, 27, error, slope_uncertainty, known_miss=0.3
    )

    def speed(depth: float) -> tuple[float, float]:
        return mean_and_error([statistics.fmean(near) for state in states if (near := speed_down_slope(state, depth))])

    depths = [0.04 + index / 1000 for index in range(50)]
    turning = min(depths, key=lambda depth: abs(speed(depth)[0]))
    yield Comparison("Distance from the axis at which the flow turns, m", turning, 0.059, uncertainty=bead)
    # A surface that is too steep also flows too fast.
    known_misses = {0.035: 0.8, 0.044: 0.5}
    for depth, measured in {0.035: 0.33, 0.044: 0.21, 0.077: -0.10, 0.113: -0.14}.items():
        found, error = speed(depth)
        # Below the flowing layer the speed changes slowly, and the last digit of the data is the larger doubt.
        uncertainty = speed_uncertainty if measured > 0 else 0.01
        quantity = f"Speed down the slope at {depth} m, m/s"
        yield Comparison(quantity, found, measured, error, uncertainty, known_misses.get(depth, 0))


CASES: dict[str, Callable[[Carom], Iterator[Comparison]]] = {
    case.__name__: case for case in (pressure, cooling, transmission, rebound, silo, slot, hopper, drum)
}
QUICK = ("pressure", "cooling", "transmission", "rebound")


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--carom", type=Path, required=True, help="the program to run")
    parser.add_argument("cases", nargs="*", metavar="CASE", help=f"any of {', '.join(CASES)}; default all")
    parser.add_argument("--quick", action="store_true", help=f"only {', '.join(QUICK)}, which take seconds")
    arguments = parser.parse_args()
    if unknown := set(arguments.cases) - set(CASES):
        parser.error(f"there is no case {', '.join(sorted(unknown))}; choose from {', '.join(CASES)}")

    verdicts: Counter[str] = Counter()
    for name in arguments.cases or (QUICK if arguments.quick else CASES):
        with tempfile.TemporaryDirectory() as folder:
            carom = Carom(arguments.carom, Path(folder))
            print(f"## {name}\n\n| quantity | carom | reference | difference | tolerance | verdict |")
            print("| --- " * 6 + "|")
            for comparison in CASES[name](carom):
                print(comparison.row(), flush=True)
                verdicts[comparison.verdict] += 1
            print(f"\nStepping took {carom.seconds:.1f} s.\n")
    print(f"{verdicts['agrees']} agree, {verdicts['known miss']} are known misses, and {verdicts['FAILS']} fail.")
    return 1 if verdicts["FAILS"] else 0


if __name__ == "__main__":
    sys.exit(main())
