"""Sweeps and split runs, on real clusters of this machine's loopback address."""

import io
import json
import math
import os
import signal
import subprocess
import sys
import time
from pathlib import Path

import cloudpickle
import dask
import distributed
import numpy as np
import pandas
import pytest

import carom
from carom import splitting

# Workers cannot import this file.
cloudpickle.register_pickle_by_value(sys.modules[__name__])

HEIGHT = "particles.ball.position.1"


@pytest.fixture(scope="module")
def cluster():
    # With no failures allowed, a deadly case costs three restarts of a worker and not twelve.
    with (
        dask.config.set({"distributed.scheduler.allowed-failures": 0, "distributed.deploy.lost-worker-timeout": "1h"}),
        distributed.LocalCluster(
            n_workers=2, threads_per_worker=1, host="127.0.0.1", dashboard_address="127.0.0.1:0", silence_logs=50
        ) as local,
    ):
        yield local


@pytest.fixture
def address(cluster):
    return cluster.scheduler_address


def landing(run):
    run.finish()
    return {"landing": run.events["time"][0]}


def wait_for(condition):
    deadline = time.monotonic() + 100
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.01)


def test_a_grid_gives_a_row_for_each_case_in_order(drop, address, monkeypatch):
    monkeypatch.setattr(carom._cluster, "_MOST_PENDING", 3)
    grid = {HEIGHT: np.array([0.55, 1.05]), "world.gravity": [[0, -9.81, 0], [0, -20, 0]]}
    table = carom.sweep(drop, grid, seeds=[1, 2], measure=landing, events=True, scheduler=address)
    falls = [math.sqrt(2 * height / g) for height in (0.5, 1) for g in (9.81, 20) for _ in range(2)]
    assert list(table["landing"]) == pytest.approx(falls, abs=1e-5)
    assert list(table["world.seed"]) == [1, 2] * 4 and set(table["error"]) == {""}
    alone = carom.Run(drop)
    alone.finish()
    assert table["hash"][4] == alone.summary()["hash"]


def test_workers_get_the_files_and_need_no_shared_disk(drop, folder, address):
    (folder / "far").mkdir()
    (folder / "far/high.obj").write_text("v -9 0.5 -9\nv 0 0.5 9\nv 9 0.5 -9\nf 1 2 3\n")
    (folder / "low.bin").write_bytes(np.float32([[-9, -0.5, -9], [0, -0.5, 9], [9, -0.5, -9]]).tobytes())
    gltf = {
        "asset": {"version": "2.0"},
        "buffers": [{"uri": "low.bin", "byteLength": 36}],
        "bufferViews": [{"buffer": 0, "byteLength": 36}],
        "accessors": [{"bufferView": 0, "componentType": 5126, "count": 3, "type": "VEC3"}],
        "meshes": [{"primitives": [{"attributes": {"POSITION": 0}}]}],
        "nodes": [{"mesh": 0}],
        "scenes": [{"nodes": [0]}],
    }
    (folder / "low.gltf").write_text(json.dumps(gltf))

    class Vanishing(distributed.Client):
        def submit(self, *arguments, **options):
            for file in folder.glob("**/*.*"):
                file.unlink()
            return super().submit(*arguments, **options)

    files = [f"../{folder.name}/floor.obj", folder / "far/high.obj", "low.gltf"]
    with Vanishing(address) as client:
        table = carom.sweep(drop, {"colliders.floor.file": files}, measure=landing, events=True, scheduler=client)
    assert list(table["landing"]) == pytest.approx([math.sqrt(2 * fall / 9.81) for fall in (1, 0.5, 1.5)], abs=1e-5)


def test_failed_cases_are_reported_and_the_rest_kept(drop, address):
    cases = [{"world.dt": -1}, {"world.dt": 0.01}, {"world.dt": -2}, {"world.duration": 0.1}]
    with pytest.warns(UserWarning, match="3 of 4 cases failed"):
        table = carom.sweep(drop, cases, measure=landing, events=True, scheduler=address, output="out.csv")
    assert table["landing"].notna().tolist() == [False, True, False, False]
    assert table["error"][2] == "--set world.dt=-2: 'dt' must be greater than 0, not -2"
    assert table["error"][3].startswith("IndexError")
    assert pandas.read_csv("out.csv")["error"][0].startswith("'--set"), "a spreadsheet would run it"
    with pytest.raises(carom.Error, match="did you mean 'dt'"):
        carom.sweep(drop, {"world.dtt": [1, 2]}, scheduler=address)
    with pytest.raises(carom.Error, match="'grid' must be"):
        carom.sweep(drop, [0.01, 0.02], scheduler=address)
    with pytest.warns(UserWarning, match="must return a dict"):
        carom.sweep(drop, measure=lambda run: run.time, scheduler=address)


def test_resuming_runs_only_what_is_missing_or_changed(drop, address):
    def times(seeds, **options):
        return list(carom.sweep(drop, seeds=seeds, output="out.csv", scheduler=address, **options)["seconds"])

    first = times([1, 2])
    with open("out.csv.journal", "a") as journal:
        journal.write('{"format": 1, "case": "cut sh')
    second = times([1, 2, 3])
    assert second[:2] == first and times([1, 2, 3]) == second
    assert times([1], measure=lambda run: run.step(3)) != first[:1]
    Path("floor.obj").write_text("v -8 0 -8\nv 0 0 8\nv 8 0 -8\nf 1 2 3\n")
    assert times([1]) != first[:1]


def test_joining_parts_sums_the_lapses_and_keeps_the_deepest_overlap():
    world = {"duration": 0.1, "particle_collisions": False}
    scene = carom.Scene(world=world, particles=[{"position": [0, 1, 0], "radius": 0}])
    parts = [splitting._run_part(index, 2, False, scene, 1) for index in range(2)]
    parts[0].counts.update(capped=1, pinned=10, deepest_overlap=0.125)
    parts[1].counts.update(capped=2, pinned=20, deepest_overlap=0.25)
    joined = splitting._joined(scene, parts).summary
    assert (joined["capped"], joined["pinned"], joined["deepest_overlap"]) == (3, 30, 0.25)


def test_split_parts_give_the_events_of_one_process(drop, address):
    tables = {
        "world": {"duration": 1, "particle_collisions": False},
        "materials": {"default": {"diffuse": 0.5, "restitution": 0.8}},
        "colliders": [
            {"name": "floor", "shape": "mesh", "file": "floor.obj"},
            {
                "name": "fan",
                "shape": "box",
                "size": [1, 0.02, 0.2],
                "position": [0, 0.3, 0],
                "spin": {"axis": [0, 1, 1], "rpm": 60},
            },
            {"shape": "plane", "position": [0, 0.2, 0], "response": "sense"},
            {"shape": "plane", "normal": [-1, 0, 0], "position": [1.1, 0, 0], "response": "absorb"},
        ],
        "particles": [
            {"fill": {"min": [-1, 0.9, -1], "max": [1, 1, 1]}, "count": 200, "radius": [0.01, 0.02], "speed": 2}
        ],
        "emitters": [{"position": [0, 1, 0], "rate": 200, "cone_degrees": 40, "speed": 3, "lifetime": 0.5}],
        "script": [
            {"time": 0.3, "action": "add_particles", "position": [0, 1, 0], "speed": 1},
            {"on": {"other": "fan", "every": True}, "action": "kick", "of_event": True, "velocity": [0, 1, 0]},
        ],
    }
    scene = carom.Scene(**tables)
    whole = carom.Run(scene, events=True)
    whole.finish()
    parts = carom.split(scene, 3, scheduler=address)
    assert {"impact", "cross", "absorb"} <= set(whole.events["kind"])
    assert np.array_equal(parts.events, whole.events) and np.array_equal(parts.particles, whole.particles())
    assert parts.summary == whole.summary()

    with pytest.raises(carom.Error, match="ignore each other"):
        carom.split(drop, 2, scheduler=address)
    with pytest.raises(carom.Error, match="one particle can affect the others"):
        carom.split(scene.override({"script.1.on.every": False}), 2, scheduler=address)


@pytest.mark.parametrize("stops", [False, True], ids=["to the end", "each part stops when it is empty"])
def test_split_parts_give_the_measurements_of_one_process(drop, address, stops):
    scene = carom.Scene(
        world={"duration": 9 if stops else 0.83, "particle_collisions": False, "sample_interval": 0.05},
        colliders=[
            {"name": "floor", "shape": "mesh", "file": "floor.obj"},
            {"name": "paddle", "shape": "box", "size": [1, 0.1, 1], "position": [0, 0.4, 0], "velocity": [0.5, 0, 0]},
            {"name": "gate", "shape": "plane", "position": [0, 0.1, 0], "response": "sense"},
            {"name": "wall", "shape": "plane", "normal": [-1, 0, 0], "position": [2, 0, 0], "response": "absorb"},
        ],
        particles=[
            {
                "fill": {"min": [-1, 0.6, -1], "max": [1, 1, 1]},
                "count": 60,
                "radius": [0.01, 0.02],
                "velocity": [3, 0, 0],
            }
        ],
        script=[{"when": "none_left", "action": "stop"}] if stops else [],
        measurements=[
            {"kind": "flow", "collider": "wall", "among": ["wall", "gate"]},
            {"kind": "flow", "collider": "gate"},
            {"kind": "force", "collider": "paddle"},
            {"kind": "map", "collider": "floor"},
            {"kind": "region"},
        ],
    )
    whole = carom.Run(scene)
    whole.finish()
    parts = carom.split(scene, 5, events=False, scheduler=address)
    rows, summary = whole.measurements(), whole.summary()
    assert (summary["particles"] == 0) == stops
    assert all(summary[name] != 0 for name in ("wall.share", "paddle.torque_z", "floor.impact_wear"))

    assert parts.measurements.dtype == rows.dtype and list(parts.summary) == list(summary)
    for name in rows.dtype.names:
        np.testing.assert_array_equal(parts.measurements[name], rows[name], err_msg=name)
    np.testing.assert_equal(parts.summary, summary)
    for name in carom.TRIANGLE.names:
        np.testing.assert_allclose(parts.maps[name], whole.maps()[name], 1e-13, err_msg=name)


def test_a_killed_worker_loses_nothing_and_a_deadly_case_only_itself(drop, folder, address):
    def measure(run):
        height = run.particles()["position"][0, 1]
        once = height == 0.8 and not (folder / "killed").exists()
        if once:
            (folder / "killed").touch()
        if once or height == 0.3:
            os.kill(os.getpid(), signal.SIGKILL)
        return landing(run)

    heights = np.array([1.05, 0.8, 0.55, 0.3, 0.25, 0.2])
    with pytest.warns(UserWarning, match="1 of 6 cases failed.*worker died"):
        table = carom.sweep(drop, {HEIGHT: heights}, measure=measure, events=True, scheduler=address)
    falls = np.where(heights == 0.3, np.nan, np.sqrt(2 * (heights - 0.05) / 9.81))
    assert (folder / "killed").exists() and np.allclose(table["landing"], falls, atol=1e-5, equal_nan=True)


def run_script(text, **settings):
    """Runs a sweep's script in a new process, with these of Dask's settings, and returns all that it prints."""
    Path("script.py").write_text(text)
    variables = {f"DASK_DISTRIBUTED__{name}": value for name, value in settings.items()}
    done = subprocess.run(
        [sys.executable, "script.py"],
        env=os.environ | variables,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        timeout=200,
    )
    return done.stdout


def test_a_case_that_keeps_killing_its_local_worker_does_not_hang_the_sweep(drop):
    script = """
import os, carom

def measure(run):
    if run.dt == 0.01:
        os._exit(1)

print(list(carom.sweep("drop.toml", {"world.dt": [0.01, 0.02]}, measure=measure, workers=1)["error"]))
"""
    # With so short a timeout, Dask finds the worker absent after every death, and not only now and then.
    printed = run_script(script, DEPLOY__LOST_WORKER_TIMEOUT="10ms", SCHEDULER__ALLOWED_FAILURES="0")
    assert "['its worker died each time, perhaps for lack of memory', '']" in printed


def test_a_sweep_ends_when_no_local_worker_can_start_again(drop):
    script = """
import os, pathlib, carom

def measure(run):
    # The script's folder comes first on the path of the next worker, which then fails to import Dask.
    pathlib.Path("distributed.py").write_text("import os; os._exit(1)")
    os._exit(1)

carom._cluster._LONGEST_RESTART = 1
carom.sweep("drop.toml", measure=measure, workers=1)
"""
    assert "carom.Error: every local worker has died and failed to start again" in run_script(script)


def test_resuming_sees_a_change_in_any_module_that_measure_calls(drop, folder, monkeypatch):
    monkeypatch.syspath_prepend(folder)
    Path("lab").mkdir()
    Path("lab/scale.py").write_text("FACTOR = 2\n")
    Path("analysis.py").write_text("def value():\n    from lab.scale import FACTOR\n    return FACTOR\n")
    Path("unused.py").write_text("")

    def measure(run):
        import analysis

        return {"value": analysis.value()}

    def row(**where):
        return carom.sweep(drop, measure=measure, output="out.csv", **where).iloc[0]

    first = row(workers=1)
    Path("unused.py").write_text("changed = True")
    assert first["value"] == 2 and row(workers=1)["seconds"] == first["seconds"]

    Path("lab/scale.py").write_text("FACTOR = 30\n")
    with (
        distributed.LocalCluster(n_workers=1, host="127.0.0.1", dashboard_address="127.0.0.1:0") as local,
        distributed.Client(local, set_as_default=False) as client,
    ):
        second = row(scheduler=client)
        assert second["value"] == 30 and row(scheduler=client)["seconds"] == second["seconds"]

        # This worker keeps the module that it has loaded, so its result must not pass for one of the new code.
        Path("lab/scale.py").write_text("FACTOR = 400\n")
        with pytest.warns(UserWarning, match="older copy of the module lab.scale"):
            assert row(scheduler=client)["value"] == 30
    assert row(workers=1)["value"] == 400


def test_a_package_that_is_installed_again_has_another_digest(folder, monkeypatch):
    monkeypatch.syspath_prepend(folder)
    about = Path("grading-1.0.dist-info")
    about.mkdir()
    (about / "METADATA").write_text("Name: grading\nVersion: 1.0\n")
    (about / "top_level.txt").write_text("grading\n")

    def digest(record):
        (about / "RECORD").write_text(record)
        return carom._imports.present_digests(["package grading"])

    first = digest("grading/sieve.py,sha256=AAAA,9\n")
    assert digest("grading/sieve.py,sha256=AAAA,9\ngrading/__pycache__/sieve.pyc,,\n") == first
    assert digest("grading/sieve.py,sha256=BBBB,9\n") != first


def test_a_script_starts_its_own_cluster_and_resumes_after_ctrl_c(drop, folder, address):
    Path("script.py").write_text(
        f"""
import os, signal, sys, time, carom
signal.signal(signal.SIGINT, signal.default_int_handler)

def measure(run):
    while run.dt < 0.01 and os.path.exists({str(folder / "hold")!r}):
        time.sleep(0.01)
    return {{"process": os.getpid()}}

where = {{"scheduler": sys.argv[1]}} if sys.argv[1:] else {{"workers": 2}}
carom.sweep("drop.toml", {{"world.dt": [0.01, 0.001]}}, measure=measure, output="out.csv", **where)
"""
    )
    Path("hold").touch()
    journal = Path("out.csv.journal")
    with subprocess.Popen([sys.executable, "script.py"], stderr=subprocess.DEVNULL) as script:
        try:
            wait_for(lambda: script.poll() is not None or (journal.exists() and journal.read_text().endswith("}}\n")))
        finally:
            script.send_signal(signal.SIGINT)
    assert script.returncode == -signal.SIGINT
    saved = json.loads(journal.read_text().splitlines()[-1])["row"]["process"]
    assert not Path(f"/proc/{saved}").exists(), "the cluster must end with the sweep"

    Path("hold").unlink()
    subprocess.run([sys.executable, "script.py", address], check=True)
    assert [process == saved for process in pandas.read_csv("out.csv")["process"]] == [True, False]


def test_the_command_prints_one_table(drop, command, address):
    vary = "--vary", "world.gravity=[0,-1,0],[0,-9.81,0]", "--vary", "world.up=y,w"
    done = command("sweep", drop, *vary, "--seeds", "4..5", "--set", "world.dt=0.1", "--scheduler", address, status=1)
    table = pandas.read_csv(io.StringIO(done.stdout)).dropna(subset="steps")
    assert table[["world.seed", "steps", "impact"]].values.tolist() == [[4, 6, 0], [5, 6, 0], [4, 6, 1], [5, 6, 1]]
    assert "case 3 failed" in done.stderr and "4 of 8 cases ran" in done.stderr
    no_port = command("sweep", drop, "--vary", "title=2024-01-02", "--scheduler", "127.0.0.1", status=2)
    assert "missing port" in no_port.stderr
    assert "reads that file" in command("sweep", drop, "-o", "floor.obj", status=2).stderr
