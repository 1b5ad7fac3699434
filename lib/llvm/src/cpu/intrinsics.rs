//! What each `llvm.nvvm.*` intrinsic means on the CPU, as the body of a helper function.
//!
//! A body has the intrinsic's arguments in `%a0`, `%a1` and so on, and its site's number in `%site`.

use std::fmt::Write;
use std::mem::offset_of;

use oxide_runtime::abi::{Operation, Reduction, Registers, WarpOperation, WarpWords};

use super::{matrix, read_register};
use crate::edit::Value;

pub(super) struct Meaning {
    pub(super) body: String,
    /// The name and operation of the site, if the body calls a hook that takes one.
    pub(super) site: Option<(String, Operation)>,
}

impl Meaning {
    fn plain(body: impl Into<String>) -> Self {
        Self { body: body.into(), site: None }
    }

    pub(super) fn stop(name: &str, operation: Operation) -> Self {
        Self {
            body: "call void @__oxide_stop(i32 %site)\nunreachable".into(),
            site: Some((name.into(), operation)),
        }
    }

    pub(super) fn warp(name: &str, operation: WarpOperation, body: String) -> Self {
        let body = format!("%words = alloca [{} x i8], align 4\n{body}", size_of::<WarpWords>());
        Self { body, site: Some((format!("`{name}`"), Operation::Warp(operation))) }
    }
}

/// The meaning of the intrinsic `llvm.nvvm.{name}`. One that has none stops the thread that reaches it.
pub(super) fn lookup(name: &str, call: Value) -> Meaning {
    let parts: Vec<_> = name.split('.').collect();
    let meaning = match parts[..] {
        ["read", "ptx", "sreg", ref register @ ..] => {
            special_register(register).map(Meaning::plain)
        }
        ["barrier", "cta", ref form @ ..] => barrier(form),
        ["bar", "warp", "sync"] => {
            Some(Meaning::warp(name, WarpOperation::Ballot, meet("%a0", &[], 0) + "ret void"))
        }
        ["activemask"] => Some(Meaning::warp(
            name,
            WarpOperation::ActiveMask,
            meet("0", &[], 1) + "ret i32 %out0",
        )),
        ["shfl", "sync", mode, ty] => shuffle(mode, ty),
        ["vote", mode, "sync"] => vote(name, mode),
        ["match", mode, "sync", ty] => Some(match_lanes(name, mode, ty)),
        ["redux", "sync", operator] => reduction(name, operator),
        ["mma" | "wmma", ..] => matrix::lookup(&parts, call),
        ["membar", "cta"] => Some(Meaning::plain("fence acq_rel\nret void")),
        ["membar", _] => Some(Meaning::plain("fence seq_cst\nret void")),
        ["prmt"] => Some(Meaning::plain(permute_bytes())),
        ["nanosleep"] => Some(Meaning::plain("call void @__oxide_yield()\nret void")),
        ["ex2", "approx", .., "f32"] => {
            Some(Meaning::plain("%r = call float @llvm.exp2(float %a0)\nret float %r"))
        }
        ["rcp", "approx", "ftz", "f"] => {
            Some(Meaning::plain("%r = fdiv float 1.0, %a0\nret float %r"))
        }
        _ => None,
    };
    meaning.unwrap_or_else(|| {
        Meaning::stop(&format!("`llvm.nvvm.{}`", name.escape_debug()), Operation::Unsupported)
    })
}

/// Each 4 bits of `%a2` pick one of the 8 bytes of `%a0` and `%a1`, or with 8 added, its sign.
fn permute_bytes() -> String {
    let mut text = String::from(
        "%words.0 = insertelement <2 x i32> poison, i32 %a0, i32 0
        %words = insertelement <2 x i32> %words.0, i32 %a1, i32 1
        %bytes = bitcast <2 x i32> %words to <8 x i8>
        %r0 = freeze <4 x i8> poison\n",
    );
    for at in 0..4 {
        let _ = writeln!(
            text,
            "%choice{at} = lshr i32 %a2, {}
            %index{at} = and i32 %choice{at}, 7
            %byte{at} = extractelement <8 x i8> %bytes, i32 %index{at}
            %sign{at} = ashr i8 %byte{at}, 7
            %mode{at} = and i32 %choice{at}, 8
            %is_plain{at} = icmp eq i32 %mode{at}, 0
            %picked{at} = select i1 %is_plain{at}, i8 %byte{at}, i8 %sign{at}
            %r{} = insertelement <4 x i8> %r{at}, i8 %picked{at}, i32 {at}",
            4 * at,
            at + 1
        );
    }
    text + "%r = bitcast <4 x i8> %r4 to i32\nret i32 %r"
}

/// What `inline_ptx` left cannot run. An empty template, as in `black_box`, does nothing.
pub(super) fn assembly(template: &str, call: Value) -> Meaning {
    if template.trim().is_empty() && call.ty().to_string() == "void" {
        return Meaning::plain("ret void");
    }
    let first_line = template.trim().lines().next().unwrap_or_default();
    Meaning::stop(&format!("inline PTX (`{}`)", first_line.escape_debug()), Operation::Unsupported)
}

/// Instructions that leave the thread's number within its block in `%number`, and its lane in `%lane`.
pub(super) fn lane() -> String {
    let (thread, size) = (offset_of!(Registers, thread), offset_of!(Registers, block_size));
    let reads = [
        ("x", thread, false),
        ("y", thread + 4, false),
        ("z", thread + 8, false),
        ("width", size, true),
        ("height", size + 4, true),
    ];
    reads.map(|(name, offset, fixed)| read_register(name, "i32", offset, fixed)).concat()
        + "%planes = mul i32 %z, %height
        %rows = add i32 %planes, %y
        %before = mul i32 %rows, %width
        %number = add i32 %before, %x
        %lane = and i32 %number, 31\n"
}

/// Instructions that hand `inputs`, typed values of 32 bits, to the warp, and leave its first
/// `outputs` words in `%out0`, `%out1` and so on.
pub(super) fn meet(mask: &str, inputs: &[&str], outputs: usize) -> String {
    let mut text = String::new();
    for at in 0..inputs.len().max(outputs) {
        let _ = writeln!(text, "%word{at} = getelementptr i32, ptr %words, i64 {at}");
    }
    for (at, input) in inputs.iter().enumerate() {
        let _ = writeln!(text, "store {input}, ptr %word{at}, align 4");
    }
    let _ = writeln!(text, "call void @__oxide_warp(i32 %site, i32 {mask}, ptr %words)");
    for at in 0..outputs {
        let _ = writeln!(text, "%out{at} = load i32, ptr %word{at}");
    }
    text
}

fn special_register(name: &[&str]) -> Option<String> {
    let read = |offset, fixed| read_register("r", "i32", offset, fixed) + "ret i32 %r";
    let lane_mask = |start: i32, invert: i32| {
        format!(
            "{}%shifted = shl i32 {start}, %lane\n%r = xor i32 %shifted, {invert}\nret i32 %r",
            lane()
        )
    };
    Some(match *name {
        ["lanemask", "eq"] => lane_mask(1, 0),
        ["lanemask", "ge"] => lane_mask(-1, 0),
        ["lanemask", "gt"] => lane_mask(-2, 0),
        ["lanemask", "lt"] => lane_mask(-1, -1),
        ["lanemask", "le"] => lane_mask(-2, -1),
        [register, axis] => {
            let axis = 4 * ["x", "y", "z"].iter().position(|name| *name == axis)?;
            match register {
                "tid" => read(offset_of!(Registers, thread) + axis, false),
                "ntid" => read(offset_of!(Registers, block_size) + axis, true),
                "ctaid" => read(offset_of!(Registers, block) + axis, true),
                "nctaid" => read(offset_of!(Registers, grid_size) + axis, true),
                _ => return None,
            }
        }
        ["dynamic_smem_size"] => read(offset_of!(Registers, dynamic_shared_bytes), true),
        ["laneid"] => lane() + "ret i32 %lane",
        ["warpid"] => lane() + "%r = lshr i32 %number, 5\nret i32 %r",
        ["warpsize" | "nwarpid"] => "ret i32 32".into(),
        ["smid"] => "ret i32 0".into(),
        ["nsmid"] => "ret i32 1".into(),
        ["clock"] => {
            "%time = call i64 @__oxide_clock()\n%r = trunc i64 %time to i32\nret i32 %r".into()
        }
        ["clock64" | "globaltimer"] => "%r = call i64 @__oxide_clock()\nret i64 %r".into(),
        _ => return None,
    })
}

fn barrier(form: &[&str]) -> Option<Meaning> {
    let (threads, vote) = if form.contains(&"count") { ("%a1", "%a2") } else { ("0", "%a1") };
    // `and` holds when nobody votes against.
    let (vote, against, result) = match *form {
        ["sync" | "arrive", ..] => ("false", false, "ret void"),
        ["red", "popc", ..] => (vote, false, "ret i32 %votes"),
        ["red", "or", ..] => (vote, false, "%r = icmp ne i32 %votes, 0\nret i1 %r"),
        ["red", "and", ..] => (vote, true, "%r = icmp eq i32 %votes, 0\nret i1 %r"),
        _ => return None,
    };
    let body = format!(
        "%bit = xor i1 {vote}, {against}
        %vote = zext i1 %bit to i32
        %votes = call i32 @__oxide_barrier(i32 %site, i32 %a0, i32 {threads}, i32 %vote)
        {result}"
    );
    let operation =
        Operation::Barrier { aligned: form.contains(&"aligned"), waits: form[0] != "arrive" };
    Some(Meaning { body, site: Some(("barrier".into(), operation)) })
}

/// The arguments are the mask, the value, a lane or distance, and a segment mask over a limit.
fn shuffle(mode: &str, ty: &str) -> Option<Meaning> {
    let (source, in_range) = match mode {
        "up" => ("sub i32 %lane, %b", "sge"),
        "down" => ("add i32 %lane, %b", "sle"),
        "bfly" => ("xor i32 %lane, %b", "sle"),
        "idx" => ("or i32 %segment.start, %b.within", "sle"),
        _ => return None,
    };
    let value = if ty.starts_with('f') { "float" } else { "i32" };
    let result = match ty.ends_with('p') {
        true => return_struct(&[(value, "%r"), ("i1", "%valid")]),
        false => format!("ret {value} %r"),
    };
    let body = format!(
        "{}%b = and i32 %a2, 31
        %limit = and i32 %a3, 31
        %segment.high = lshr i32 %a3, 8
        %segment = and i32 %segment.high, 31
        %within = xor i32 %segment, 31
        %segment.start = and i32 %lane, %segment
        %limit.within = and i32 %limit, %within
        %b.within = and i32 %b, %within
        %bound = or i32 %segment.start, %limit.within
        %wanted = {source}
        %valid = icmp {in_range} i32 %wanted, %bound
        %source = select i1 %valid, i32 %wanted, i32 %lane
        {}%r = bitcast i32 %out0 to {value}
        {result}",
        lane(),
        meet("%a0", &[&format!("{value} %a1"), "i32 %source"], 1),
    );
    Some(Meaning::warp(&format!("shfl.sync.{mode}"), WarpOperation::Shuffle, body))
}

fn vote(name: &str, mode: &str) -> Option<Meaning> {
    let result = match mode {
        "ballot" => "i32 %out0",
        "all" => "i1 %all",
        "any" => "i1 %any",
        "uni" => "i1 %uniform",
        _ => return None,
    };
    let body = format!(
        "%vote = zext i1 %a1 to i32
        {}%all = icmp eq i32 %out0, %out1
        %any = icmp ne i32 %out0, 0
        %uniform = icmp eq i1 %all, %any
        ret {result}",
        meet("%a0", &["i32 %vote"], 2)
    );
    Some(Meaning::warp(name, WarpOperation::Ballot, body))
}

fn match_lanes(name: &str, mode: &str, ty: &str) -> Meaning {
    let widen = if ty.starts_with("i64") { "bitcast i64" } else { "zext i32" };
    let result = match mode {
        "all" => {
            "%same = icmp eq i32 %out0, %out1\n%r = select i1 %same, i32 %out1, i32 0\n".to_owned()
                + &return_struct(&[("i32", "%r"), ("i1", "%same")])
        }
        _ => "ret i32 %out0".into(),
    };
    let body = format!(
        "%value = {widen} %a1 to i64
        %low = trunc i64 %value to i32
        %upper = lshr i64 %value, 32
        %high = trunc i64 %upper to i32
        {}{result}",
        meet("%a0", &["i32 %low", "i32 %high"], 2)
    );
    Meaning::warp(name, WarpOperation::Match, body)
}

fn reduction(name: &str, operator: &str) -> Option<Meaning> {
    let reduction = match operator {
        "add" => Reduction::Add,
        "min" => Reduction::Min,
        "max" => Reduction::Max,
        "umin" => Reduction::UnsignedMin,
        "umax" => Reduction::UnsignedMax,
        "and" => Reduction::And,
        "or" => Reduction::Or,
        "xor" => Reduction::Xor,
        _ => return None,
    };
    Some(Meaning::warp(
        name,
        WarpOperation::Reduce(reduction),
        meet("%a1", &["i32 %a0"], 1) + "ret i32 %out0",
    ))
}

/// Instructions that return a struct of these types and values.
pub(super) fn return_struct(fields: &[(&str, impl AsRef<str>)]) -> String {
    let ty = format!("{{{}}}", fields.iter().map(|(ty, _)| *ty).collect::<Vec<_>>().join(", "));
    let (mut text, mut whole) = (String::new(), "poison".to_owned());
    for (at, (field, value)) in fields.iter().enumerate() {
        let _ = writeln!(
            text,
            "%struct{at} = insertvalue {ty} {whole}, {field} {}, {at}",
            value.as_ref()
        );
        whole = format!("%struct{at}");
    }
    text + &format!("ret {ty} {whole}")
}
