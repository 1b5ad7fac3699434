//! A function's blocks: the names of values, block arguments as phis, and terminators.

use super::constants::number;
use super::{Exporter, Fallible, put, refusal};
use oxide_dialects::llvm;
use oxide_ir::{Attr, Block, Cfg, Diagnostic, Ir, Op, Region, TypeKind, Value, Values};
use rustc_hash::{FxHashMap, FxHashSet};
use std::fmt;
use std::rc::Rc;

/// How LLVM IR refers to a value or a block.
#[derive(Clone)]
pub(super) enum Name {
    Number(usize),
    Constant(Rc<str>),
    /// The block that stands on one edge from a numbered block. A phi has one value for each
    /// block that leads to it, so a second edge to a block with arguments needs one of these.
    Detour(usize, usize),
    /// A block whose address may be taken, by its first tag. A global may need that name before
    /// the function's values are numbered.
    Tag(u64),
}

/// The number of each tag, and that of the first tag in its block.
pub(super) type Tags = FxHashMap<u64, u64>;

/// The tags in the blocks that are exported and that a jump can lead to.
pub(super) fn tags(ir: &Ir, function: Op) -> Tags {
    let (body, mut tags) = (function.region(ir, 0), Tags::default());
    let blocks = body.entry(ir).map(|_| Cfg::new(ir, body).blocks()[1..].to_vec());
    for block in blocks.unwrap_or_default() {
        let ids: Vec<u64> = block.ops(ir).filter_map(|op| llvm::tag_id(ir, op)).collect();
        tags.extend(ids.iter().map(|&id| (id, ids[0])));
    }
    tags
}

impl fmt::Display for Name {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Number(number) => write!(f, "%{number}"),
            Self::Constant(text) => f.write_str(text),
            Self::Detour(from, edge) => write!(f, "%edge.{from}.{edge}"),
            Self::Tag(id) => write!(f, "%tag.{id}"),
        }
    }
}

/// A value after its type.
pub(super) struct Typed(pub Rc<str>, pub Name);

impl fmt::Display for Typed {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} {}", self.0, self.1)
    }
}

pub(super) struct Body<'a, 'ir> {
    pub ir: &'ir Ir,
    pub exporter: &'a mut Exporter<'ir>,
    values: FxHashMap<Value, Name>,
    /// Each block's position, and its name.
    labels: FxHashMap<Block, (usize, Name)>,
    /// For a block with arguments: where each edge comes from, and what it passes.
    incoming: FxHashMap<Block, Vec<(Name, Values)>>,
    detours: FxHashSet<(usize, usize)>,
}

impl<'a, 'ir> Body<'a, 'ir> {
    pub(super) fn write(
        exporter: &'a mut Exporter<'ir>,
        out: &mut String,
        region: Region,
    ) -> Result<(), Diagnostic> {
        let ir = exporter.ir;
        let cfg = Cfg::new(ir, region);
        let blocks: Vec<Block> = region.blocks(ir).filter(|&b| cfg.number(b).is_some()).collect();
        let mut body = Self {
            ir,
            exporter,
            values: FxHashMap::default(),
            labels: FxHashMap::default(),
            incoming: FxHashMap::default(),
            detours: FxHashSet::default(),
        };
        body.name_all(&blocks)?;
        blocks.iter().for_each(|&block| body.note_edges(block));
        for &block in &blocks {
            if let Some(first) = block.first(ir).filter(|_| !block.is_entry(ir)) {
                body.block_start(out, block).map_err(|why| refusal(ir, first, &why))?;
            }
            for op in block.ops(ir) {
                body.op(out, op).map_err(|why| refusal(ir, op, &why))?;
            }
            body.write_detours(out, block);
        }
        Ok(())
    }

    /// Numbers values and blocks in the order in which they are written, as LLVM requires.
    fn name_all(&mut self, blocks: &[Block]) -> Result<(), Diagnostic> {
        let ir = self.ir;
        let mut numbers = 0..;
        let mut next = || numbers.next().unwrap_or_default();
        for (position, &block) in blocks.iter().enumerate() {
            let tag = block
                .ops(ir)
                .filter(|op| op.is(ir, &llvm::BLOCKTAG))
                .find_map(|op| llvm::tag_id(ir, op));
            let label =
                (!block.is_entry(ir)).then(|| tag.map_or_else(|| Name::Number(next()), Name::Tag));
            self.values.extend(block.arguments(ir).into_iter().map(|v| (v, Name::Number(next()))));
            self.labels.insert(block, (position, label.unwrap_or_else(|| Name::Number(next()))));
            for op in block.ops(ir) {
                let literal = self.exporter.literal(op).map_err(|why| refusal(ir, op, &why))?;
                let literal = literal.map(|text| Name::Constant(text.into()));
                for result in
                    op.results(ir).into_iter().filter(|it| *it.ty(ir).kind() != TypeKind::Void)
                {
                    let name = literal.clone().unwrap_or_else(|| Name::Number(next()));
                    self.values.insert(result, name);
                }
            }
        }
        Ok(())
    }

    fn note_edges(&mut self, block: Block) {
        let (Some(end), (from, name)) = (block.last(self.ir), &self.labels[&block]) else { return };
        let edges = end.edges(self.ir).into_iter().enumerate();
        let mut reached = FxHashSet::default();
        for (index, edge) in edges.filter(|(_, edge)| !edge.operands.is_empty()) {
            let source = match reached.insert(edge.block) {
                true => name.clone(),
                // No address leads to a detour, and the first edge is the one that is taken.
                false if end.is(self.ir, &llvm::INDIRECTBR) => continue,
                false => {
                    self.detours.insert((*from, index));
                    Name::Detour(*from, index)
                }
            };
            self.incoming.entry(edge.block).or_default().push((source, edge.operands));
        }
    }

    fn block_start(&mut self, out: &mut String, block: Block) -> Fallible {
        put!(out, "{}:\n", &self.labels[&block].1.to_string()[1..]);
        let incoming = self.incoming.remove(&block).unwrap_or_default();
        for (index, argument) in block.arguments(self.ir).into_iter().enumerate() {
            let Typed(ty, name) = self.typed(argument)?;
            put!(out, "  {name} = phi {ty}");
            for (edge, (source, values)) in incoming.iter().enumerate() {
                let comma = if edge > 0 { "," } else { "" };
                put!(out, "{comma} [ {}, {source} ]", self.name(values[index])?);
            }
            out.push('\n');
        }
        Ok(())
    }

    fn write_detours(&self, out: &mut String, block: Block) {
        let from = self.labels[&block].0;
        for (edge, to) in block.successors(self.ir).into_iter().enumerate() {
            if self.detours.contains(&(from, edge)) {
                put!(out, "edge.{from}.{edge}:\n  br label {}\n", self.labels[&to].1);
            }
        }
    }

    fn op(&mut self, out: &mut String, op: Op) -> Fallible {
        let def = op.def(self.ir);
        if def == &llvm::BLOCKTAG || def.interface::<llvm::Annotation>().is_some() {
            return Ok(());
        }
        match op.results(self.ir).first().and_then(|result| self.values.get(result)) {
            Some(Name::Constant(_)) => return Ok(()),
            Some(name) => put!(out, "  {name} = "),
            None => out.push_str("  "),
        }
        self.instruction(out, op)?;
        self.exporter.instruction_metadata(out, op)?;
        out.push('\n');
        Ok(())
    }

    pub(super) fn name(&self, value: Value) -> Fallible<Name> {
        Ok(self.values.get(&value).ok_or("it uses a value that is never defined")?.clone())
    }

    pub(super) fn typed(&mut self, value: Value) -> Fallible<Typed> {
        Ok(Typed(self.exporter.types.text(value.ty(self.ir))?, self.name(value)?))
    }

    /// The block that one edge of `branch` goes to.
    pub(super) fn target(&self, branch: Op, edge: usize) -> Name {
        let from = branch.block(self.ir).map_or(0, |block| self.labels[&block].0);
        match self.detours.contains(&(from, edge)) {
            true => Name::Detour(from, edge),
            false => self.labels[&branch.successor(self.ir, edge)].1.clone(),
        }
    }

    /// Writes `llvm.br`, `llvm.cond_br`, `llvm.switch` or `llvm.indirectbr`.
    pub(super) fn branch(&mut self, out: &mut String, op: Op) -> Fallible {
        let ir = self.ir;
        let selector =
            (!op.is(ir, &llvm::BR)).then(|| self.typed(op.operand(ir, 0))).transpose()?;
        let target = |edge| self.target(op, edge);
        match selector {
            None => put!(out, "br label {}", target(0)),
            Some(condition) if op.is(ir, &llvm::COND_BR) => {
                put!(out, "br {condition}, label {}, label {}", target(0), target(1));
            }
            Some(address) if op.is(ir, &llvm::INDIRECTBR) => {
                let mut seen = FxHashSet::default();
                let edges =
                    (0..op.num_successors(ir)).filter(|&edge| seen.insert(op.successor(ir, edge)));
                let labels: Vec<String> =
                    edges.map(|edge| format!("label {}", target(edge))).collect();
                put!(out, "indirectbr {address}, [{}]", labels.join(", "));
            }
            Some(value) => {
                put!(out, "switch {value}, label {} [", target(0));
                let cases = op.attr(ir, "case_values").and_then(Attr::as_dense);
                let mut seen = FxHashSet::default();
                for (case, edge) in cases.into_iter().flat_map(|cases| cases.numbers()).zip(1..) {
                    if !seen.insert(case) {
                        return Err(format!("it has two cases for {case}"));
                    }
                    let case = number(case, op.operand(ir, 0).ty(ir)).unwrap_or_default();
                    put!(out, "\n    {} {case}, label {}", value.0, target(edge));
                }
                out.push_str("\n  ]");
            }
        }
        Ok(())
    }
}
