//! IR to text. Printing is a fixed point: what is printed reads back and prints the same.
//!
//! An op that its custom form cannot hold, such as one that a faulty pass has broken, is printed
//! in the generic form, which can hold anything.

mod formatted;
mod names;
mod shapes;

use crate::format::{Formats, Piece};
use names::Names;
use oxide_ir::{
    Attr, Block, Ir, Op, OpDef, Region, SEGMENTS, Shape, Speller, Traits, Type, Value, write_string,
};

#[derive(Clone, Copy, Debug, Default)]
pub struct PrintOptions {
    generic: bool,
    locations: bool,
    local_scope: bool,
    inline_subscripts: bool,
}

impl PrintOptions {
    /// Prints every op in the generic form.
    #[must_use]
    pub fn generic(self, generic: bool) -> Self {
        Self { generic, ..self }
    }

    /// Prints each op's `loc(…)`.
    #[must_use]
    pub fn locations(self, locations: bool) -> Self {
        Self { locations, ..self }
    }

    /// Prints affine maps and long types in place, not as aliases.
    #[must_use]
    pub fn local_scope(self, local_scope: bool) -> Self {
        Self { local_scope, ..self }
    }

    /// Exempts from [`Self::generic`] the ops with subscripts such as `[%i, %i + 1]`. Their custom
    /// form is the same however the map numbers its operands.
    #[doc(hidden)]
    #[must_use]
    pub fn inline_subscripts(self) -> Self {
        Self { inline_subscripts: true, ..self }
    }
}

/// The text of `op` and all that it holds, between the aliases and the resources that it uses.
pub fn print(ir: &Ir, op: Op, options: PrintOptions) -> String {
    let speller =
        if options.local_scope { Speller::with_few_aliases() } else { Speller::with_aliases() };
    let mut printer = Printer::new(ir, options, speller);
    printer.names.number_root(ir, op);
    printer.op(op);
    printer.out.push('\n');
    printer.out.push_str(&printer.speller.resource_section());
    printer.out.insert_str(0, printer.speller.alias_definitions());
    printer.out
}

/// One line for `op`, without its regions. Values and blocks get names that edits do not change.
pub fn print_op_line(ir: &Ir, op: Op) -> String {
    let mut printer = Printer::new(ir, PrintOptions::default(), Speller::default());
    printer.is_one_line = true;
    printer.op(op);
    printer.out
}

struct Printer<'a> {
    ir: &'a Ir,
    options: PrintOptions,
    out: String,
    speller: Speller,
    names: Names,
    formats: Formats,
    depth: usize,
    is_one_line: bool,
}

/// What a custom form says of a region's entry block and terminator, so that they can be left out.
#[derive(Clone, Copy, PartialEq)]
enum Entry {
    /// Its arguments are named in the op's header.
    Declared,
    /// It needs a label only if it has arguments.
    Plain,
    /// It also needs one if it is empty, to tell it from no block.
    Generic,
}

impl<'a> Printer<'a> {
    fn new(ir: &'a Ir, options: PrintOptions, speller: Speller) -> Self {
        let (out, names, formats) = Default::default();
        Self { ir, options, out, speller, names, formats, depth: 0, is_one_line: false }
    }

    #[inline]
    fn text(&mut self, text: &str) {
        self.out.push_str(text);
    }

    fn new_line(&mut self) {
        if self.is_one_line {
            return self.text(" ");
        }
        const BREAK: &str = "\n                ";
        let len = 1 + 2 * self.depth;
        self.text(&BREAK[..len.min(BREAK.len())]);
        for _ in BREAK.len()..len {
            self.out.push(' ');
        }
    }

    fn list<T>(&mut self, items: impl IntoIterator<Item = T>, mut print: impl FnMut(&mut Self, T)) {
        for (position, item) in items.into_iter().enumerate() {
            if position > 0 {
                self.text(", ");
            }
            print(self, item);
        }
    }

    fn ty(&mut self, ty: Type) {
        self.speller.ty(&mut self.out, ty);
    }

    fn types(&mut self, types: &[Type]) {
        self.speller.types(&mut self.out, types);
    }

    fn types_of(&mut self, values: &[Value]) {
        self.list(values, |own, value| own.ty(value.ty(own.ir)));
    }

    /// `(inputs) -> results`
    fn signature(&mut self, inputs: &[Value], results: &[Type]) {
        self.text("(");
        self.types_of(inputs);
        self.text(") -> ");
        self.speller.result_types(&mut self.out, results);
    }

    fn value(&mut self, value: Value) {
        self.names.write_value(&mut self.out, self.ir, value);
    }

    fn values(&mut self, values: &[Value]) {
        self.list(values.iter().copied(), Self::value);
    }

    fn block_name(&mut self, block: Block) {
        self.names.write_block(&mut self.out, self.ir, block);
    }

    /// Prints `before` and a dictionary, unless there are no entries.
    fn dict(&mut self, before: &str, entries: impl Iterator<Item = (&'static str, Attr)>) {
        let mut entries = entries.peekable();
        if entries.peek().is_some() {
            self.text(before);
            self.speller.dict(&mut self.out, entries);
        }
    }

    /// The attributes of `op` that its custom form has not spelt.
    fn other_attrs(&mut self, before: &str, op: Op, spelt: &[&str]) {
        self.dict(before, op.attrs(self.ir).iter().filter(|entry| !spelt.contains(&entry.0)));
    }

    fn keeps_subscripts(&mut self, def: &'static OpDef) -> bool {
        let is_subscripts =
            |piece: &Piece| matches!(piece, Piece::Subscripts(..) | Piece::BoundGroups(_));
        self.options.inline_subscripts
            && def.shape != Shape::Generic
            && self.formats.get(def).is_ok_and(|format| format.pieces.iter().any(is_subscripts))
    }

    fn op(&mut self, op: Op) {
        let (ir, def) = (self.ir, op.def(self.ir));
        if op.num_results(ir) > 0 {
            self.names.write_results(&mut self.out, ir, op);
            self.text(" = ");
        }
        let is_isolated = def.has(Traits::ISOLATED) && !self.is_one_line;
        let outer = is_isolated.then(|| self.names.enter(ir, op));
        let start = self.out.len();
        let is_generic = self.options.generic && !self.keeps_subscripts(def);
        if is_generic || def.shape == Shape::Generic || self.custom(op, def).is_none() {
            self.out.truncate(start);
            self.generic(op, def);
        }
        if let Some(outer) = outer {
            self.names.leave(outer);
        }
        if self.options.locations {
            self.text(" loc(");
            self.speller.location(&mut self.out, op.loc(ir));
            self.text(")");
        }
    }

    fn generic(&mut self, op: Op, def: &OpDef) {
        let (ir, attrs) = (self.ir, op.attrs(self.ir));
        let operands = op.operands(ir);
        write_string(&mut self.out, def.name.as_bytes());
        self.text("(");
        self.values(&operands);
        self.text(")");
        if op.num_successors(ir) > 0 {
            self.text("[");
            self.list(op.successors(ir), Self::block_name);
            self.text("]");
        }
        let is_prop =
            |name: &str| def.prop(name).is_some() || (name == SEGMENTS && def.has_segments());
        let absent = def.props.iter().filter(|prop| attrs.get(prop.name).is_none());
        let defaults = absent.filter_map(|prop| Some((prop.name, prop.default?())));
        let mut props: Vec<_> =
            attrs.iter().filter(|entry| is_prop(entry.0)).chain(defaults).collect();
        props.sort_by_key(|entry| entry.0);
        if let Some(props) = attrs.get(OpDef::UNREGISTERED_PROPS) {
            self.text(" <");
            self.speller.attr(&mut self.out, props);
            self.text(">");
        } else if !props.is_empty() {
            self.dict(" <", props.into_iter());
            self.text(">");
        }
        if op.num_regions(ir) > 0 {
            self.text(" (");
            self.list(op.regions(ir), |own, region| own.region(region, Entry::Generic));
            self.text(")");
        }
        self.dict(
            " ",
            attrs.iter().filter(|entry| !is_prop(entry.0) && entry.0 != OpDef::UNREGISTERED_PROPS),
        );
        self.text(" : ");
        self.signature(&operands, &op.result_types(ir));
    }

    fn region(&mut self, region: Region, entry: Entry) {
        if self.is_one_line {
            return self.text("{…}");
        }
        let ir = self.ir;
        let owner = region.parent(ir).def(ir);
        // MLIR does not add a terminator to a switch's cases.
        let implicit = owner
            .implicit_terminator
            .filter(|_| entry != Entry::Generic && owner.shape != Shape::IndexSwitch);
        let is_implied = |op: Op| {
            implicit.is_some_and(|def| op.is(ir, def))
                && op.num_operands(ir) == 0
                && op.attrs(ir).is_empty()
                && (op.num_regions(ir) == 0 || op.children(ir).is_empty())
                && !self.options.locations
        };
        let implied =
            region.entry(ir).filter(|only| only.next(ir).is_none()).and_then(|only| only.last(ir));
        let implied = implied.filter(|&last| is_implied(last));
        self.text("{");
        for block in region.blocks(ir) {
            let needs_label = match entry {
                _ if !block.is_entry(ir) => true,
                Entry::Declared => false,
                Entry::Plain => block.num_arguments(ir) > 0,
                Entry::Generic => {
                    block.num_arguments(ir) > 0
                        || block.first(ir).is_none()
                        || block.num_incoming(ir) > 0
                }
            };
            if needs_label {
                self.label(block);
            }
            self.depth += 1;
            for op in block.ops(ir).filter(|&op| Some(op) != implied) {
                self.new_line();
                self.op(op);
            }
            self.depth -= 1;
        }
        self.new_line();
        self.text("}");
    }

    fn label(&mut self, block: Block) {
        self.new_line();
        self.block_name(block);
        let arguments = block.arguments(self.ir);
        if !arguments.is_empty() {
            self.text("(");
            self.list(arguments, Self::typed_value);
            self.text(")");
        }
        self.text(":");
    }

    fn typed_value(&mut self, value: Value) {
        self.value(value);
        self.text(": ");
        self.ty(value.ty(self.ir));
    }
}
