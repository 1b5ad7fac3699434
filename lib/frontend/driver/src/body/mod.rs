//! Translates one monomorphic body.
//!
//! Each local has a slot in the entry block. A statement is loads, ops and a store; making SSA
//! values of that is left to `sroa` and `mem2reg`. Blocks that only unwinding reaches, or that a
//! constant condition rules out, are left out along with all that they call.

mod arithmetic;
mod builder;
mod call;
mod cast;
mod constant;
mod discriminant;
mod entry;
mod intrinsic;
mod memory;
mod operand;
mod panic;
mod place;
mod pointer;
mod rvalue;
mod simd;
mod unsized_value;

use std::rc::Rc;

use rustc_middle::mir as rustc;
use rustc_middle::ty::{EarlyBinder, Instance, TyCtxt, TypingEnv};
use rustc_public::mir::{
    self, Body, NonDivergingIntrinsic, ProjectionElem, Rvalue, StatementKind, TerminatorKind,
};
use rustc_public::rustc_internal::{internal, stable};
use rustc_public::ty::ConstantKind;

use self::builder::Builder;
pub use self::panic::panic_fmt_function;
use self::place::Place;
use crate::errors::Site;
use crate::host_rules::{self, Refusal};
use crate::module::Module;
use crate::text::{self, Value};
use crate::types::Layout;

/// The state of one body's translation.
struct Translator<'a, 'tcx> {
    module: &'a mut Module<'tcx>,
    tcx: TyCtxt<'tcx>,
    ops: Builder,
    instance: Instance<'tcx>,
    body: &'a Body,
    /// The same blocks and statements as rustc has them, with the scopes that it inlined.
    source: &'tcx rustc::Body<'tcx>,
    source_info: rustc::SourceInfo,
    /// Each local's place, from its first use on.
    locals: Vec<Option<Place<'tcx>>>,
    /// The locals that may stay in memory, for which it is worth saying when they are live.
    borrowed: Vec<bool>,
    /// The location parameter of a `#[track_caller]` function.
    caller: Option<Value>,
}

/// The text of the module's function number `index`.
pub fn translate(module: &mut Module<'_>, index: usize) -> String {
    let (tcx, function) = (module.tcx, module.functions[index].clone());
    let instance = function.instance;
    let source = tcx.instance_mir(instance.def);
    // rustc_public has no body for the constructor of another crate's tuple struct or variant.
    let body = stable(instance).body().unwrap_or_else(|| {
        let (env, body) = (TypingEnv::fully_monomorphized(), EarlyBinder::bind(source.clone()));
        stable(instance.instantiate_mir_and_normalize_erasing_regions(tcx, env, body))
    });
    module.site = Site { function: index, span: source.span };
    let location = module.location(source.span);
    let mut translator = Translator {
        module,
        tcx,
        ops: Builder::new(Rc::clone(&location), body.blocks.len()),
        instance,
        body: &body,
        source,
        source_info: rustc::SourceInfo::outermost(source.span),
        locals: vec![None; body.locals().len()],
        borrowed: borrowed_locals(&body),
        caller: None,
    };
    let (properties, attributes) = match function.reached_from {
        None => translator.enter_kernel(&function),
        Some(_) => (translator.enter_function(&function), String::new()),
    };
    translator.blocks();
    translator.ops.finish(&properties, &attributes, &location)
}

fn target_for(targets: &mir::SwitchTargets, bits: u128) -> usize {
    let case = targets.branches().find(|&(case, _)| case == bits);
    case.map_or(targets.otherwise(), |(_, target)| target)
}

fn borrowed_locals(body: &Body) -> Vec<bool> {
    let mut borrowed = vec![false; body.locals().len()];
    for statement in body.blocks.iter().flat_map(|block| &block.statements) {
        if let StatementKind::Assign(_, Rvalue::Ref(_, _, place) | Rvalue::AddressOf(_, place)) =
            &statement.kind
        {
            borrowed[place.local] |= !place.projection.contains(&ProjectionElem::Deref);
        }
    }
    borrowed
}

impl<'tcx> Translator<'_, 'tcx> {
    fn layout(&self, ty: rustc_public::ty::Ty) -> Layout<'tcx> {
        self.module.types.layout(internal(self.tcx, ty))
    }

    fn blocks(&mut self) {
        let mut edges_into = vec![0; self.body.blocks.len()];
        let mut successors = vec![Vec::new(); self.body.blocks.len()];
        let mut pending = vec![0];
        while let Some(block) = pending.pop() {
            successors[block] = self.successors(block);
            for &next in &successors[block] {
                edges_into[next] += 1;
                pending.extend((edges_into[next] == 1).then_some(next));
            }
        }
        // A block that is the only successor of its only predecessor needs no label.
        let mut joined = vec![false; self.body.blocks.len()];
        for next in &successors {
            if let &[only] = next.as_slice() {
                joined[only] = edges_into[only] == 1;
            }
        }
        for head in
            (0..joined.len()).filter(|&head| head == 0 || edges_into[head] > 0 && !joined[head])
        {
            if head != 0 {
                self.ops.label(head, &[]);
            }
            let mut block = head;
            while let Some(next) = self.block(block, &successors[block]) {
                if !joined[next] {
                    self.ops.goto(next, &[]);
                    break;
                }
                block = next;
            }
        }
    }

    /// Where control can go from a block, in this instance and without unwinding.
    fn successors(&self, block: usize) -> Vec<usize> {
        if self.assumes_false(block) {
            return Vec::new();
        }
        match &self.body.blocks[block].terminator.kind {
            TerminatorKind::Goto { target }
            | TerminatorKind::Drop { target, .. }
            | TerminatorKind::Assert { target, .. } => vec![*target],
            TerminatorKind::Call { target, .. }
            | TerminatorKind::InlineAsm { destination: target, .. } => Vec::from_iter(*target),
            TerminatorKind::SwitchInt { discr, targets } => match self.known_bits(block, discr) {
                Some(bits) => vec![target_for(targets, bits)],
                None => targets.all_targets(),
            },
            TerminatorKind::Return
            | TerminatorKind::Unreachable
            | TerminatorKind::Resume
            | TerminatorKind::Abort => Vec::new(),
        }
    }

    /// The value of an operand at a block's end, if it is a constant or the block has just set it to one.
    fn known_bits(&self, block: usize, operand: &mir::Operand) -> Option<u128> {
        let mut statements =
            self.body.blocks[block].statements.iter().map(|statement| &statement.kind);
        let last = statements.rfind(|kind| {
            !matches!(kind, StatementKind::StorageLive(_) | StatementKind::StorageDead(_))
        });
        let operand = match (operand, last) {
            (
                mir::Operand::Copy(read) | mir::Operand::Move(read),
                Some(StatementKind::Assign(written, Rvalue::Use(value))),
            ) if read == written => value,
            _ => operand,
        };
        self.constant_bits(operand)
    }

    /// Whether a block cannot run, as those that only report undefined behaviour say of themselves.
    fn assumes_false(&self, block: usize) -> bool {
        self.body.blocks[block].statements.iter().any(|statement| {
            matches!(&statement.kind, StatementKind::Intrinsic(NonDivergingIntrinsic::Assume(condition))
                if self.constant_bits(condition) == Some(0))
        })
    }

    fn constant_bits(&self, operand: &mir::Operand) -> Option<u128> {
        match operand {
            mir::Operand::Constant(constant) => match constant.const_.kind() {
                ConstantKind::Allocated(memory) => memory.read_uint().ok(),
                _ => None,
            },
            mir::Operand::RuntimeChecks(checks) => Some(self.is_enabled(checks).into()),
            mir::Operand::Copy(_) | mir::Operand::Move(_) => None,
        }
    }

    fn is_enabled(&self, checks: &mir::RuntimeChecks) -> bool {
        match checks {
            mir::RuntimeChecks::UbChecks => self.tcx.sess.ub_checks(),
            mir::RuntimeChecks::ContractChecks => self.tcx.sess.contract_checks(),
            mir::RuntimeChecks::OverflowChecks => self.tcx.sess.overflow_checks(),
        }
    }

    /// Makes `source_info` the place of the ops and errors that follow.
    fn move_to(&mut self, source_info: rustc::SourceInfo) {
        self.source_info = source_info;
        let (mut span, mut scope) = (source_info.span, Some(source_info.scope));
        while let Some(data) = scope.map(|scope| &self.source.source_scopes[scope]) {
            span = data.inlined.map_or(span, |(_, call_site)| call_site);
            scope = data.inlined_parent_scope;
        }
        self.module.site.span = span;
        self.ops.location = self.module.location(span);
    }

    /// Translates a block. If it falls through to one other, returns that instead of branching.
    fn block(&mut self, index: usize, successors: &[usize]) -> Option<usize> {
        if self.assumes_false(index) {
            self.ops.effect("unreachable", &[], "");
            return None;
        }
        let block = &self.body.blocks[index];
        let source = &self.source.basic_blocks[rustc::BasicBlock::from_usize(index)];
        for (statement, source) in block.statements.iter().zip(&source.statements) {
            self.move_to(source.source_info);
            self.statement(&statement.kind);
        }
        let source = source.terminator();
        self.move_to(source.source_info);
        if let rustc::TerminatorKind::Call { fn_span, .. } = source.kind {
            // A method's caller is at its name, not at the start of the receiver.
            self.source_info.span = fn_span;
        }
        match &block.terminator.kind {
            TerminatorKind::SwitchInt { discr, targets } if successors.len() > 1 => {
                self.switch(discr, targets);
                return None;
            }
            TerminatorKind::Return => {
                self.leave();
                return None;
            }
            TerminatorKind::Call { func, args, destination, target, .. } => {
                if target.is_none() && self.panic_call(func, args) {
                    return None;
                }
                self.call(func, args, destination);
            }
            TerminatorKind::Drop { place, .. } => self.drop(place),
            TerminatorKind::Assert { cond, expected, msg, .. } => self.assert(cond, *expected, msg),
            TerminatorKind::InlineAsm { operands, .. } => self.inline_assembly(source, operands),
            TerminatorKind::Goto { .. }
            | TerminatorKind::SwitchInt { .. }
            | TerminatorKind::Unreachable
            | TerminatorKind::Resume
            | TerminatorKind::Abort => {}
        }
        if successors.is_empty() {
            self.ops.effect("unreachable", &[], "");
        }
        successors.first().copied()
    }

    fn statement(&mut self, statement: &StatementKind) {
        match statement {
            StatementKind::Assign(place, rvalue) => self.assign(place, rvalue),
            StatementKind::SetDiscriminant { place, variant_index } => {
                let place = self.place(place);
                self.set_discriminant(&place, internal(self.tcx, variant_index).as_usize());
            }
            StatementKind::StorageLive(local) => self.storage("storage_live", *local),
            StatementKind::StorageDead(local) => self.storage("storage_dead", *local),
            StatementKind::Intrinsic(NonDivergingIntrinsic::Assume(condition)) => {
                let condition = self.value(condition);
                self.ops.effect("assume", &[&condition], "");
            }
            StatementKind::Intrinsic(NonDivergingIntrinsic::CopyNonOverlapping(copy)) => {
                let [from, to, count] =
                    [&copy.src, &copy.dst, &copy.count].map(|it| self.operand(it));
                self.copy_elements(&from, &to, count.value(), "");
            }
            // These serve the borrow checker, coverage or const evaluation, and do nothing.
            StatementKind::FakeRead(..)
            | StatementKind::Retag(..)
            | StatementKind::PlaceMention(_)
            | StatementKind::AscribeUserType { .. }
            | StatementKind::Coverage(_)
            | StatementKind::ConstEvalCounter
            | StatementKind::Nop => {}
        }
    }

    fn storage(&mut self, op: &str, local: usize) {
        let layout = self.layout(self.body.locals()[local].ty);
        let may_stay = self.borrowed[local] || self.module.types.stays_in_memory(layout);
        if may_stay && !layout.is_zst() {
            let slot = self.local(local);
            let slot = self.address(&slot);
            self.ops.effect(op, &[&slot], "");
        }
    }

    fn switch(&mut self, on: &mir::Operand, targets: &mir::SwitchTargets) {
        let on = self.operand(on);
        if on.layout.ty.is_bool() {
            return self.ops.branch(on.value(), target_for(targets, 1), target_for(targets, 0));
        }
        let (width, signed) = (on.layout.size.bits(), on.layout.ty.is_signed());
        let spell = |(case, target)| (text::integer(case, width, signed), target);
        self.ops.switch(
            on.value(),
            targets.otherwise(),
            &Vec::from_iter(targets.branches().map(spell)),
        );
    }

    /// Assembly with no instruction and no operand is only a hint. Any other is the host's, unless it
    /// only probes for the processor's features.
    fn inline_assembly(
        &mut self,
        source: &rustc::Terminator<'tcx>,
        operands: &[mir::InlineAsmOperand],
    ) {
        let rustc::TerminatorKind::InlineAsm { template, .. } = &source.kind else { return };
        if host_rules::is_feature_probe(&String::from_iter(
            template.iter().map(ToString::to_string),
        )) {
            for output in operands.iter().filter_map(|operand| operand.out_place.as_ref()) {
                self.deliver_zeros(output);
            }
        } else if !template.is_empty() || !operands.is_empty() {
            self.module.reject(Refusal::assembly());
        }
    }
}
