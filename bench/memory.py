#!/usr/bin/env python3
"""Measures the peak memory of `carom run` for each particle, grain and triangle, and over a run ten times as long.

Usage: bench/memory.py [CAROM]
"""

import os
import subprocess
import sys
import tempfile
from pathlib import Path

CAROM = sys.argv[1] if len(sys.argv) > 1 else "build/carom"
BOX = 'colliders = [{ name = "box", shape = "box", size = [3, 0.7, 3], hollow = true }]\n'
FILL = "fill = { min = [-1.5, -0.35, -1.5], max = [1.5, 0.35, 1.5] }"


def peak_bytes(scene: str, duration: float) -> int:
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "scene.toml"
        path.write_text(f"{scene}\n[world]\nduration = {duration}\n")
        process = subprocess.Popen([CAROM, "run", path], stdout=subprocess.DEVNULL)
        _, status, usage = os.wait4(process.pid, 0)
    if status != 0:
        sys.exit("carom failed")
    return usage.ru_maxrss * 1024


def main() -> None:
    points = f"{BOX}particles = [{{ {FILL}, count = 1_000_000, speed = 3 }}]"
    grains = f"{BOX}particles = [{{ {FILL}, count = 400_000, radius = [0.009, 0.011] }}]"
    rod = "clumps.rod.spheres = [[-0.012, 0, 0, 0.012], [0, 0, 0, 0.012], [0.012, 0, 0, 0.012]]"
    clumps = f'{BOX}{rod}\nparticles = [{{ {FILL}, count = 60_000, clump = "rod" }}]'
    tube = 'colliders = [{ name = "tube", shape = "tube", radius = 1, height = 1e-5, segments = 1_000_000 }]'
    for name, scene, duration, count in [
        ("point", points, 0.1, 1_000_000),
        ("point, ten times as long", points, 1, 1_000_000),
        ("grain in a pile", grains, 0.4, 400_000),
        ("clump of three spheres in a pile", clumps, 0.5, 60_000),
        ("triangle", tube, 0, 2_000_000),
    ]:
        print(f"{peak_bytes(scene, duration) / count:6.0f} bytes for each {name}")


if __name__ == "__main__":
    main()
