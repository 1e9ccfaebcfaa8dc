"""The results of a sweep so far, one JSON object a line, so that it can resume."""

import json
import os
from contextlib import suppress
from pathlib import Path
from typing import TypeAlias

Row: TypeAlias = dict[str, object]

_FORMAT = 1


class Journal:
    """Rows by the fingerprint of their case. The file is only ever added to. With no file, nothing is stored."""

    def __init__(self, file: Path | None) -> None:
        self._file = file
        self.rows: dict[str, Row] = {}
        if file is None:
            return
        with file.open("a+b") as stream:
            stream.seek(0)
            line = b"\n"
            for line in stream:
                # A kill may cut a line short. Its case is simply run again.
                with suppress(ValueError):
                    match json.loads(line):
                        case {"format": version, "case": str(case), "row": dict(row)} if version == _FORMAT:
                            self.rows[case] = row
            if not line.endswith(b"\n"):
                stream.write(b"\n")

    def add(self, case: str, row: Row) -> None:
        self.rows[case] = row
        if self._file is None:
            return
        with self._file.open("a") as stream:
            stream.write(json.dumps({"format": _FORMAT, "case": case, "row": row}) + "\n")
            stream.flush()
            os.fsync(stream.fileno())
