//! Copies one kernel out of a raised module, and rewrites the copy for the virtual GPU.

use oxide_dialects::llvm::{self, build};
use oxide_ir::{Attr, Builder, Diagnostic, Ir, Loc, Module, Op, Type};
use oxide_passes::llvm_ir::copy_symbols;
use oxide_ptx::Entry;

use super::accesses;
use super::addresses::{self, NAMES, PARAM_START};
use super::call_graph::{CallGraph, Reach, indirect_callee_type, named_symbol};
use super::emitter::{Emitter, RuntimeCalls};
use super::frames::Frame;
use super::layout::Layout;
use super::variables::Variables;

/// The kernel to compile, and where all that it names lies.
pub(super) struct Target<'a> {
    pub(super) entry: &'a Entry,
    pub(super) graph: &'a CallGraph,
    pub(super) reach: &'a Reach,
    pub(super) variables: &'a Variables,
    pub(super) shared: &'a Layout,
}

impl Target<'_> {
    pub(super) fn param_bytes(&self) -> usize {
        self.entry.params.last().map_or(0, |last| last.offset + last.size)
    }
}

/// What the module declares and all its functions may add to.
#[derive(Default)]
struct Needs {
    calls: RuntimeCalls,
    /// The types of the indirect calls.
    tables: Vec<Type>,
}

pub(super) fn lowered_copy(raised: &Module, target: &Target) -> Result<Module, Diagnostic> {
    let mut copy = copy_symbols(&raised.ir, &target.reach.functions);
    rewrite(&mut copy, target)?;
    Ok(copy)
}

fn rewrite(module: &mut Module, target: &Target) -> Result<(), Diagnostic> {
    // With registers as values, a check can see the terms of an address.
    oxide_passes::run(module, "mem2reg")?;
    let (body, ir) = (module.body(), &mut module.ir);
    let mut needs = Needs::default();
    for function in body.ops(ir).collect::<Vec<_>>() {
        match function.symbol_name(ir).unwrap_or_default() {
            _ if function.region(ir, 0).entry(ir).is_some() => {
                rewrite_function(ir, function, target, &mut needs);
            }
            name @ ("malloc" | "free") => use_device_heap(ir, module.root, function, name),
            _ => {}
        }
    }
    let b = &mut Builder::at_end(ir, body, Loc::UNKNOWN);
    for (name, ty) in needs.calls {
        build::function(&name, ty).build(b);
    }
    for (number, ty) in needs.tables.into_iter().enumerate() {
        let functions = target.graph.table(ty).1;
        let entries = functions.iter().enumerate();
        let relocations: Vec<_> = entries
            .map(|(at, symbol)| build::Relocation { offset: 8 * at, symbol, addend: 0 })
            .collect();
        let table = build::global_bytes(
            b,
            &table_name(number),
            &vec![0; 8 * functions.len()],
            &relocations,
            8,
        );
        table.set_attr(b.ir, "constant", Attr::unit());
    }
    Ok(())
}

fn use_device_heap(ir: &mut Ir, root: Op, declaration: Op, name: &str) {
    let new_name = format!("ptx.{name}");
    declaration.set_attr(ir, "sym_name", Attr::string(new_name.as_str()));
    for op in root.descendants(ir) {
        if op.attr(ir, "callee") == Some(Attr::symbol(name)) {
            op.set_attr(ir, "callee", Attr::symbol(&new_name));
        }
    }
}

fn rewrite_function(ir: &mut Ir, function: Op, target: &Target, needs: &mut Needs) {
    let entry = function.region(ir, 0).entry(ir).expect("it has a body");
    let (frame, ops) = (Frame::of(ir, function), function.descendants(ir));
    let e = &mut Emitter::new(ir, entry, &mut needs.calls);
    let ops: Vec<_> = ops.into_iter().filter(|&op| op != function).collect();
    ops[0].set_loc(e.b.ir, function.loc(e.b.ir));
    frame.lower(e, ops[0], &ops);
    if function.symbol_name(e.b.ir) == Some(&target.entry.name) {
        place_parameters(e, function, target);
    }
    // First what gives pointers, and then what uses them.
    for &op in &ops {
        if !op.is_live(e.b.ir) {
            continue;
        }
        e.before(op);
        if let Some(name) = named_symbol(e.b.ir, op) {
            addresses::lower_symbol(e, target, op, name);
        } else if op.is(e.b.ir, &llvm::ADDRSPACECAST) {
            addresses::lower_cast(e, target, op);
        }
    }
    for &op in &ops {
        if !op.is_live(e.b.ir) {
            continue;
        }
        e.before(op);
        let callee = op.attr(e.b.ir, "callee").and_then(Attr::as_symbol).unwrap_or_default();
        let asked = callee.strip_prefix("ptx.isspacep.");
        if let Some(index) = accesses::address_operand(e.b.ir, op) {
            accesses::lower(e, target, op, index);
        } else if let Some(ty) = indirect_callee_type(e.b.ir, op) {
            look_up_callee(e, target, op, ty, &mut needs.tables);
        } else if let Some(&(space, _)) = NAMES.iter().find(|named| Some(named.1) == asked) {
            let address = e.address_in(op.operand(e.b.ir, 0));
            let answer = addresses::is_in(e, target, address, space);
            op.replace(e.b.ir, &[answer]);
        } else if callee == "vprintf" || op.is(e.b.ir, &oxide_dialects::nvvm::VPRINTF) {
            e.note_access();
        }
    }
    e.finish(function);
}

/// A parameter whose address is taken lies in the launch's buffer, and no thread gets a copy.
fn place_parameters(e: &mut Emitter, kernel: Op, target: &Target) {
    let entry = kernel.region(e.b.ir, 0).entry(e.b.ir).expect("it has a body");
    kernel.remove_attr(e.b.ir, "arg_attrs");
    for (argument, param) in entry.arguments(e.b.ir).into_iter().zip(&target.entry.params) {
        for cast in argument.users(e.b.ir) {
            if cast.is(e.b.ir, &llvm::ADDRSPACECAST) {
                e.before(cast);
                let address = e.int(PARAM_START + param.offset as u64);
                e.replace_pointer(cast, address);
            }
        }
    }
}

fn table_name(number: usize) -> String {
    format!("functions.{number}")
}

fn look_up_callee(e: &mut Emitter, target: &Target, call: Op, ty: Type, tables: &mut Vec<Type>) {
    if !tables.contains(&ty) {
        tables.push(ty);
    }
    let number = tables.iter().position(|&other| other == ty).expect("it was just added");
    let (first, functions) = target.graph.table(ty);
    let address = e.address_in(call.operand(e.b.ir, 0));
    let (offset, len) =
        (e.with_constant(&llvm::SUB, address, first), e.int(8 * functions.len() as u64));
    let (is_inside, is_aligned) = (e.compare("ult", offset, len), e.is_multiple(offset, 8));
    let is_valid = e.binary(&llvm::AND, is_inside, is_aligned);
    e.require(is_valid, "callee", address);
    let table = build::address_of(&mut e.b, &table_name(number), 0);
    let slot = e.offset(table, offset);
    let callee =
        build::load(Type::ptr(), slot, 8).attr(oxide_ptx::UNCOUNTED, Attr::unit()).value(&mut e.b);
    call.set_operand(e.b.ir, 0, callee);
}
