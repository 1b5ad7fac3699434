//! The 64-bit words in which the runtime takes arguments and gives results, as `.ll` text.

use std::fmt::Write;

use crate::edit::Type;

/// The fields of a struct, the type itself for a scalar, and nothing for `void`.
pub(super) fn parts(ty: Type) -> Vec<String> {
    let text = ty.to_string();
    match text.strip_prefix('{') {
        Some(fields) => fields.trim_matches(['}', ' ']).split(", ").map(str::to_owned).collect(),
        None => Some(text).filter(|text| text != "void").into_iter().collect(),
    }
}

/// The width of a number or a vector of them.
fn bits(ty: &str) -> Option<u32> {
    match ty {
        "half" | "bfloat" => Some(16),
        "float" => Some(32),
        "double" => Some(64),
        _ => match ty.trim_matches(['<', '>']).split_once(" x ") {
            Some((lanes, element)) => lanes.parse::<u32>().ok()?.checked_mul(bits(element)?),
            None => ty.strip_prefix('i')?.parse().ok(),
        },
    }
}

pub(super) fn fits(ty: &str) -> bool {
    ty.starts_with("ptr") || bits(ty).is_some_and(|bits| bits <= 64)
}

/// Instructions that leave a value, zero-extended, in `word`.
pub(super) fn pack(word: &str, ty: &str, value: &str) -> String {
    match bits(ty) {
        None => format!("{word} = ptrtoint {ty} {value} to i64\n"),
        Some(64) => format!("{word} = bitcast {ty} {value} to i64\n"),
        Some(bits) => format!(
            "{word}.bits = bitcast {ty} {value} to i{bits}\n{word} = zext i{bits} {word}.bits to i64\n"
        ),
    }
}

/// Instructions that leave the low bits of `word` in `value`.
pub(super) fn unpack(value: &str, ty: &str, word: &str) -> String {
    match bits(ty) {
        None => format!("{value} = inttoptr i64 {word} to {ty}\n"),
        Some(64) => format!("{value} = bitcast i64 {word} to {ty}\n"),
        Some(bits) => format!(
            "{value}.bits = trunc i64 {word} to i{bits}\n{value} = bitcast i{bits} {value}.bits to {ty}\n"
        ),
    }
}

/// Instructions that store values, each after its type, as the words at `%words`.
pub(super) fn store(values: &[(impl AsRef<str>, impl AsRef<str>)]) -> String {
    let mut text = String::new();
    for (at, (ty, value)) in values.iter().enumerate() {
        text += &pack(&format!("%in{at}"), ty.as_ref(), value.as_ref());
        let _ = writeln!(text, "%in{at}.at = getelementptr i64, ptr %words, i64 {at}");
        let _ = writeln!(text, "store i64 %in{at}, ptr %in{at}.at");
    }
    text
}

/// Instructions that load the words at `%words` as these types, into `%out0`, `%out1` and so on.
pub(super) fn load(types: &[impl AsRef<str>]) -> String {
    let mut text = String::new();
    for (at, ty) in types.iter().enumerate() {
        let _ = writeln!(text, "%out{at}.at = getelementptr i64, ptr %words, i64 {at}");
        let _ = writeln!(text, "%out{at}.word = load i64, ptr %out{at}.at");
        text += &unpack(&format!("%out{at}"), ty.as_ref(), &format!("%out{at}.word"));
    }
    text
}

/// Instructions that return `%out0`, or a struct of `%out0`, `%out1` and so on.
pub(super) fn return_outputs(ty: Type) -> String {
    let outputs: Vec<_> = parts(ty).into_iter().zip((0..).map(|at| format!("%out{at}"))).collect();
    match outputs.len() {
        0 => "ret void".into(),
        _ if ty.to_string().starts_with('{') => return_struct(&outputs),
        _ => format!("ret {ty} %out0"),
    }
}

/// Instructions that return a struct of these types and values.
pub(super) fn return_struct(fields: &[(impl AsRef<str>, impl AsRef<str>)]) -> String {
    let types: Vec<_> = fields.iter().map(|(ty, _)| ty.as_ref()).collect();
    let ty = format!("{{{}}}", types.join(", "));
    let (mut text, mut whole) = (String::new(), "poison".to_owned());
    for (at, (field, value)) in fields.iter().enumerate() {
        let (field, value) = (field.as_ref(), value.as_ref());
        let _ = writeln!(text, "%struct{at} = insertvalue {ty} {whole}, {field} {value}, {at}");
        whole = format!("%struct{at}");
    }
    text + &format!("ret {ty} {whole}")
}
