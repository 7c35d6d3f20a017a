"""Installs the package away from its checkout, on top of the dependencies that are here."""

import json
import subprocess
from importlib.util import find_spec
from pathlib import Path

PROJECT = Path(__file__).parents[2]
# Where the build back end is installed, not even that is downloaded.
OFFLINE = find_spec("hatchling") is not None
WITHOUT_DEPENDENCIES = ["--no-deps", "--no-cache-dir", *["--no-build-isolation"] * OFFLINE]


def run(*command, **settings):
    result = subprocess.run(command, capture_output=True, text=True, **settings)
    assert result.returncode == 0, result.stdout + result.stderr
    return result.stdout


def check_demo(*program, **settings):
    topics = json.loads(run(*program, "demo", "--sweeps", "40", "-n", "10", "--json", **settings))
    assert len(topics) == 20
    assert {"file", "string"} <= {word for topic in topics for word in topic["words"]}
