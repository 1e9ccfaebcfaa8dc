import os
import subprocess
from pathlib import Path

import pytest

CAROM = Path(os.environ["CAROM"])

# The camera looks along -z from 2 m with a field of 90 degrees, so half the picture's narrower side is 2 m.
# The red ball starts 1 m to the left, and reaches the wall after 3.6 s.
SCENE = """\
# Written by hand.
[world]
dt = 0.01
duration = 100
gravity = [0, 0, 0]

[materials.default]
restitution = 1
friction = 0

[view]
camera = { position = [0, 0, 2], target = [0, 0, 0], fov_degrees = 90 }
trails = 0

[[colliders]]
name = "wall"
shape = "box"
size = [0.4, 1, 0.1]
position = [1.2, 0, 0]
colour = "#00ff00"

[[particles]]
name = "ball"
position = [-1, 0, 0]
velocity = [0.5, 0, 0]
radius = 0.2
colour = "#ff0000"
"""


def carom(*arguments, **options):
    return subprocess.run([CAROM, *map(str, arguments)], capture_output=True, text=True, **options)


def is_red(colour):
    return colour[0] > 60 and colour[0] > 2 * max(colour[1:])


def is_green(colour):
    return colour[1] > 60 and colour[1] > 1.2 * max(colour[0], colour[2])


@pytest.fixture
def scene(tmp_path):
    file = tmp_path / "rally.toml"
    file.write_text(SCENE)
    return file
