#!/usr/bin/env python3
"""Times kernels under the sanitiser beside their plain runs, and prints a Markdown table.

A time is the least that `oxide-run --time` gives in several runs. Memory is what the sanitiser adds
to the process's peak, over the bytes of the buffers.
"""

import argparse
import os
import re
import subprocess
import tempfile
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from tools import ROOT, table

RUNS = 3


@dataclass
class Launch:
    flags: str
    buffer_bytes: int


def matmul(tiles: int, tile: int, sizes: str) -> Launch:
    """Of 256 columns, and this many tiles of rows."""
    lengths = [tiles * tile * 256, 256 * 256, tiles * tile * 256]
    buffers = " ".join(f"--arg f32[{length}]=all:1" for length in lengths)
    return Launch(f"--grid {256 // tile},{tiles} --block 16,16 {sizes} {buffers}", 4 * sum(lengths))


def reduction(blocks: int, per_thread: int) -> Launch:
    elements = blocks * 256 * per_thread
    return Launch(f"--grid {blocks} --block 256 --arg f32[{elements}]=all:1 --arg f32[1]", 4 * elements)


# Each has its file, its kernel, and its launch for one and for ten times the threads.
CASES: dict[str, tuple[str, str, Callable[[int], Launch]]] = {
    "tiled matmul": ("cpu/kernels.rs", "matmul", lambda scale: matmul(4 * scale, 16, "--arg u64:256")),
    "with register tiles": (
        "kernels/gemm_tiled.rs",
        "gemm_tiled",
        lambda scale: matmul(2 * scale, 64, "--arg u32:256 --arg u32:256"),
    ),
    "tree reduction": ("reductions.rs", "tree", lambda scale: reduction(400 * scale, 1)),
    "strided reduction": ("reductions.rs", "strided", lambda scale: reduction(50 * scale, 64)),
}


def measure(command: list[str]) -> tuple[float, int]:
    """The kernel's milliseconds, and the process's peak bytes."""
    results = []
    for _ in range(RUNS):
        with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as process:
            assert process.stderr
            said = process.stderr.read()
            _, status, usage = os.wait4(process.pid, 0)
        time = re.search(r": ([0-9.]+) ms", said)
        assert status == 0 and time, said
        results.append((float(time[1]), usage.ru_maxrss << 10))
    return min(results)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--bin", type=Path, default=ROOT / "target" / "release")
    tools = parser.parse_args().bin
    rows = []
    with tempfile.TemporaryDirectory() as folder:
        for name, (file, kernel, launch) in CASES.items():
            # rustc would have the highest peak.
            program = f"{folder}/{kernel}.mir"
            subprocess.run(
                [tools / "oxide-translate", "--from-rustc", ROOT / "bench" / file, "--print-locations", "-o", program],
                check=True,
            )
            for device in ["cpu", "virtual"]:
                run = [str(tools / "oxide-run"), program, "--kernel", kernel, f"--device={device}", "--quiet", "--time"]
                small, large = launch(1), launch(10)
                plain, plain_bytes = measure([*run, *large.flags.split()])
                watched, watched_bytes = measure([*run, *large.flags.split(), "--sanitize"])
                tenth, _ = measure([*run, *small.flags.split(), "--sanitize"])
                figures = [
                    plain,
                    watched,
                    watched / plain,
                    (watched_bytes - plain_bytes) / large.buffer_bytes,
                    watched / tenth,
                ]
                rows.append([name, device, *(f"{figure:.1f}" for figure in figures)])
    table(
        "The sanitiser",
        ["kernel", "device", "plain, ms", "sanitised, ms", "ratio", "bytes for each byte", "ten times the threads"],
        rows,
    )


if __name__ == "__main__":
    main()
