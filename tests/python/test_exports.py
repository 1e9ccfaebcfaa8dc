"""The exports are read back by the libraries behind ParaView and ASE, and set beside the run's own CSV files."""

import json
from xml.etree import ElementTree

import ase.io
import numpy as np
import pytest
from vtkmodules.util.numpy_support import vtk_to_numpy
from vtkmodules.vtkIOXML import vtkXMLPolyDataReader

SCENE = """
world = { duration = 1, periodic = [0, 0, 2] }
materials.default.rolling_friction = 0.1
particles = [
    { position = [0.2, 0.1, 1], radius = 0.1, mass = 2 },
    { position = [0.2, 0.3, 1], radius = 0.1, mass = 1 },
    { position = [-0.3, 0.5, 0.9], velocity = [0.2, 0, 0], radius = 0.05, mass = 0.5 },
]
measurements = [{ kind = "map", collider = "tray" }, { kind = "force", collider = "tray" }]
expect = [{ measurement = "tray.force_y", after = 0.9, value = -34.335, tolerance = 0.3 }]
colliders = [
    { name = "tray", shape = "mesh", file = "tray.obj", scale = 0.001 },
    { name = "lift", shape = "triangle", vertices = [[5, 0, 1], [6, 0, 1], [5, 0, 1.5]], velocity = [0, 2, 0] },
]
"""


@pytest.fixture
def summary(folder, command):
    (folder / "tray.obj").write_text("v -900 0 0\nv -900 0 2000\nv 900 0 2000\nv 900 0 0\nf 1 2 3 4\n")
    (folder / "s.toml").write_text(SCENE)
    files = ["--state", "s.csv", "--maps", "maps.csv", "--measurements", "m.csv", "--vtk", "a&b.pvd", "--xyz", "s.xyz"]
    return json.loads(command("run", "s.toml", "--json", "--export-interval", 0.25, *files).stdout)


def table(file):
    return np.genfromtxt(file, delimiter=",", names=True, deletechars="")


def vectors(rows, *names):
    return np.column_stack([rows[name] for name in names])


def read_part(name, time):
    entries = ElementTree.parse("a&b.pvd").iter("DataSet")
    (entry,) = (e for e in entries if e.get("name") == name and float(e.get("timestep")) == time)
    reader = vtkXMLPolyDataReader()
    reader.SetFileName(entry.get("file"))
    reader.Update()
    return reader.GetOutput()


def array(data, name):
    return vtk_to_numpy(data.GetArray(name))


def test_vtk_holds_the_particles_to_the_bit(summary):
    state, particles = table("s.csv"), read_part("particles", 1)
    assert particles.GetNumberOfVerts() == 3
    assert (vtk_to_numpy(particles.GetPoints().GetData()) == vectors(state, "x", "y", "z")).all()
    assert (array(particles.GetPointData(), "velocity") == vectors(state, "vx", "vy", "vz")).all()
    assert list(array(particles.GetPointData(), "radius")) == [0.1, 0.1, 0.05]
    assert list(array(particles.GetPointData(), "id")) == [0, 1, 2]


def test_vtk_holds_the_contacts_of_a_stack(summary):
    assert read_part("contacts", 0).GetNumberOfCells() == 0
    contacts = read_part("contacts", 1)
    assert contacts.GetNumberOfLines() == 3
    assert list(array(contacts.GetCellData(), "pair")) == [0, 1, 0]
    assert array(contacts.GetCellData(), "force")[:, 1] == pytest.approx([3 * 9.81, -9.81, 0.5 * 9.81], rel=0.01)


def test_vtk_moves_the_colliders_and_carries_their_maps(summary):
    assert read_part("colliders", 0.5).GetBounds() == pytest.approx((-0.9, 6, 0, 1, 0, 2))
    colliders, maps = read_part("colliders", 1), table("maps.csv")
    assert colliders.GetNumberOfPolys() == 3
    assert list(array(colliders.GetCellData(), "collider")) == [0, 0, 1]
    for name in ("hits", "impulse", "pressure", "mass", "impact_wear", "sliding_wear"):
        np.testing.assert_array_equal(array(colliders.GetCellData(), name), [*maps[name], np.nan])
    assert maps["hits"].sum() == summary["events"]["impact"] > 0
    assert maps["area"] == pytest.approx([1.8, 1.8])
    assert maps["impulse"].sum() == pytest.approx(3.5 * 9.81, rel=1e-3)


def test_ase_reads_every_frame(summary):
    frames, state = ase.io.read("s.xyz", ":"), table("s.csv")
    assert [frame.info["Time"] for frame in frames] == [0, 0.25, 0.5, 0.75, 1]
    last = frames[-1]
    assert (last.positions == vectors(state, "x", "y", "z")).all()
    assert (last.arrays["velo"] == vectors(state, "vx", "vy", "vz")).all()
    assert list(last.get_masses()) == [2, 1, 0.5]
    assert list(last.arrays["radius"]) == [0.1, 0.1, 0.05]
    assert list(last.pbc) == [False, False, True]
    assert last.cell[2, 2] == 2


def test_the_series_the_summary_and_the_expectation_agree(summary, command):
    series = table("m.csv")
    assert series["time"] == pytest.approx(np.linspace(0, 1, 11))
    assert np.isnan(series["tray.force_y"][0])
    assert series["tray.force_y"][1:].mean() == pytest.approx(summary["measurements"]["tray.force_y"])
    command("test", "s.toml")
    assert "expected tray.force_y" in command("test", "s.toml", "--set", "particles.0.mass=3", status=1).stdout


def test_a_scene_with_clumps_exports_their_spheres_and_orientations(folder, command):
    (folder / "s.toml").write_text(
        """
world = { duration = 0, gravity = [0, 0, 0] }
clumps.rod.spheres = [[4, 0, 0, 1], [6, 0, 0, 1]]
particles = [
    { position = [9, 0, 0], radius = 0.5 },
    { position = [1, 2, 3], clump = "rod", quaternion = [0, 0, 1, 1], spin = [0, 0, 2] },
]
"""
    )
    command("run", "s.toml", "--vtk", "a&b.pvd", "--xyz", "s.xyz")
    spheres, particles = read_part("spheres", 0), read_part("particles", 0).GetPointData()
    assert vtk_to_numpy(spheres.GetPoints().GetData()) == pytest.approx(np.array([[9, 0, 0], [1, 1, 3], [1, 3, 3]]))
    assert array(spheres.GetPointData(), "radius") == pytest.approx([0.5, 1, 1])
    assert array(spheres.GetPointData(), "velocity")[:, 0] == pytest.approx([0, 2, -2])
    assert list(array(spheres.GetPointData(), "particle")) == [0, 1, 1]

    frame = ase.io.read("s.xyz")
    assert list(array(particles, "clump")) == list(frame.arrays["clump"]) == [-1, 0]
    for turns in array(particles, "quaternion"), frame.arrays["orientation"]:
        assert turns == pytest.approx(np.array([[0, 0, 0, 1], [0, 0, 0.5**0.5, 0.5**0.5]]))
