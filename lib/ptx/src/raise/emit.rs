//! Builds ops through a shared reference, so that values can be combined in expressions.

use super::value::Val;
use oxide_dialects::{llvm, llvm::build, nvvm};
use oxide_ir::{Attr, Block, Builder, Loc, Module, NewOp, Op, Region, Type, Value};
use rustc_hash::FxHashSet;
use std::cell::{Cell, RefCell};

#[derive(Default)]
pub(super) struct Emitter {
    pub(super) module: RefCell<Module>,
    /// The location that new ops get.
    pub(super) loc: Cell<Loc>,
    /// The body of the function that is being built.
    body: Cell<Option<Region>>,
    /// Where ops go. There is none after a terminator.
    block: Cell<Option<Block>>,
    declared: RefCell<FxHashSet<String>>,
}

/// Blocks.
impl Emitter {
    /// Gives `function` an entry block, and returns its arguments.
    pub(super) fn start_function(&self, function: Op) -> Vec<Val<'_>> {
        let ir = &mut self.module.borrow_mut().ir;
        let body = function.region(ir, 0);
        let entry = body.add_block(ir, function.signature(ir).unwrap_or_default().0);
        self.body.set(Some(body));
        self.block.set(Some(entry));
        entry.arguments(ir).into_iter().map(|raw| Val { emit: self, raw }).collect()
    }

    pub(super) fn new_block(&self, arguments: &[Type]) -> Block {
        let body = self.body.get().expect("a function is being built");
        body.add_block(&mut self.module.borrow_mut().ir, arguments)
    }

    pub(super) fn argument(&self, block: Block, index: usize) -> Val<'_> {
        Val { emit: self, raw: block.argument(&self.module.borrow().ir, index) }
    }

    /// Whether the current block still needs a terminator.
    pub(super) fn is_open(&self) -> bool {
        self.block.get().is_some()
    }

    /// Continues in `block`, into which the current one falls.
    pub(super) fn enter(&self, block: Block) {
        if self.is_open() {
            self.terminate(build::br(block, &[]));
        }
        let body = self.body.get().expect("a function is being built");
        block.move_to_end(&mut self.module.borrow_mut().ir, body);
        self.block.set(Some(block));
    }

    pub(super) fn terminate(&self, terminator: NewOp) {
        self.op(terminator);
        self.block.set(None);
    }

    /// Branches to `target` if `condition` holds, and continues in a new block.
    pub(super) fn branch_if(&self, condition: Val, target: Block) {
        let next = self.new_block(&[]);
        self.terminate(build::cond_br(condition.raw, target, next));
        self.enter(next);
    }

    /// Stops the kernel with the runtime's fault `kind`.
    pub(super) fn fault(&self, kind: &str) {
        self.runtime(&format!("fault.{kind}"), &[], &[]);
        self.terminate(llvm::UNREACHABLE.with([]));
    }

    /// Runs `build` with its ops going to the end of `block`.
    pub(super) fn within<T>(&self, block: Block, build: impl FnOnce() -> T) -> T {
        let current = self.block.replace(Some(block));
        let built = build();
        self.block.set(current);
        built
    }

    /// Runs `build` with its ops going to the function's entry block.
    pub(super) fn in_entry<T>(&self, build: impl FnOnce() -> T) -> T {
        let entry = self.body.get().and_then(|body| body.entry(&self.module.borrow().ir));
        self.within(entry.expect("a function is being built"), build)
    }

    /// Adds a function or a global to the module.
    pub(super) fn define(&self, symbol: NewOp) -> Op {
        let body = self.module.borrow().body();
        self.within(body, || self.op(symbol))
    }
}

/// Ops.
impl Emitter {
    fn build<T>(&self, build: impl FnOnce(&mut Builder) -> T) -> T {
        // Code that follows a terminator gets a block that nothing reaches.
        let block = self.block.get().unwrap_or_else(|| self.new_block(&[]));
        self.block.set(Some(block));
        let ir = &mut self.module.borrow_mut().ir;
        let mut builder = Builder::at_end(ir, block, self.loc.get());
        if let Some(terminator) = block.terminator(builder.ir) {
            builder.set_before(terminator);
        }
        build(&mut builder)
    }

    pub(super) fn op(&self, new: NewOp) -> Op {
        self.build(|b| new.build(b))
    }

    /// Calls one of the helpers in `llvm::build`.
    pub(super) fn with(&self, build: impl FnOnce(&mut Builder) -> Value) -> Val<'_> {
        Val { emit: self, raw: self.build(build) }
    }

    pub(super) fn value(&self, new: NewOp) -> Val<'_> {
        self.with(|b| new.value(b))
    }

    /// An integer constant; `value` wraps to the width.
    pub(super) fn int(&self, bits: u32, value: impl Into<i128>) -> Val<'_> {
        self.with(|b| build::int(b, Type::int(bits), value.into()))
    }

    pub(super) fn float(&self, ty: Type, value: f64) -> Val<'_> {
        self.with(|b| build::constant(b, Attr::float(ty, value), ty))
    }

    pub(super) fn zero(&self, ty: Type) -> Val<'_> {
        self.value(llvm::ZERO.with([]).result(ty))
    }

    pub(super) fn address_of(&self, symbol: &str, space: u32) -> Val<'_> {
        self.with(|b| build::address_of(b, symbol, space))
    }

    /// A stack slot in the entry block.
    pub(super) fn slot(&self, ty: Type, align: usize) -> Val<'_> {
        self.in_entry(|| self.with(|b| build::alloca(b, ty, align as u64)))
    }

    pub(super) fn structure(&self, members: &[Val], packed: bool) -> Val<'_> {
        let types: Vec<_> = members.iter().map(|member| member.ty()).collect();
        self.aggregate(Type::structure(types, packed), members)
    }

    pub(super) fn aggregate(&self, ty: Type, members: &[Val]) -> Val<'_> {
        let insert = |whole: Val, (member, at): (&Val, i64)| {
            self.with(|b| build::insert(b, whole.raw, member.raw, &[at]))
        };
        members.iter().zip(0..).fold(self.zero(ty), insert)
    }

    pub(super) fn vector(&self, lanes: &[Val]) -> Val<'_> {
        let insert = |whole: Val, (lane, at): (&Val, u32)| {
            self.value(llvm::INSERTELEMENT.with([whole.raw, lane.raw, self.int(32, at).raw]))
        };
        let ty = Type::vector([lanes.len() as i64], lanes[0].ty());
        lanes.iter().zip(0..).fold(self.zero(ty), insert)
    }

    /// Builds a call, and returns its result if it has one.
    pub(super) fn call(&self, call: NewOp) -> Option<Val<'_>> {
        let results = self.op(call).results(&self.module.borrow().ir);
        results.first().map(|&raw| Val { emit: self, raw })
    }

    /// Calls `name`, which the module declares on first use.
    pub(super) fn call_external(
        &self,
        name: &str,
        arguments: &[Val],
        result: Option<Type>,
    ) -> Option<Val<'_>> {
        if self.declared.borrow_mut().insert(name.into()) {
            let inputs: Vec<_> = arguments.iter().map(|argument| argument.ty()).collect();
            self.define(build::function(name, build::function_type(inputs, result)));
        }
        self.call(build::call(name, &raw(arguments), result))
    }

    /// Calls the runtime's `ptx.<name>`. Several results come back in a struct.
    pub(super) fn runtime(&self, name: &str, arguments: &[Val], results: &[Type]) -> Vec<Val<'_>> {
        let result = self.call_external(&format!("ptx.{name}"), arguments, result_type(results));
        result.map_or_else(Vec::new, |result| result.members(results.len()))
    }

    /// Calls `llvm.nvvm.<name>`, through its op if it has one.
    pub(super) fn nvvm(&self, name: &str, arguments: &[Val], results: &[Type]) -> Vec<Val<'_>> {
        let (name, arguments) = (format!("llvm.nvvm.{name}"), raw(arguments));
        let op = nvvm::op_for(&self.module.borrow().ir, &name, &arguments);
        let call = || build::call_intrinsic(&name, &arguments, result_type(results));
        self.call(op.unwrap_or_else(call)).map_or_else(Vec::new, |all| all.members(results.len()))
    }

    /// Calls one of LLVM's own intrinsics that has no op.
    pub(super) fn intrinsic(&self, name: &str, arguments: &[Val], result: Type) -> Val<'_> {
        self.value(build::call_intrinsic(name, &raw(arguments), Some(result)))
    }
}

/// The type in which a function returns `results`.
pub(super) fn result_type(results: &[Type]) -> Option<Type> {
    match results {
        [] | [_] => results.first().copied(),
        _ => Some(Type::structure(results, false)),
    }
}

pub(super) fn raw(values: &[Val]) -> Vec<Value> {
    values.iter().map(|value| value.raw).collect()
}
