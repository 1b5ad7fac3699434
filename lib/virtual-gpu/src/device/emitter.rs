//! Builds the integer arithmetic, reads of the scheduler's registers and checks that the steps of
//! lowering are made of.

use std::collections::BTreeMap;
use std::mem::offset_of;

use oxide_dialects::llvm::{self, Index, build};
use oxide_ir::{Attr, Block, Builder, Ir, Loc, Op, OpDef, Type, Value};
use oxide_simt::abi::Registers;
use rustc_hash::FxHashMap;

/// A field of the scheduler's registers that keeps its value for the life of a thread.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) struct Register {
    offset: usize,
    bits: u32,
}

pub(super) const SHARED: Register = Register::at(offset_of!(Registers, block.shared), 64);
pub(super) const LOCAL: Register = Register::at(offset_of!(Registers, thread.local), 64);
pub(super) const PARAMS: Register = Register::at(offset_of!(Registers, launch.params), 64);
pub(super) const SHARED_BYTES: Register =
    Register::at(offset_of!(Registers, launch.shared_bytes), 32);
pub(super) const LOCAL_BYTES: Register =
    Register::at(offset_of!(Registers, launch.local_bytes), 32);
pub(super) const CLUSTER_BLOCKS: Register =
    Register::at(offset_of!(Registers, launch.cluster_blocks), 32);

impl Register {
    const fn at(offset: usize, bits: u32) -> Self {
        Self { offset, bits }
    }
}

/// The type of each runtime function that has been called, by its name.
pub(super) type RuntimeCalls = BTreeMap<String, Type>;

/// Works on one function. Integers are `i64` unless a name says otherwise.
pub(super) struct Emitter<'a> {
    pub(super) b: Builder<'a>,
    calls: &'a mut RuntimeCalls,
    /// The call that finds the registers, at the top of the function.
    registers: Op,
    loaded: FxHashMap<(usize, Type), Value>,
    /// Each condition, ahead of which op it is tested, and the block to go to if it is false.
    checks: Vec<(Value, Op, Block)>,
}

impl<'a> Emitter<'a> {
    pub(super) fn new(ir: &'a mut Ir, entry: Block, calls: &'a mut RuntimeCalls) -> Self {
        let mut b = Builder::at_start(ir, entry, Loc::UNKNOWN);
        let registers = call(&mut b, calls, "registers", &[], Some(Type::ptr()));
        Self { b, calls, registers, loaded: FxHashMap::default(), checks: Vec::new() }
    }

    /// New ops go ahead of `op`, at its line.
    pub(super) fn before(&mut self, op: Op) {
        self.b.set_before(op);
        self.b.loc = op.loc(self.b.ir);
    }

    pub(super) fn int(&mut self, value: u64) -> Value {
        build::int(&mut self.b, Type::i64(), value)
    }

    pub(super) fn binary(&mut self, def: &'static OpDef, lhs: Value, rhs: Value) -> Value {
        def.with([lhs, rhs]).value(&mut self.b)
    }

    pub(super) fn with_constant(&mut self, def: &'static OpDef, lhs: Value, rhs: u64) -> Value {
        let ty = lhs.ty(self.b.ir);
        let rhs = build::int(&mut self.b, ty, rhs);
        self.binary(def, lhs, rhs)
    }

    pub(super) fn resize(&mut self, value: Value, bits: u32) -> Value {
        build::resize(&mut self.b, value, Type::int(bits), false)
    }

    pub(super) fn compare(&mut self, predicate: &str, lhs: Value, rhs: Value) -> Value {
        build::icmp(&mut self.b, predicate, lhs, rhs)
    }

    /// Whether `value` is among the `len` numbers from `start`.
    pub(super) fn is_within(&mut self, value: Value, start: Value, len: Value) -> Value {
        let offset = self.binary(&llvm::SUB, value, start);
        self.compare("ult", offset, len)
    }

    pub(super) fn is_multiple(&mut self, value: Value, power_of_two: u64) -> Value {
        let (rest, zero) = (self.with_constant(&llvm::AND, value, power_of_two - 1), self.int(0));
        self.compare("eq", rest, zero)
    }

    pub(super) fn offset(&mut self, base: Value, bytes: Value) -> Value {
        build::gep(&mut self.b, base, Type::i8(), &[Index::Value(bytes)], 0)
    }

    /// The number in a pointer.
    pub(super) fn address_in(&mut self, pointer: Value) -> Value {
        match pointer.op().filter(|op| op.is(self.b.ir, &llvm::INTTOPTR)) {
            Some(cast) => self.resize(cast.operand(self.b.ir, 0), 64),
            None => llvm::PTRTOINT.with([pointer]).result(Type::i64()).value(&mut self.b),
        }
    }

    /// Replaces an op that gives a pointer with one that holds this number.
    pub(super) fn replace_pointer(&mut self, op: Op, address: Value) {
        let ty = op.result_type(self.b.ir, 0);
        let pointer = llvm::INTTOPTR.with([address]).result(ty).value(&mut self.b);
        op.replace(self.b.ir, &[pointer]);
    }

    pub(super) fn read(&mut self, register: Register) -> Value {
        let value = self.load(register.offset, Type::int(register.bits));
        self.resize(value, 64)
    }

    pub(super) fn read_pointer(&mut self, register: Register) -> Value {
        self.load(register.offset, Type::ptr())
    }

    /// The address of a register that changes.
    pub(super) fn register_at(&mut self, offset: usize) -> Value {
        let registers = self.registers.result(self.b.ir, 0);
        build::byte_offset(&mut self.b, registers, offset as i64, 0)
    }

    fn load(&mut self, offset: usize, ty: Type) -> Value {
        *self.loaded.entry((offset, ty)).or_insert_with(|| {
            let b = &mut Builder::after(self.b.ir, self.registers);
            let registers = self.registers.result(b.ir, 0);
            let address = build::byte_offset(b, registers, offset as i64, 0);
            build::load(ty, address, 0).attr("invariant", Attr::unit()).value(b)
        })
    }

    /// Notes the line for the runtime, in case a guard page stops the next access.
    pub(super) fn note_access(&mut self) {
        call(&mut self.b, self.calls, "access", &[], None);
    }

    /// Stops the thread here with `ptx.fault.{fault}` of `value`, unless the condition holds.
    pub(super) fn require(&mut self, condition: Value, fault: &str, value: Value) {
        // It marks the place whatever becomes of the ops around it.
        let marker = llvm::UNREACHABLE.with([]).build(&mut self.b);
        let region = self.b.block().region(self.b.ir).expect("the block is in a function");
        let failure = region.add_block(self.b.ir, &[]);
        let b = &mut Builder::at_end(self.b.ir, failure, self.b.loc);
        call(b, self.calls, &format!("fault.{fault}"), &[value], None);
        llvm::UNREACHABLE.with([]).build(b);
        self.checks.push((condition, marker, failure));
    }

    /// Turns the checks into branches.
    pub(super) fn finish(&mut self, function: Op) {
        let ir = &mut *self.b.ir;
        let checks: FxHashMap<_, _> =
            self.checks.drain(..).map(|(holds, at, failure)| (at, (holds, failure))).collect();
        // From the end, so that each op moves once.
        for marker in function.descendants(ir).into_iter().rev() {
            let Some(&(holds, failure)) = checks.get(&marker) else { continue };
            let (block, loc) = (marker.block(ir).expect("it was built in one"), marker.loc(ir));
            let rest = block.split_before(ir, marker);
            marker.erase(ir);
            build::cond_br(holds, rest, failure).build(&mut Builder::at_end(ir, block, loc));
        }
    }
}

fn call(
    b: &mut Builder,
    calls: &mut RuntimeCalls,
    name: &str,
    arguments: &[Value],
    result: Option<Type>,
) -> Op {
    let name = format!("ptx.{name}");
    let op = build::call(&name, arguments, result).build(b);
    calls.entry(name).or_insert_with(|| build::function_type(&op.operand_types(b.ir)[..], result));
    op
}
