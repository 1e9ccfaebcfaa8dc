"""The results of a sweep so far, one JSON object a line, so that it can resume."""

import hashlib
import json
import os
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import TypeAlias

from carom._imports import Digests

Row: TypeAlias = dict[str, object]
FindDigests: TypeAlias = Callable[[list[str]], Digests]

_FORMAT = 2


class Journal:
    """Rows by the fingerprint of their case. The file is only ever added to. With no file, nothing is stored.

    Each row names the code that computed it. That is a long list which many rows share, so it has a line of its own.
    """

    def __init__(self, file: Path | None) -> None:
        self._file = file
        self.rows: dict[str, Row] = {}
        self._imports: dict[str, Digests] = {}
        self._stored: list[tuple[str, str, Row]] = []
        self._added: set[str] = set()
        if file is None:
            return
        with file.open("a+b") as stream:
            stream.seek(0)
            line = b"\n"
            for line in stream:
                # A kill may cut a line short. Its case is simply run again.
                with suppress(ValueError):
                    self._read(json.loads(line))
            if not line.endswith(b"\n"):
                stream.write(b"\n")

    def _read(self, entry: object) -> None:
        match entry:
            case {"format": version} if version != _FORMAT:
                pass
            case {"imports": str(key), "digests": dict(digests)}:
                self._imports[key] = digests
            case {"case": str(case), "imports": str(key), "row": dict(row)} if key in self._imports:
                self._stored.append((case, key, row))

    def restore(self, present_digests: FindDigests) -> None:
        """Puts in `rows` the stored results whose code is unchanged."""
        changes = self._changes({key for _, key, _ in self._stored}, present_digests)
        self.rows = {case: row for case, key, row in self._stored if not changes[key]}
        self._stored.clear()

    def changed_since_added(self, present_digests: FindDigests) -> list[str]:
        """The sources of code that the rows given to `add` were computed with, and that are now different."""
        return sorted(
            {source for sources in self._changes(self._added, present_digests).values() for source in sources}
        )

    def _changes(self, keys: set[str], present_digests: FindDigests) -> dict[str, list[str]]:
        sources = sorted({source for key in keys for source in self._imports[key]})
        present = present_digests(sources) if sources else {}
        return {key: [name for name, digest in self._imports[key].items() if digest != present[name]] for key in keys}

    def add(self, case: str, row: Row, digests: Digests) -> None:
        self.rows[case] = row
        key = hashlib.sha256(json.dumps(digests, sort_keys=True).encode()).hexdigest()[:16]
        entries: list[Row] = [] if key in self._imports else [{"imports": key, "digests": digests}]
        entries.append({"case": case, "imports": key, "row": row})
        self._imports[key] = digests
        self._added.add(key)
        if self._file is not None:
            with self._file.open("a") as stream:
                stream.write("".join(json.dumps({"format": _FORMAT, **entry}) + "\n" for entry in entries))
                stream.flush()
                os.fsync(stream.fileno())
