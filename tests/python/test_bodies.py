"""Clumps and joints."""

import numpy as np
import pandas
import pytest

import carom

CART = {"name": "cart", "shape": "group", "joint": {"kind": "slider", "axis": [1, 0, 0], "mass": 2, "force": 4}}


@pytest.fixture
def scene():
    return carom.Scene(
        world={"gravity": [0, 0, 0], "duration": 1},
        clumps={"dumbbell": {"spheres": np.array([[-1, 0, 0, 1], [1, 0, 0, 1]])}},
        colliders=[{"shape": "group"}, CART],
        particles=[{"position": [0, 9, 0], "radius": 1}],
    )


def test_clumps_are_added_turned_and_read(scene):
    run = carom.Run(scene)
    ids = run.add_particles([[0, 0, 0], [9, 0, 0]], clump="dumbbell", radius=[0, 0.5], quaternion=[0, 0, 0, 2])
    run.set_particles(ids, quaternion=[[0, 0, 0, 1], [0, 3, 0, 0]], spin=[[0, 0, 1], [0, 0, 0]])
    run.finish()
    particles = run.particles()
    assert run.clumps == ["dumbbell"] and list(particles["clump"]) == [-1, 0, 0]
    assert particles["radius"] == pytest.approx([1, 2 ** (1 / 3), 0.5])
    turned = [0, 0, np.sin(0.5), np.cos(0.5)]
    assert particles["quaternion"] == pytest.approx(np.array([[0, 0, 0, 1], turned, [0, 1, 0, 0]]), abs=1e-4)


def test_a_table_of_clumps_has_the_state_files_columns(scene, command):
    scene = scene.override({"particles.0.clump": "dumbbell", "particles.0.spin": [1, 2, 3]})
    scene.save("s.toml")
    command("run", "s.toml", "--state", "s.csv")
    run = carom.Run(scene)
    run.finish()
    state = pandas.read_csv("s.csv", engine="python").drop(columns="clump")
    assert np.array_equal(carom.to_frame(run.particles())[state.columns], state)


def test_wrong_clumps_are_refused_and_change_nothing(scene):
    run = carom.Run(scene)
    for keys, words in [
        ({"clump": "dumbell"}, "did you mean 'dumbbell'"),
        ({"clump": "dumbbell", "quaternion": [0, 0, 0, 0]}, "must not be zero"),
        ({"clump": "dumbbell", "quaternion": [0, 0, 1]}, "must have the shape"),
        ({"radius": 1, "quaternion": [0, 0, 0, 1]}, "only with 'clump'"),
    ]:
        with pytest.raises(carom.Error, match=words):
            run.add_particles([0, 0, 0], **keys)
    assert len(run.particles()) == 1


def test_a_joint_is_read_changed_and_recorded(scene):
    run = carom.Run(scene)
    with run.record("run.carom"):
        run.run_to(0.5)
        assert run.joints().tolist() == [pytest.approx((1, 0.25, 1))]
        run.apply("set_joint", collider="cart", force=-4)
        run.finish()
    assert run.joints().tolist() == [pytest.approx((1, 0.5, 0), abs=1e-6)]

    recording = carom.Recording("run.carom")
    assert recording.clumps == ["dumbbell"]
    assert recording.joints(1) == run.joints() == recording.run_at(1).joints()
