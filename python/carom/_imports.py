"""Which modules a result was computed with, so that a sweep does not reuse it after one of them has changed."""

import hashlib
import sys
import sysconfig
import tempfile
import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from functools import cache
from importlib import metadata, util
from importlib.machinery import ModuleSpec, PathFinder
from pathlib import Path
from typing import TypeAlias

Digests: TypeAlias = dict[str, str]
"""A digest for each source of code. A source is "package NAME" for an installed package, "module NAME" for any other
module that `import` can find, and "file PATH" for one that was loaded by its path."""

_UNKNOWN = "unknown"

# The source and digest of each module as this process loaded it, with its spec, which a reload replaces.
_seen: dict[str, tuple[ModuleSpec, tuple[str, str] | None]] = {}


@contextmanager
def noting_imports() -> Iterator[Digests]:
    """Gives a dict, and fills it at the end of the block with all the code that this process has loaded by then.

    The standard library is left out. So is the main script, whose functions reach a worker inside a pickle.
    """
    digests: Digests = {}
    start = time.time()
    try:
        yield digests
    finally:
        packages: dict[str, str | None] = {}
        for name, module in sys.modules.copy().items():
            # Asking the module itself could run the code of a lazy one.
            spec = None
            with suppress(AttributeError):
                spec = object.__getattribute__(module, "__spec__")
            if not isinstance(spec, ModuleSpec) or name in ("__main__", "__mp_main__"):
                continue
            if name not in _seen or _seen[name][0] is not spec:
                _seen[name] = spec, _as_loaded(spec, start, packages)
            if (found := _seen[name][1]) and digests.setdefault(found[0], found[1]) != found[1]:
                digests[found[0]] = _UNKNOWN


def present_digests(sources: Iterable[str]) -> Digests:
    """The digests of the code that a new process on this machine would load. It imports nothing."""
    _distributions.cache_clear()
    digests = {}
    for source in sources:
        kind, name = source.split(" ", 1)
        if kind == "package":
            digest = _package_digest(name)
        else:
            file = _file_of(name) if kind == "module" else Path(name)
            digest = _file_digest(file) if file else None
        digests[source] = digest or "absent"
    return digests


def _as_loaded(spec: ModuleSpec, start: float, packages: dict[str, str | None]) -> tuple[str, str] | None:
    if not spec.has_location or spec.origin is None:
        return None
    file = Path(spec.origin)
    if {"site-packages", "dist-packages"} & set(file.parts):
        top = spec.name.partition(".")[0]
        if top not in packages:
            packages[top] = _package_digest(top)
        if digest := packages[top]:
            return f"package {top}", digest
    elif file.is_relative_to(sysconfig.get_path("stdlib")):
        return None
    # Dask saves a start-up script in each worker's own folder, under a random name that no other worker has.
    is_preload = file.parent.name.startswith("worker-") and file.name.startswith(tempfile.gettempprefix())
    if is_preload or not file.is_file():
        return None
    source = f"module {spec.name}" if _file_of(spec.name) == file else f"file {file.absolute()}"
    # A file that was saved while the case ran may not be the one that was loaded.
    saved_since = start < file.stat().st_mtime <= time.time()
    return source, (None if saved_since else _file_digest(file)) or _UNKNOWN


def _file_of(module: str) -> Path | None:
    top, *parts = module.split(".")
    try:
        spec = util.find_spec(top)
        for part in parts:
            if spec is None or spec.submodule_search_locations is None:
                return None
            # Given a dotted name, the finder would need a namespace package's parent to be imported.
            spec = PathFinder.find_spec(part, list(spec.submodule_search_locations))
    except (ImportError, ValueError):
        return None
    return Path(spec.origin) if spec is not None and spec.origin is not None else None


def _file_digest(file: Path) -> str | None:
    try:
        return hashlib.sha256(file.read_bytes()).hexdigest()
    except OSError:
        return None


@cache
def _distributions() -> dict[str, list[str]]:
    return {package: sorted(names) for package, names in metadata.packages_distributions().items()}


def _package_digest(package: str) -> str | None:
    """An installer lists a hash of each file, so this sees a new copy even if the version is the same."""
    facts = []
    for name in _distributions().get(package, []):
        with suppress(metadata.PackageNotFoundError):
            distribution = metadata.distribution(name)
            listed = (distribution.read_text("RECORD") or "").splitlines()
            facts += [distribution.version, *sorted(row for row in listed if _lists_source_of(package, row))]
    return hashlib.sha256("\n".join(facts).encode()).hexdigest() if facts else None


def _lists_source_of(package: str, row: str) -> bool:
    return row.startswith((f"{package}/", f"{package}.")) and ".pyc," not in row
