//! Where control goes, between blocks and through regions.

use oxide_ir::{Attr, Ir, Op, OpDef};

/// For a branch: the successor that it takes, doing nothing else, when its first operand is this constant.
pub struct SelectsEdge(pub fn(&Ir, Op, Attr) -> Option<usize>);

impl SelectsEdge {
    /// The first successor on true, the second on false.
    pub const ON_BOOL: Self = Self(|_, _, condition| Some(usize::from(!condition.as_bool()?)));

    /// The default comes first, then a successor for each of `case_values`.
    pub const ON_CASE_VALUES: Self = Self(|ir, op, selector| {
        let ty = selector.ty().filter(|_| selector.as_int().is_some())?;
        let cases: Vec<Attr> = match op.attr(ir, "case_values") {
            None => Vec::new(),
            Some(cases) => match (cases.as_dense(), cases.as_ints()) {
                (Some(dense), _) => dense.numbers().collect(),
                (_, Some(numbers)) => numbers.iter().map(|&number| Attr::i64(number)).collect(),
                _ => cases.as_array()?.to_vec(),
            },
        };
        let matches =
            |case: &Attr| case.as_int().is_some_and(|n| Attr::int(ty, n.clone()) == selector);
        Some(cases.iter().position(matches).map_or(0, |case| case + 1))
    });
}

/// For a dialect: the plain jump that stands for its branches, and that ends the blocks of its functions.
pub struct Jump(pub &'static OpDef);

/// For an op that runs its regions in place: where control may go next.
///
/// It comes from the op's start (`None`) or from the end of a region. The constant, if known, is the
/// first operand of the op or of that region's terminator. The operands in the op's or terminator's
/// slot of varying length become the last arguments or results of the target. An empty region passes
/// control on to the results.
pub struct RegionFlow(pub fn(&Ir, Op, Option<usize>, Option<Attr>) -> Vec<Target>);

/// A place in an op with a [`RegionFlow`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Target {
    Region(usize),
    /// Just after the op.
    Results,
}
