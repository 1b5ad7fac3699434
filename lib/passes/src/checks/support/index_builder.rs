//! Builds integer arithmetic, with constant folding and common subexpressions shared.
//!
//! Nothing that it builds can trap, or be poison unless an operand is.

use super::conditions::Literal;
use super::linear::LinearExpr;
use super::ops::{constant, defined_by, is_any_of, is_kernel_parameter, is_nvvm};
use oxide_dialects::interfaces::{Folded, fold};
use oxide_dialects::llvm::{self, build};
use oxide_dialects::nvvm;
use oxide_ir::{Attr, Builder, Dict, Ir, NewOp, Op, OpDef, Type, Value, Values};
use rustc_hash::FxHashMap;

/// How many ops deep a value is searched for sources of poison.
const MAX_POISON_DEPTH: usize = 6;

pub(crate) struct IndexBuilder<'a> {
    pub inner: Builder<'a>,
    cse: FxHashMap<(&'static OpDef, Values, Dict, Type), Value>,
    created: Vec<Op>,
    is_speculative: bool,
}

macro_rules! binary {
    ($($name:ident = $def:ident;)*) => {$(
        pub(crate) fn $name(&mut self, lhs: Value, rhs: Value) -> Value {
            self.create(llvm::$def.with([lhs, rhs]))
        }
    )*};
}

impl<'a> IndexBuilder<'a> {
    pub(crate) fn before(ir: &'a mut Ir, op: Op) -> Self {
        let inner = Builder::before(ir, op);
        Self { inner, cse: FxHashMap::default(), created: Vec::new(), is_speculative: false }
    }

    /// Makes [`Self::input`] freeze its value. A hoisted test needs that if the program might never
    /// have used the value, since it may then be poison, and a branch on poison is undefined.
    #[must_use]
    pub(crate) fn speculative(self, is_speculative: bool) -> Self {
        Self { is_speculative, ..self }
    }

    pub(crate) fn ir(&self) -> &Ir {
        self.inner.ir
    }

    /// Builds a pure op, unless it folds or this builder has made the same op before.
    pub(crate) fn create(&mut self, new: NewOp) -> Value {
        let ir = &mut *self.inner.ir;
        let op = new.at(self.inner.loc).create(ir);
        let (operands, ty) = (op.operands(ir), op.result_type(ir, 0));
        let constants: Vec<_> = operands.iter().map(|&v| llvm::integer_constant(ir, v)).collect();
        let folded = fold(ir, op, &constants);
        let key = (op.def(ir), operands, op.attrs(ir), ty);
        let existing = match folded {
            Some(Folded::Value(value)) => Some(value),
            Some(Folded::Constant(value)) => Some(self.constant(value, ty)),
            _ => self.cse.get(&key).copied(),
        };
        if let Some(existing) = existing {
            op.erase(self.inner.ir);
            return existing;
        }
        self.inner.insert(op);
        self.created.push(op);
        *self.cse.entry(key).or_insert(op.result(self.inner.ir, 0))
    }

    /// Erases the ops that this builder made and that nothing uses.
    pub(crate) fn erase_unused(self) {
        for op in self.created.into_iter().rev() {
            if !op.is_used(self.inner.ir) {
                op.erase(self.inner.ir);
            }
        }
    }

    fn constant(&mut self, value: Attr, ty: Type) -> Value {
        self.create(llvm::CONSTANT.with([]).attr("value", value).result(ty))
    }

    pub(crate) fn int(&mut self, ty: Type, value: i64) -> Value {
        self.constant(Attr::int(ty, value), ty)
    }

    /// A constant of the same type as `other`.
    pub(crate) fn int_like(&mut self, other: Value, value: i64) -> Value {
        self.int(other.ty(self.ir()), value)
    }

    pub(crate) fn bool(&mut self, value: bool) -> Value {
        self.int(Type::i1(), value.into())
    }

    pub(crate) fn is_int(&self, value: Value, wanted: i64) -> bool {
        constant(self.ir(), value) == Some(wanted)
    }

    /// Whether an `i1` is the constant `wanted`.
    pub(crate) fn is_bool(&self, value: Value, wanted: bool) -> bool {
        self.is_int(value, -i64::from(wanted))
    }

    binary! {
        add = ADD; sub = SUB; mul = MUL; and = AND; or = OR; xor = XOR; umin = UMIN; umax = UMAX;
    }

    pub(crate) fn add_int(&mut self, value: Value, addend: i64) -> Value {
        let addend = self.int_like(value, addend);
        self.add(value, addend)
    }

    pub(crate) fn xor_int(&mut self, value: Value, mask: i64) -> Value {
        let mask = self.int_like(value, mask);
        self.xor(value, mask)
    }

    pub(crate) fn not(&mut self, value: Value) -> Value {
        self.xor_int(value, -1)
    }

    pub(crate) fn saturating_add(&mut self, lhs: Value, rhs: Value) -> Value {
        match (self.is_int(lhs, 0), self.is_int(rhs, 0)) {
            (true, _) => rhs,
            (_, true) => lhs,
            _ => self.create(llvm::UADD_SAT.with([lhs, rhs])),
        }
    }

    pub(crate) fn saturating_sub(&mut self, lhs: Value, rhs: Value) -> Value {
        if self.is_int(rhs, 0) { lhs } else { self.create(llvm::USUB_SAT.with([lhs, rhs])) }
    }

    pub(crate) fn saturating_mul(&mut self, lhs: Value, rhs: Value) -> Value {
        if [lhs, rhs].iter().any(|&factor| self.is_int(factor, 0) || self.is_int(factor, 1)) {
            return self.mul(lhs, rhs);
        }
        let ty = lhs.ty(self.ir());
        let unsigned = |value| llvm::integer_constant(self.ir(), value)?.as_unsigned();
        let max = Attr::int(ty, -1).as_unsigned();
        if let (Some(lhs), Some(rhs), Some(max)) = (unsigned(lhs), unsigned(rhs), max) {
            return self.constant(Attr::int(ty, max.min(lhs * rhs)), ty);
        }
        let pair = self.create(llvm::UMUL_WITH_OVERFLOW.with([lhs, rhs]));
        let [product, overflows] = [0, 1].map(|index| {
            let position = Attr::int_array(Type::i64(), [index]);
            self.create(llvm::EXTRACTVALUE.with([pair]).attr("position", position))
        });
        self.select_int(overflows, -1, product)
    }

    /// `lhs / max(rhs, 1)`, which is defined for any divisor.
    pub(crate) fn safe_udiv(&mut self, lhs: Value, rhs: Value) -> Value {
        let one = self.int_like(rhs, 1);
        let rhs = self.umax(rhs, one);
        self.create(llvm::UDIV.with([lhs, rhs]))
    }

    pub(crate) fn icmp(&mut self, predicate: &str, lhs: Value, rhs: Value) -> Value {
        self.create(llvm::ICMP.with([lhs, rhs]).case("predicate", predicate))
    }

    pub(crate) fn select(&mut self, condition: Value, if_true: Value, if_false: Value) -> Value {
        self.create(llvm::SELECT.with([condition, if_true, if_false]))
    }

    pub(crate) fn select_int(&mut self, condition: Value, if_true: i64, if_false: Value) -> Value {
        let if_true = self.int_like(if_false, if_true);
        self.select(condition, if_true, if_false)
    }

    pub(crate) fn zext(&mut self, value: Value, ty: Type) -> Value {
        self.extend(value, ty, false)
    }

    pub(crate) fn extend(&mut self, value: Value, ty: Type, signed: bool) -> Value {
        let def = if signed { &llvm::SEXT } else { &llvm::ZEXT };
        self.create(def.with([value]).result(ty))
    }

    pub(crate) fn trunc(&mut self, value: Value, ty: Type) -> Value {
        self.create(llvm::TRUNC.with([value]).result(ty))
    }

    /// The address of a pointer as an `i64`. An integer stays as it is.
    pub(crate) fn ptr_to_int(&mut self, value: Value) -> Value {
        match value.ty(self.ir()).is_pointer() {
            true => self.create(llvm::PTRTOINT.with([value]).result(Type::i64())),
            false => value,
        }
    }

    /// The low half of an `i64`.
    ///
    /// LLVM would fold `zext (trunc x)` to a 64-bit `and`, and so undo the narrowing. An opaque copy
    /// prevents that. Without it, the fast path of bench/kernels/vecadd.rs has 33 instructions, not 27.
    pub(crate) fn low_half(&mut self, value: Value) -> Value {
        if let Some(constant) = constant(self.ir(), value) {
            return self.int(Type::i32(), constant);
        }
        if let Some(narrow) = zext_source(self.ir(), value) {
            return build::resize(&mut self.inner, narrow, Type::i32(), false);
        }
        let low = self.trunc(value, Type::i32());
        self.opaque_copy(low)
    }

    /// The low half of an `i64`, and an `i1` that says whether its high half is 0.
    pub(crate) fn checked_low_half(&mut self, value: Value) -> (Value, Value) {
        let low = self.low_half(value);
        if zext_source(self.ir(), value).is_some() {
            return (low, self.bool(true));
        }
        let (zero, shift) = (self.int(Type::i32(), 0), self.int_like(value, 32));
        let high = self.create(llvm::LSHR.with([value, shift]));
        let high = self.low_half(high);
        (low, self.icmp("eq", high, zero))
    }

    pub(crate) fn opaque_copy(&mut self, value: Value) -> Value {
        self.create(nvvm::OPAQUE_COPY.with([value]))
    }

    pub(crate) fn literal(&mut self, literal: Literal) -> Value {
        if literal.is_positive { literal.value } else { self.not(literal.value) }
    }

    /// `a && b && …`, or `None` for no literals. Those after a false one may be poison.
    pub(crate) fn conjunction(&mut self, literals: &[Literal]) -> Option<Value> {
        literals.iter().fold(None, |all, &literal| {
            let (next, false_) = (self.literal(literal), self.bool(false));
            Some(all.map_or(next, |all| self.select(all, next, false_)))
        })
    }

    /// A value of the program, ready to compute with here: as an integer, and frozen if this builder
    /// is speculative. A constant is built again, since its definition may not dominate this place.
    pub(crate) fn input(&mut self, value: Value) -> Value {
        let ir = self.ir();
        if let Some(constant) = llvm::integer_constant(ir, value) {
            return self.constant(constant, value.ty(ir));
        }
        let value = if self.is_speculative { self.freeze(value) } else { value };
        self.ptr_to_int(value)
    }

    /// Freezes `value`, unless it cannot be poison.
    pub(crate) fn freeze(&mut self, value: Value) -> Value {
        match may_be_poison(self.ir(), value, MAX_POISON_DEPTH) {
            true => self.create(llvm::FREEZE.with([value])),
            false => value,
        }
    }

    /// Computes `expr`, with each of its values taken through [`Self::input`].
    pub(crate) fn expand(&mut self, expr: &LinearExpr) -> Value {
        let zero = self.int(Type::int(expr.width), 0);
        let sum = expr.terms.iter().fold(zero, |sum, &(value, coefficient)| {
            let (value, coefficient) = (self.input(value), self.int_like(sum, coefficient));
            let term = self.mul(value, coefficient);
            self.add(term, sum)
        });
        self.add_int(sum, expr.constant)
    }
}

/// The integer of up to 32 bits that `value` extends with zeros.
fn zext_source(ir: &Ir, value: Value) -> Option<Value> {
    let narrow = defined_by(ir, value, &llvm::ZEXT)?.operand(ir, 0);
    (narrow.ty(ir).int_width() <= Some(32)).then_some(narrow)
}

fn may_be_poison(ir: &Ir, value: Value, depth: usize) -> bool {
    /// Without flags, these are poison only if an operand is.
    static TOTAL_OPS: [&OpDef; 6] =
        [&llvm::ADD, &llvm::SUB, &llvm::MUL, &llvm::AND, &llvm::ZEXT, &llvm::SEXT];
    let Some(op) = value.op() else { return !is_kernel_parameter(ir, value) };
    if is_any_of(ir, op, &TOTAL_OPS) && op.attrs(ir).is_empty() && depth > 0 {
        return op.operands(ir).into_iter().any(|operand| may_be_poison(ir, operand, depth - 1));
    }
    let is_register = is_nvvm(ir, op) && op.num_operands(ir) == 0;
    !is_register && !is_any_of(ir, op, &[&llvm::CONSTANT, &llvm::FREEZE])
}
