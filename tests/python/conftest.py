"""These tests use carom as installed, with its command beside the interpreter. scripts/test-packages runs them."""

import subprocess
import sys
from pathlib import Path

import pytest


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return tmp_path


@pytest.fixture(scope="session")
def program():
    return Path(sys.executable).with_name("carom")


@pytest.fixture(scope="session")
def command(program):
    def run(*words, status=0):
        done = subprocess.run([program, *map(str, words)], capture_output=True, text=True, timeout=200)
        assert done.returncode == status, done.stderr
        return done

    return run


@pytest.fixture
def drop(folder):
    """A ball that falls 1 m onto a mesh."""
    (folder / "floor.obj").write_text("v -9 0 -9\nv 0 0 9\nv 9 0 -9\nf 1 2 3\n")
    (folder / "drop.toml").write_text(
        """
world.duration = 0.6
colliders = [{ name = "floor", shape = "mesh", file = "floor.obj" }]
particles = [{ name = "ball", position = [0, 1.05, 0], radius = 0.05 }]
"""
    )
    return folder / "drop.toml"
