"""Sweeps a hopper's flow against the size of its hole, and plots it. docs/hopper-sweep.md walks through it."""

import matplotlib.pyplot as plt
import numpy as np

import carom


def steady_flow(run: carom.Run) -> dict[str, float]:
    """In kg/s, from 0.2 s after the gate opens until 70% of the load is gone."""
    load = run.particles()["mass"].sum()
    run.finish()
    series = run.measurements()
    steady = series[(series["time"] > 0.75) & (series["outlet.mass"] < 0.7 * load)]
    return {"flow": steady["outlet.mass_rate"].mean()}


grid = {"colliders.plate.radius": [0.025, 0.03, 0.035, 0.04, 0.045]}
table = carom.sweep("hopper.toml", grid, seeds=[1, 2], measure=steady_flow, output="flow.csv")
print(table[["colliders.plate.radius", "world.seed", "flow"]])

holes = np.linspace(0.045, 0.095)
beverloo = 0.58 * 0.58 * 2500 * np.sqrt(9.81) * (holes - 1.4 * 0.01) ** 2.5
plt.figure(figsize=(6, 4), layout="constrained")
plt.plot(1000 * holes, beverloo, color="grey", label="Beverloo's law, not fitted")
plt.plot(2000 * table["colliders.plate.radius"], table["flow"], "o", label="carom")
plt.xlabel("Hole diameter (mm)")
plt.ylabel("Mass flow (kg/s)")
plt.legend()
plt.savefig("flow.png")
