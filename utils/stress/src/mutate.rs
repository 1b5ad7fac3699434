//! Damages text as an editor's slip might, mostly by whole tokens so that much of it still parses.

use fastrand::Rng;

const AWKWARD: &[&str] = &[
    "0",
    "-1",
    "1",
    "255",
    "4294967296",
    "9223372036854775807",
    "-9223372036854775808",
    "?",
    "i0",
    "i1",
    "i128",
    "index",
    "f16",
    "()",
    "[]",
    "{}",
    "\"\"",
    "é",
    "\0",
    "\n",
    "^bb0",
    "%0#1",
    "vector<1xi1>",
    "memref<0xf32>",
    "memref<*xi8>",
    "!llvm.ptr",
    "!llvm.struct<()>",
];

/// `text` after one to three random edits.
pub fn mutate(rng: &mut Rng, text: &str) -> String {
    let mut tokens = tokens(text);
    for _ in 0..rng.usize(1..=3) {
        if tokens.is_empty() {
            break;
        }
        let (at, other) = (rng.usize(..tokens.len()), rng.usize(..tokens.len()));
        let line_end = |tokens: &[&str], from: usize| {
            (from..tokens.len()).find(|&at| tokens[at] == "\n").unwrap_or(from)
        };
        let line =
            line_end(&tokens, at)..line_end(&tokens, line_end(&tokens, at) + 1).min(tokens.len());
        match rng.u8(..12) {
            0 => _ = tokens.remove(at),
            1 => tokens.swap(at, other),
            2 => tokens.truncate(at),
            3 => _ = tokens.drain(line),
            4 => {
                let copy = tokens[line].to_vec();
                let place = line_end(&tokens, other);
                tokens.splice(place..place, copy);
            }
            5 | 6 => tokens[at] = AWKWARD[rng.usize(..AWKWARD.len())],
            _ => {
                // A token of the same kind keeps the syntax, so the verifier and passes are reached.
                let is_word = |at: &usize| tokens[*at].len() > 1 || kind(tokens[*at]) == '0';
                let Some(at) = (at..tokens.len()).find(is_word) else { continue };
                let choices = tokens[other..].iter().chain(AWKWARD);
                tokens[at] = choices
                    .copied()
                    .find(|&it| it != tokens[at] && kind(it) == kind(tokens[at]))
                    .unwrap_or("");
            }
        }
    }
    tokens.concat()
}

fn tokens(mut text: &str) -> Vec<&str> {
    let is_in_word = |c: char| c.is_alphanumeric() || "_.%^@#!".contains(c);
    let mut tokens = Vec::new();
    while let Some(first) = text.chars().next() {
        let len = text.find(|c| !is_in_word(c)).unwrap_or(text.len()).max(first.len_utf8());
        tokens.push(&text[..len]);
        text = &text[len..];
    }
    tokens
}

/// A number, an op's name, a scalar type, another word, or else the sigil.
fn kind(token: &str) -> char {
    match token.trim_start_matches('-').as_bytes() {
        [b'0'..=b'9', ..] => '0',
        [b'a'..=b'z', ..] if token.contains('.') => '.',
        [b'i' | b'f', b'0'..=b'9', ..] | b"index" => 'i',
        [b'a'..=b'z', ..] => 'a',
        _ => token.chars().next().unwrap_or(' '),
    }
}
