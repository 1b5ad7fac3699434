//! Functions, calls, loops and branches: the places where a buffer changes hands.

use super::storage::Buffer;
use super::{Bufferizer, Fallible, buffer_type, refuse};
use crate::loops::{body_of, end_of, statements};
use oxide_dialects::linalg::Structured;
use oxide_dialects::{affine, cf, func, scf};
use oxide_ir::{Attr, Block, Builder, Edge, Ir, Op, Region, Type, Value, Values};

/// Whether `op` runs one of its regions, each a single block.
pub(super) fn is_choice(ir: &Ir, op: Op) -> bool {
    [&scf::IF, &scf::INDEX_SWITCH, &affine::IF].contains(&op.def(ir))
}

impl Bufferizer<'_> {
    pub(super) fn function(&mut self, ir: &mut Ir) -> Fallible {
        let function = self.function;
        let (inputs, results) = function.signature(ir).unwrap_or_default();
        let [new_inputs, new_results] =
            [inputs, results].map(|types| Vec::from_iter(types.iter().map(|&ty| buffer_type(ty))));
        function.set_attr(ir, "function_type", Type::function(new_inputs, new_results));
        let Some(entry) = function.region(ir, 0).entry(ir) else { return Ok(()) };
        let tied: Vec<_> = (0..results.len())
            .map(|at| self.ties.parameter_of(function.symbol_name(ir), at))
            .collect();
        for (at, argument) in tensors(ir, entry.arguments(ir)) {
            argument.set_type(ir, buffer_type(argument.ty(ir)));
            let buffer = self.buffers.borrow(argument, tied.contains(&Some(at)));
            self.buffers.bind(argument, buffer);
        }
        if entry.next(ir).is_none() {
            let targets: Vec<_> =
                tied.iter().map(|tie| tie.map(|at| entry.argument(ir, at))).collect();
            self.statements(ir, entry)?;
            self.end_block(ir, entry, &targets);
        } else {
            self.region(ir, function.region(ir, 0))?;
        }
        Op::erase_all(ir, &self.replaced);
        for &value in self.dropped.iter().rev() {
            match (value.op(), value.argument_of(), value.index(ir)) {
                (Some(op), _, at) => op.remove_result(ir, at),
                (_, block, at) => block.expect("it is an argument").remove_argument(ir, at),
            }
        }
        Ok(())
    }

    /// Lets `buffer` stand for a result or a block argument, which goes.
    pub(super) fn stand_in(&mut self, tensor: Value, buffer: Buffer) {
        self.buffers.bind(tensor, buffer);
        self.dropped.push(tensor);
    }

    /// Makes a result or a block argument a memref that its block owns.
    fn receive(&mut self, ir: &mut Ir, tensor: Value) {
        tensor.set_type(ir, buffer_type(tensor.ty(ir)));
        let buffer = self.buffers.own(tensor, tensor.block(ir).expect("the value is in a block"));
        self.buffers.bind(tensor, buffer);
    }

    fn receive_all(&mut self, ir: &mut Ir, values: Values) {
        let unbound: Vec<_> =
            tensors(ir, values).into_iter().filter(|&(_, it)| !self.buffers.has(it)).collect();
        unbound.into_iter().for_each(|(_, tensor)| self.receive(ir, tensor));
    }

    fn statements(&mut self, ir: &mut Ir, block: Block) -> Fallible {
        statements(ir, block).into_iter().try_for_each(|op| self.op(ir, op))
    }

    /// A region whose blocks may each run many times, and own their arguments.
    fn region(&mut self, ir: &mut Ir, region: Region) -> Fallible {
        for block in region.blocks(ir).collect::<Vec<_>>() {
            let outer = self.buffers.enter_scope();
            self.receive_all(ir, block.arguments(ir));
            self.statements(ir, block)?;
            let Some(end) = block.last(ir) else { continue };
            if end.num_successors(ir) > 1 {
                self.fork(ir, block, end);
            } else if end.num_regions(ir) > 0 {
                self.op(ir, end)?;
            }
            self.end_block(ir, block, &[]);
            self.buffers.scope = outer;
        }
        Ok(())
    }

    /// Hands over the tensors of a block's terminator, or copies each to its target, and frees the rest.
    fn end_block(&mut self, ir: &mut Ir, block: Block, targets: &[Option<Value>]) {
        let end = end_of(ir, block);
        let (b, mut operands) = (&mut Builder::before(ir, end), Values::new());
        for (at, value) in end.operands(b.ir).into_iter().enumerate() {
            operands.push(match targets.get(at) {
                Some(&Some(target)) => target,
                _ if self.is_tensor_use(value) => {
                    self.buffers.hand_over(b, block, (end, at), value)
                }
                _ => value,
            });
        }
        for (value, target) in end.operands(b.ir).into_iter().zip(targets) {
            target.inspect(|&target| self.buffers.copy(b, self.buffers.memref(value), target));
        }
        end.set_operands(ir, &operands);
        self.buffers.free_owned(ir, block);
    }

    /// A tensor may already have a memref's type, if it has become its own buffer.
    fn is_tensor_use(&self, value: Value) -> bool {
        self.buffers.has(value)
    }

    /// Gives each edge of a branch a block, which hands over that edge's tensors and frees the others'.
    fn fork(&mut self, ir: &mut Ir, block: Block, branch: Op) {
        let passed: Vec<Value> =
            branch.operands(ir).into_iter().filter(|&it| self.is_tensor_use(it)).collect();
        if passed.is_empty() {
            return;
        }
        let storages =
            passed.iter().map(|&tensor| self.buffers.get(tensor).storage).collect::<Vec<_>>();
        let owned: Vec<usize> =
            storages.into_iter().filter(|&it| self.buffers.release(it, block).is_some()).collect();
        let mut edges = branch.edges(ir);
        for edge in edges.iter_mut().rev() {
            let between = Block::new(ir, &[]);
            between.move_after(ir, block);
            owned.iter().for_each(|&storage| self.buffers.give(storage, between));
            let b = &mut Builder::at_end(ir, between, branch.loc(ir));
            let mut operands = edge.operands.clone();
            for operand in operands.iter_mut().filter(|it| passed.contains(it)) {
                *operand = self.buffers.hand_over(b, between, (branch, 0), *operand);
            }
            cf::branch(b, edge.block, &operands);
            self.buffers.free_owned(ir, between);
            *edge = Edge { block: between, operands: Values::new() };
        }
        branch.set_edges(ir, &edges);
    }

    fn op(&mut self, ir: &mut Ir, op: Op) -> Fallible {
        let (def, results) = (op.def(ir), tensors(ir, op.results(ir)));
        let takes_tensors = op.operands(ir).into_iter().any(|it| self.is_tensor_use(it));
        if let Some((_, result)) =
            results.iter().find(|(_, it)| it.ty(ir).element().is_some_and(Type::is_tensor))
        {
            return Err(refuse(
                ir,
                op,
                &format!("a memref cannot hold the elements of '{}'", result.ty(ir)),
            ));
        }
        match def {
            _ if is_choice(ir, op) => return self.choice(ir, op),
            _ if def == &scf::FORALL => return self.forall(ir, op),
            _ if def == &scf::FOR || def == &affine::FOR => return self.for_loop(ir, op),
            _ if results.is_empty() && !takes_tensors => {}
            _ if def == &func::CALL => self.call(&mut Builder::before(ir, op), op),
            _ if def == &scf::WHILE || def == &scf::EXECUTE_REGION => {
                let block = op.block(ir).expect("the op is in a block");
                for (at, init) in op.operands(ir).into_iter().enumerate() {
                    if self.is_tensor_use(init) {
                        let memref = self.buffers.hand_over(
                            &mut Builder::before(ir, op),
                            block,
                            (op, at),
                            init,
                        );
                        op.set_operand(ir, at, memref);
                    }
                }
                self.receive_all(ir, op.results(ir));
            }
            _ => match Structured::of(ir, op) {
                Some(structured) => self.structured(&mut Builder::before(ir, op), &structured),
                None if op.num_regions(ir) > 0 => {
                    return Err(refuse(ir, op, "it is not known what it does to its tensors"));
                }
                None => return self.plain_op(&mut Builder::before(ir, op), op),
            },
        }
        op.regions(ir).into_iter().try_for_each(|region| self.region(ir, region))
    }

    fn call(&mut self, b: &mut Builder, call: Op) {
        let (callee, results) =
            (call.attr(b.ir, "callee").and_then(Attr::as_symbol), call.results(b.ir));
        let mut operands = call.operands(b.ir);
        for (at, operand) in operands.iter_mut().enumerate() {
            if !self.is_tensor_use(*operand) {
                continue;
            }
            let tied = (0..results.len())
                .find(|&result| self.ties.parameter_of(callee, result) == Some(at));
            let buffer = match tied {
                Some(_) if !self.buffers.may_overwrite(call, *operand, &|other| other == at) => {
                    self.buffers.duplicate(b, self.buffers.memref(*operand), true)
                }
                _ => self.buffers.contiguous(b, *operand),
            };
            *operand = buffer.memref;
            if let Some(result) = tied.map(|at| results[at]) {
                result.set_type(b.ir, buffer.memref.ty(b.ir));
                self.buffers.bind(result, buffer);
            }
        }
        call.set_operands(b.ir, &operands);
        self.receive_all(b.ir, results);
    }

    fn for_loop(&mut self, ir: &mut Ir, op: Op) -> Fallible {
        let (body, block) = (body_of(ir, op), op.block(ir).expect("the op is in a block"));
        let (inits, results, mut operands) =
            (op.slot(ir, "inits"), op.results(ir), op.operands(ir));
        let (first, mut in_place) = (operands.len() - inits.len(), vec![None; inits.len()]);
        for (at, _) in tensors(ir, results.clone()) {
            let is_tied = self.ties.is_carried_in_place(ir, op, at);
            let b = &mut Builder::before(ir, op);
            match is_tied {
                true => in_place[at] = Some(self.buffers.writable(b, op, first + at)),
                false => {
                    operands[first + at] =
                        self.buffers.hand_over(b, block, (op, first + at), inits[at])
                }
            }
        }
        let targets: Vec<Option<Value>> =
            in_place.iter().map(|buffer| Some(buffer.as_ref()?.memref)).collect();
        let outer = self.buffers.enter_scope();
        self.share(&body.arguments(ir)[1..], &targets);
        self.receive_all(ir, body.arguments(ir));
        self.statements(ir, body)?;
        self.end_block(ir, body, &targets);
        self.buffers.scope = outer;

        let carried = |values: &[Value]| {
            Values::from_iter(
                values.iter().zip(&targets).filter(|it| it.1.is_none()).map(|it| *it.0),
            )
        };
        let (end, inits) = (end_of(ir, body), carried(&operands[first..]));
        end.set_operands(ir, &carried(&end.operands(ir)));
        match op.is(ir, &affine::FOR) {
            true => op.set_slots(ir, &[&op.slot(ir, "lower"), &op.slot(ir, "upper"), &inits]),
            false => op.set_operands(ir, &[&operands[..first], &inits].concat()),
        }
        self.give_results(ir, op, in_place);
        Ok(())
    }

    /// Lets each trip of a loop write to the memrefs that stand for its arguments.
    fn share(&mut self, arguments: &[Value], memrefs: &[Option<Value>]) {
        for (&argument, memref) in arguments.iter().zip(memrefs) {
            if let Some(memref) = *memref {
                let buffer = self.buffers.borrow(memref, true);
                self.stand_in(argument, buffer);
            }
        }
    }

    /// Each tensor result is the given buffer, or else one that the op hands over.
    fn give_results(&mut self, ir: &mut Ir, op: Op, buffers: Vec<Option<Buffer>>) {
        for (result, buffer) in op.results(ir).into_iter().zip(buffers) {
            buffer.into_iter().for_each(|buffer| self.stand_in(result, buffer));
        }
        self.receive_all(ir, op.results(ir));
    }

    fn forall(&mut self, ir: &mut Ir, op: Op) -> Fallible {
        let (body, shared) = (body_of(ir, op), op.slot(ir, "shared"));
        let outputs = op.num_operands(ir) - shared.len()..op.num_operands(ir);
        let buffers: Vec<_> = outputs
            .map(|at| Some(self.buffers.writable(&mut Builder::before(ir, op), op, at)))
            .collect();
        let outer = self.buffers.enter_scope();
        self.share(
            &shared,
            &Vec::from_iter(buffers.iter().flatten().map(|buffer| Some(buffer.memref))),
        );
        self.statements(ir, body)?;
        let end = end_of(ir, body);
        let (b, mut moves) = (&mut Builder::before(ir, end), Vec::new());
        for insert in end.children(b.ir) {
            if !self.is_in_place(b.ir, insert) {
                // A part that lies in a shared buffer is read before any insertion overwrites it.
                let (source, part) =
                    (insert.operand(b.ir, 0), self.buffers.get(insert.operand(b.ir, 0)));
                if shared.iter().any(|&it| self.buffers.get(it).storage == part.storage) {
                    let copy = self.buffers.duplicate(b, part.memref, true);
                    self.buffers.bind(source, copy);
                }
                moves.push(insert);
            }
        }
        moves.into_iter().for_each(|insert| {
            self.insert(b, insert, self.buffers.memref(insert.operand(b.ir, 1)))
        });
        self.replaced.extend(end.children(ir));
        self.buffers.free_owned(ir, body);
        self.buffers.scope = outer;
        let [lower, upper, step] = ["lower", "upper", "step"].map(|slot| op.slot(ir, slot));
        op.set_slots(ir, &[&lower, &upper, &step, &[]]);
        self.give_results(ir, op, buffers);
        Ok(())
    }

    /// A result that every branch leaves in one buffer stays there. Any other is handed over.
    fn choice(&mut self, ir: &mut Ir, op: Op) -> Fallible {
        let blocks: Vec<Block> =
            op.regions(ir).into_iter().filter_map(|region| region.entry(ir)).collect();
        let later = |own: &Self, ir: &Ir, block| {
            own.buffers.span(end_of(ir, block)).end..own.buffers.span(op).end
        };
        for &block in &blocks {
            self.buffers.other_branches.push(later(self, ir, block));
            self.statements(ir, block)?;
            self.buffers.other_branches.pop();
        }
        let mut common = vec![None; op.num_results(ir)];
        for (at, _) in tensors(ir, op.results(ir)) {
            let mut buffers =
                blocks.iter().map(|&block| self.buffers.get(end_of(ir, block).operand(ir, at)));
            common[at] = buffers
                .next()
                .filter(|first| blocks.len() > 1 && buffers.all(|other| other == *first));
        }
        for block in blocks {
            let end = end_of(ir, block);
            self.end_block(
                ir,
                block,
                &Vec::from_iter(common.iter().map(|it| Some(it.as_ref()?.memref))),
            );
            let kept = end.operands(ir).into_iter().zip(&common).filter(|pair| pair.1.is_none());
            end.set_operands(ir, &Values::from_iter(kept.map(|pair| pair.0)));
        }
        self.give_results(ir, op, common);
        Ok(())
    }
}

/// Those of `values` that have a tensor's type, with their positions.
fn tensors(ir: &Ir, values: Values) -> Vec<(usize, Value)> {
    values.into_iter().enumerate().filter(|(_, value)| value.ty(ir).is_tensor()).collect()
}
