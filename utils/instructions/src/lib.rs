//! Makes a kernel of a table of PTX instruction cases, and judges its results.
//!
//! The table is test/lit/ptx-reader/Inputs/instructions.txt, whose header gives its format. The
//! kernel `cases(rows, count)` runs one case on each thread. It reads its inputs from memory, so
//! that no compiler folds them.

use std::fmt::Write;

/// The 64-bit words of one case in the kernel's buffer: four inputs, the number of the form, the
/// result, and 16 bytes of scratch space.
pub const ROW_WORDS: usize = 8;
/// Where a row has its result.
pub const RESULT_WORD: usize = 5;
/// The most threads that a block of the kernel may have.
pub const BLOCK: usize = 64;

/// The prefix of each kind of register, and its bits.
const REGISTERS: [(char, u32); 4] = [('p', 1), ('h', 16), ('r', 32), ('d', 64)];

/// An instruction with its operands, or a few of them.
#[derive(Clone, Debug)]
pub struct Form {
    pub text: String,
    pub cases: Vec<Case>,
}

#[derive(Clone, Debug)]
pub struct Case {
    /// Its line in the table.
    pub line: usize,
    pub inputs: Vec<u64>,
    pub expected: u64,
    pub latitude: Latitude,
}

/// How far the ISA lets a GPU differ from the expected result.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Latitude {
    Exact,
    /// The expected result is the correctly rounded one, and the ISA gives a bound.
    Approximate,
    /// The expected result is Oxide's choice.
    Open,
}

pub fn parse(table: &str) -> Result<Vec<Form>, String> {
    let (mut forms, mut group) = (Vec::<Form>::new(), 0);
    for (text, line) in table.lines().zip(1..) {
        if text.trim().is_empty() || text.starts_with('#') {
            continue;
        }
        if text.starts_with(' ') {
            let case = parse_case(text, line).ok_or(format!("line {line} is not a case"))?;
            forms[group..].iter_mut().for_each(|form| form.cases.push(case.clone()));
            continue;
        }
        if forms.last().is_some_and(|last| !last.cases.is_empty()) {
            group = forms.len();
        }
        forms.push(Form { text: text.into(), cases: Vec::new() });
    }
    Ok(forms)
}

fn parse_case(text: &str, line: usize) -> Option<Case> {
    let hex = |word| u64::from_str_radix(word, 16).ok();
    let (inputs, outcome) = text.split_once("->")?;
    let inputs: Vec<u64> = inputs.split_whitespace().map(hex).collect::<Option<_>>()?;
    let (expected, latitude) = match outcome.split_whitespace().collect::<Vec<_>>()[..] {
        [expected] => (expected, Latitude::Exact),
        [expected, "approximate"] => (expected, Latitude::Approximate),
        [expected, "open"] => (expected, Latitude::Open),
        _ => return None,
    };
    (inputs.len() <= 4).then_some(Case { line, inputs, expected: hex(expected)?, latitude })
}

impl Form {
    /// The first instruction's opcode and modifiers, such as `add.rz.f32`.
    pub fn mnemonic(&self) -> &str {
        self.text.split(' ').next().unwrap_or_default()
    }

    fn uses(&self, register: &str) -> bool {
        self.text
            .split(|c: char| !c.is_ascii_alphanumeric() && c != '.')
            .any(|word| word.split('.').next() == Some(register))
    }

    /// Loads the inputs, runs the form and stores the result.
    fn body(&self) -> String {
        let (mut before, mut after) = (String::new(), String::new());
        for ((prefix, bits), number) in
            REGISTERS.into_iter().flat_map(|kind| (0..5).map(move |n| (kind, n)))
        {
            let register = format!("{prefix}{number}");
            if !self.uses(&register) {
                continue;
            }
            let place = format!("[row+{}]", 8 * if number == 0 { RESULT_WORD } else { number - 1 });
            _ = match (number, bits) {
                (0, 1) => {
                    writeln!(after, "  selp.b32 word, 1, 0, p0;\n  st.global.b32 {place}, word;")
                }
                (0, _) => writeln!(after, "  st.global.b{bits} {place}, {register};"),
                (_, 1) => writeln!(
                    before,
                    "  ld.global.b32 word, {place};\n  setp.ne.b32 {register}, word, 0;"
                ),
                _ => writeln!(before, "  ld.global.b{bits} {register}, {place};"),
            };
        }
        format!("{before}  {};\n{after}  ret;\n", self.text)
    }
}

/// The PTX of the kernel `cases`.
pub fn kernel(forms: &[Form]) -> String {
    let (count, row_bytes, scratch_bytes) = (forms.len(), 8 * ROW_WORDS, 16 * BLOCK);
    let mut text = format!(
        ".version 8.3
.target sm_90
.address_size 64

.visible .entry cases(.param .u64 rows, .param .u32 count) {{
  .shared .align 16 .b8 scratch[{scratch_bytes}];
  .reg .pred p<9>;
  .reg .b16 h<9>;
  .reg .b32 r<9>, s, word, index;
  .reg .b64 d<9>, g, row;
  .reg .b128 q<3>;
  mov.u32 word, %tid.x;
  mov.u32 s, scratch;
  mad.lo.u32 s, word, 16, s;
  mov.u32 r5, %ctaid.x;
  mov.u32 r6, %ntid.x;
  mad.lo.u32 index, r5, r6, word;
  ld.param.u32 word, [count];
  setp.ge.u32 p5, index, word;
  @p5 ret;
  ld.param.u64 row, [rows];
  cvta.to.global.u64 row, row;
  mad.wide.u32 row, index, {row_bytes}, row;
  add.u64 g, row, 48;
  ld.global.u32 index, [row+32];
forms: .branchtargets form<{count}>;
  brx.idx index, forms;
"
    );
    for (number, form) in forms.iter().enumerate() {
        _ = write!(text, "form{number}:\n{}", form.body());
    }
    text + "}\n"
}

/// The kernel's buffer: a row for each case of each form, in order.
pub fn rows(forms: &[Form]) -> Vec<u64> {
    let row = |case: &Case, form| {
        let mut row = [0; ROW_WORDS];
        row[..case.inputs.len()].copy_from_slice(&case.inputs);
        row[4] = form;
        row
    };
    let forms = forms.iter().zip(0..);
    forms
        .flat_map(|(form, number)| form.cases.iter().flat_map(move |case| row(case, number)))
        .collect()
}

/// Each case with its result, given the buffer after the kernel ran.
pub fn results<'a>(
    forms: &'a [Form],
    rows: &'a [u64],
) -> impl Iterator<Item = (&'a Form, &'a Case, u64)> {
    let cases = forms.iter().flat_map(|form| form.cases.iter().map(move |case| (form, case)));
    cases
        .zip(rows.chunks_exact(ROW_WORDS))
        .map(|((form, case), row)| (form, case, row[RESULT_WORD]))
}
