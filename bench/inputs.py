"""Generates the MLIR programs that bench/tools.py times. `scale` 1.0 is about 200,000 lines."""

from collections.abc import Callable, Iterator

TILE = "memref<8x8xf32, strided<[64, 1], offset: ?>>"


def many_functions(scale: float) -> Iterator[str]:
    """Each function sums a tile of a matrix in a loop, through two stack slots."""
    for number in range(int(5_400 * scale)):
        yield f"""\
func.func @tile_sum{number}(%matrix: memref<64x64xf32>, %row: index, %limit: f32) -> f32 {{
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c8 = arith.constant 8 : index
  %zero = arith.constant 0.0 : f32
  %weight = arith.constant {number}.5 : f32
  %sum = memref.alloca() : memref<f32>
  %index = memref.alloca() : memref<index>
  memref.store %zero, %sum[] : memref<f32>
  memref.store %c0, %index[] : memref<index>
  %tile = memref.subview %matrix[%row, {number % 56}] [8, 8] [1, 1] : memref<64x64xf32> to {TILE}
  cf.br ^test
^test:
  %i = memref.load %index[] : memref<index>
  %more = arith.cmpi slt, %i, %c8 : index
  cf.cond_br %more, ^body, ^done
^body:
  %a = memref.load %tile[%i, %c0] : {TILE}
  %b = memref.load %tile[%c1, %i] : {TILE}
  %product = arith.mulf %a, %b : f32
  %scaled = arith.mulf %product, %weight : f32
  %large = arith.cmpf ogt, %scaled, %limit : f32
  cf.cond_br %large, ^clamp, ^add(%scaled : f32)
^clamp:
  memref.store %limit, %tile[%i, %i] : {TILE}
  cf.br ^add(%limit : f32)
^add(%term: f32):
  %old = memref.load %sum[] : memref<f32>
  %new = arith.addf %old, %term : f32
  memref.store %new, %sum[] : memref<f32>
  %next = arith.addi %i, %c1 : index
  memref.store %next, %index[] : memref<index>
  cf.br ^test
^done:
  %result = memref.load %sum[] : memref<f32>
  return %result : f32
}}
"""


def many_blocks(scale: float) -> Iterator[str]:
    """One function of 20,000 blocks and 10,000 slots: a chain of conditional updates."""
    slots = int(10_000 * scale)
    yield "func.func @chain(%out: memref<64xi32>, %v0: i32) -> i32 {\n"
    yield from (f"  %slot{n} = memref.alloca() : memref<i32>\n" for n in range(slots))
    for n in range(slots):
        yield f"""\
  %k{n} = arith.constant {n} : i32
  %at{n} = arith.constant {n % 64} : index
  %in{n} = memref.load %out[%at{n}] : memref<64xi32>
  %mixed{n} = arith.xori %in{n}, %v{n} : i32
  %masked{n} = arith.ori %mixed{n}, %k{n} : i32
  memref.store %masked{n}, %slot{n}[] : memref<i32>
  %less{n} = arith.cmpi slt, %mixed{n}, %k{n} : i32
  cf.cond_br %less{n}, ^update{n}, ^join{n}
^update{n}:
  %old{n} = memref.load %slot{n}[] : memref<i32>
  %square{n} = arith.muli %old{n}, %old{n} : i32
  %new{n} = arith.addi %square{n}, %k{n} : i32
  memref.store %new{n}, %slot{n}[] : memref<i32>
  memref.store %new{n}, %out[%at{n}] : memref<64xi32>
  cf.br ^join{n}
^join{n}:
  %got{n} = memref.load %slot{n}[] : memref<i32>
  %half{n} = arith.shrui %got{n}, %v0 : i32
  %v{n + 1} = arith.subi %half{n}, %v{n} : i32
"""
    yield f"  return %v{slots} : i32\n}}\n"


def one_block(scale: float) -> Iterator[str]:
    """One block of 200,000 ops."""
    steps = int(20_000 * scale)
    yield "func.func @line(%matrix: memref<64x64xf32>, %row: index, %v0: f32) -> f32 {\n"
    for n in range(steps):
        yield f"""\
  %at{n} = arith.constant {n % 8} : index
  %k{n} = arith.constant {n}.0 : f32
  %slot{n} = memref.alloca() : memref<f32>
  %tile{n} = memref.subview %matrix[%row, {n % 56}] [8, 8] [1, 1] : memref<64x64xf32> to {TILE}
  %in{n} = memref.load %tile{n}[%at{n}, %at{n}] : {TILE}
  %scaled{n} = arith.mulf %in{n}, %k{n} : f32
  memref.store %scaled{n}, %slot{n}[] : memref<f32>
  %got{n} = memref.load %slot{n}[] : memref<f32>
  %v{n + 1} = arith.addf %got{n}, %v{n} : f32
  memref.store %v{n + 1}, %matrix[%row, %at{n}] : memref<64x64xf32>
"""
    yield f"  return %v{steps} : f32\n}}\n"


def wide_ops(scale: float) -> Iterator[str]:
    """A call, a branch and a block that each have 50,000 operands, results or arguments."""
    numbers = range(int(50_000 * scale))
    types = ", ".join("i32" for _ in numbers)

    def each(form: str) -> str:
        return ", ".join(form.format(n) for n in numbers)

    yield f"func.func private @callee({types}) -> ({types})\n"
    yield f"func.func @wide({each('%a{}: i32')}) -> ({types}) {{\n"
    yield f"  %r:{len(numbers)} = call @callee({each('%a{}')}) : ({types}) -> ({types})\n"
    yield f"  cf.br ^next({each('%r#{}')} : {types})\n^next({each('%b{}: i32')}):\n"
    yield from (f"  %s{n} = arith.addi %a{n}, %b{n} : i32\n" for n in numbers)
    yield f"  return {each('%s{}')} : {types}\n}}\n"


SHAPES: dict[str, Callable[[float], Iterator[str]]] = {
    "many functions": many_functions,
    "many blocks": many_blocks,
    "one block": one_block,
}
# These are timed only against their own smaller selves.
GROWTH_SHAPES = SHAPES | {"wide ops": wide_ops}
