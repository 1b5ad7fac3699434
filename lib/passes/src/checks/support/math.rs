//! Builds integer arithmetic, folding and sharing it as it goes. None of it can be poison unless an
//! operand is.

use super::conditions::Literal;
use super::linear::{self, Linear};
use oxide_dialects::interfaces::{Folded, fold};
use oxide_dialects::llvm::{self, build};
use oxide_ir::{Attr, Builder, Dict, Ir, NewOp, Op, OpDef, Type, Value, Values};
use rustc_hash::FxHashMap;

pub(crate) struct Math<'a> {
    pub builder: Builder<'a>,
    shared: FxHashMap<(&'static OpDef, Values, Dict, Type), Value>,
    made: Vec<Op>,
    freezes: bool,
}

macro_rules! binary {
    ($($name:ident = $def:ident;)*) => {$(
        pub(crate) fn $name(&mut self, lhs: Value, rhs: Value) -> Value {
            self.make(llvm::$def.with([lhs, rhs]))
        }
    )*};
}

impl<'a> Math<'a> {
    pub(crate) fn before(ir: &'a mut Ir, op: Op) -> Self {
        Self {
            builder: Builder::before(ir, op),
            shared: FxHashMap::default(),
            made: Vec::new(),
            freezes: false,
        }
    }

    /// For a test whose inputs the program itself may never get to use, and so may be poison.
    #[must_use]
    pub(crate) fn speculating(self) -> Self {
        self.speculating_if(true)
    }

    #[must_use]
    pub(crate) fn speculating_if(self, freezes: bool) -> Self {
        Self { freezes, ..self }
    }

    pub(crate) fn ir(&self) -> &Ir {
        self.builder.ir
    }

    /// Builds an op without effects, or finds a value that is the same.
    pub(crate) fn make(&mut self, new: NewOp) -> Value {
        let ir = &mut *self.builder.ir;
        let op = new.at(self.builder.loc).create(ir);
        let (operands, ty) = (op.operands(ir), op.result_type(ir, 0));
        let constants: Vec<_> = operands.iter().map(|&v| llvm::integer_constant(ir, v)).collect();
        let folded = fold(ir, op, &constants);
        let key = (op.def(ir), operands, op.attrs(ir), ty);
        let known = match folded {
            Some(Folded::Value(value)) => Some(value),
            Some(Folded::Constant(value)) => Some(self.constant(value, ty)),
            _ => self.shared.get(&key).copied(),
        };
        if let Some(known) = known {
            op.erase(self.builder.ir);
            return known;
        }
        self.builder.insert(op);
        self.made.push(op);
        *self.shared.entry(key).or_insert(op.result(self.builder.ir, 0))
    }

    /// Erases what was built and is not used.
    pub(crate) fn finish(self) {
        for op in self.made.into_iter().rev() {
            if !op.is_used(self.builder.ir) {
                op.erase(self.builder.ir);
            }
        }
    }

    fn constant(&mut self, value: Attr, ty: Type) -> Value {
        self.make(llvm::CONSTANT.with([]).attr("value", value).result(ty))
    }

    pub(crate) fn int(&mut self, ty: Type, value: i64) -> Value {
        self.constant(Attr::int(ty, value), ty)
    }

    /// A constant of the type of `other`.
    pub(crate) fn like(&mut self, other: Value, value: i64) -> Value {
        self.int(other.ty(self.ir()), value)
    }

    pub(crate) fn is(&self, value: Value, constant: i64) -> bool {
        linear::constant(self.ir(), value) == Some(constant)
    }

    binary! {
        add = ADD; sub = SUB; mul = MUL; and = AND; or = OR; xor = XOR; min = UMIN; max = UMAX;
    }

    pub(crate) fn offset(&mut self, value: Value, by: i64) -> Value {
        let by = self.like(value, by);
        self.add(value, by)
    }

    pub(crate) fn saturating_add(&mut self, lhs: Value, rhs: Value) -> Value {
        match (self.is(lhs, 0), self.is(rhs, 0)) {
            (true, _) => rhs,
            (_, true) => lhs,
            _ => self.make(llvm::UADD_SAT.with([lhs, rhs])),
        }
    }

    pub(crate) fn saturating_sub(&mut self, lhs: Value, rhs: Value) -> Value {
        if self.is(rhs, 0) { lhs } else { self.make(llvm::USUB_SAT.with([lhs, rhs])) }
    }

    pub(crate) fn saturating_mul(&mut self, lhs: Value, rhs: Value) -> Value {
        if [lhs, rhs].iter().any(|&factor| self.is(factor, 0) || self.is(factor, 1)) {
            return self.mul(lhs, rhs);
        }
        let unsigned = |value| llvm::integer_constant(self.ir(), value)?.as_unsigned();
        let most = Attr::int(lhs.ty(self.ir()), -1).as_unsigned();
        if let (Some(a), Some(b), Some(most)) = (unsigned(lhs), unsigned(rhs), most) {
            let ty = lhs.ty(self.ir());
            return self.constant(Attr::int(ty, most.min(a * b)), ty);
        }
        let both = self.make(llvm::UMUL_WITH_OVERFLOW.with([lhs, rhs]));
        let [product, wraps] = [0, 1].map(|index| {
            let position = Attr::int_array(Type::i64(), [index]);
            self.make(llvm::EXTRACTVALUE.with([both]).attr("position", position))
        });
        self.select_constant(wraps, -1, product)
    }

    /// The unsigned quotient, taking a divisor of 0 for 1.
    pub(crate) fn divide(&mut self, lhs: Value, rhs: Value) -> Value {
        let one = self.like(rhs, 1);
        let rhs = self.max(rhs, one);
        self.make(llvm::UDIV.with([lhs, rhs]))
    }

    pub(crate) fn compare(&mut self, predicate: &str, lhs: Value, rhs: Value) -> Value {
        self.make(llvm::ICMP.with([lhs, rhs]).case("predicate", predicate))
    }

    pub(crate) fn select(&mut self, condition: Value, yes: Value, no: Value) -> Value {
        self.make(llvm::SELECT.with([condition, yes, no]))
    }

    pub(crate) fn select_constant(&mut self, condition: Value, yes: i64, no: Value) -> Value {
        let yes = self.like(no, yes);
        self.select(condition, yes, no)
    }

    pub(crate) fn cast(&mut self, def: &'static OpDef, value: Value, ty: Type) -> Value {
        self.make(def.with([value]).result(ty))
    }

    pub(crate) fn not(&mut self, value: Value) -> Value {
        let ones = self.like(value, -1);
        self.xor(value, ones)
    }

    /// The low half of an `i64`, which LLVM will not widen again.
    pub(crate) fn low_half(&mut self, value: Value) -> Value {
        if let Some(constant) = linear::constant(self.ir(), value) {
            return self.int(Type::i32(), constant);
        }
        if let Some(narrow) = extended_from(self.ir(), value) {
            return build::resize(&mut self.builder, narrow, Type::i32(), false);
        }
        let (low, zero) = (self.cast(&llvm::TRUNC, value, Type::i32()), self.int(Type::i32(), 0));
        self.opaque(low, zero)
    }

    /// The low half of an `i64`, and whether its high half is 0.
    pub(crate) fn halves(&mut self, value: Value) -> (Value, Value) {
        let low = self.low_half(value);
        if extended_from(self.ir(), value).is_some() {
            return (low, self.int(Type::i1(), 1));
        }
        let (zero, half) = (self.int(Type::i32(), 0), self.like(value, 32));
        let high = self.make(llvm::LSHR.with([value, half]));
        let high = self.low_half(high);
        (low, self.compare("eq", high, zero))
    }

    /// The `i32` `value`, which LLVM's optimiser takes for a function of it and of `other`. That
    /// keeps 32-bit arithmetic from being widened again. It is a byte permutation that changes
    /// nothing, and costs no instruction.
    pub(crate) fn opaque(&mut self, value: Value, other: Value) -> Value {
        let in_order = self.like(value, 0x3210);
        self.make(build::call_intrinsic(
            "llvm.nvvm.prmt",
            &[value, other, in_order],
            Some(Type::i32()),
        ))
    }

    /// Whether all the literals hold. Those after one that does not may be poison.
    pub(crate) fn all(&mut self, literals: &[Literal]) -> Option<Value> {
        literals.iter().fold(None, |all, &Literal { value, holds }| {
            let next = if holds { value } else { self.not(value) };
            let no = self.int(Type::i1(), 0);
            Some(all.map_or(next, |all| self.select(all, next, no)))
        })
    }

    /// The value as an integer, and when speculating, some fixed one if it is poison.
    pub(crate) fn settled(&mut self, value: Value) -> Value {
        let ir = self.ir();
        if let Some(constant) = llvm::integer_constant(ir, value) {
            return self.constant(constant, value.ty(ir));
        }
        let value = if self.freezes { self.frozen(value) } else { value };
        self.integer(value)
    }

    /// The value, or some fixed one if it is poison.
    pub(crate) fn frozen(&mut self, value: Value) -> Value {
        if may_be_poison(self.ir(), value, 6) {
            self.make(llvm::FREEZE.with([value]))
        } else {
            value
        }
    }

    pub(crate) fn integer(&mut self, value: Value) -> Value {
        match value.ty(self.ir()).is_pointer() {
            true => self.cast(&llvm::PTRTOINT, value, Type::i64()),
            false => value,
        }
    }

    /// The sum's value, from settled terms.
    pub(crate) fn sum(&mut self, sum: &Linear) -> Value {
        let zero = self.int(Type::int(sum.width), 0);
        let total = sum.terms.iter().fold(zero, |total, &(value, factor)| {
            let (value, factor) = (self.settled(value), self.like(total, factor));
            let term = self.mul(value, factor);
            self.add(term, total)
        });
        self.offset(total, sum.constant)
    }
}

/// The integer of up to 32 bits that `value` extends with zeros.
fn extended_from(ir: &Ir, value: Value) -> Option<Value> {
    let narrow = value.op().filter(|op| op.is(ir, &llvm::ZEXT))?.operand(ir, 0);
    (narrow.ty(ir).int_width() <= Some(32)).then_some(narrow)
}

fn may_be_poison(ir: &Ir, value: Value, depth: usize) -> bool {
    let Some(op) = value.op() else {
        let function = value.argument_of().filter(|block| block.is_entry(ir));
        let function = function.and_then(|entry| entry.parent(ir));
        return !function.is_some_and(|function| oxide_dialects::nvvm::is_kernel(ir, function));
    };
    match op.name(ir) {
        "llvm.mlir.constant" | "llvm.freeze" => false,
        "llvm.add" | "llvm.sub" | "llvm.mul" | "llvm.and" | "llvm.zext" | "llvm.sext"
            if op.attrs(ir).is_empty() && depth > 0 =>
        {
            op.operands(ir).into_iter().any(|operand| may_be_poison(ir, operand, depth - 1))
        }
        name => !name.starts_with("nvvm.read."),
    }
}
