//! Building one map for a calculation on indices, through the maps that made its operands.

use super::{APPLY, DELINEARIZE_INDEX, FOR, LINEARIZE_INDEX, PARALLEL, Polynomial, map_of};
use crate::arith;
use oxide_ir::{AffineExpr, AffineKind, AffineMap, Attr, Builder, DYNAMIC, Ir, Op, Value, Values};
use rustc_hash::FxHashMap;

/// A map with more nodes than this is not composed with others, or chains would grow without end.
const MAX_COMPOSED_SIZE: usize = 48;

/// An index that is known either now or at run time.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Index {
    Static(i64),
    Dynamic(Value),
}

impl Index {
    /// `value`, or its number if a constant defines it.
    pub fn of(ir: &Ir, value: Value) -> Self {
        let number = value.constant(ir).and_then(Attr::as_i64).filter(|&number| number != DYNAMIC);
        number.map_or(Self::Dynamic(value), Self::Static)
    }

    /// The number as a type would hold it, so [`DYNAMIC`] for a value.
    pub fn known(self) -> i64 {
        match self {
            Self::Static(number) => number,
            Self::Dynamic(_) => DYNAMIC,
        }
    }

    /// The value, or a new `arith.constant`.
    pub fn to_value(self, builder: &mut Builder) -> Value {
        match self {
            Self::Static(number) => arith::index(builder, number),
            Self::Dynamic(value) => value,
        }
    }
}

impl From<Value> for Index {
    fn from(value: Value) -> Self {
        Self::Dynamic(value)
    }
}

impl From<i64> for Index {
    fn from(number: i64) -> Self {
        Self::Static(number)
    }
}

/// Gives each value a symbol, so that expressions over values can be simplified together.
#[derive(Default)]
pub struct Composer {
    operands: Values,
    symbols: FxHashMap<Value, AffineExpr>,
}

impl Composer {
    /// An expression for `index`, which looks through a constant or an `affine.apply`.
    pub fn expr(&mut self, ir: &Ir, index: impl Into<Index>) -> AffineExpr {
        let value = match index.into() {
            Index::Static(number) => return AffineExpr::constant(number),
            Index::Dynamic(value) => value,
        };
        match value.op().filter(|&op| op.is(ir, &APPLY) && is_small(map_of(ir, op))) {
            Some(apply) => {
                let operands = apply.operands(ir).into_iter().map(|operand| self.leaf(ir, operand));
                substitute(map_of(ir, apply), &operands.collect::<Vec<_>>())[0]
            }
            None => self.leaf(ir, value),
        }
    }

    /// The results of an affine op's map, over its operands' expressions.
    pub fn results(&mut self, ir: &Ir, op: Op) -> Vec<AffineExpr> {
        let map = map_of(ir, op);
        let composes = is_small(map);
        let expr = |value| if composes { self.expr(ir, value) } else { self.leaf(ir, value) };
        substitute(map, &op.operands(ir).into_iter().map(expr).collect::<Vec<_>>())
    }

    /// The value that `expr` is, if it is just one.
    pub fn operand(&self, expr: AffineExpr) -> Option<Value> {
        let AffineKind::Symbol(position) = expr.kind() else { return None };
        self.operands.get(position as usize).copied()
    }

    /// The simplest map for `results`, with only the operands that it uses.
    pub fn map(&self, results: &[AffineExpr]) -> (AffineMap, Values) {
        let simple: Vec<_> = results.iter().map(|&expr| Polynomial::new(expr).to_expr()).collect();
        let mut is_used = vec![false; self.operands.len()];
        simple.iter().for_each(|&expr| mark_symbols(expr, &mut is_used));
        let mut operands = Values::new();
        let mut renumber = |(&operand, is_used): (&Value, bool)| {
            let symbol = AffineExpr::symbol(operands.len() as u32);
            operands.extend(is_used.then_some(operand));
            symbol
        };
        let symbols: Vec<_> = self.operands.iter().zip(is_used).map(&mut renumber).collect();
        let mut map = AffineMap { dims: 0, symbols: operands.len() as u32, results: simple };
        if operands.len() < symbols.len() {
            map.results = substitute(&map, &symbols);
        }
        (map, operands)
    }

    /// The value of `expr`: a number, an operand, or else a new `affine.apply`.
    pub fn apply(&self, builder: &mut Builder, expr: AffineExpr) -> Index {
        let (map, operands) = self.map(&[expr]);
        match map.results[0].kind() {
            AffineKind::Constant(number) if number != DYNAMIC => Index::Static(number),
            AffineKind::Symbol(_) => Index::Dynamic(operands[0]),
            _ => {
                let (map, operands) = with_dimensions(builder.ir, map, operands);
                Index::Dynamic(APPLY.with(operands).attr("map", map).value(builder))
            }
        }
    }

    fn leaf(&mut self, ir: &Ir, value: Value) -> AffineExpr {
        if let Index::Static(number) = Index::of(ir, value) {
            return AffineExpr::constant(number);
        }
        *self.symbols.entry(value).or_insert_with(|| {
            self.operands.push(value);
            AffineExpr::symbol(self.operands.len() as u32 - 1)
        })
    }
}

/// The map's results, simplified, given its dimensions and then its symbols.
pub fn substitute(map: &AffineMap, operands: &[AffineExpr]) -> Vec<AffineExpr> {
    let mut operand = |leaf: AffineExpr| {
        Polynomial::new(match leaf.kind() {
            AffineKind::Dim(position) => operands[position as usize],
            AffineKind::Symbol(position) => operands[(map.dims + position) as usize],
            _ => leaf,
        })
    };
    map.results.iter().map(|&expr| Polynomial::substituted(expr, &mut operand).to_expr()).collect()
}

/// Makes dimensions of the symbols that vary with an `affine` loop, since MLIR refuses those as
/// symbols. A map that would then not be affine stays as it is.
pub(super) fn with_dimensions(ir: &Ir, map: AffineMap, operands: Values) -> (AffineMap, Values) {
    let (dims, symbols): (Vec<usize>, Vec<usize>) =
        (0..operands.len()).partition(|&at| is_dimension(ir, operands[at]));
    if dims.is_empty() {
        return (map, operands);
    }
    let mut leaves = vec![AffineExpr::constant(0); operands.len()];
    dims.iter().zip(0..).for_each(|(&at, new)| leaves[at] = AffineExpr::dim(new));
    symbols.iter().zip(0..).for_each(|(&at, new)| leaves[at] = AffineExpr::symbol(new));
    let results = substitute(&map, &leaves);
    if !results.iter().copied().all(is_affine) {
        return (map, operands);
    }
    let map = AffineMap { dims: dims.len() as u32, symbols: symbols.len() as u32, results };
    (map, dims.iter().chain(&symbols).map(|&at| operands[at]).collect())
}

/// It may also hold of a valid symbol, which is a valid dimension too.
fn is_dimension(ir: &Ir, value: Value) -> bool {
    match value.op() {
        Some(op) if op.is(ir, &APPLY) => map_of(ir, op).dims > 0,
        Some(op) => op.is(ir, &LINEARIZE_INDEX) || op.is(ir, &DELINEARIZE_INDEX),
        None => {
            let owner = value.argument_of().and_then(|block| block.parent(ir));
            owner.is_some_and(|owner| owner.is(ir, &FOR) || owner.is(ir, &PARALLEL))
        }
    }
}

fn is_affine(expr: AffineExpr) -> bool {
    let AffineKind::Binary(op, lhs, rhs) = expr.kind() else { return true };
    op.accepts(lhs, rhs) && is_affine(lhs) && is_affine(rhs)
}

fn mark_symbols(expr: AffineExpr, is_used: &mut [bool]) {
    match expr.kind() {
        AffineKind::Symbol(position) => is_used[position as usize] = true,
        AffineKind::Binary(_, lhs, rhs) => {
            mark_symbols(lhs, is_used);
            mark_symbols(rhs, is_used);
        }
        AffineKind::Dim(_) | AffineKind::Constant(_) => {}
    }
}

fn is_small(map: &AffineMap) -> bool {
    let mut budget = MAX_COMPOSED_SIZE;
    map.results.iter().all(|&result| fits(result, &mut budget))
}

/// Whether `expr` has at most `budget` nodes, which it takes from the budget.
fn fits(expr: AffineExpr, budget: &mut usize) -> bool {
    let Some(left) = budget.checked_sub(1) else { return false };
    *budget = left;
    match expr.kind() {
        AffineKind::Binary(_, lhs, rhs) => fits(lhs, budget) && fits(rhs, budget),
        _ => true,
    }
}
