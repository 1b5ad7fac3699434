"""Runs this suite under LLVM's lit: `lit test/lit`, after `make build`.

The settings are in config.json, which the runner in utils/lit reads too.
"""

import atexit
import json
import os
import re
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

from lit.formats import ShTest  # type: ignore[import-untyped]

config: Any = globals()["config"]
lit_config: Any = globals()["lit_config"]

suite = Path(__file__).resolve().parent
root = suite.parent.parent
tools = root / os.environ.get("OXIDE_BIN", "target/release")
settings = json.loads((suite / "config.json").read_text())


def features_named() -> set[str]:
    """Any program is a feature, so the tests tell which ones to look for."""
    tests = (path for path in suite.rglob("*") if path.suffix in settings["suffixes"])
    text = "\n".join(path.read_text(errors="replace") for path in tests if path.is_file())
    conditions = re.findall(r"(?:REQUIRES|UNSUPPORTED):(.*)", text)
    return set(re.findall(r"[-+=.\w]+", " ".join(conditions)))


def is_available(feature: str) -> bool:
    if probe := settings["probes"].get(feature):
        done = subprocess.run(probe, shell=True, env=config.environment, capture_output=True, check=False)
        return done.returncode == 0
    return shutil.which(feature, path=config.environment["PATH"]) is not None


if not (tools / "oxide-filecheck").exists():
    lit_config.fatal(f"no tools in {tools}: run `make build`, or name their folder in OXIDE_BIN")

config.name = "Oxide"
# Lit gives a whole folder of tests one working folder, where their files would collide.
own_folder = 'mkdir -p "%t.work" && cd "%t.work"'
config.test_format = ShTest(preamble_commands=[own_folder])
# RUN lines are bash. Lit 23 refuses this as an argument, but still follows it.
config.test_format.execute_external = True
config.suffixes = settings["suffixes"]
config.excludes = settings["excludes"]
config.test_source_root = str(suite)
config.test_exec_root = tempfile.mkdtemp(prefix="oxide-lit-")
atexit.register(shutil.rmtree, config.test_exec_root, ignore_errors=True)

config.environment = {k: v for k, v in os.environ.items() if k not in settings["hidden_variables"]}
config.environment["PATH"] = os.pathsep.join([str(tools), str(suite / "bin"), os.environ["PATH"]])
config.substitutions = [
    *settings["substitutions"].items(),
    ("%root", str(root)),
    ("%bin", str(tools)),
    ("%shlibext", ".dylib" if sys.platform == "darwin" else ".so"),
]
config.available_features = set(filter(is_available, features_named()))
if lit_config.maxIndividualTestTimeIsSupported[0] and not lit_config.maxIndividualTestTime:
    lit_config.maxIndividualTestTime = settings["timeout_seconds"]
