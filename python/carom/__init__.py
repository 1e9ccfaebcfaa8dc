"""Exact rigid-particle physics: nothing tunnels, and every impact has its true time.

run = carom.Run(carom.SCENES / "bouncing_ball.toml", events=True)
run.finish()
print(run.events["time"])
"""

from pathlib import Path

from carom import _core
from carom._core import Error
from carom.mesh import Mesh
from carom.recording import Recording
from carom.records import CONTACT, EVENT, JOINT, PARTICLE, TOUCH, TRIANGLE, to_frame
from carom.run import Run
from carom.scene import Scene
from carom.splitting import SplitResult, split
from carom.sweeping import sweep

__version__ = _core.version

SCENES = Path(_core.__file__).parent / "scenes"
"""The folder of the bundled scenes, and of scene.schema.json."""

__all__ = [
    "CONTACT",
    "EVENT",
    "JOINT",
    "PARTICLE",
    "SCENES",
    "TOUCH",
    "TRIANGLE",
    "Error",
    "Mesh",
    "Recording",
    "Run",
    "Scene",
    "SplitResult",
    "split",
    "sweep",
    "to_frame",
]
