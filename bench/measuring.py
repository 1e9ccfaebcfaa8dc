#!/usr/bin/env python3
"""Times scenes with and without their measurements: bench/measuring.py CAROM SCENE..."""

import json
import subprocess
import sys

RUNS = 5


def step_seconds(carom: str, scene: str, *options: str) -> float:
    done = subprocess.run([carom, "run", scene, "--json", *options], capture_output=True, check=True)
    return float(json.loads(done.stdout)["step_seconds"])


def main() -> None:
    carom, *scenes = sys.argv[1:]
    without = ("--set", "measurements=[]", "--set", "expect=[]")
    for scene in scenes:
        pairs = [(step_seconds(carom, scene, *without), step_seconds(carom, scene)) for _ in range(RUNS)]
        bare, measured = map(min, zip(*pairs, strict=True))
        print(f"{scene}: {bare:.3f} s bare, {measured:.3f} s measured, {measured / bare - 1:+.1%}")


if __name__ == "__main__":
    main()
