//! Short ways to build arithmetic and control flow in the `llvm` dialect.

use oxide_dialects::llvm::{self, Index, build};
use oxide_ir::{Attr, BigInt, Block, Builder, Dense, Edge, Op, OpDef, Type, Value};

/// Methods of a [`Builder`].
pub trait Emit<'ir> {
    fn builder(&mut self) -> &mut Builder<'ir>;

    fn type_of(&mut self, value: Value) -> Type {
        value.ty(self.builder().ir)
    }

    /// An integer, or a vector that has it in every lane.
    fn int(&mut self, ty: Type, value: impl Into<BigInt>) -> Value {
        let number = Attr::int(ty.scalar(), value);
        let splat = |shape: &[i64]| Dense::from_numbers(ty, vec![number; shape[0] as usize]);
        let value = ty.shape().map_or(number, |shape| splat(shape).expect("the lanes fit").into());
        build::constant(self.builder(), value, ty)
    }

    fn i32(&mut self, value: impl Into<BigInt>) -> Value {
        self.int(Type::i32(), value)
    }

    fn i64(&mut self, value: impl Into<BigInt>) -> Value {
        self.int(Type::i64(), value)
    }

    fn poison(&mut self, ty: Type) -> Value {
        llvm::POISON.with([]).result(ty).value(self.builder())
    }

    fn unary(&mut self, def: &'static OpDef, value: Value) -> Value {
        def.with([value]).value(self.builder())
    }

    fn binary(&mut self, def: &'static OpDef, lhs: Value, rhs: Value) -> Value {
        def.with([lhs, rhs]).value(self.builder())
    }

    fn with_constant(&mut self, def: &'static OpDef, lhs: Value, rhs: impl Into<BigInt>) -> Value {
        let ty = self.type_of(lhs);
        let rhs = self.int(ty, rhs);
        self.binary(def, lhs, rhs)
    }

    fn negate(&mut self, value: Value) -> Value {
        let ty = self.type_of(value);
        let zero = self.int(ty, 0);
        self.binary(&llvm::SUB, zero, value)
    }

    fn compare(&mut self, predicate: &str, lhs: Value, rhs: Value) -> Value {
        build::icmp(self.builder(), predicate, lhs, rhs)
    }

    fn compare_constant(&mut self, predicate: &str, lhs: Value, rhs: impl Into<BigInt>) -> Value {
        let ty = self.type_of(lhs);
        let rhs = self.int(ty, rhs);
        self.compare(predicate, lhs, rhs)
    }

    fn select(&mut self, condition: Value, then: Value, otherwise: Value) -> Value {
        llvm::SELECT.with([condition, then, otherwise]).value(self.builder())
    }

    /// A conversion, unless the value has that type.
    fn cast(&mut self, def: &'static OpDef, value: Value, ty: Type) -> Value {
        if self.type_of(value) == ty {
            value
        } else {
            def.with([value]).result(ty).value(self.builder())
        }
    }

    /// An integer, truncated or extended with zeros.
    fn resize(&mut self, value: Value, bits: u32) -> Value {
        let ty = self.type_of(value).with_scalar(Type::int(bits));
        build::resize(self.builder(), value, ty, false)
    }

    /// The integer with the bits of a number, a vector of numbers or a pointer.
    fn bits_of(&mut self, value: Value) -> Value {
        let ty = self.type_of(value);
        let bits = Type::int(bit_size(ty).expect("the value is no aggregate"));
        self.cast(if ty.is_pointer() { &llvm::PTRTOINT } else { &llvm::BITCAST }, value, bits)
    }

    /// The value of type `ty` that the low bits of an integer hold.
    fn with_bits(&mut self, ty: Type, bits: Value) -> Value {
        let bits = self.resize(bits, bit_size(ty).expect("the type is no aggregate"));
        self.cast(if ty.is_pointer() { &llvm::INTTOPTR } else { &llvm::BITCAST }, bits, ty)
    }

    /// An address plus a number of bytes.
    fn offset(&mut self, base: Value, bytes: Value) -> Value {
        build::gep(self.builder(), base, Type::i8(), &[Index::Value(bytes)], 0)
    }

    fn intrinsic(&mut self, name: &str, arguments: &[Value], result: Type) -> Value {
        build::call_intrinsic(name, arguments, Some(result)).value(self.builder())
    }

    /// A value of type `ty` that `compute` makes from each lane of the operands that are vectors.
    fn map_lanes(
        &mut self,
        ty: Type,
        operands: &[Value],
        mut compute: impl FnMut(&mut Self, &[Value]) -> Value,
    ) -> Value {
        let Some(shape) = ty.shape() else { return compute(self, operands) };
        (0..shape[0]).fold(self.poison(ty), |whole, lane| {
            let lane = self.i32(lane);
            let scalar = |&operand: &Value| match self.type_of(operand).shape() {
                Some(_) => self.binary(&llvm::EXTRACTELEMENT, operand, lane),
                None => operand,
            };
            let scalars: Vec<Value> = operands.iter().map(scalar).collect();
            let result = compute(self, &scalars);
            llvm::INSERTELEMENT.with([whole, result, lane]).value(self.builder())
        })
    }

    /// An empty block after the current one.
    fn new_block(&mut self, arguments: &[Type]) -> Block {
        let b = self.builder();
        let (current, block) = (b.block(), Block::new(b.ir, arguments));
        block.move_after(b.ir, current);
        block
    }

    /// Moves the ops that follow to a new block with these arguments, and goes on at the end of
    /// the current one. It costs the ops moved, so split a block from its end backwards.
    fn split(&mut self, arguments: &[Type]) -> Block {
        let b = self.builder();
        let head = b.block();
        let rest = head.split_before(b.ir, b.next_op().expect("a terminator follows"));
        b.set_at_end(head);
        for &ty in arguments {
            rest.add_argument(b.ir, ty);
        }
        // Outside the entry block, a slot would be allocated at run time.
        let is_slot =
            |op: &Op| op.is(b.ir, &llvm::ALLOCA) && op.operand(b.ir, 0).constant(b.ir).is_some();
        let slots: Vec<Op> =
            if head.is_entry(b.ir) { rest.ops(b.ir).filter(is_slot).collect() } else { Vec::new() };
        for slot in slots {
            let count = slot.operand(b.ir, 0).op().expect("it is a constant");
            [slot, count].into_iter().for_each(|op| op.move_to_start(b.ir, head));
        }
        rest
    }

    fn jump(&mut self, block: Block, operands: &[Value]) {
        build::br(block, operands).build(self.builder());
    }

    fn branch(&mut self, condition: Value, then: (Block, &[Value]), otherwise: (Block, &[Value])) {
        let edges =
            [then, otherwise].map(|(block, operands)| Edge { block, operands: operands.into() });
        llvm::COND_BR.with_edges(&[condition], &edges).build(self.builder());
    }

    fn ret(&mut self, value: Option<Value>) {
        llvm::RETURN.with(value).build(self.builder());
    }
}

impl<'ir> Emit<'ir> for Builder<'ir> {
    fn builder(&mut self) -> &mut Self {
        self
    }
}

/// The width of a number, a vector of numbers or a pointer.
pub fn bit_size(ty: Type) -> Option<u32> {
    match ty.shape() {
        _ if ty.is_pointer() => Some(64),
        Some(&[lanes]) => ty.scalar().bit_width()?.checked_mul(lanes.try_into().ok()?),
        _ => ty.bit_width(),
    }
}
