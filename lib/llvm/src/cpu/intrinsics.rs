//! What the `llvm.nvvm.*` intrinsics that need the scheduler mean, as the bodies of helper functions.
//!
//! A body has the intrinsic's arguments in `%a0`, `%a1` and so on, and its site's number in `%site`.

use std::mem::offset_of;

use oxide_simt::abi::{MULTIPROCESSORS, Operation, Reduction, Registers, WarpOperation};

use super::read_register;
use super::words::{self, return_struct};
use crate::edit::Value;

const NO_VALUES: &[(&str, &str)] = &[];
const NO_TYPES: &[&str] = &[];

pub(super) struct Meaning {
    pub(super) body: String,
    /// The name and operation of the site, if the body calls a hook that takes one.
    pub(super) site: Option<(String, Operation)>,
}

impl Meaning {
    pub(super) fn plain(body: impl Into<String>) -> Self {
        Self { body: body.into(), site: None }
    }

    pub(super) fn at_site(name: impl Into<String>, operation: Operation, body: String) -> Self {
        Self { body, site: Some((name.into(), operation)) }
    }

    pub(super) fn stop(message: &str, operation: Operation) -> Self {
        let body = "call void @__oxide_stop(i32 %site, i64 0)\nunreachable";
        Self::at_site(message, operation, body.into())
    }

    fn warp(name: &str, operation: WarpOperation, body: String) -> Self {
        Self::at_site(format!("`{name}`"), Operation::Warp(operation), body)
    }
}

/// The intrinsic's name after `llvm.nvvm.`, if this is a call of one.
pub(super) fn name_of(call: Value) -> Option<String> {
    call.callee().name().strip_prefix("llvm.nvvm.").map(str::to_owned)
}

/// The meaning of the intrinsic `llvm.nvvm.{name}`.
pub(super) fn lookup(name: &str) -> Option<Meaning> {
    let plain_request = |name: &str, operation| {
        Some(Meaning::at_site(name, operation, request("0", NO_VALUES, NO_TYPES) + "ret void"))
    };
    match name.split('.').collect::<Vec<_>>()[..] {
        ["read", "ptx", "sreg", ref register @ ..] => {
            special_register(register).map(Meaning::plain)
        }
        ["is_explicit_cluster"] => {
            let offset = offset_of!(Registers, launch.is_explicit_cluster);
            Some(Meaning::plain(
                read_register("is", "i32", offset, true) + "%r = icmp ne i32 %is, 0\nret i1 %r",
            ))
        }
        ["barrier", "cta", ref form @ ..] => barrier(form),
        ["barrier", "cluster", "arrive", ..] => plain_request("arrival", Operation::ClusterArrive),
        ["barrier", "cluster", "wait", ..] => plain_request("barrier", Operation::ClusterWait),
        ["exit"] => plain_request("exit", Operation::Exit),
        ["bar", "warp", "sync"] => {
            let body = meet("%a0", &[("i32", "0")]) + "ret void";
            Some(Meaning::warp(name, WarpOperation::Ballot, body))
        }
        ["activemask"] => {
            let body = meet("0", &[("i32", "0")]) + "ret i32 %out0";
            Some(Meaning::warp(name, WarpOperation::ActiveMask, body))
        }
        ["elect", "sync"] => Some(elect(name)),
        ["shfl", "sync", mode, ty] => shuffle(mode, ty),
        ["vote", mode, "sync"] => vote(name, mode),
        ["match", mode, "sync", ty] => Some(match_lanes(name, mode, ty)),
        ["redux", "sync", operator] => reduction(name, operator),
        ["membar", "cta"] => Some(Meaning::plain("fence acq_rel\nret void")),
        ["membar", _] => Some(Meaning::plain("fence seq_cst\nret void")),
        ["nanosleep"] => {
            let body = "call void @__oxide_yield(i32 %site)\nret void";
            Some(Meaning::at_site("`nanosleep`", Operation::Poll, body.into()))
        }
        _ => None,
    }
}

/// Instructions that leave the thread's number within its block in `%number`, and its lane in `%lane`.
fn lane() -> String {
    let thread = offset_of!(Registers, thread.index);
    let size = offset_of!(Registers, launch.block_size);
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

/// Instructions that hand typed `inputs` to the scheduler, and leave its answers, of the types
/// `outputs`, in `%out0`, `%out1` and so on.
pub(super) fn request(
    mask: &str,
    inputs: &[(impl AsRef<str>, impl AsRef<str>)],
    outputs: &[impl AsRef<str>],
) -> String {
    let len = inputs.len().max(outputs.len());
    format!(
        "%words = alloca [{len} x i64]
        {}call void @__oxide_request(i32 %site, i32 {mask}, ptr %words, i32 {len})
        {}",
        words::store(inputs),
        words::load(outputs)
    )
}

/// The request of a warp operation.
fn meet(mask: &str, inputs: &[(&str, &str)]) -> String {
    request(mask, inputs, &["i32"; 2])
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
        [ref register @ .., axis @ ("x" | "y" | "z")] => {
            let first = match register {
                ["tid"] => offset_of!(Registers, thread.index),
                ["ntid"] => offset_of!(Registers, launch.block_size),
                ["ctaid"] => offset_of!(Registers, block.index),
                ["nctaid"] => offset_of!(Registers, launch.grid_size),
                ["clusterid"] => offset_of!(Registers, block.cluster),
                ["nclusterid"] => offset_of!(Registers, launch.clusters),
                ["cluster", "ctaid"] => offset_of!(Registers, block.index_in_cluster),
                ["cluster", "nctaid"] => offset_of!(Registers, launch.cluster_size),
                _ => return None,
            };
            read(first + 4 * "xyz".find(axis)?, register != ["tid"])
        }
        ["cluster", "ctarank"] => read(offset_of!(Registers, block.rank), true),
        ["cluster", "nctarank"] => read(offset_of!(Registers, launch.cluster_blocks), true),
        ["dynamic_smem_size"] => read(offset_of!(Registers, launch.dynamic_shared_bytes), true),
        ["total_smem_size"] => read(offset_of!(Registers, launch.shared_bytes), true),
        ["gridid"] => read(offset_of!(Registers, launch.grid_id), true),
        ["smid"] => read(offset_of!(Registers, block.multiprocessor), true),
        ["nsmid"] => format!("ret i32 {MULTIPROCESSORS}"),
        ["laneid"] => lane() + "ret i32 %lane",
        ["warpid"] => lane() + "%r = lshr i32 %number, 5\nret i32 %r",
        ["warpsize"] => "ret i32 32".into(),
        ["nwarpid"] => "ret i32 64".into(),
        ["clock"] => {
            "%time = call i64 @__oxide_clock()\n%r = trunc i64 %time to i32\nret i32 %r".into()
        }
        ["clock64" | "globaltimer"] => "%r = call i64 @__oxide_clock()\nret i64 %r".into(),
        [register] => {
            let number: usize =
                register.strip_prefix("envreg")?.parse().ok().filter(|&it| it < 32)?;
            read(offset_of!(Registers, launch.environment) + 4 * number, true)
        }
        _ => return None,
    })
}

/// The lowest lane leads.
fn elect(name: &str) -> Meaning {
    let body = format!(
        "{}{}%leader = call i32 @llvm.cttz(i32 %out1, i1 false)
        %leads = icmp eq i32 %lane, %leader
        {}",
        meet("%a0", &[("i32", "0")]),
        lane(),
        return_struct(&[("i32", "%leader"), ("i1", "%leads")])
    );
    Meaning::warp(name, WarpOperation::Ballot, body)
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
    Some(Meaning::at_site("barrier", operation, body))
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
        meet("%a0", &[(value, "%a1"), ("i32", "%source")]),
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
        "{}%all = icmp eq i32 %out0, %out1
        %any = icmp ne i32 %out0, 0
        %uniform = icmp eq i1 %all, %any
        ret {result}",
        meet("%a0", &[("i1", "%a1")])
    );
    Some(Meaning::warp(name, WarpOperation::Ballot, body))
}

fn match_lanes(name: &str, mode: &str, ty: &str) -> Meaning {
    let result = match mode {
        "all" => {
            "%same = icmp eq i32 %out0, %out1\n%r = select i1 %same, i32 %out1, i32 0\n".to_owned()
                + &return_struct(&[("i32", "%r"), ("i1", "%same")])
        }
        _ => "ret i32 %out0".into(),
    };
    let body = meet("%a0", &[(ty.trim_end_matches('p'), "%a1")]) + &result;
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
        meet("%a1", &[("i32", "%a0")]) + "ret i32 %out0",
    ))
}
