//! A function's blocks and values. Phis become block arguments, and constants go at the start.

use super::constants::Constant;
use super::cursor::Cursor;
use super::instruction::read_flags;
use super::{Fallible, Importer, refusal};
use oxide_dialects::llvm;
use oxide_ir::{Block, Builder, Diagnostic, Edge, Ir, Loc, Op, Type, Value, Values};
use rustc_hash::FxHashMap;

/// A function whose body is still to be read.
pub(super) struct Function<'t> {
    pub op: Op,
    pub name: &'t str,
    pub parameters: Vec<&'t str>,
}

/// What an instruction takes. A constant becomes an op only if the instruction needs one.
pub(super) enum Operand {
    Value(Value),
    Constant(Constant),
}

pub(super) struct Body<'a, 't> {
    pub importer: &'a mut Importer<'t>,
    pub builder: Builder<'a>,
    entry: Block,
    blocks: FxHashMap<&'t str, Block>,
    values: FxHashMap<&'t str, Value>,
    /// Stand-ins for the values that are used above their definitions.
    placeholders: FxHashMap<&'t str, Op>,
    constants: FxHashMap<Constant, Value>,
    /// Holds the constants' ops until the body is read.
    prelude: Block,
    /// Each phi's value, and its list of inputs.
    phis: Vec<(Value, Cursor<'t>)>,
}

pub(super) fn read<'t>(
    importer: &mut Importer<'t>,
    ir: &mut Ir,
    function: Function<'t>,
    lines: &[&'t str],
) -> Result<(), Diagnostic> {
    let (region, own_loc) = (function.op.region(ir, 0), function.op.loc(ir));
    let entry = region.add_block(ir, function.op.signature(ir).unwrap_or_default().0);
    let label = |line: &'t str| (!line.starts_with(' ')).then(|| Cursor::new(line).token());
    let lines = || lines.iter().copied().filter(|line| !is_blank(line));
    let mut blocks = FxHashMap::default();
    for (position, line) in lines().enumerate() {
        if let Some(name) = label(line) {
            blocks.insert(name, if position == 0 { entry } else { region.add_block(ir, &[]) });
        }
    }
    let mut body = Body {
        importer,
        entry,
        blocks,
        values: function.parameters.iter().copied().zip(entry.arguments(ir)).collect(),
        placeholders: FxHashMap::default(),
        constants: FxHashMap::default(),
        prelude: Block::new(ir, &[]),
        phis: Vec::new(),
        builder: Builder::at_end(ir, entry, Loc::UNKNOWN),
    };
    for line in lines() {
        if let Some(name) = label(line) {
            body.builder.set_at_end(body.blocks[name]);
            if let Some(&id) = body.importer.block_tags.get(&(function.name, name)) {
                llvm::BLOCKTAG.with([]).attr("tag", llvm::block_tag(id)).build(&mut body.builder);
            }
            continue;
        }
        let loc = body.importer.location_of(line);
        body.builder.loc = loc;
        let loc = if loc == Loc::UNKNOWN { own_loc } else { loc };
        body.line(&mut Cursor::new(line)).map_err(|why| {
            let name = function.op.symbol_name(body.builder.ir).unwrap_or_default();
            refusal(loc, line, &why).with_note(Loc::UNKNOWN, format!("in the function '{name}'"))
        })?;
    }
    body.finish().map_err(|why| refusal(own_loc, "phi", &why))
}

/// Whether a line holds nothing, or only a record of where a variable is.
fn is_blank(line: &str) -> bool {
    let line = line.trim_ascii_start();
    line.is_empty() || line.starts_with(';') || line.starts_with("#dbg_")
}

impl<'t> Body<'_, 't> {
    fn line(&mut self, cursor: &mut Cursor<'t>) -> Fallible {
        let name = cursor.name('%').ok();
        cursor.eat('=');
        let result = if cursor.eat_word("phi") {
            // A block argument has no place for fast-math flags, which only allow optimisations.
            read_flags(cursor, &llvm::SELECT, &mut Vec::new());
            let ty = self.importer.ty(cursor)?;
            let value = self.builder.block().add_argument(self.builder.ir, ty);
            self.phis.push((value, *cursor));
            Some(value)
        } else {
            self.instruction(cursor)?.results(self.builder.ir).first().copied()
        };
        if let Some((name, value)) = name.zip(result) {
            self.values.insert(name, value);
            if let Some(placeholder) = self.placeholders.remove(name) {
                placeholder.replace(self.builder.ir, &[value]);
            }
        }
        Ok(())
    }

    /// Passes the phis' inputs along the edges, and puts the constants in place.
    fn finish(mut self) -> Fallible {
        let mut passed: FxHashMap<(Block, Block), Values> = FxHashMap::default();
        for (value, mut cursor) in std::mem::take(&mut self.phis) {
            let (to, index) = (value.argument_of(), value.index(self.builder.ir));
            let (to, ty) = (to.unwrap_or(self.entry), value.ty(self.builder.ir));
            while cursor.eat('[') {
                let input = self.value(&mut cursor, ty)?;
                cursor.expect(',')?;
                let values = passed.entry((self.block(&mut cursor)?, to)).or_default();
                // A phi repeats its input for each edge from one block.
                values.truncate(index);
                values.push(input);
                cursor.expect(']')?;
                cursor.eat(',');
            }
        }
        let ir = self.builder.ir;
        let blocks = std::iter::successors(Some(self.entry), |block| block.next(ir));
        let ends: Vec<_> = blocks.filter_map(|block| Some((block, block.last(ir)?))).collect();
        for (from, end) in ends {
            let mut edges = end.edges(ir);
            for edge in &mut edges {
                edge.operands = passed.get(&(from, edge.block)).cloned().unwrap_or_default();
            }
            if edges.iter().any(|edge| !edge.operands.is_empty()) {
                // An `invoke` cannot pass its own result, so a block on the edge does.
                if edges[0].operands.iter().any(|value| value.op() == Some(end)) {
                    let between = Block::new(ir, &[]);
                    between.move_after(ir, from);
                    let onward = llvm::build::br(edges[0].block, &edges[0].operands);
                    onward.build(&mut Builder::at_end(ir, between, end.loc(ir)));
                    edges[0] = Edge { block: between, operands: Values::new() };
                }
                end.set_edges(ir, &edges);
            }
        }
        while let Some(op) = self.prelude.last(ir) {
            op.move_to_start(ir, self.entry);
        }
        Block::erase_all(ir, &[self.prelude]);
        Ok(())
    }

    /// Reads `%name` or `label %name`. Only the entry block can lack a label.
    pub(super) fn block(&mut self, cursor: &mut Cursor<'t>) -> Fallible<Block> {
        cursor.eat_word("label");
        Ok(self.blocks.get(cursor.name('%')?).copied().unwrap_or(self.entry))
    }

    pub(super) fn operand(&mut self, cursor: &mut Cursor<'t>, ty: Type) -> Fallible<Operand> {
        if !cursor.at('%') {
            return self.importer.constant(cursor, ty).map(Operand::Constant);
        }
        let (name, ir) = (cursor.name('%')?, &mut *self.builder.ir);
        Ok(Operand::Value(self.values.get(name).copied().unwrap_or_else(|| {
            let placeholder = || llvm::POISON.with([]).result(ty).create(ir);
            self.placeholders.entry(name).or_insert_with(placeholder).result(ir, 0)
        })))
    }

    pub(super) fn value_of(&mut self, operand: Operand) -> Value {
        match operand {
            Operand::Value(value) => value,
            Operand::Constant(constant) => {
                *self.constants.entry(constant).or_insert_with_key(|key| {
                    key.build(&mut Builder::at_end(self.builder.ir, self.prelude, Loc::UNKNOWN))
                })
            }
        }
    }

    pub(super) fn value(&mut self, cursor: &mut Cursor<'t>, ty: Type) -> Fallible<Value> {
        let operand = self.operand(cursor, ty)?;
        Ok(self.value_of(operand))
    }

    pub(super) fn typed_operand(&mut self, cursor: &mut Cursor<'t>) -> Fallible<Operand> {
        let ty = self.importer.ty(cursor)?;
        self.operand(cursor, ty)
    }

    pub(super) fn typed_value(&mut self, cursor: &mut Cursor<'t>) -> Fallible<Value> {
        let ty = self.importer.ty(cursor)?;
        self.value(cursor, ty)
    }
}

impl Operand {
    pub(super) fn constant(&self) -> Option<&Constant> {
        match self {
            Self::Constant(constant) => Some(constant),
            Self::Value(_) => None,
        }
    }
}
