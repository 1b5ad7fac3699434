//! The operations at which the lanes of a warp meet.

use super::registers::lane;
use super::{Call, Meaning, values};
use crate::runtime::Runtime;
use oxide_dialects::llvm;
use oxide_ir::{Attr, Type, Value, Values};
use oxide_passes::llvm_ir::Emit;
use oxide_simt::abi::{Operation, Reduction, WarpOperation};

pub(super) fn meaning(name: &str, parts: &[&str]) -> Option<Meaning> {
    let (meaning, operation) = match *parts {
        ["bar", "warp", "sync"] => {
            (Meaning::plain(|rt, call| present(rt, call).and(values([]))), WarpOperation::Barrier)
        }
        ["activemask"] => (Meaning::plain(active_mask), WarpOperation::ActiveMask),
        ["elect", "sync"] => (Meaning::plain(elect), WarpOperation::Ballot),
        ["shfl", "sync", mode, _] => {
            let operation = Operation::Warp(WarpOperation::Shuffle);
            return Some(shuffle(mode)?.at_site(format!("`shfl.sync.{mode}`"), operation));
        }
        ["vote", mode, "sync"] => (vote(mode)?, WarpOperation::Ballot),
        ["match", mode, "sync", _] => (match_lanes(mode == "all"), WarpOperation::Match),
        ["redux", "sync", operator] => {
            (Meaning::plain(reduce), WarpOperation::Reduce(reduction(operator)?))
        }
        _ => return None,
    };
    Some(meaning.at_site(format!("`{name}`"), Operation::Warp(operation)))
}

/// The scheduler's two answers, which [`WarpOperation`] explains.
fn meet(rt: &mut Runtime, call: &Call, mask: Value, inputs: &[Value]) -> [Value; 2] {
    let answers = rt.request(call.site, mask, inputs, &[Type::i32(); 2]);
    [answers[0], answers[1]]
}

/// Waits for the lanes of the call's mask, and gives those that came.
fn present(rt: &mut Runtime, call: &Call) -> Option<Value> {
    let zero = rt.i32(0);
    Some(meet(rt, call, *call.arguments.first()?, &[zero])[1])
}

fn active_mask(rt: &mut Runtime, call: &Call) -> Option<Values> {
    let zero = rt.i32(0);
    values([meet(rt, call, zero, &[zero])[0]])
}

/// The lowest lane leads.
fn elect(rt: &mut Runtime, call: &Call) -> Option<Values> {
    let lanes = present(rt, call)?;
    let leader =
        llvm::CTTZ.with([lanes]).attr("is_zero_poison", Attr::bool(false)).value(&mut rt.b);
    let lane = lane(rt);
    values([leader, rt.compare("eq", lane, leader)])
}

/// The arguments are the mask, the value, a lane or distance, and a segment mask over a limit.
fn shuffle(mode: &str) -> Option<Meaning> {
    let (step, in_range) = match mode {
        "up" => (Some(&llvm::SUB), "sge"),
        "down" => (Some(&llvm::ADD), "sle"),
        "bfly" => (Some(&llvm::XOR), "sle"),
        "idx" => (None, "sle"),
        _ => return None,
    };
    Some(Meaning::plain(move |rt, call| {
        let [mask, value, distance, control] = call.arguments[..] else { return None };
        let (lane, segment) = (lane(rt), rt.with_constant(&llvm::LSHR, control, 8));
        let [distance, limit, segment] =
            [distance, control, segment].map(|it| rt.with_constant(&llvm::AND, it, 31));
        let (start, within) =
            (rt.binary(&llvm::AND, lane, segment), rt.with_constant(&llvm::XOR, segment, 31));
        let [bound, chosen] = [limit, distance].map(|place| {
            let place = rt.binary(&llvm::AND, place, within);
            rt.binary(&llvm::OR, start, place)
        });
        let wanted = step.map_or(chosen, |step| rt.binary(step, lane, distance));
        let is_valid = rt.compare(in_range, wanted, bound);
        let source = rt.select(is_valid, wanted, lane);
        let ty = rt.type_of(value);
        let found = rt.request(call.site, mask, &[value, source], &[ty])[0];
        if call.result == Some(ty) { values([found]) } else { values([found, is_valid]) }
    }))
}

fn vote(mode: &str) -> Option<Meaning> {
    let mode = ["ballot", "all", "any", "uni"].into_iter().find(|&known| known == mode)?;
    Some(Meaning::plain(move |rt, call| {
        let [mask, condition] = call.arguments[..] else { return None };
        let [ballot, lanes] = meet(rt, call, mask, &[condition]);
        let (all, any) = (rt.compare("eq", ballot, lanes), rt.compare_constant("ne", ballot, 0));
        values([match mode {
            "ballot" => ballot,
            "all" => all,
            "any" => any,
            _ => rt.compare("eq", all, any),
        }])
    }))
}

fn match_lanes(needs_all: bool) -> Meaning {
    Meaning::plain(move |rt, call| {
        let [mask, value] = call.arguments[..] else { return None };
        let [same, lanes] = meet(rt, call, mask, &[value]);
        if !needs_all {
            return values([same]);
        }
        let (is_all, none) = (rt.compare("eq", same, lanes), rt.i32(0));
        values([rt.select(is_all, lanes, none), is_all])
    })
}

fn reduce(rt: &mut Runtime, call: &Call) -> Option<Values> {
    let [value, mask] = call.arguments[..] else { return None };
    values([meet(rt, call, mask, &[value])[0]])
}

fn reduction(operator: &str) -> Option<Reduction> {
    Some(match operator {
        "add" => Reduction::Add,
        "min" => Reduction::Min,
        "max" => Reduction::Max,
        "umin" => Reduction::UnsignedMin,
        "umax" => Reduction::UnsignedMax,
        "and" => Reduction::And,
        "or" => Reduction::Or,
        "xor" => Reduction::Xor,
        _ => return None,
    })
}
