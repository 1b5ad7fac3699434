//! Numbers values and blocks in text order, afresh in each isolated op.

use oxide_ir::{Block, HandleMap, Ir, Op, Traits, Value};

/// Room for this many spares most functions the growing of their table.
const USUAL_OPS: usize = 56;

#[derive(Default)]
pub(super) struct Names {
    ops: HandleMap<Op, OpName>,
    blocks: HandleMap<Block, BlockName>,
    next_value: u32,
    next_argument: u32,
}

#[derive(Clone, Copy)]
struct OpName {
    number: u32,
    has_many_results: bool,
}

#[derive(Clone, Copy)]
struct BlockName {
    /// An entry block is 0, and its arguments are `%argN`.
    label: u32,
    first_argument: u32,
}

impl Names {
    pub(crate) fn number_root(&mut self, ir: &Ir, op: Op) {
        self.number_op(ir, op);
    }

    /// Numbers what an isolated op holds, and returns the names to restore afterwards. Numbers go
    /// on from the outer ones, since the generic form cannot reuse a name in scope.
    pub(crate) fn enter(&mut self, ir: &Ir, op: Op) -> Names {
        let inner = Names {
            next_value: self.next_value,
            next_argument: self.next_argument,
            ..Names::default()
        };
        let outer = std::mem::replace(self, inner);
        self.ops.reserve(USUAL_OPS);
        // The op's own operands are printed with these names too.
        for value in op.operands(ir) {
            self.ops.extend(value.op().and_then(|op| Some((op, *outer.ops.get(&op)?))));
            let block = value.argument_of();
            self.blocks.extend(block.and_then(|block| Some((block, *outer.blocks.get(&block)?))));
        }
        self.number_regions(ir, op);
        outer
    }

    pub(crate) fn leave(&mut self, outer: Names) {
        *self = outer;
    }

    fn number_op(&mut self, ir: &Ir, op: Op) {
        if let count @ 1.. = op.num_results(ir) {
            self.ops.insert(op, OpName { number: self.next_value, has_many_results: count > 1 });
            self.next_value += 1;
        }
        if op.num_regions(ir) > 0 && !op.has(ir, Traits::ISOLATED) {
            self.number_regions(ir, op);
        }
    }

    fn number_regions(&mut self, ir: &Ir, op: Op) {
        for region in op.regions(ir) {
            for (label, block) in (0..).zip(region.blocks(ir)) {
                let next = if label == 0 { &mut self.next_argument } else { &mut self.next_value };
                self.blocks.insert(block, BlockName { label, first_argument: *next });
                *next += block.num_arguments(ir) as u32;
                block.ops(ir).for_each(|op| self.number_op(ir, op));
            }
        }
    }

    pub(crate) fn write_value(&self, out: &mut String, ir: &Ir, value: Value) {
        if let Some(name) = value.op().and_then(|op| self.ops.get(&op)) {
            write_number(out, "%", name.number);
            if name.has_many_results {
                write_number(out, "#", value.index(ir) as u32);
            }
        } else if let Some(name) = value.argument_of().and_then(|block| self.blocks.get(&block)) {
            let prefix = if name.label == 0 { "%arg" } else { "%" };
            write_number(out, prefix, name.first_argument + value.index(ir) as u32);
        } else {
            out.push('%');
            out.push_str(&value.id(ir));
        }
    }

    pub(crate) fn write_results(&self, out: &mut String, ir: &Ir, op: Op) {
        let Some(name) = self.ops.get(&op) else {
            let ids: Vec<String> =
                op.results(ir).iter().map(|value| format!("%{}", value.id(ir))).collect();
            return out.push_str(&ids.join(", "));
        };
        write_number(out, "%", name.number);
        if name.has_many_results {
            write_number(out, ":", op.num_results(ir) as u32);
        }
    }

    pub(crate) fn write_block(&self, out: &mut String, ir: &Ir, block: Block) {
        match self.blocks.get(&block) {
            Some(name) => write_number(out, "^bb", name.label),
            None => out.push_str(&format!("^{}", block.id(ir))),
        }
    }
}

fn write_number(out: &mut String, prefix: &str, number: u32) {
    out.push_str(prefix);
    out.push_str(itoa::Buffer::new().format(number));
}
