//! Random statements in which a block's threads work together. The block is one warp.
//!
//! All threads reach each of these, and a barrier lies between a write and another thread's read.

use super::expressions::Generator;
use super::statements::{Kind, mix};

pub(super) const KINDS: [Kind; 4] = [
    ("shared memory", 3, Generator::shared_reads),
    ("shared references", 4, Generator::shared_references),
    ("barriers in a loop", 2, Generator::shared_rounds),
    ("warp", 4, Generator::warp),
];

impl Generator {
    /// Fills a shared array, and brings it into scope as the slice `tile`.
    fn fill_tile(&mut self) -> String {
        let ty = self.integer_type();
        let (value, position) =
            (self.expression(ty, 1), self.pick(&["t", "t", "31 - t", "(t * 5 + 3) % 32", "t ^ 1"]));
        self.slices.push(("tile".into(), ty));
        format!(
            "static mut TILE: SharedArray<{ty}, 32> = SharedArray::UNINIT;\nlet value = {value};\n\
             unsafe {{ TILE[{position}] = value }};\nthread::sync_threads();\n\
             let tile = unsafe {{ core::slice::from_raw_parts(TILE.as_ptr(), 32) }};\n"
        )
    }

    fn shared_reads(&mut self, depth: u32) -> String {
        let fill = self.fill_tile();
        // The tile is then the only slice to choose.
        let others: Vec<_> = self.slices.drain(..self.slices.len() - 1).collect();
        let reads = mix(&format!("tile[{} % 32]", self.leaf("usize")), self.slices[0].1)
            + &self.nested(depth);
        self.slices.splice(..0, others);
        fill + &reads
    }

    fn shared_references(&mut self, depth: u32) -> String {
        self.fill_tile() + &self.references(depth)
    }

    /// One test on both sides of a barrier tempts a compiler to copy the barrier.
    fn shared_rounds(&mut self, _: u32) -> String {
        let (ty, test) = (self.integer_type(), self.condition(0));
        let (first, rounds) =
            (self.leaf(ty), self.pick(&["2", "p as usize & 3", "r as usize % 3"]));
        let (other, value) =
            (self.pick(&["t ^ 1 << round", "(t + round + 1) % 32"]), self.variable(ty));
        let next = self.expression(ty, 1);
        format!(
            "static mut TILE: SharedArray<{ty}, 32> = SharedArray::UNINIT;\nlet (first, test) = ({first}, {test});\n\
             unsafe {{ TILE[t] = first }};\nfor round in 0..{rounds} {{\nthread::sync_threads();\n\
             let {value} = if test {{ unsafe {{ TILE[{other}] }} }} else {{ first }};\n{}thread::sync_threads();\n\
             if test {{ let next = {next}; unsafe {{ TILE[t] += next }}; }}\n}}\n",
            mix(&value, ty)
        )
    }

    fn warp(&mut self, depth: u32) -> String {
        let (test, diverges) = (self.condition(1), self.one_in(2));
        let (call, ty) = match self.rng.u8(..if diverges { 7 } else { 11 }) {
            0 => (format!("ballot_sync(mask, {})", self.condition(1)), "u32"),
            1 => (
                format!("{}_sync(mask, {})", self.pick(&["all", "any"]), self.condition(1)),
                "bool",
            ),
            2 => (format!("match_any_i64_sync(mask, {})", self.expression("u64", 1)), "u32"),
            3 | 4 => (
                format!(
                    "redux_sync_{}(mask, {})",
                    self.pick(&["add", "max_u32"]),
                    self.expression("u32", 1)
                ),
                "u32",
            ),
            5 => (format!("redux_sync_min_i32(mask, {})", self.expression("i32", 1)), "i32"),
            6 => (
                format!(
                    "shuffle_u64_sync(mask, {}, mask.trailing_zeros())",
                    self.expression("u64", 1)
                ),
                "u64",
            ),
            _ => {
                let lane = if self.one_in(2) { self.leaf("u32") } else { self.constant("u32") };
                let mode = self.pick(&["", "_up", "_down", "_xor"]);
                (format!("shuffle{mode}({}, {lane} & 31)", self.expression("u32", 1)), "u32")
            }
        };
        let name = self.variable(ty);
        let rest = format!("let {name} = warp::{call};\n{}", mix(&name, ty));
        match diverges {
            true => format!(
                "let test = {test};\nlet mask = warp::ballot(test);\nif test {{\n{rest}}}\n"
            ),
            false => format!(
                "let (mask, test) = (!0u32, {test});\nif test {{ h += 3; }}\n{rest}if test {{\n{}}}\n",
                self.nested(depth)
            ),
        }
    }
}
