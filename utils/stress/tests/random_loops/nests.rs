//! Random nests of affine loops over three matrices, which may be one buffer or overlapping parts of it.

use fastrand::Rng;

/// Each counter is from 2 to 9, and each of these is then from 0 to 11.
const SUBSCRIPTS: [&str; 10] = [
    "%i",
    "%j",
    "%i - 1",
    "%j + 1",
    "%i + 2",
    "11 - %j",
    "%i floordiv 2",
    "(%i + %j) mod 12",
    "3",
    "%j - 2",
];
const RANGES: [&str; 5] = ["2 to 10", "2 to 10", "2 to 10", "2 to 10 step 3", "3 to 9"];

fn element(rng: &mut Rng) -> String {
    let [row, column] = [0, 1].map(|usual| {
        SUBSCRIPTS[if rng.u8(..4) > 0 { usual } else { rng.usize(..SUBSCRIPTS.len()) }]
    });
    format!("%m{}[{row}, {column}] : !m", rng.u8(..3))
}

fn nest(rng: &mut Rng) -> String {
    let [outer, inner] = [(); 2].map(|()| RANGES[rng.usize(..RANGES.len())]);
    let inner = if rng.u8(..8) == 0 { "2 to affine_map<(i) -> (i + 1)>(%i)" } else { inner };
    let [x, y, target] = [(); 3].map(|()| element(rng));
    format!(
        "affine.for %i = {outer} {{ affine.for %j = {inner} {{
          %x = affine.load {x}
          %y = affine.load {y}
          %scaled = arith.muli %x, %three : i32
          %sum = arith.addi %scaled, %y : i32
          affine.store %sum, {target}
        }} }}\n"
    )
}

/// The text has a function `@work`, which gives a hash of the buffers.
pub(crate) fn program(rng: &mut Rng) -> String {
    let nests: String = (0..rng.usize(1..5)).map(|_| nest(rng)).collect();
    let view = |(at, rng): (u8, &mut Rng)| {
        let (buffer, offset) = (if rng.u8(..5) > 0 { at } else { 0 }, rng.u8(..2));
        let sharp = format!("memref<12x12xi32, strided<[12, 1], offset: {}>>", 12 * offset);
        format!(
            "%s{at} = memref.subview %b{buffer}[{offset}, 0] [12, 12] [1, 1] : !b to {sharp}
            %m{at} = memref.cast %s{at} : {sharp} to !m\n"
        )
    };
    let views: String = (0..3).map(|at| view((at, &mut *rng))).collect();
    let work = if rng.bool() {
        &nests
    } else {
        "call @nests(%m0, %m1, %m2, %three) : (!m, !m, !m, i32) -> ()"
    };
    format!(
        "!b = memref<13x12xi32>
        !m = memref<12x12xi32, strided<[12, 1], offset: ?>>
        func.func private @nests(%m0: !m, %m1: !m, %m2: !m, %three: i32) {{
          {nests}
          return
        }}
        func.func private @new(%salt: i32) -> !b {{
          %b = memref.alloc() : !b
          affine.for %i = 0 to 156 {{
            %at = arith.index_cast %i : index to i32
            %x = arith.xori %at, %salt : i32
            affine.store %x, %b[%i floordiv 12, %i mod 12] : !b
          }}
          return %b : !b
        }}
        func.func private @hash(%first: i32, %b: !b) -> i32 {{
          %prime = arith.constant 31 : i32
          %all = affine.for %i = 0 to 156 iter_args(%hash = %first) -> i32 {{
            %x = affine.load %b[%i floordiv 12, %i mod 12] : !b
            %scaled = arith.muli %hash, %prime : i32
            %sum = arith.addi %scaled, %x : i32
            affine.yield %sum : i32
          }}
          memref.dealloc %b : !b
          return %all : i32
        }}
        func.func @work() -> i32 {{
          %three = arith.constant 3 : i32
          %five = arith.constant 5 : i32
          %nine = arith.constant 9 : i32
          %b0 = call @new(%three) : (i32) -> !b
          %b1 = call @new(%five) : (i32) -> !b
          %b2 = call @new(%nine) : (i32) -> !b
          {views}
          {work}
          %h1 = call @hash(%three, %b0) : (i32, !b) -> i32
          %h2 = call @hash(%h1, %b1) : (i32, !b) -> i32
          %h3 = call @hash(%h2, %b2) : (i32, !b) -> i32
          return %h3 : i32
        }}"
    )
}
