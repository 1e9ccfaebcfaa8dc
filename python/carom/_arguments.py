"""Turns users' arguments into what the core takes: TOML for settings, and arrays of known shape for bulk data."""

import json
import os
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray

from carom._core import Error

FilePath: TypeAlias = str | os.PathLike[str]


def as_toml(value: object) -> str:
    """A value on one line. A key whose value is None is left out."""
    match value:
        case np.ndarray() | np.generic():
            return as_toml(value.tolist())
        case bool() | str():
            return json.dumps(value, ensure_ascii=False)
        case int() | float():
            return repr(value)
        case os.PathLike():
            return as_toml(os.fspath(value))
        case Mapping():
            pairs = (f"{as_toml(key)} = {as_toml(item)}" for key, item in value.items() if item is not None)
            return "{" + ", ".join(pairs) + "}"
        case list() | tuple() | range():
            return "[" + ", ".join(map(as_toml, value)) + "]"
    raise TypeError(f"a scene holds numbers, text, lists and dicts, not {value!r}")


def rows(name: str, values: ArrayLike, *shape: int) -> NDArray[np.float64]:
    """Numbers of this shape. One row may stand for all."""
    given = np.asarray(values, dtype=np.float64)
    if given.shape not in (shape, shape[1:], (1, *shape[1:])):
        raise Error(f"'{name}' must have the shape {shape} or {shape[1:]}, not {given.shape}")
    return np.broadcast_to(np.require(given, requirements="A"), shape)


def points(name: str, values: ArrayLike) -> NDArray[np.float64]:
    """One point, or any number of them, as rows."""
    given = np.atleast_2d(np.asarray(values, dtype=np.float64))
    if given.shape[1:] != (3,):
        raise Error(f"'{name}' must have the shape (n, 3) or (3,), not {np.shape(values)}")
    return rows(name, given, len(given), 3)


def indices(name: str, values: ArrayLike) -> NDArray[np.int64]:
    given = np.atleast_1d(values)
    if given.size and given.dtype.kind not in "iu":
        raise Error(f"'{name}' must hold whole numbers, not {given.dtype}")
    return given.astype(np.int64)


def refuse_clash(output: FilePath, inputs: Iterable[Path]) -> None:
    if os.path.exists(output) and any(file.samefile(output) for file in inputs):
        raise Error(f"{os.fspath(output)}: the scene reads that file, so it will not be replaced; choose another name")
