//! A function's blocks: the names of values, block arguments as phis, and terminators.

use super::constants::number;
use super::{Exporter, Fallible, put, refusal};
use oxide_dialects::llvm;
use oxide_ir::{Attr, Block, Cfg, Diagnostic, Ir, Op, Region, Value, Values};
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
}

impl fmt::Display for Name {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Number(number) => write!(f, "%{number}"),
            Self::Constant(text) => f.write_str(text),
            Self::Detour(from, edge) => write!(f, "%edge.{from}.{edge}"),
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
    labels: FxHashMap<Block, usize>,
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
        for &block in blocks {
            let label = (!block.is_entry(ir)).then(&mut next);
            self.values.extend(block.arguments(ir).into_iter().map(|v| (v, Name::Number(next()))));
            self.labels.insert(block, label.unwrap_or_else(&mut next));
            for op in block.ops(ir) {
                let literal = self.exporter.literal(op).map_err(|why| refusal(ir, op, &why))?;
                let literal = literal.map(|text| Name::Constant(text.into()));
                for result in op.results(ir) {
                    let name = literal.clone().unwrap_or_else(|| Name::Number(next()));
                    self.values.insert(result, name);
                }
            }
        }
        Ok(())
    }

    fn note_edges(&mut self, block: Block) {
        let from = self.labels[&block];
        let edges = block.last(self.ir).map(|end| end.edges(self.ir)).unwrap_or_default();
        for (index, edge) in edges.into_iter().enumerate().filter(|(_, e)| !e.operands.is_empty()) {
            let incoming = self.incoming.entry(edge.block).or_default();
            let source = match incoming.last() {
                Some((Name::Number(last) | Name::Detour(last, _), _)) if *last == from => {
                    self.detours.insert((from, index));
                    Name::Detour(from, index)
                }
                _ => Name::Number(from),
            };
            incoming.push((source, edge.operands));
        }
    }

    fn block_start(&mut self, out: &mut String, block: Block) -> Fallible {
        put!(out, "{}:\n", self.labels[&block]);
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
        let from = self.labels[&block];
        for (edge, to) in block.successors(self.ir).into_iter().enumerate() {
            if self.detours.contains(&(from, edge)) {
                put!(out, "edge.{from}.{edge}:\n  br label %{}\n", self.labels[&to]);
            }
        }
    }

    fn op(&mut self, out: &mut String, op: Op) -> Fallible {
        match op.results(self.ir).first().map(|result| &self.values[result]) {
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

    /// Writes `llvm.br`, `llvm.cond_br` or `llvm.switch`.
    pub(super) fn branch(&mut self, out: &mut String, op: Op) -> Fallible {
        let ir = self.ir;
        let selector =
            (!op.is(ir, &llvm::BR)).then(|| self.typed(op.operand(ir, 0))).transpose()?;
        let from = self.labels[&op.block(ir).ok_or("it is in no block")?];
        let target = |edge| match self.detours.contains(&(from, edge)) {
            true => Name::Detour(from, edge),
            false => Name::Number(self.labels[&op.successor(ir, edge)]),
        };
        match selector {
            None => put!(out, "br label {}", target(0)),
            Some(condition) if op.is(ir, &llvm::COND_BR) => {
                put!(out, "br {condition}, label {}, label {}", target(0), target(1));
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
