#!/usr/bin/env python3
"""Stands in for a build of carom whose physics a test can change.

`physics.json` beside it holds the version and a law for each result. A result depends on its law and the scene's seed.
"""

import json
import sys
import tomllib
from pathlib import Path

physics = json.loads(Path(__file__).with_name("physics.json").read_text())
command, file, *arguments = sys.argv[1:]
if command == "inspect":
    print(json.dumps({"physics_version": physics["version"]}))
    sys.exit()

text = Path(file).read_text()
seed = tomllib.loads(text)["world"].get("seed")
options = dict(argument.removeprefix("--").split("=") for argument in arguments if "=" in argument)
for output in {"events", "measurements", "maps"} & options.keys():
    Path(options[output]).write_text(f"{physics[output]} {seed}")
if "record" in options:
    Path(options["record"]).write_text(text)
fault = (physics["emulator"] if "device" in options else "") + (physics["snapshot"] if file.endswith(".carom") else "")
print(json.dumps({"hash": f"{physics['state']}{seed}{fault}"}))
