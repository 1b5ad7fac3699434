#!/usr/bin/env python3
"""Times a package from `cargo oxide new` beside a plain cudarc program, and prints a Markdown table.

Each figure is the least CPU time of several runs, children included.
"""

import argparse
import os
import shutil
import subprocess
import tempfile
from collections.abc import Callable
from pathlib import Path

from tools import ROOT, Command, table

SOURCES = ROOT / "bench" / "single-source"
# oxide_host's own choice of features, and the one that gives cudarc's programs a type for PTX.
CUDARC = (
    'cudarc = { version = "0.19", default-features = false, features = ["std", "driver", "nvrtc", '
    '"fallback-dynamic-loading", "cuda-version-from-build-system", "fallback-latest"] }\n'
)
LAUNCHES = 20_000_000
BUILD = ["cargo", "build", "--quiet", "--offline"]
OXIDE_BUILD = ["cargo", "oxide", "build", "--quiet", "--offline"]


def cpu_seconds(command: Command, folder: Path, before: Callable[[], object], runs: int) -> float:
    costs = []
    for _ in range(runs):
        before()
        start = os.times()
        subprocess.run(command, cwd=folder, check=True)
        end = os.times()
        costs.append(end.children_user + end.children_system - start.children_user - start.children_system)
    return min(costs)


def make_package(command: Command, folder: Path, dependency: str, source: Path | None) -> Path:
    subprocess.run([*command, folder], check=True, stderr=subprocess.DEVNULL)
    with (folder / "Cargo.toml").open("a") as manifest:
        manifest.write(dependency)
    if source:
        shutil.copy(source, folder / "src" / "main.rs")
    subprocess.run(["cargo", "fetch", "--quiet"], cwd=folder, check=True)
    return folder


def first_build(command: Command, folder: Path) -> float:
    return cpu_seconds(command, folder, lambda: shutil.rmtree(folder / "target", ignore_errors=True), 2)


def rebuild(command: Command, folder: Path, text: str) -> float:
    """Each run follows another change to the expression `text`."""
    source = folder / "src" / "main.rs"
    assert text in source.read_text()
    return cpu_seconds(
        command, folder, lambda: source.write_text(source.read_text().replace(text, f"{text} + 1.0", 1)), 5
    )


def launch_nanoseconds(scratch: Path, flags: list[str]) -> list[float]:
    folder = scratch / "launches"
    if not folder.exists():
        make_package(["cargo", "oxide", "new"], folder, CUDARC, SOURCES / "launches.rs")
        subprocess.run(
            ["cc", "-O2", "-shared", "-fPIC", SOURCES / "idle_driver.c", "-o", scratch / "libcuda.so"], check=True
        )
    subprocess.run([*OXIDE_BUILD, *flags], cwd=folder, check=True)
    program = ["env", f"LD_LIBRARY_PATH={scratch}", f"target/{'release' if flags else 'debug'}/launches"]
    count = LAUNCHES if flags else LAUNCHES // 10
    return [
        cpu_seconds([*program, name, str(count)], folder, lambda: None, 3) / count * 1e9 for name in ("oxide", "cudarc")
    ]


def row(name: str, ours: float, theirs: float) -> list[str]:
    return [name, f"{ours:.2f}", f"{theirs:.2f}", f"{ours / theirs:.2f}"]


def rows(scratch: Path, has_mir: bool) -> list[list[str]]:
    ours = make_package(["cargo", "oxide", "new"], scratch / "ours", "", None)
    theirs = make_package(["cargo", "new"], scratch / "theirs", CUDARC, ROOT / "examples/cudarc/src/main.rs")
    found = []
    for profile, flags in [("dev", []), ("release", ["--release"])]:
        first, again = first_build([*BUILD, *flags], theirs), rebuild([*BUILD, *flags], theirs, "index as f32")
        for frontend in ["llvm", "mir"] if has_mir and not flags else ["llvm"]:
            command, how = [*OXIDE_BUILD, *flags, f"--frontend={frontend}"], f"{profile}, `{frontend}`"
            found.append(row(f"First build, {how}, s", first_build(command, ours), first))
            found.append(row(f"Rebuild, {how}, s", rebuild(command, ours, "a * x[i]"), again))
        found.append(row(f"Launch, {profile}, ns", *launch_nanoseconds(scratch, flags)))
    return found


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--bin", type=Path, default=ROOT / "target" / "release")
    os.environ["PATH"] = f"{parser.parse_args().bin.resolve()}{os.pathsep}{os.environ['PATH']}"
    os.environ.pop("CARGO_TARGET_DIR", None)
    doctor = subprocess.run(["oxide-translate", "--doctor", "--require=mir"], capture_output=True, check=False)
    with tempfile.TemporaryDirectory() as scratch:
        table("Single source, CPU time", ["", "Oxide", "cudarc", "Ratio"], rows(Path(scratch), doctor.returncode == 0))


if __name__ == "__main__":
    main()
