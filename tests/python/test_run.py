import ast
import json
import math
import os
import pickle
import signal
import threading
import time
from pathlib import Path

import numpy as np
import pandas
import pytest

import carom

FLOOR = {"name": "floor", "shape": "plane"}
WEIGHTLESS = {"gravity": [0, 0, 0], "duration": 1}


def gas(count=60, **world):
    return carom.Scene(
        world=WEIGHTLESS | world,
        materials={"default": {"restitution": 1}},
        colliders=[{"name": "box", "shape": "box", "size": [1, 1, 1], "hollow": True}],
        particles=[{"fill": {"min": [-0.5] * 3, "max": [0.5] * 3}, "count": count, "radius": 0.04, "speed": 2}],
    )


def test_a_device_gives_the_same_particles_or_says_why_not():
    scene = gas(particle_collisions=False)
    runs = [carom.Run(scene, events=True, device=device) for device in ("cpu", "cuda-emulated")]
    for run in runs:
        run.finish()
    assert len(runs[0].events) > 0
    assert np.array_equal(runs[0].events, runs[1].events)
    assert np.array_equal(runs[0].particles(), runs[1].particles())
    with pytest.raises(carom.Error, match="collide with each other"):
        carom.Run(gas(), device="cuda-emulated")
    with pytest.raises(carom.Error, match="cpu or cuda"):
        carom.Run(scene, device="tpu")


def test_a_ball_lands_when_free_fall_says(drop):
    run = carom.Run(drop, events=True)
    run.finish()
    (event,) = run.events
    assert (event["kind"], event["particle"], event["other"], event["feature"]) == ("impact", 0, -1, 0)
    assert run.colliders[event["collider"]] == "floor"
    assert event["time"] == pytest.approx(math.sqrt(2 / 9.81), abs=1e-5)
    assert event["speed"] == pytest.approx(math.sqrt(2 * 9.81), abs=1e-3)
    assert run.finished and run.time == pytest.approx(0.6)


def test_the_summary_tells_how_well_the_tolerances_were_kept(command):
    heap = {"fill": {"min": [-0.04, 0, -0.04], "max": [0.04, 0.3, 0.04]}, "count": 100, "radius": 0.01}
    can = {"shape": "box", "hollow": True, "size": [0.1, 1, 0.1], "position": [0, 0.5, 0]}
    carom.Scene(world={"duration": 0.5}, colliders=[can], particles=[heap]).save("heap.toml")
    theirs = json.loads(command("run", "heap.toml", "--json").stdout)
    run = carom.Run("heap.toml")
    run.finish()

    assert 0 < theirs["deepest_overlap"] < 0.5
    for key in ("capped", "pinned", "deepest_overlap"):
        assert run.summary()[key] == theirs[key]


def test_every_number_equals_the_command_lines(command):
    gas().save("gas.toml")
    theirs = json.loads(command("run", "gas.toml", "--events", "e.csv", "--state", "s.csv", "--json").stdout)
    run = carom.Run("gas.toml", events=True, threads=1)
    run.finish()

    assert run.summary().items() <= (theirs | theirs["events"]).items()
    state, events = (pandas.read_csv(file, engine="python") for file in ("s.csv", "e.csv"))
    assert np.array_equal(carom.to_frame(run.particles())[state.columns], state)
    numbers = events.columns.drop(["kind", "other", "feature"])
    assert np.array_equal(carom.to_frame(run.events)[numbers], events[numbers])
    assert list(run.events["kind"]) == list(events["kind"])
    others = np.where(run.events["collider"] == 0, "box", run.events["other"].astype(str))
    assert list(others) == list(events["other"]) and 0 < sum(others == "box") < len(others)


def test_measurements_and_maps_equal_the_command_lines_however_they_are_read(drop, command):
    measured = [{"kind": "force", "collider": "floor"}, {"kind": "map", "collider": "floor"}]
    carom.Scene.load(drop, {"measurements": measured, "world.duration": 0.63}).save("measured.toml")
    theirs = command("run", "measured.toml", "--measurements", "m.csv", "--maps", "t.csv", "--json")
    run = carom.Run("measured.toml")
    run.step(31)
    assert run.measurements()["time"][-1] == run.time
    run = run.copy()
    run.finish()

    series, triangles = (pandas.read_csv(file, engine="python") for file in ("m.csv", "t.csv"))
    assert np.array_equal(carom.to_frame(run.measurements())[series.columns], series, equal_nan=True)
    assert np.array_equal(carom.to_frame(run.maps()).iloc[:, 1:], triangles.iloc[:, 1:])
    assert json.loads(theirs.stdout)["measurements"].items() <= run.summary().items()
    assert run.maps()["impulse"][0] == pytest.approx(1.5 * run.particles()["mass"][0] * math.sqrt(2 * 9.81), rel=1e-4)


def test_errors_have_the_command_lines_words(drop, command):
    drop.write_text(drop.read_text().replace("radius", "raduis"))
    with pytest.raises(carom.Error, match=r"drop.toml:4: .*did you mean 'radius'") as raised:
        carom.Scene.load(drop)
    assert command("run", drop, status=2).stderr == f"carom: {raised.value}\n"
    assert str(pickle.loads(pickle.dumps(raised.value))) == str(raised.value)


def test_arrays_outlive_later_steps_and_their_run():
    run = carom.Run(gas(), events=True)
    run.step(50)
    held = run.events["point"], run.particles()["position"]
    copies = [array.copy() for array in held]
    run.apply("remove_particles", particle=0)
    run.finish()
    del run
    carom.Run(gas(seed=2), events=True).finish()
    assert all(len(array) and np.array_equal(array, copy) for array, copy in zip(held, copies, strict=True))


def test_grouping_of_steps_and_copying_change_nothing():
    whole = carom.Run(gas(), events={"other": "box"})
    single = whole.copy()
    whole.run_to(0.5)
    events = []
    for _ in range(120):
        single.step()
        events.append(single.events)
    assert np.array_equal(np.concatenate(events), whole.events) and set(whole.events["collider"]) == {0}
    assert single.summary() == whole.summary()


def test_a_resting_ball_is_held_by_its_weight():
    run = carom.Run(carom.Scene(colliders=[FLOOR], materials={"lead": {"density": 11000}}))
    run.add_particles([0, 0.1, 0], radius=0.1, material="lead")
    run.run_to(0.2)
    (contact,) = run.contacts()
    assert contact["force"] == pytest.approx([0, 11000 * 4 / 3 * math.pi * 0.1**3 * 9.81, 0], rel=1e-3, abs=1e-6)
    assert run.materials[run.particles()["material"][0]] == "lead"


def test_changes_act_at_once():
    run = carom.Run(carom.Scene(world=WEIGHTLESS), events=True)
    places = np.asfortranarray([[0, 0, 0], [0, 0, 5], [0, 0, 10]], dtype=np.float32)
    ids = run.add_particles(places, [1, 0, 0], radius=0.1, mass=[1, 2, 4])
    run.apply("kick", impulse=np.array([4, 0, 0]))
    run.set_particles(ids[1:], spin=[[0, 0, 1], [0, 0, 2]])
    assert run.particles()["velocity"][:, 0].tolist() == [5, 3, 2]
    assert run.particles()["spin"][:, 2].tolist() == [0, 1, 2]

    run.add_collider("box", name="bat", size=[1, 1, 1], position=[2, 0, 0])
    run.move_collider("bat", position=[0, 0, 0])
    run.add_emitter(name="tap", burst=2, position=[0, 50, 0], box_size=[1, 1, 1], radius=0.01)
    run.step()
    assert run.events["speed"][0] == pytest.approx(5 + 2 / run.dt)
    assert run.particles()["id"].tolist() == [0, 1, 2, 3, 4]


@pytest.mark.parametrize(
    ("misuse", "words"),
    [
        (lambda run: run.apply("kik"), "^'action' cannot be 'kik'; did you mean 'kick'"),
        (lambda run: run.apply("switch_off", collider="flor"), "did you mean 'floor'"),
        (lambda run: run.add_collider("plane", name="floor"), "already taken"),
        (lambda run: run.add_particles([[0, 1], [0, 2]]), r"shape \(n, 3\)"),
        (lambda run: run.add_particles([[0, 1, 0]] * 2, radius=[1, 2, 3]), "'radius' must have the shape"),
        (lambda run: run.add_particles([[0, 3, 0], [0, math.nan, 0]]), "position"),
        (lambda run: run.set_particles([0, 7], velocity=[1, 1, 1]), "no particle 7"),
        (lambda run: run.set_particles([2**32], velocity=[1, 1, 1]), "no particle 4294967296"),
        (lambda run: run.set_particles([True], velocity=[1, 1, 1]), "whole numbers"),
        (lambda run: run.sweep([0, math.inf, 0], [0, 0, 0]), "finite"),
        (lambda run: run.step(-1), "cannot go back"),
        (lambda run: run.run_to(-1), "cannot go back"),
        (lambda run: run.events, "events=True"),
        (lambda run: carom.Run({"world": {}}), r"Scene\(\*\*tables\)"),
        (lambda run: carom.sweep(carom.Scene(), seeds=3), r"range\(3\)"),
        (lambda run: run.record("floor.obj").__enter__(), "reads that file"),
    ],
)
def test_misuse_is_named_and_changes_nothing(drop, misuse, words):
    run = carom.Run(drop)
    before = run.summary()
    with pytest.raises(carom.Error, match=words):
        misuse(run)
    assert run.summary() == before


def test_changes_know_what_earlier_ones_added():
    run = carom.Run(carom.Scene(world={"gravity": [0, 0, 0]}))
    run.add_collider("sphere", name="knob", radius=0.5)
    with pytest.raises(carom.Error, match="rate"):
        run.add_emitter(name="tap", rate=-1)
    run.add_emitter(name="tap", parent="knob", position=[0, 2, 0], rate=10)
    with pytest.raises(carom.Error, match="already taken"):
        run.add_collider("plane", name="tap")

    twin = run.copy()
    twin.apply("switch_off", emitter="tap")
    twin.move_collider("knob", position=[0.1, 0, 0])
    twin.add_collider("plane", name="floor", position=[0, -5, 0])
    twin.step(240)
    assert twin.nearest([2, 0, 0])["distance"] == pytest.approx([1.4]) and len(twin.particles()) == 0
    with pytest.raises(carom.Error, match="no collider is named"):
        run.move_collider("floor", position=[0, 0, 0])


def test_threads_that_step_one_run_each_get_their_steps():
    run = carom.Run(carom.Scene(), threads=1)
    threads = [threading.Thread(target=lambda: [run.step() for _ in range(5000)]) for _ in range(4)]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()
    assert run.steps == 20_000


def test_text_stays_text_and_scenes_pickle():
    name = 'a "b" \\ = ] ü'
    scene = carom.Scene(colliders=[FLOOR], particles=[{"name": name, "position": (0, 1, 0)}])
    run = carom.Run(pickle.loads(pickle.dumps(scene.override({"colliders.0.name": "true", "world.dt": 0.5}))))
    assert (run.colliders, run.dt, run.ids(name)) == (["true"], 0.5, range(1))


def test_a_scene_keeps_its_files_when_the_script_changes_folder(folder):
    for place, height in ((folder, 1), (folder / "other", 2)):
        place.mkdir(exist_ok=True)
        (place / "seeds.csv").write_text(f"x,y,z\n0,{height},0\n")
    scene = carom.Scene(particles=[{"file": "seeds.csv"}])
    os.chdir("other")
    scene.save("saved.toml")
    assert [carom.Run(form).particles()["position"][0, 1] for form in (scene, "saved.toml")] == [1, 1]


def test_other_threads_go_on_and_ctrl_c_leaves_a_whole_run():
    run = carom.Run(gas(duration=math.inf), events={"min_speed": 3}, threads=1)

    def interrupt():
        while run.steps < 100:
            time.sleep(0.001)
        signal.pthread_kill(threading.main_thread().ident, signal.SIGINT)

    usual = signal.signal(signal.SIGINT, signal.default_int_handler)
    with pytest.raises(KeyboardInterrupt):
        threading.Thread(target=interrupt).start()
        run.finish()
    signal.signal(signal.SIGINT, usual)

    again = carom.Run(gas(), events={"min_speed": 3}, threads=1)
    again.step(run.steps)
    assert again.summary() == run.summary() and np.array_equal(again.events, run.events)


def test_the_gil_is_free_while_the_core_works(folder):
    """The core waits on a pipe that only another thread of Python can fill."""
    os.mkfifo("scene.toml")
    writer = threading.Timer(0.05, Path("scene.toml").write_text, ["world.dt = 0.5"])
    writer.start()
    assert carom.Run("scene.toml").dt == 0.5


def test_a_recording_holds_changes_made_from_python(drop, command):
    run = carom.Run(drop, events=True)
    with run.record("drop.carom"):
        run.run_to(0.1)
        run.apply("kick", particle="ball", velocity=[1, 0, 0])
        run.add_particles([2, 0.5, 0], radius=0.1)
        run.finish()
    command("replay", "drop.carom")

    recording = carom.Recording("drop.carom")
    assert recording.complete and recording.colliders == ["floor"]
    assert len(run.events) >= 2 and np.array_equal(recording.events(), run.events)
    assert recording.run_at(0.6).summary() == run.summary()
    assert recording.frame(recording.times[-1])["position"] == pytest.approx(run.particles()["position"], abs=1e-6)
    assert recording.frame(recording.times[1] - 1e-4)["position"][0, 1] == pytest.approx(1.05)
    with pytest.raises(carom.Error, match="runs from 0 s to 0.6 s"):
        recording.frame(0.7)


def test_a_recording_of_an_earlier_release_gives_its_measurements_and_maps():
    """In its scene a ball gives a tray 24 N s at 0.4 s, and a particle of 5 kg reaches a drain."""
    recording = carom.Recording(Path(__file__).parents[1] / "run/recordings/format1_history.carom")
    rows = recording.measurements()
    assert rows["time"] == pytest.approx([0, 0.25, 0.5])
    assert rows["drain.mass"] == pytest.approx([0, 0, 5])
    assert rows["tray.force_y"][1:] == pytest.approx([0, -24 / 0.25])
    assert recording.maps()["impulse"] == pytest.approx([24])
    assert recording.maps(0.499)["impulse"] == pytest.approx([0])


def test_mesh_queries_agree_with_geometry():
    square = carom.Mesh([[-1, 0, -1], [-1, 0, 1], [1, 0, 1], [1, 0, -1]], [[0, 1, 2], [0, 2, 3]])
    points = np.random.default_rng(1).uniform([-2, 1, -2], [2, 2, 2], (40_000, 3))
    feet = np.clip(points, -1, 1) * [1, 0, 1]

    nearest = square.nearest(points)
    assert np.allclose(nearest["point"], feet) and np.allclose(
        nearest["distance"], np.linalg.norm(points - feet, axis=1)
    )

    # A ball that falls past the rim by `miss` touches it when its centre is sqrt(r^2 - miss^2) up.
    miss = np.linalg.norm((points - feet)[:, ::2], axis=1)
    hits, swept = miss < 0.5, square.sweep(points, points - [0, 5, 0], radius=0.5)
    assert np.array_equal(swept["collider"] == 0, hits) and np.all(swept["distance"][~hits] == np.inf)
    assert np.allclose(swept["distance"][hits], points[hits, 1] - np.sqrt(0.25 - miss[hits] ** 2))
    assert len(square.nearest(np.empty((0, 3)))) == 0


def test_a_mesh_loads_at_a_scale_and_refuses_bad_corners(drop):
    mesh = carom.Mesh.load("floor.obj", scale=2)
    assert mesh.vertices[mesh.triangles[0]].tolist() == [[-18, 0, -18], [0, 0, 18], [18, 0, -18]]
    with pytest.raises(carom.Error, match="triangle 0 uses vertex -1"):
        carom.Mesh(mesh.vertices, [[0, 1, -1]])


def test_a_mesh_in_memory_takes_three_scales(drop):
    run = carom.Run(carom.Scene())
    run.add_collider(carom.Mesh.load("floor.obj"), scale=[1, 1, 2])
    assert run.nearest([0, 0, 20])["distance"] == pytest.approx([2])


def test_a_key_with_no_effect_gives_a_warning():
    with pytest.warns(UserWarning, match="<scene>:2: 'spin' has no effect on a point"):
        run = carom.Run(carom.Scene(particles=[{"position": [0, 0, 0], "spin": [1, 0, 0]}]))
    with pytest.warns(UserWarning, match="^'response' has no effect on a group"):
        run.add_collider("group", response="absorb")


def test_the_stubs_name_all_that_the_core_has():
    def public(names):
        return {name for name in names if not name.startswith("_")}

    def declared(node):
        named = (getattr(item, "name", None) or getattr(getattr(item, "target", None), "id", "_") for item in node.body)
        return public(named)

    stubs = ast.parse(Path(carom.__file__).with_name("_core.pyi").read_text())
    assert declared(stubs) == public(vars(carom._core))
    for node in stubs.body:
        if isinstance(node, ast.ClassDef):
            assert declared(node) == public(vars(getattr(carom._core, node.name)))


def test_ignored_columns_of_a_particle_file_are_a_warning(folder):
    (folder / "seeds.csv").write_text("x,y,z,charge\n0,0,0,1\n")
    with pytest.warns(UserWarning, match="seeds.csv:1: ignored the column 'charge'"):
        carom.Run(carom.Scene(particles=[{"file": "seeds.csv"}]))
