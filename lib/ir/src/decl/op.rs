//! The declaration of an op.

use super::flags;
use crate::{Arity, CASE_SEGMENTS, Effects, Ir, Op, Prop, Shape, Slot, SymbolTable};
use std::any::Any;

/// A verifier's verdict. The message completes "'dialect.name' op …".
type Verdict = Result<(), String>;

/// Everything about one kind of op. Declare it as a `static`, since ops are told apart by its address:
///
/// ```
/// use oxide_ir::{OpDef, Slot, Type};
///
/// static HALVE: OpDef = OpDef::new("toy.halve", "Halves a float.")
///     .operands(&[Slot::fixed("value", Type::f32)])
///     .results(&[Slot::same("result", "value")])
///     .format("%value {}")
///     .pure();
/// assert_eq!(HALVE.dialect(), "toy");
/// ```
#[derive(Clone, Copy)]
#[non_exhaustive]
pub struct OpDef {
    pub name: &'static str,
    pub summary: &'static str,
    pub operands: &'static [Slot],
    /// At most one slot may vary in length.
    pub results: &'static [Slot],
    /// The arguments of the first region's entry block. With none declared, any are allowed.
    pub arguments: &'static [Slot],
    pub props: &'static [Prop],
    pub regions: Count,
    pub successors: Count,
    pub traits: Traits,
    pub shape: Shape,
    /// The op that the custom form adds to a block that lacks one, and leaves out when it has no operands.
    pub implicit_terminator: Option<&'static OpDef>,
    /// Builds what the custom form leaves out, once the op has been read.
    pub complete: Option<fn(&mut Ir, Op) -> Verdict>,
    has_segments: bool,
    pub(crate) slots_after_edges: usize,
    pub(crate) effects: Effects,
    pub(crate) effects_by: Option<fn(&Ir, Op) -> Effects>,
    pub(crate) verify: Option<fn(&Ir, Op) -> Verdict>,
    pub(crate) verify_symbols: Option<fn(&Ir, Op, &SymbolTable) -> Verdict>,
    interfaces: &'static [&'static (dyn Any + Sync)],
}

/// How many regions or successors an op has.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Count {
    Exactly(usize),
    AtLeast(usize),
}

flags! {
    /// Facts about an op that the verifier checks and that passes rely on.
    Traits {
        TERMINATOR = 0,
        /// A terminator whose last operand slots go to its successors, one slot each. With a varying
        /// number of successors, the last slot is split by `case_operand_segments`.
        BRANCH = 1,
        /// A terminator that gives the results of the function directly around it.
        RETURN = 2,
        /// Has `sym_name` and `function_type`, and one region that is empty in a declaration.
        FUNCTION = 3,
        /// Its regions use no value from outside.
        ISOLATED = 4,
        /// Its block holds ops with distinct `sym_name`s.
        SYMBOL_TABLE = 5,
        /// Its blocks need no terminator, and their ops may use later ones.
        GRAPH = 6,
        /// Each region has at most one block.
        SINGLE_BLOCK = 7,
        /// Its one result is the property `value`.
        CONSTANT = 8,
        COMMUTATIVE = 9,
        /// Nothing is known of it but its name.
        UNREGISTERED = 10,
    }
}

macro_rules! setters {
    ($($(#[$doc:meta])* $name:ident($value:ident: $ty:ty) => $field:ident = $new:expr;)*) => {$(
        $(#[$doc])*
        #[must_use]
        pub const fn $name(mut self, $value: $ty) -> Self {
            self.$field = $new;
            self
        }
    )*};
}

impl OpDef {
    pub const fn new(name: &'static str, summary: &'static str) -> Self {
        Self {
            name,
            summary,
            operands: &[],
            results: &[],
            arguments: &[],
            props: &[],
            regions: Count::Exactly(0),
            successors: Count::Exactly(0),
            traits: Traits::NONE,
            shape: Shape::Generic,
            implicit_terminator: None,
            complete: None,
            has_segments: false,
            slots_after_edges: 0,
            effects: Effects::UNKNOWN,
            effects_by: None,
            verify: None,
            verify_symbols: None,
            interfaces: &[],
        }
    }

    setters! {
        results(slots: &'static [Slot]) => results = slots;
        /// All but one of the slots that vary in length need [`Slot::per`].
        arguments(slots: &'static [Slot]) => arguments = slots;
        props(props: &'static [Prop]) => props = props;
        regions(count: Count) => regions = count;
        successors(count: Count) => successors = count;
        /// For a branch: how many operand slots follow those of its edges.
        #[doc(hidden)]
        slots_after_edges(count: usize) => slots_after_edges = count;
        shape(shape: Shape) => shape = shape;
        /// Short for [`Shape::Format`].
        format(format: &'static str) => shape = Shape::Format(format);
        implicit_terminator(def: &'static OpDef) => implicit_terminator = Some(def);
        complete(build: fn(&mut Ir, Op) -> Verdict) => complete = Some(build);
        effects(effects: Effects) => effects = effects;
        /// Effects that depend on the op, as a volatile load's do.
        effects_by(effects: fn(&Ir, Op) -> Effects) => effects_by = Some(effects);
        /// Runs once the declared counts, types and properties, and all nested ops, have passed.
        verify(check: fn(&Ir, Op) -> Verdict) => verify = Some(check);
        /// Runs once every op in the nearest symbol table has passed.
        verify_symbols(check: fn(&Ir, Op, &SymbolTable) -> Verdict) => verify_symbols = Some(check);
        /// An interface is a struct, usually of functions, that a pass finds by its type.
        implements(interfaces: &'static [&'static (dyn Any + Sync)]) => interfaces = interfaces;
    }

    /// With more than one slot of varying length, the op carries `operandSegmentSizes`.
    #[must_use]
    pub const fn operands(mut self, slots: &'static [Slot]) -> Self {
        let (mut position, mut varying) = (0, 0);
        while position < slots.len() {
            varying += !matches!(slots[position].arity, Arity::One) as usize;
            position += 1;
        }
        (self.operands, self.has_segments) = (slots, varying > 1);
        self
    }

    /// Two operand slots that always have the same length, and so need no `operandSegmentSizes`.
    #[must_use]
    pub const fn paired_operands(mut self, slots: &'static [Slot]) -> Self {
        (self.operands, self.has_segments) = (slots, false);
        self
    }

    /// Adds to the traits.
    #[must_use]
    pub const fn traits(mut self, traits: Traits) -> Self {
        self.traits = self.traits.and(traits);
        self
    }

    /// No effects, and safe to run on any operands.
    #[must_use]
    pub const fn pure(self) -> Self {
        self.effects(Effects::NONE)
    }

    /// A terminator that passes operands to `successors`, and does nothing else.
    #[must_use]
    pub const fn branch(self, successors: Count) -> Self {
        self.successors(successors).traits(Traits::TERMINATOR.and(Traits::BRANCH)).pure()
    }

    pub fn interface<T: Any>(&self) -> Option<&'static T> {
        find_interface(self.interfaces)
    }

    /// The effects of every such op; `None` if they depend on the op.
    pub fn fixed_effects(&self) -> Option<Effects> {
        self.effects_by.is_none().then_some(self.effects)
    }

    #[inline]
    pub fn has(&self, traits: Traits) -> bool {
        self.traits.has(traits)
    }

    pub fn dialect(&self) -> &'static str {
        self.name.split('.').next().unwrap_or(self.name)
    }

    #[inline]
    pub fn prop(&self, name: &str) -> Option<&'static Prop> {
        self.props.iter().find(|prop| prop.name == name)
    }

    /// The operand slots, then the result slots, then the block arguments' slots.
    pub fn slots(&self) -> impl Iterator<Item = &'static Slot> + use<> {
        self.operands.iter().chain(self.results).chain(self.arguments)
    }

    /// Whether this position among [`OpDef::slots`] is a result's.
    #[doc(hidden)]
    pub fn is_result_slot(&self, position: usize) -> bool {
        (self.operands.len()..self.operands.len() + self.results.len()).contains(&position)
    }

    /// The property that splits the last slot among a varying number of successors.
    #[doc(hidden)]
    pub fn edge_segments(&self) -> &'static str {
        let declared = self.props.iter().find(|prop| prop.name.ends_with("_operand_segments"));
        declared.map_or(CASE_SEGMENTS, |prop| prop.name)
    }

    /// Whether the op carries `operandSegmentSizes`.
    pub fn has_segments(&self) -> bool {
        self.has_segments
    }
}

pub(crate) fn find_interface<T: Any>(
    interfaces: &'static [&'static (dyn Any + Sync)],
) -> Option<&'static T> {
    interfaces.iter().find_map(|&interface| (interface as &dyn Any).downcast_ref())
}

impl PartialEq for OpDef {
    fn eq(&self, other: &Self) -> bool {
        std::ptr::eq(self, other)
    }
}

impl Eq for OpDef {}

impl std::hash::Hash for OpDef {
    fn hash<H: std::hash::Hasher>(&self, state: &mut H) {
        std::ptr::hash(self, state);
    }
}

impl std::fmt::Debug for OpDef {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(self.name)
    }
}
