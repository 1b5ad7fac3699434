//! The tensor-core intrinsics that multiply 16-bit floats.
//!
//! PTX fixes which lane holds which element for `mma.sync`, and leaves it open for `wmma`. There the
//! layout is the one that [`WarpOperation::Wmma`] describes.

use std::fmt::Write;

use oxide_runtime::abi::{MmaTypes, WarpOperation};

use super::intrinsics::{Meaning, lane, meet, return_struct};
use crate::edit::Value;

const WHOLE_WARP: &str = "-1";
const PAIR: &str = "<2 x half>";

pub(super) fn lookup(name: &[&str], call: Value) -> Option<Meaning> {
    match *name {
        ["mma", shape, "row", "col", ref types @ ..] => {
            let depth =
                [("m16n8k8", 8), ("m16n8k16", 16)].into_iter().find(|(name, _)| *name == shape)?.1;
            let (types, results) = match types {
                ["f32", "f32"] => (MmaTypes::F16IntoF32, (4, "float")),
                ["bf16"] => (MmaTypes::Bf16IntoF32, (4, "float")),
                ["f16", "f16"] => (MmaTypes::F16IntoF16, (2, PAIR)),
                _ => return None,
            };
            Some(multiply(&name.join("."), WarpOperation::Mma { depth, types }, call, results))
        }
        ["wmma", "m16n16k16", "mma", _, _, "f32", "f32"] => {
            Some(multiply("wmma.mma", WarpOperation::Wmma, call, (8, "float")))
        }
        ["wmma", "m16n16k16", "load" | "store", matrix, layout, ref rest @ ..] => {
            let element = if matches!(matrix, "a" | "b") { "f16" } else { "f32" };
            rest.contains(&element)
                .then(|| transfer(matrix, layout == "row", rest.contains(&"stride"), call))
        }
        _ => None,
    }
}

fn multiply(
    name: &str,
    operation: WarpOperation,
    call: Value,
    (count, ty): (usize, &str),
) -> Meaning {
    let inputs: Vec<_> =
        call.inputs().iter().enumerate().map(|(at, arg)| format!("{} %a{at}", arg.ty())).collect();
    let mut body = meet(WHOLE_WARP, &inputs.iter().map(String::as_str).collect::<Vec<_>>(), count);
    for at in 0..count {
        let _ = writeln!(body, "%d{at} = bitcast i32 %out{at} to {ty}");
    }
    Meaning::warp(name, operation, body + &return_fragment(count, ty, "d"))
}

fn return_fragment(count: usize, ty: &str, stem: &str) -> String {
    return_struct(&(0..count).map(|at| (ty, format!("%{stem}{at}"))).collect::<Vec<_>>())
}

/// Loads this lane's part of A, B or C, or stores its part of D. The warp meets before and after.
fn transfer(matrix: &str, row_major: bool, has_stride: bool, call: Value) -> Meaning {
    let args = call.inputs();
    let (pointer, stride) =
        (args[0].ty(), if has_stride { format!("%a{}", args.len() - 1) } else { "16".into() });
    let (element, count, line, start) = match matrix {
        "a" | "b" => ("half", 16, "and i32 %lane, 15", "add i32 0, 0"),
        _ => ("float", 8, "lshr i32 %lane, 1", "select i1 %odd, i32 8, i32 0"),
    };
    // A lane holds part of one row, or for B of one column.
    let (between_lines, along_line) =
        if row_major == (matrix != "b") { ("%stride", "1") } else { ("1", "%stride") };
    let meeting = meet(WHOLE_WARP, &[], 0);
    let mut body = format!(
        "{meeting}{}%odd = trunc i32 %lane to i1
        %line.32 = {line}
        %start.32 = {start}
        %line = zext i32 %line.32 to i64
        %start = zext i32 %start.32 to i64
        %stride = zext i32 {stride} to i64
        %first = mul i64 %line, {between_lines}\n",
        lane()
    );
    for at in 0..count {
        let access = match matrix {
            "d" => format!("store float %a{}, {pointer} %address{at}", at + 1),
            _ => format!("%value{at} = load {element}, {pointer} %address{at}"),
        };
        let _ = writeln!(
            body,
            "%index{at} = add i64 %start, {at}
            %step{at} = mul i64 %index{at}, {along_line}
            %offset{at} = add i64 %first, %step{at}
            %address{at} = getelementptr {element}, {pointer} %a0, i64 %offset{at}
            {access}"
        );
    }
    body += &meeting;
    let result = match matrix {
        "d" => "ret void".into(),
        "c" => return_fragment(8, "float", "value"),
        _ => {
            for at in 0..8 {
                let _ = writeln!(
                    body,
                    "%low{at} = insertelement {PAIR} poison, half %value{}, i32 0",
                    2 * at
                );
                let _ = writeln!(
                    body,
                    "%pair{at} = insertelement {PAIR} %low{at}, half %value{}, i32 1",
                    2 * at + 1
                );
            }
            return_fragment(8, PAIR, "pair")
        }
    };
    let name = format!("wmma.{}.{matrix}", if matrix == "d" { "store" } else { "load" });
    Meaning::warp(&name, WarpOperation::Ballot, body + &result)
}
