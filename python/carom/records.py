"""The fields of the structured arrays that carom returns. python/src/records.hpp fills them in this order."""

from collections.abc import Iterable
from typing import TYPE_CHECKING, TypeAlias

import numpy as np
from numpy.typing import NDArray

from carom import _core

if TYPE_CHECKING:
    import pandas

Records: TypeAlias = NDArray[np.void]

_VECTOR = np.dtype((np.float64, 3))
_SIDES = [("particle", "i8"), ("other", "i8"), ("collider", "i8")]
_PLACE = [("point", _VECTOR), ("normal", _VECTOR)]
_MOTION = [("position", _VECTOR), ("velocity", _VECTOR), ("spin", _VECTOR)]
_SHAPE = [("clump", "i8"), ("quaternion", np.dtype((np.float64, 4)))]

PARTICLE = np.dtype([("id", "i8"), *_MOTION, ("radius", "f8"), ("mass", "f8"), ("material", "i8"), *_SHAPE])
"""`material` indexes `Run.materials` and `clump` indexes `Run.clumps`, or they are -1. `quaternion` is x, y, z, w."""

JOINT = np.dtype([("collider", "i8"), ("travel", "f8"), ("speed", "f8")])
"""Where the joint of a collider has come to, in metres for a slider and in radians for a hinge."""

EVENT = np.dtype(
    [("time", "f8"), ("kind", "U6"), *_SIDES, ("feature", "i8"), *_PLACE, ("speed", "f8"), ("impulse", "f8")]
)
"""Either `other` is a second particle or `collider` indexes `Run.colliders`, and the one not in use is -1."""

CONTACT = np.dtype([*_SIDES, *_PLACE, ("force", _VECTOR)])
"""A lasting contact. `force` acts on `particle`."""

TOUCH = np.dtype([("collider", "i8"), ("feature", "i8"), *_PLACE, ("distance", "f8")])
"""The answer to a query. A miss has `collider` -1 and an infinite `distance`."""

_MAPPED = [(name, "f8") for name in _core.map_quantities]
TRIANGLE = np.dtype([("collider", "i8"), ("feature", "i8"), ("centre", _VECTOR), ("area", "f8"), *_MAPPED])
"""One triangle of a surface map."""

_PREFIXES = {
    "position": "",
    "centre": "",
    "point": "",
    "velocity": "v",
    "spin": "w",
    "normal": "n",
    "force": "f",
    "quaternion": "q",
}


def as_measurements(rows: NDArray[np.uint8], quantities: Iterable[str]) -> Records:
    """Views the bytes of rows of measurements as records, with a field for the time and for each quantity."""
    return rows.view([(name, "f8") for name in ["time", *quantities]])


def to_frame(records: Records) -> "pandas.DataFrame":
    """A pandas table, with each vector's components in columns named as in carom's CSV files."""
    import pandas

    columns = {}
    for name in records.dtype.names or ():
        if name in _PREFIXES:
            columns.update({_PREFIXES[name] + "xyzw"[index]: part for index, part in enumerate(records[name].T)})
        else:
            columns[name] = records[name]
    return pandas.DataFrame(columns)
