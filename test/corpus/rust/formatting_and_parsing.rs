// ARGS: --kernel formatting_and_parsing --grid 1 --block 1 --arg u64[4]=3,200,70000,18364758544493064720 --arg u64[16]
// IMPORT-FOR-PTX: --drop-panic-messages
// EXPECT: 15123263861254760092 10630333557009814156 13634843139927737680 17914991344614466644 0 5 9380914706062445 10241637672053710500 7761959404597637847 9501697075864157298 41 5652 5 3 4 7
// core::fmt into a buffer, integers parsed from text, and the methods of str and char.
#![no_std]

use core::fmt::{self, Write};
use core::hint::black_box;
use oxide_device::kernel;

struct Buffer {
    bytes: [u8; 160],
    used: usize,
}

impl Write for Buffer {
    fn write_str(&mut self, text: &str) -> fmt::Result {
        let free = self.bytes.get_mut(self.used..self.used + text.len()).ok_or(fmt::Error)?;
        free.copy_from_slice(text.as_bytes());
        self.used += text.len();
        Ok(())
    }
}

#[derive(Debug)]
#[allow(dead_code)]
enum Token<'a> {
    Word(&'a str),
    Span { from: i8, to: Option<char> },
}

fn hash(text: impl IntoIterator<Item = impl Into<u64>>) -> u64 {
    text.into_iter().fold(0, |hash, unit| hash.wrapping_mul(131).wrapping_add(unit.into()))
}

fn formatted(arguments: fmt::Arguments) -> u64 {
    let mut buffer = Buffer { bytes: [0; 160], used: 0 };
    buffer.write_fmt(arguments).map_or(0, |()| hash(buffer.bytes[..buffer.used].iter().copied()))
}

#[kernel]
pub fn formatting_and_parsing(input: &[u64], out: &mut [u64]) {
    let (three, seed) = (input[0] as usize, input[3]);
    let text = black_box("  Größe: 12,-7,x9; the QUICK brown fox jumps over the lazy dog 🦊 ");
    let tokens = [Token::Word("a\n\"é\""), Token::Span { from: -3, to: Some('\u{301}') }];
    let results = [
        formatted(format_args!("{seed} {seed:#x} {three:08b} {:+}", seed as i32)),
        formatted(format_args!("{:*^9}|{:>three$}|{:<5.2}", "é", three, "abc")),
        formatted(format_args!("{}", i128::from(seed as i64) << 60)),
        formatted(format_args!("{tokens:?} {:#?}", &tokens[1])),
        formatted(format_args!("{:200}", three)),
        text.split([' ', ',', ';']).filter_map(|word| word.parse::<i32>().ok()).sum::<i32>() as u64,
        u128::from_str_radix(black_box("zzzzzzzzzzzzzzzzzz"), 36)
            .map_or(0, |wide| (wide >> 40) as u64),
        hash(text.trim().chars().flat_map(char::to_uppercase)),
        hash(text.encode_utf16()),
        hash(text.split_whitespace().rev().map(|word| word.len() as u64)),
        text.chars().filter(|letter| letter.is_alphabetic()).count() as u64,
        (text.find("lazy").unwrap_or(0) * 100 + text.rfind("the").unwrap_or(0)) as u64,
        u64::from(text.contains("jumps"))
            + 2 * u64::from(text.is_ascii())
            + 4 * u64::from(text[20..55].is_ascii()),
        u64::from(text.get(..three + 2).is_none()) + 2 * u64::from(text[2..] < *"Größer"),
        core::str::from_utf8(&text.as_bytes()[..three + 2])
            .map_or_else(|error| error.valid_up_to() as u64, |_| 0),
        black_box(c"seven").count_bytes() as u64
            + unsafe { core::ffi::CStr::from_ptr(black_box(c"ab".as_ptr())) }.count_bytes() as u64,
    ];
    out[..results.len()].copy_from_slice(&results);
}
