#!/usr/bin/env python3
"""Measures what `offload` makes of models and of a matmul, and prints Markdown tables."""

import argparse
import json
import re
import tempfile
from collections.abc import Iterator
from pathlib import Path

import sass

from tools import ROOT, measure, table

MATMUL = ROOT / "bench" / "kernels" / "offload" / "matmul.mlir.in"
OFFLOAD = "-passes=offload"
LAYER = """\
  %p{n} = linalg.matmul ins(%x{m}, %w : !t, !t) outs(%zeros : !t) -> !t
  %s{n} = linalg.add ins(%p{n}, %x{m} : !t, !t) outs(%empty : !t) -> !t
  %x{n} = linalg.softmax dimension(1) ins(%s{n} : !t) outs(%empty : !t) -> !t
"""


def launches(tools: Path) -> Iterator[list[str]]:
    for path in sorted((ROOT / "test" / "corpus" / "loops").glob("*.mlir")):
        if theirs := re.search(r"// LAUNCHES: (\d+)", path.read_text()):
            offloaded = sass.output_of(tools / "oxide-opt", OFFLOAD, path)
            model = offloaded.partition("func.func @model(")[2].partition("\n  }")[0]
            yield [path.stem, str(model.count("gpu.launch_func")), theirs[1]]


def matmul(tools: Path, scratch: Path, side: int) -> list[str]:
    source, ptx, profile = scratch / "matmul.mlir", scratch / "matmul.ptx", scratch / "profile.jsonl"
    source.write_text(MATMUL.read_text().replace("SIDE", str(side)))
    arguments = [f"--arg=f32[{side}x{side}]"] * 2
    sass.output_of(tools / "oxide-run", source, "--call=matmul", *arguments, "--quiet", f"--profile={profile}")
    sectors = json.loads(profile.read_text())["global_load_sectors"]
    sass.output_of(tools / "oxide-ptxgen", source, sass.ARCH, "-o", ptx)
    figures = sass.measure([*sass.PTXAS, sass.ARCH, ptx], scratch)
    return [f"{it:,}" for it in (side, sectors, figures.registers, figures.stack_bytes)]


def network(layers: int) -> str:
    body = "".join(LAYER.format(m=at, n=at + 1) for at in range(layers))
    return f"""\
!t = tensor<96x96xf32>
func.func @model(%x0: !t, %w: !t) -> !t {{
  %zeros = arith.constant dense<0.0> : !t
  %empty = tensor.empty() : !t
{body}  return %x{layers} : !t
}}
"""


def growth(name: str, command: list[str | Path], scratch: Path, layers: int) -> list[str]:
    source, seconds = scratch / "network.mlir", []
    for count in (layers, 10 * layers):
        source.write_text(network(count))
        seconds.append(measure([*command, source]).cpu)
    return [name, str(layers), *(f"{it:.2f}" for it in seconds), f"{seconds[1] / seconds[0]:.1f}"]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--bin", type=Path, default=ROOT / "target" / "release")
    tools = parser.parse_args().bin
    table("Launches of each model", ["Model", "Oxide", "IREE"], launches(tools))
    with tempfile.TemporaryDirectory() as folder:
        scratch = Path(folder)
        header = ["Side", "Global sectors loaded", "Registers", "Stack bytes"]
        table("An f32 matmul", header, [matmul(tools, scratch, 512)])
        rows = [
            growth("`offload`", [tools / "oxide-opt", OFFLOAD], scratch, 50),
            growth("To PTX", [tools / "oxide-ptxgen"], scratch, 2),
        ]
        table("Compiling, CPU seconds", ["", "Layers", "Time", "With ten times the layers", "Ratio"], rows)


if __name__ == "__main__":
    main()
