#!/usr/bin/env python3
"""Counts the SASS of each Rust kernel in bench/kernels beside that of its CUDA C++ twin.

The hot path is the innermost loops, per unit of work, or the whole kernel if no loop does any.
Work is what unrolling leaves unchanged: float operations, and words of global memory moved.
The tensor-core kernels of examples/gemm are counted by their main loops instead.
These are counts of instructions, not times.
"""

import argparse
import math
import re
import shutil
import statistics
import subprocess
import sys
import tempfile
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
ARCH = "-arch=sm_90"
HOPPER = "-arch=sm_90a"
PTXAS = ("ptxas", "-v")
NVCC = ("nvcc", "-cubin", "-Xptxas", "-v")
# Each main loop of examples/gemm: its kernel, the op that marks it, and how many of those one step along K has.
MAIN_LOOPS = [("gemm_mma", "HMMA", 32), ("gemm_wgmma", "HGMMA", 4), ("gemm_wgmma", "UTMALDG", 2)]
FLOAT_WORK = {"FFMA": 2, "DFMA": 2, "FADD": 1, "DADD": 1, "FMUL": 1, "DMUL": 1, "FMNMX": 1}
INSTRUCTION = re.compile(r"\s+/\*[0-9a-f]+\*/\s+(?P<guard>@\S+)?\s*(?P<name>[\w.]+)(?P<rest>.*);")

# Float operations, words loaded and words stored.
Work = tuple[int, int, int]


@dataclass(frozen=True)
class Instruction:
    op: str
    work: Work
    target: int | None
    falls_through: bool


@dataclass(frozen=True)
class PathCost:
    instructions: int = 0
    work: Work = (0, 0, 0)

    def through(self, instruction: Instruction, cost: int) -> "PathCost":
        floats, loads, stores = (a + b for a, b in zip(self.work, instruction.work, strict=True))
        return PathCost(self.instructions + cost, (floats, loads, stores))

    def rank(self) -> tuple[int, int]:
        """Prefers the path with the most work, which leaves out traps and early exits."""
        return sum(self.work), -self.instructions


@dataclass(frozen=True)
class Figures:
    code: list[Instruction]
    registers: int
    stack_bytes: int


def output_of(*command: str | Path) -> str:
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    if done.returncode != 0:
        sys.exit(f"{command[0]} failed:\n{done.stderr}")
    return done.stdout + done.stderr


def decode(listing: str) -> list[Instruction]:
    rows: list[re.Match[str]] = []
    labels: dict[str, int] = {}
    for line in listing.splitlines():
        if line.endswith(":"):
            labels[line[:-1].strip()] = len(rows)
        elif (row := INSTRUCTION.match(line)) and row["name"] != "NOP":
            rows.append(row)
    code = []
    for row in rows:
        op, *modifiers = row["name"].split(".")
        words = 4 if "128" in modifiers else 2 if "64" in modifiers else 1
        stores = words if op in ("STG", "ATOMG", "REDG") else 0
        work = (FLOAT_WORK.get(op, 0), words if op == "LDG" else 0, stores)
        label = re.search(r"`\((.+?)\)", row["rest"]) if op in ("BRA", "CALL") else None
        is_guarded = bool(row["guard"]) or (op == "BRA" and "," in row["rest"])
        falls_through = is_guarded or op not in ("BRA", "EXIT", "RET", "BPT")
        code.append(Instruction(op, work, labels.get(label[1]) if label else None, falls_through))
    # The listing ends in a branch to itself, which never runs.
    return code[:-1]


def cost(code: Sequence[Instruction], at: int) -> int:
    """One, and for a call the instructions of its callee too."""
    start = code[at].target
    if code[at].op != "CALL" or start is None:
        return 1
    return 2 + next((n for n, callee in enumerate(code[start:]) if callee.op == "RET"), 0)


def busiest_path(code: Sequence[Instruction], first: int, ends: set[int]) -> PathCost | None:
    """The path with the most work from `first` to one of `ends`, never branching backwards."""
    best: dict[int, PathCost] = {}
    for at in range(max(ends), first - 1, -1):
        here = code[at]
        successors = [at + 1] if here.falls_through else []
        successors += [here.target] if here.op == "BRA" and here.target is not None else []
        paths = [best[to] for to in successors if to in best] + ([PathCost()] if at in ends else [])
        if paths:
            best[at] = max(paths, key=PathCost.rank).through(here, cost(code, at))
    return best.get(first)


def find_loops(code: Sequence[Instruction]) -> dict[tuple[int, int], PathCost]:
    """The first and last instruction of each loop, and its busiest path."""
    jumps = [(it.target, at) for at, it in enumerate(code) if it.op == "BRA"]
    spans = [(first, last) for first, last in jumps if first is not None and first <= last]
    return {span: path for span in spans if (path := busiest_path(code, span[0], {span[1]}))}


def main_loop(code: Sequence[Instruction], op: str) -> float:
    """All the instructions of the outermost loop that has this op, for each one. The cheapest copy counts."""
    loops = find_loops(code)
    outermost = [(a, b) for a, b in loops if not any(c <= a and b <= d for c, d in loops.keys() - {(a, b)})]
    bodies = [[it.op for it in code[first : last + 1]] for first, last in outermost]
    return min(len(body) / body.count(op) for body in bodies if op in body)


def hot_path(code: Sequence[Instruction]) -> float:
    loops = find_loops(code)
    # Loops with the same mix of work are copies of one, and the cheapest stands for them.
    cheapest: dict[tuple[int, ...], float] = {}
    for (first, last), path in loops.items():
        is_innermost = not any(first < a and b <= last for a, b in loops)
        if is_innermost and (copies := math.gcd(*path.work)):
            mix = tuple(part // copies for part in path.work)
            cheapest[mix] = min(cheapest.get(mix, math.inf), path.instructions / copies)
    if cheapest:
        return sum(cheapest.values()) / sum(map(sum, cheapest))
    whole = busiest_path(code, 0, {at for at, it in enumerate(code) if it.op == "EXIT"})
    return whole.instructions if whole else math.nan


def measure(assembler: Sequence[str | Path], scratch: Path) -> Figures:
    cubin = scratch / "kernel.cubin"
    log = output_of(*assembler, "-o", cubin)
    code = decode(output_of("nvdisasm", "-c", cubin))
    registers = max(map(int, re.findall(r"Used (\d+) registers", log)))
    stack_bytes = max(map(int, re.findall(r"(\d+) bytes stack frame", log)))
    return Figures(code, registers, stack_bytes)


def print_table(kernels: Path, ptxgen: Sequence[str | Path]) -> None:
    print("| Kernel | Hot path, times nvcc's | Registers | Instructions |\n|---|---|---|---|")
    ratios = []
    with tempfile.TemporaryDirectory() as folder:
        scratch = Path(folder)
        ptx = scratch / "kernel.ptx"
        for source in sorted(kernels.glob("*.rs")):
            output_of(*ptxgen, source, ARCH, "-o", ptx)
            ours = measure([*PTXAS, ARCH, ptx], scratch)
            twin = measure([*NVCC, ARCH, source.with_suffix(".cu")], scratch)
            ratios.append(hot_path(ours.code) / hot_path(twin.code))
            counts = f"{ours.registers} / {twin.registers} | {len(ours.code)} / {len(twin.code)}"
            print(f"| {source.stem} | {ratios[-1]:.2f} | {counts} |", flush=True)
    print(f"| geometric mean | {statistics.geometric_mean(ratios):.2f} | | |")


def print_gemm_table(ptxgen: Path, frontends: Sequence[str]) -> None:
    print("| Kernel | Loop with | Front end | Main loop | Times nvcc's | Registers | Stack bytes |")
    print("|---|---|---|---|---|---|---|")
    with tempfile.TemporaryDirectory() as folder:
        scratch = Path(folder)
        for frontend in frontends:
            output_of(
                ptxgen, ROOT / "examples/gemm", f"--frontend={frontend}", HOPPER, "-o", scratch / f"{frontend}.ptx"
            )
        for kernel, op, per_step in MAIN_LOOPS:
            twin = measure([*NVCC, HOPPER, ROOT / f"bench/kernels/gemm/{kernel}.cu"], scratch)
            for frontend in frontends:
                ours = measure([*PTXAS, HOPPER, f"--entry={kernel}", scratch / f"{frontend}.ptx"], scratch)
                loop, twin_loop = (per_step * main_loop(it.code, op) for it in (ours, twin))
                loops = f"{loop:.4g} / {twin_loop:.4g} | {loop / twin_loop:.2f}"
                counts = f"{ours.registers} / {twin.registers} | {ours.stack_bytes} / {twin.stack_bytes}"
                print(f"| {kernel} | `{op}` | {frontend} | {loops} | {counts} |", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--bin", type=Path, default=ROOT / "target/release")
    parser.add_argument("--frontend", choices=["auto", "mir", "llvm"], default="auto")
    options = parser.parse_args()
    if missing := [tool for tool in ("nvcc", "ptxas", "nvdisasm") if not shutil.which(tool)]:
        sys.exit(f"the table of generated code needs {', '.join(missing)} on PATH")

    for folder in ("bench/kernels", "bench/kernels/more", "bench/kernels/tiled"):
        print(f"\nGenerated code for sm_90, {folder}: Oxide with its checks / nvcc without\n")
        print_table(ROOT / folder, [options.bin / "oxide-ptxgen", f"--frontend={options.frontend}"])
    print("\nGenerated code for sm_90a, examples/gemm: Oxide / nvcc\n")
    print_gemm_table(
        options.bin / "oxide-ptxgen", ["llvm", "mir"] if options.frontend == "auto" else [options.frontend]
    )


if __name__ == "__main__":
    main()
