//! Builds the reads of the scheduler's registers and the calls of its hooks.

use crate::words;
use oxide_dialects::llvm::{self, build};
use oxide_ir::{Attr, Builder, Dict, Ir, Loc, Op, SymbolTable, Type, Value, Values};
use oxide_passes::llvm_ir::{Emit, at_end_of};
use oxide_simt::abi::Registers;
use std::collections::BTreeSet;

/// A function of the scheduler's. `oxide_simt::abi` says what each does.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Hook {
    Registers,
    Barrier,
    Request,
    Compute,
    Yield,
    Stop,
    Clock,
    LeaveVectors,
    Access,
    Store,
    Fence,
    Statics,
    Step,
}

impl Hook {
    pub(crate) fn name(self) -> &'static str {
        match self {
            Self::Registers => "__oxide_registers",
            Self::Barrier => "__oxide_barrier",
            Self::Request => "__oxide_request",
            Self::Compute => "__oxide_compute",
            Self::Yield => "__oxide_yield",
            Self::Stop => "__oxide_stop",
            Self::Clock => "__oxide_clock",
            Self::LeaveVectors => "__oxide_leave_vectors",
            Self::Access => "__oxide_access",
            Self::Store => "__oxide_store",
            Self::Fence => "__oxide_fence",
            Self::Statics => "__oxide_statics",
            Self::Step => "__oxide_step",
        }
    }

    /// Its parameters, its result, and its attributes besides `nounwind`.
    fn declaration(self) -> (Vec<Type>, Option<Type>, &'static [&'static str]) {
        let (i32, i64, ptr) = (Type::i32(), Type::i64(), Type::ptr());
        match self {
            Self::Registers => (vec![], Some(ptr), &["willreturn", "speculatable"]),
            Self::Barrier => (vec![i32; 4], Some(i32), &[]),
            Self::Request => (vec![i32, i32, ptr, i32], None, &[]),
            Self::Compute => (vec![i32, i64, i64, i64], Some(i64), &["willreturn"]),
            Self::Yield => (vec![i32], None, &["cold"]),
            Self::Stop => (vec![i32, i64], None, &["noreturn", "cold"]),
            Self::Clock => (vec![], Some(i64), &[]),
            Self::LeaveVectors => (vec![], None, &["noreturn", "cold"]),
            Self::Access => (vec![i32, ptr, i64, i32], None, &[]),
            Self::Store => (vec![i32, ptr, i64, i32, i64, i64], None, &[]),
            Self::Fence => (vec![i32; 2], None, &[]),
            Self::Statics => (vec![ptr, i64], None, &[]),
            Self::Step => (vec![i32], None, &[]),
        }
    }

    fn declare(self, b: &mut Builder) {
        let (inputs, result, attributes) = self.declaration();
        let mut new = build::function(self.name(), build::function_type(inputs, result))
            .attr("passthrough", build::passthrough(&[attributes, &["nounwind"]].concat()));
        if matches!(self, Self::Registers | Self::Compute) {
            new = new.attr("memory_effects", build::no_memory_effects());
        }
        let none = Dict::default();
        match self {
            Self::Registers => {
                let size = Attr::i64(size_of::<Registers>() as i64);
                let result =
                    none.with("llvm.dereferenceable", size).with("llvm.align", Attr::i64(8));
                new.attr("res_attrs", Attr::array([result.into()]))
            }
            Self::Request => {
                let words = none.with("llvm.nocapture", Attr::unit());
                new.attr("arg_attrs", Attr::array([none, none, words, none].map(Attr::from)))
            }
            _ => new,
        }
        .build(b);
    }
}

/// Whether a thread of this module can stop for another.
pub fn may_wait(ir: &Ir, module: Op) -> bool {
    let symbols = SymbolTable::new(ir, module);
    [Hook::Barrier, Hook::Request, Hook::Yield, Hook::Step]
        .iter()
        .any(|hook| symbols.get(hook.name()).is_some())
}

/// A builder for one function of a module at a time.
pub(crate) struct Runtime<'ir> {
    pub(crate) b: Builder<'ir>,
    module: Op,
    called: BTreeSet<Hook>,
    /// Of the current function, each made on first use at its top: the address of the registers,
    /// and the slot in which requests are passed, with its number of words.
    registers: Option<Value>,
    words: Option<(Op, usize)>,
}

impl<'ir> Emit<'ir> for Runtime<'ir> {
    fn builder(&mut self) -> &mut Builder<'ir> {
        &mut self.b
    }
}

impl<'ir> Runtime<'ir> {
    pub(crate) fn new(ir: &'ir mut Ir, module: Op) -> Self {
        Self {
            b: at_end_of(ir, module),
            module,
            called: BTreeSet::new(),
            registers: None,
            words: None,
        }
    }

    /// Call it before building in a function other than the last.
    pub(crate) fn leave_function(&mut self) {
        (self.registers, self.words) = (None, None);
    }

    /// New ops go ahead of `op`, at its line.
    pub(crate) fn before(&mut self, op: Op) {
        self.b.set_before(op);
        self.b.loc = op.loc(self.b.ir);
    }

    /// Adds a function to the module, goes on in its body, and gives it with its arguments.
    pub(crate) fn define(&mut self, name: &str, inputs: &[Type]) -> (Op, Values) {
        let new = build::function(name, build::function_type(inputs, None));
        let function = new.build(&mut at_end_of(self.b.ir, self.module));
        let entry = function.region(self.b.ir, 0).add_block(self.b.ir, inputs);
        self.leave_function();
        self.b.set_at_end(entry);
        self.b.loc = Loc::UNKNOWN;
        (function, entry.arguments(self.b.ir))
    }

    /// Declares the hooks that have been called.
    pub(crate) fn finish(self) {
        let symbols = SymbolTable::new(self.b.ir, self.module);
        let b = &mut at_end_of(self.b.ir, self.module);
        self.called
            .iter()
            .filter(|hook| symbols.get(hook.name()).is_none())
            .for_each(|hook| hook.declare(b));
    }

    pub(crate) fn call(&mut self, hook: Hook, arguments: &[Value]) -> Values {
        self.called.insert(hook);
        build::call(hook.name(), arguments, hook.declaration().1)
            .build(&mut self.b)
            .results(self.b.ir)
    }

    fn at_top(&mut self) -> Builder<'_> {
        let entry = self.b.block().region(self.b.ir).and_then(|body| body.entry(self.b.ir));
        Builder::at_start(self.b.ir, entry.expect("the builder is in a function"), Loc::UNKNOWN)
    }

    /// The address of a register.
    pub(crate) fn register(&mut self, offset: usize) -> Value {
        self.called.insert(Hook::Registers);
        let registers = self.registers.unwrap_or_else(|| {
            build::call(Hook::Registers.name(), &[], Some(Type::ptr())).value(&mut self.at_top())
        });
        self.registers = Some(registers);
        build::byte_offset(&mut self.b, registers, offset as i64, llvm::INBOUNDS)
    }

    pub(crate) fn read(&mut self, ty: Type, offset: usize) -> Value {
        let address = self.register(offset);
        build::load(ty, address, 0).value(&mut self.b)
    }

    /// Reads a register that keeps its value for a whole block.
    pub(crate) fn read_fixed(&mut self, ty: Type, offset: usize) -> Value {
        let address = self.register(offset);
        build::load(ty, address, 0).attr("invariant", Attr::unit()).value(&mut self.b)
    }

    pub(crate) fn write(&mut self, value: Value, offset: usize) -> Op {
        let address = self.register(offset);
        build::store(value, address, 0).build(&mut self.b)
    }

    /// Writes a register that the handler of a fault reads.
    pub(crate) fn write_volatile(&mut self, value: Value, offset: usize) {
        self.write(value, offset).set_attr(self.b.ir, "volatile_", Attr::unit());
    }

    /// Hands `inputs` to the scheduler, and gives its answers, of the types `outputs`.
    pub(crate) fn request(
        &mut self,
        site: Value,
        mask: Value,
        inputs: &[Value],
        outputs: &[Type],
    ) -> Values {
        let len = inputs.len().max(outputs.len());
        let (slot, before) = self.words.unwrap_or_else(|| {
            (build::alloca(&mut self.at_top(), Type::i64(), 8).op().expect("it is an op"), 0)
        });
        self.words = Some((slot, before.max(len)));
        slot.set_attr(self.b.ir, "elem_type", Type::array(before.max(len) as u64, Type::i64()));
        let (address, len) = (slot.result(self.b.ir, 0), self.i32(len));
        words::store(&mut self.b, address, inputs);
        self.call(Hook::Request, &[site, mask, address, len]);
        words::load(&mut self.b, address, outputs)
    }
}
