//! `warn-stack`: warns of a kernel whose stack a launch may not provide.
//!
//! A driver gives a kernel the stack that it is known to need, up to 512 KiB a thread. With
//! recursion nothing is known, and it gives 1 KiB unless the launcher asks for more.

use super::initializer::size_of;
use super::source_name;
use crate::llvm_ir::{
    Symbols, call_arguments, error_at, functions_of, is_indirect_call, name_of, reference,
};
use crate::{Context, Pass, PassResult, Preserved};
use oxide_dialects::{llvm, nvvm};
use oxide_ir::{Attr, Ir, Op, Severity};
use rustc_hash::{FxHashMap, FxHashSet};

pub(super) static PASS: Pass = Pass::module(
    "warn-stack",
    "Warns of recursion, and of locals that are larger than any GPU allows.",
    &run,
);

const MAX_STACK_BYTES: u64 = 512 << 10;

/// For each function, its calls and a function that each may reach.
type CallGraph = FxHashMap<Op, Vec<(Op, Op)>>;

fn run(ir: &mut Ir, module: Op, context: &mut Context) -> PassResult {
    let functions = functions_of(ir, module);
    let graph = call_graph(ir, module, &functions);
    let stacks = stack_sizes(ir, &functions, &graph);
    for kernel in functions.into_iter().filter(|&it| nvvm::is_kernel(ir, it)) {
        let name = source_name(ir, kernel).escape_debug();
        let mut warning = match stacks.get(&kernel) {
            Some(0..=MAX_STACK_BYTES) => continue,
            Some(bytes) => {
                let message = format!(
                    "`{name}` needs {bytes} bytes of stack, but no GPU gives a thread more than 512 KiB"
                );
                error_at(ir, kernel, message)
            }
            None => {
                let message = format!(
                    "`{name}` may recurse here, and CUDA gives a thread only 1 KiB of stack \
                     unless the launcher raises CU_LIMIT_STACK_SIZE"
                );
                error_at(ir, recursive_call(kernel, &graph, &stacks), message)
            }
        };
        warning.severity = Severity::Warning;
        context.emit(warning);
    }
    Ok(Preserved::All)
}

/// A call through a pointer may reach any function of its type whose address is taken.
fn call_graph(ir: &Ir, module: Op, functions: &[Op]) -> CallGraph {
    let symbols = Symbols::new(ir, module);
    let is_addressed =
        |&it: &Op| symbols.references(name_of(ir, it)).iter().any(|op| op.is(ir, &llvm::ADDRESSOF));
    let addressed: Vec<Op> = functions.iter().copied().filter(is_addressed).collect();
    let callees = |call: Op| -> Vec<Op> {
        if !is_indirect_call(ir, call) {
            let callee = reference(ir, call).and_then(|(_, name)| symbols.get(name));
            return Vec::from_iter(callee.filter(|it| it.region(ir, 0).entry(ir).is_some()));
        }
        let inputs = Vec::from_iter(call_arguments(ir, call).iter().map(|it| it.ty(ir)));
        let fits = |it: &Op| it.signature(ir) == Some((&inputs[..], &call.result_types(ir)[..]));
        addressed.iter().copied().filter(fits).collect()
    };
    let edges = |function: Op| {
        let calls = function.descendants(ir).into_iter().filter(|op| op.is(ir, &llvm::CALL));
        calls.flat_map(|call| callees(call).into_iter().map(move |callee| (call, callee))).collect()
    };
    functions.iter().map(|&function| (function, edges(function))).collect()
}

/// The locals on the deepest chain of calls from each function that leads to no recursion.
fn stack_sizes(ir: &Ir, functions: &[Op], graph: &CallGraph) -> FxHashMap<Op, u64> {
    let mut callers = FxHashMap::<Op, Vec<Op>>::default();
    for (&caller, edges) in graph {
        edges.iter().for_each(|edge| callers.entry(edge.1).or_default().push(caller));
    }
    let mut waits_for: FxHashMap<Op, usize> =
        graph.iter().map(|(&it, edges)| (it, edges.len())).collect();
    let mut ready = Vec::from_iter(functions.iter().copied().filter(|it| waits_for[it] == 0));
    let mut stacks = FxHashMap::<Op, u64>::default();
    while let Some(function) = ready.pop() {
        let deepest = graph[&function].iter().map(|edge| stacks[&edge.1]).max().unwrap_or(0);
        stacks.insert(function, frame_size(ir, function).saturating_add(deepest));
        for caller in callers.remove(&function).unwrap_or_default() {
            if *waits_for.entry(caller).and_modify(|count| *count -= 1).or_default() == 0 {
                ready.push(caller);
            }
        }
    }
    stacks
}

fn frame_size(ir: &Ir, function: Op) -> u64 {
    let size = |slot: Op| {
        let count = llvm::integer_constant(ir, slot.operand(ir, 0)).and_then(Attr::as_u64)?;
        Some(count.saturating_mul(size_of(llvm::element_type(ir, slot)?) as u64))
    };
    let slots = function.descendants(ir).into_iter().filter(|op| op.is(ir, &llvm::ALLOCA));
    slots.filter_map(size).fold(0, u64::saturating_add)
}

/// Follows the calls that lead to recursion, up to one that closes a cycle.
fn recursive_call(mut function: Op, graph: &CallGraph, stacks: &FxHashMap<Op, u64>) -> Op {
    let mut seen = FxHashSet::from_iter([function]);
    loop {
        let unbounded = graph[&function].iter().find(|edge| !stacks.contains_key(&edge.1));
        let &(call, callee) = unbounded.expect("its stack is unknown because a callee's is");
        if !seen.insert(callee) {
            return call;
        }
        function = callee;
    }
}
