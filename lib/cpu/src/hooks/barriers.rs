//! Barriers and fences, and the other ways in which a thread lets the rest run.

use super::{Meaning, values};
use crate::runtime::Hook;
use oxide_dialects::llvm;
use oxide_passes::llvm_ir::Emit;
use oxide_simt::abi::Operation;

pub(super) fn meaning(name: &[&str]) -> Option<Meaning> {
    Some(match *name {
        ["barrier", "cta", ref form @ ..] => barrier(form)?,
        ["barrier", "cluster", "arrive", ref form @ ..] => {
            request("arrival", Operation::ClusterArrive { is_relaxed: form.contains(&"relaxed") })
        }
        ["barrier", "cluster", "wait", ..] => request("barrier", Operation::ClusterWait),
        ["exit"] => request("exit", Operation::Exit),
        ["membar", "cta"] => fence("acq_rel"),
        ["membar", _] => fence("seq_cst"),
        ["nanosleep"] => Meaning::plain(|rt, call| Some(rt.call(Hook::Yield, &[call.site])))
            .at_site("`nanosleep`", Operation::Poll),
        _ => return None,
    })
}

fn request(name: &str, operation: Operation) -> Meaning {
    let meaning = Meaning::plain(|rt, call| {
        let no_lanes = rt.i32(0);
        Some(rt.request(call.site, no_lanes, &[], &[]))
    });
    meaning.at_site(name, operation)
}

fn fence(ordering: &'static str) -> Meaning {
    Meaning::plain(move |rt, _| {
        llvm::FENCE.with([]).case("ordering", ordering).build(&mut rt.b);
        values([])
    })
}

/// How a barrier combines its threads' votes.
#[derive(Clone, Copy, PartialEq)]
enum Reduction {
    Count,
    Any,
    All,
}

/// The arguments are the barrier's number, any count of threads, and any vote.
fn barrier(form: &[&str]) -> Option<Meaning> {
    let reduction = match *form {
        ["sync" | "arrive", ..] => None,
        ["red", "popc", ..] => Some(Reduction::Count),
        ["red", "or", ..] => Some(Reduction::Any),
        ["red", "and", ..] => Some(Reduction::All),
        _ => return None,
    };
    let is_counted = form.contains(&"count");
    let meaning = Meaning::plain(move |rt, call| {
        let zero = rt.i32(0);
        let id = call.arguments.first().copied().unwrap_or(zero);
        let threads = if is_counted { *call.arguments.get(1)? } else { zero };
        let mut vote = zero;
        if let Some(reduction) = reduction {
            // All agree when nobody votes against.
            let against = i32::from(reduction == Reduction::All);
            vote = rt.with_constant(&llvm::XOR, *call.arguments.last()?, against);
            vote = rt.resize(vote, 32);
        }
        let votes = rt.call(Hook::Barrier, &[call.site, id, threads, vote])[0];
        match reduction {
            None => values([]),
            Some(Reduction::Count) => values([votes]),
            Some(Reduction::Any) => values([rt.compare_constant("ne", votes, 0)]),
            Some(Reduction::All) => values([rt.compare_constant("eq", votes, 0)]),
        }
    });
    let operation = Operation::Barrier {
        aligned: form.contains(&"aligned"),
        waits: form[0] != "arrive",
        is_counted,
    };
    Some(meaning.at_site("barrier", operation))
}
