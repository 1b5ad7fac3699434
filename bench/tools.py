#!/usr/bin/env python3
"""Times Oxide's tools beside mlir-opt and nvcc, and prints Markdown tables.

Each figure is the least of several runs. CPU time is user plus system, children included.
"""

import argparse
import os
import resource
import shutil
import signal
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

from inputs import GROWTH_SHAPES, SHAPES

ROOT = Path(__file__).resolve().parent.parent
MLIR_OPT = "mlir-opt-22"
ONE_THREAD = "--mlir-disable-threading"
LOWER = "-passes=mem2reg,expand-strided-metadata,lower-to-llvm"
MLIR_LOWER = [
    "--mem2reg",
    "--expand-strided-metadata",
    "--lower-affine",
    "--convert-to-llvm",
    "--reconcile-unrealized-casts",
]
# The passes on checks work on the llvm dialect alone, so they are timed after the lowering.
PIPELINES = [
    "sroa",
    "mem2reg",
    "dce",
    "count-and-dce",
    "canonicalize",
    "cse",
    "sccp",
    "simplify-cfg",
    "inline",
    "convert-linalg-to-loops",
    "convert-scf-to-cf",
    "expand-strided-metadata",
    "lower-affine",
    "lower-to-llvm",
    "mem2reg,lower-to-llvm,cheap-checks",
]
# A run is not repeated past the first of these, and is stopped at the second.
LONG_RUN_SECONDS = 3
MOST_CPU_SECONDS = 15

Command = Sequence[str | Path]


@dataclass(frozen=True)
class Cost:
    cpu: float
    wall: float
    megabytes: float
    was_stopped: bool = False


def run_once(command: Command) -> Cost:
    start = time.perf_counter()
    child = subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    resource.prlimit(child.pid, resource.RLIMIT_CPU, (MOST_CPU_SECONDS, MOST_CPU_SECONDS))
    _, status, usage = os.wait4(child.pid, 0)
    was_stopped = os.waitstatus_to_exitcode(status) == -signal.SIGKILL
    if status != 0 and not was_stopped:
        sys.exit(f"failed: {' '.join(map(str, command))}")
    return Cost(usage.ru_utime + usage.ru_stime, time.perf_counter() - start, usage.ru_maxrss / 1024, was_stopped)


def measure(command: Command, runs: int = 3) -> Cost:
    costs = [run_once(command)]
    if costs[0].cpu > LONG_RUN_SECONDS:
        return costs[0]
    costs += [run_once(command) for _ in range(runs - 1)]
    return Cost(min(c.cpu for c in costs), min(c.wall for c in costs), min(c.megabytes for c in costs))


def table(title: str, header: Sequence[str], rows: Iterable[Sequence[str]]) -> None:
    print(f"\n{title}\n\n| {' | '.join(header)} |\n|{'---|' * len(header)}", flush=True)
    for row in rows:
        print(f"| {' | '.join(row)} |", flush=True)


class Bench:
    def __init__(self, tools: Path, scratch: Path) -> None:
        self.opt = tools / "oxide-opt"
        self.ptxgen = tools / "oxide-ptxgen"
        self.scratch = scratch

    def input(self, shape: str, scale: float) -> Path:
        path = self.scratch / f"{shape.replace(' ', '-')}-{scale}.mlir"
        if not path.exists():
            with path.open("w") as file:
                file.writelines(GROWTH_SHAPES[shape](scale))
        return path

    def peer_row(self, shape: str, job: str, ours: Command, theirs: Command) -> list[str]:
        path = self.input(shape, 1.0)
        oxide = measure([self.opt, path, *ours])
        serial = measure([MLIR_OPT, path, *theirs, ONE_THREAD])
        if serial.was_stopped:
            cpu = [f"{oxide.cpu:.2f} / stopped at {serial.cpu:.0f}", f"over {serial.cpu // oxide.cpu:.0f}"]
            return [shape, job, *cpu, f"{oxide.wall:.2f} /", f"{oxide.megabytes:.0f} / over {serial.megabytes:.0f}", ""]
        threaded = measure([MLIR_OPT, path, *theirs])
        return [
            shape,
            job,
            f"{oxide.cpu:.2f} / {serial.cpu:.2f}",
            f"{serial.cpu / oxide.cpu:.1f}",
            f"{oxide.wall:.2f} / {threaded.wall:.2f}",
            f"{oxide.megabytes:.0f} / {serial.megabytes:.0f}",
            f"{oxide.megabytes / serial.megabytes:.2f}",
        ]

    def peer(self) -> None:
        jobs: list[tuple[str, Command, Command]] = [
            ("read, verify, print", [], []),
            ("lower", [LOWER], MLIR_LOWER),
        ]
        table(
            "oxide-opt / mlir-opt on about 200,000 lines",
            ["Input", "Job", "CPU s", "Times as fast", "Wall s, threads on", "Peak MB", "Memory ratio"],
            (self.peer_row(shape, *job) for job in jobs for shape in SHAPES),
        )

    def start_up(self) -> None:
        empty = self.scratch / "empty.mlir"
        empty.write_text("module {}\n")
        oxide, mlir = (measure([tool, empty], 30).cpu * 1000 for tool in (self.opt, MLIR_OPT))
        row = [f"{oxide:.1f}", f"{mlir:.1f}", f"{oxide / mlir:.2f}"]
        table("Start-up, CPU ms", ["oxide-opt", "mlir-opt", "Ratio"], [row])

    def growth_of(self, name: str, shape: str) -> str:
        flags = [f"-passes={name}"] if name else []
        small, large = (measure([self.opt, self.input(shape, scale), *flags], 5) for scale in (0.1, 1.0))
        if large.was_stopped:
            return "stopped"
        return f"{large.cpu / small.cpu:.1f} / {large.megabytes / small.megabytes:.1f}"

    def growth(self) -> None:
        names = ["", *PIPELINES]
        table(
            "Ten times the input: growth of CPU time / peak memory",
            ["Pass", *GROWTH_SHAPES],
            ([name or "(none)", *(self.growth_of(name, shape) for shape in GROWTH_SHAPES)] for name in names),
        )

    def rust(self) -> None:
        kernels = sorted((ROOT / "bench" / "kernels").glob("*.rs"))
        costs: list[list[float]] = []
        for kernel in kernels:
            commands: list[Command] = [
                ["nvcc", "-ptx", "-arch=sm_90", kernel.with_suffix(".cu"), "-o", self.scratch / "k.ptx"],
                [self.ptxgen, kernel, "--arch=sm_90", "--frontend=llvm"],
                [self.ptxgen, kernel, "--arch=sm_90", "--frontend=mir"],
            ]
            costs.append([measure(command).cpu for command in commands])
        costs.append([statistics.geometric_mean(column) for column in zip(*costs, strict=True)])
        table(
            "Source to PTX, CPU s (ratio to nvcc)",
            ["Kernel", "nvcc -ptx", "--frontend=llvm", "--frontend=mir"],
            (
                [name, f"{nvcc:.2f}", *(f"{cpu:.2f} ({cpu / nvcc:.2f})" for cpu in ours)]
                for name, (nvcc, *ours) in zip([*(k.stem for k in kernels), "geometric mean"], costs, strict=True)
            ),
        )


# Each part, with the peer that it needs.
PARTS: dict[str, tuple[Callable[[Bench], None], str | None]] = {
    "peer": (Bench.peer, MLIR_OPT),
    "start-up": (Bench.start_up, MLIR_OPT),
    "growth": (Bench.growth, None),
    "rust": (Bench.rust, "nvcc"),
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--bin", type=Path, default=ROOT / "target" / "release")
    parser.add_argument("--only", choices=list(PARTS), action="append")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        for name in options.only or PARTS:
            part, peer = PARTS[name]
            if peer and not shutil.which(peer):
                print(f"\nSkipped '{name}': {peer} is not on PATH.")
            else:
                part(Bench(options.bin, Path(scratch)))


if __name__ == "__main__":
    main()
