#!/usr/bin/env python3
"""Tries the first RUN line of each of MLIR's own tests with oxide-opt, and prints a Markdown table.

A line's flags are accepted if each `mlir-opt` in it, given an empty input, has no usage error.
It passes if it succeeds as it is written, with Oxide's tools for `mlir-opt` and `FileCheck`.
"""

import argparse
import itertools
import os
import re
import shlex
import subprocess
import tempfile
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from tools import ROOT, table

# The tests of Oxide's dialects, of the conversions between them, and of the core.
DIALECTS = "Affine Arith Bufferization Builtin ControlFlow Func GPU LLVMIR Linalg Math MemRef SCF Tensor UB"
CONVERSIONS = """AffineToStandard ArithToLLVM ControlFlowToLLVM FuncToLLVM GPUToNVVM MathToLLVM MemRefToLLVM
    ReconcileUnrealizedCasts SCFToControlFlow SCFToGPU TensorToLinalg UBToLLVM"""
FOLDERS = [
    *(f"Dialect/{name}" for name in DIALECTS.split()),
    *(f"Conversion/{name}" for name in CONVERSIONS.split()),
    *("IR", "Pass", "Transforms"),
]
# Passes that exist only to test MLIR itself, and the interpreter of its transform dialect.
INTERNAL = re.compile(r"(?<![=\w])test-(?!convergence|analysis-only)|transform-")
USAGE_ERROR = 2


@dataclass
class Outcome:
    is_internal: bool
    is_accepted: bool
    passes: bool


def first_run_line(test: Path) -> str:
    line = ""
    for part in re.findall(r"RUN:(.*)", test.read_text(errors="replace")):
        line += part.strip().removesuffix("\\") + " "
        if not part.rstrip().endswith("\\"):
            break
    return line


def flags_of_each_opt(line: str) -> Iterator[list[str]]:
    lexer = shlex.shlex(line.replace("2>&1", ""), posix=True, punctuation_chars=True)
    lexer.whitespace_split, lexer.commenters = True, ""
    for word in lexer:
        if word == "mlir-opt":
            words = itertools.takewhile(lambda it: it not in ("|", "<", ">", ";", "&&"), lexer)
            yield [it for it in words if it != "%s"]


def outcome(test: Path, scratch: Path) -> Outcome | None:
    line = first_run_line(test).replace("%t", "out")
    commands = list(flags_of_each_opt(line))
    if not commands:
        return None
    environment = {**os.environ, "PATH": f"{scratch}:{os.environ['PATH']}", "OXIDE_FILECHECK_ALLOW_MISSING_COLON": "1"}

    def status(*command: str) -> int:
        done = subprocess.run(command, check=False, input=b"", capture_output=True, cwd=scratch, env=environment)
        return done.returncode

    is_accepted = all(status("mlir-opt", *flags) != USAGE_ERROR for flags in commands)
    script = line.replace("%s", shlex.quote(str(test))).replace("%S", shlex.quote(str(test.parent)))
    passes = is_accepted and status("bash", "-o", "pipefail", "-c", script) == 0
    return Outcome(any(INTERNAL.search(" ".join(flags)) for flags in commands), is_accepted, passes)


def row(name: str, outcomes: list[Outcome]) -> list[str]:
    counts = [sum(it.is_accepted for it in outcomes), sum(it.passes for it in outcomes)]
    return [name, str(len(outcomes)), *(f"{count} ({count / len(outcomes):.0%})" for count in counts)]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tests", type=Path, help="the folder mlir/test of LLVM's source")
    parser.add_argument("--bin", type=Path, default=ROOT / "target" / "release")
    arguments = parser.parse_args()
    tests = [test for folder in FOLDERS for test in (arguments.tests.resolve() / folder).rglob("*.mlir")]
    if not tests:
        parser.error(f"{arguments.tests} has none of MLIR's tests")
    with tempfile.TemporaryDirectory() as folder:
        scratch, tools = Path(folder), arguments.bin.resolve()
        (scratch / "mlir-opt").symlink_to(tools / "oxide-opt")
        (scratch / "FileCheck").symlink_to(tools / "oxide-filecheck")
        (scratch / "not").symlink_to(ROOT / "test" / "lit" / "bin" / "not")
        outcomes = [it for test in tests if (it := outcome(test, scratch))]
    public = [it for it in outcomes if not it.is_internal]
    rows = [row("All", outcomes), row("Without test passes and `transform`", public)]
    table("MLIR's RUN lines", ["Files", "Count", "Flags accepted", "The whole line passes"], rows)


if __name__ == "__main__":
    main()
