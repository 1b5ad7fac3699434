//! Random Rust kernels that index slices in loops, for holding the passes on checks to account.
//!
//! Their arithmetic wraps and their indices may be anything, but every loop is short as long as
//! `count` and the slices `a` and `b` are.

use fastrand::Rng;

/// Every kernel's parameters.
const PARAMETERS: &str = "a: &[u32], b: &[u32], huge: &[u8], count: usize, n: usize, m: usize, p: u32, q: i32, mut out: DisjointSlice<u32>";

/// A file of `count` kernels, `k0` and so on.
pub fn random_kernels(rng: &mut Rng, count: usize) -> String {
    let mut text =
        "#![allow(warnings, arithmetic_overflow, unconditional_panic)]\nuse oxide_device::*;\nuse core::sync::atomic::{AtomicU32, Ordering::Relaxed};\n"
            .to_owned();
    for number in 0..count {
        let body = random_loops(rng, 2);
        text += &format!(
            "#[kernel]\npub fn k{number}({PARAMETERS}) {{\nlet t = thread::index_1d().get();\nlet mut sum = 1u32;\nlet tally = AtomicU32::new(0);\n\
             {body}*out.get_mut(thread::index_1d()).unwrap() = sum;\n}}\n"
        );
    }
    text
}

/// The statements of such a kernel, nested up to `depth`. They use its parameters, `t`, `sum` and
/// `tally`, and may return.
pub fn random_loops(rng: &mut Rng, depth: u32) -> String {
    Maker { rng, counters: 0 }.block(depth)
}

struct Maker<'a> {
    rng: &'a mut Rng,
    /// How many of `i0`, `i1` and so on are in scope.
    counters: usize,
}

impl Maker<'_> {
    fn pick(&mut self, choices: &[&'static str]) -> &'static str {
        choices[self.rng.usize(..choices.len())]
    }

    fn short(&mut self) -> &'static str {
        self.pick(&["count", "count", "a.len()", "b.len()", "3usize", "(count / 2)"])
    }

    /// A `usize`.
    fn number(&mut self, depth: u32) -> String {
        if depth == 0 || self.rng.u8(..4) == 0 {
            return match self.rng.bool() && self.counters > 0 {
                true => format!("i{}", self.rng.usize(..self.counters)),
                false => self
                    .pick(&[
                        "n",
                        "m",
                        "t",
                        "count",
                        "(p as usize)",
                        "(q as usize)",
                        "1usize",
                        "2usize",
                    ])
                    .into(),
            };
        }
        let (x, y) = (self.number(depth - 1), self.number(depth - 1));
        let narrow = self.pick(&["u32", "u32", "i32", "u8"]);
        match self.rng.u8(..15) {
            0..=3 => format!("({x} + {y})"),
            4 | 5 => format!("({x} - {y})"),
            6 | 7 => format!("({x} * {y})"),
            8 => {
                format!("({x} {})", self.pick(&["/ 2", "% 5", ">> 1", "<< 2", "& 7", "| 1", "^ 1"]))
            }
            9 => format!("{x}.{}({y})", self.pick(&["min", "max", "saturating_sub"])),
            10 => format!("({x} as {narrow} as usize)"),
            11..=13 => format!(
                "(({x} as {narrow} {} {y} as {narrow}) as usize)",
                self.pick(&["+", "+", "-", "*"])
            ),
            _ => format!("(a[{x} & 3] as {narrow} as usize)"),
        }
    }

    fn block(&mut self, depth: u32) -> String {
        (0..self.rng.usize(1..=3)).map(|_| self.statement(depth)).collect()
    }

    fn statement(&mut self, depth: u32) -> String {
        let (x, y) = (self.number(2), self.number(1));
        let test = format!("{x} {} {y}", self.pick(&["<", "<=", "==", "!=", ">"]));
        match self.rng.u8(if depth == 0 { 0..6 } else { 0..13 }) {
            0..=3 => {
                format!("sum = sum * 31 + {}[{x}] as u32;\n", self.pick(&["a", "a", "b", "huge"]))
            }
            4 => format!(
                "sum ^= {}.get({x}).map_or(5, |&it| it as u32);\n",
                self.pick(&["a", "huge"])
            ),
            5 if self.counters > 0 => {
                format!("if {test} {{ {}; }}\n", self.pick(&["break", "continue", "return"]))
            }
            5 => format!("if {test} {{ return; }}\n"),
            6 => format!("if {test} {{\n{}}}\n", self.block(depth - 1)),
            _ => {
                let head = self.loop_head();
                self.counters += 1;
                let body = self.block(depth - 1);
                self.counters -= 1;
                format!("{head}\n{body}}}\n")
            }
        }
    }

    fn loop_head(&mut self) -> String {
        let (i, any, short) = (format!("i{}", self.counters), self.number(1), self.short());
        let step = self.pick(&["2", "4", "n", "p as usize", "t + 1"]);
        let narrow = self.pick(&["u32", "i32", "u8"]);
        match self.rng.u8(..15) {
            0 | 1 => format!("for {i} in 0..{short} {{"),
            2 => format!("for {i} in {any}..{any} + {short} {{"),
            3 => format!("for {i} in {any}..={short} {{"),
            4 => format!(
                "for {i} in ({any}..{any} + {short}){} {{",
                self.pick(&[".rev()", ".rev().step_by(2)", ".skip(m)"])
            ),
            5 => format!("for {i} in ({any}..{short}).step_by({step}) {{"),
            6 => format!("for {i} in ({any}..{any}.saturating_add({short})).step_by({step}) {{"),
            7 => format!(
                "for ({i}, it) in a.iter().enumerate().skip({any}).step_by({step}) {{ sum += it;"
            ),
            8 => format!(
                "for {i} in {any} as {narrow}..{any} as {narrow} + {short} as {narrow} {{ let {i} = {i} as usize;"
            ),
            9 => format!(
                "let mut left = {short}; while left > 0 {{ left -= 1; let {i} = {any} + left;"
            ),
            10 => format!(
                "for {i} in {any} as {narrow}..=({any} as {narrow}).saturating_add({short} as {narrow}) {{ let {i} = {i} as usize;"
            ),
            11 => format!(
                "for {i} in ({any} as {narrow}).max({narrow}::MAX - 9)..={narrow}::MAX {{ let {i} = {i} as usize & 15;"
            ),
            12 => format!("let mut half = {any}; while half > 0 {{ let {i} = half; half /= 2;"),
            13 => format!(
                "let (mut low, mut high) = ({any} / 2, {}); let mut most = 70; while low < high && most > 0 {{ let {i} = (low + high) / 2; most -= 1; if sum & 4 == 0 {{ low = {i} + 1 }} else {{ high = {i} }}",
                self.pick(&["a.len()", "huge.len()", "n", "m"])
            ),
            _ => format!(
                "for {i} in ({any}..{any}.saturating_add({short})).step_by({step}) {{ sum += tally.fetch_add({i} as u32, Relaxed);"
            ),
        }
    }
}
