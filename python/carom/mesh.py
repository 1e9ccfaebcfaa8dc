"""Triangle meshes in memory."""

import math
from functools import cached_property
from typing import Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from carom import _core
from carom._arguments import FilePath, indices, points
from carom._core import Error
from carom.records import Records
from carom.run import Run
from carom.scene import Scene


class Mesh:
    """Triangles to query, or to give to `Run.add_collider`. The first query builds its search tree."""

    def __init__(self, vertices: ArrayLike, triangles: ArrayLike) -> None:
        corners = indices("triangles", triangles)
        if corners.shape[1:] != (3,):
            raise Error(f"'triangles' must have the shape (n, 3), not {corners.shape}")
        self._core = _core.Mesh.from_arrays(points("vertices", vertices), corners)

    @classmethod
    def load(cls, file: FilePath, scale: float = 1) -> Self:
        """Reads STL, OBJ, PLY, glTF or GLB. A file in millimetres needs `scale=0.001`."""
        if not scale > 0:
            raise Error(f"'scale' must be greater than 0, not {scale}")
        mesh = cls.__new__(cls)
        mesh._core = _core.Mesh.read(file)
        return mesh if scale == 1 else cls(mesh.vertices * scale, mesh.triangles)

    @property
    def vertices(self) -> NDArray[np.float64]:
        return self._core.vertices().view(np.float64).reshape(-1, 3)

    @property
    def triangles(self) -> NDArray[np.uint32]:
        return self._core.triangles().view(np.uint32).reshape(-1, 3)

    def sweep(self, start: ArrayLike, end: ArrayLike, radius: ArrayLike = 0) -> Records:
        """The first touch of each ball moved from `start` to `end`, as `carom.TOUCH`; `feature` is the triangle."""
        return self._alone.sweep(start, end, radius)

    def nearest(self, point: ArrayLike, within: ArrayLike = math.inf) -> Records:
        """The nearest point of the mesh to each point, as `carom.TOUCH`."""
        return self._alone.nearest(point, within)

    def __reduce__(self) -> tuple[object, ...]:
        return type(self), (self.vertices, self.triangles)

    @cached_property
    def _alone(self) -> Run:
        run = Run(Scene())
        run.add_collider(self)
        return run
