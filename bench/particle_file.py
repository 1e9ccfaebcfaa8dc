#!/usr/bin/env python3
"""Times carom's whole load of a million-row particle file against numpy.loadtxt's reading of it.

Usage: bench/particle_file.py [CAROM]
"""

import json
import subprocess
import sys
import tempfile
import timeit
from pathlib import Path

import numpy as np

ROWS = 1_000_000
REPEATS = 3
SCENE = '[world]\nduration = 0\nparticle_collisions = false\n\n[[particles]]\nfile = "particles.csv"\n'


def load_seconds(carom: str, scene: Path, threads: int) -> float:
    done = subprocess.run([carom, "run", scene, "--json", f"--threads={threads}"], capture_output=True, check=True)
    summary = json.loads(done.stdout)
    assert summary["particles"] == ROWS
    return float(summary["load_seconds"])


def compare(carom: str, folder: Path, number_format: str) -> None:
    table, scene = folder / "particles.csv", folder / "scene.toml"
    rows = np.random.default_rng(1).random((ROWS, 7))
    np.savetxt(table, rows, number_format, ",", header="x,y,z,vx,vy,vz,radius", comments="")
    scene.write_text(SCENE)

    numpy = min(timeit.repeat(lambda: np.loadtxt(table, delimiter=",", skiprows=1), number=1, repeat=REPEATS))
    print(f"numbers as {number_format}: numpy.loadtxt {numpy:.3f} s")
    for label, threads in (("one thread", 1), ("all cores", 0)):
        seconds = min(load_seconds(carom, scene, threads) for _ in range(REPEATS))
        print(f"  carom, {label}: {seconds:.3f} s, {numpy / seconds:.1f} times as fast")


def main() -> None:
    carom = sys.argv[1] if len(sys.argv) > 1 else "build/carom"
    with tempfile.TemporaryDirectory() as folder:
        for number_format in ("%.17g", "%.6g"):
            compare(carom, Path(folder), number_format)


if __name__ == "__main__":
    main()
