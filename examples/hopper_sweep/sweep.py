"""Sweeps a hopper's flow against the size of its hole, and plots it. docs/hopper-sweep.md walks through it."""

import math

import matplotlib.pyplot as plt
import numpy as np
from numpy.typing import NDArray

import carom


def steady_flow(run: carom.Run) -> dict[str, float]:
    """In kg/s, from 0.2 s after the gate opens until 70% of the load is gone."""
    load = run.particles()["mass"].sum()
    run.finish()
    series = run.measurements()
    steady = series[(series["time"] > 0.75) & (series["outlet.mass"] < 0.7 * load)]
    return {"flow": steady["outlet.mass_rate"].mean()}


def beverloo(hole: NDArray[np.float64]) -> NDArray[np.float64]:
    """In kg/s, for grains of 10 mm and 2500 kg/m^3 that fill 58% of the space."""
    return 0.58 * 0.58 * 2500 * math.sqrt(9.81) * (hole - 1.4 * 0.01) ** 2.5


grid = {"colliders.plate.radius": [0.025, 0.03, 0.035, 0.04, 0.045]}
table = carom.sweep("hopper.toml", grid, seeds=[1, 2], measure=steady_flow, output="flow.csv")
table["over Beverloo's"] = table["flow"] / beverloo(2 * table["colliders.plate.radius"])
print(table[["colliders.plate.radius", "world.seed", "flow", "over Beverloo's"]])

holes = np.linspace(0.045, 0.095)
plt.figure(figsize=(6, 4), layout="constrained")
plt.plot(1000 * holes, beverloo(holes), color="grey", label="Beverloo's law, not fitted")
plt.plot(2000 * table["colliders.plate.radius"], table["flow"], "o", label="carom")
plt.xlabel("Hole diameter (mm)")
plt.ylabel("Mass flow (kg/s)")
plt.legend()
plt.savefig("flow.png")
