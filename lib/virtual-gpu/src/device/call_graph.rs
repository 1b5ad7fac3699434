//! What each function of a raised module calls and names, and the addresses of functions.
//!
//! Kernels are compiled one by one, but pass function pointers to each other through memory. So such
//! a pointer is no machine address: it holds the number of the function's type, and the function's
//! place in a table of those with that type.

use oxide_dialects::llvm;
use oxide_ir::{Attr, Ir, Module, Op, Type};
use rustc_hash::{FxHashMap, FxHashSet};

use super::frames::Frame;

/// Below any memory, as on a GPU.
const FIRST_FUNCTION: u64 = 0x10;
const TABLE_BITS: u32 = 24;

pub(super) struct CallGraph {
    /// In the module's order.
    functions: Vec<Function>,
    numbers: FxHashMap<&'static str, usize>,
    /// For each type, the functions whose addresses are taken.
    tables: Vec<(Type, Vec<&'static str>)>,
    addresses: FxHashMap<&'static str, u64>,
}

struct Function {
    op: Op,
    callees: Vec<usize>,
    variables: Vec<&'static str>,
    frame_bytes: usize,
}

/// What a kernel may run and name.
pub(super) struct Reach {
    pub(super) functions: Vec<Op>,
    pub(super) variables: FxHashSet<&'static str>,
    /// What the deepest chain of calls takes, if no function recurses.
    pub(super) stack_bytes: usize,
}

/// The type that an indirect call gives its callee.
pub(super) fn indirect_callee_type(ir: &Ir, op: Op) -> Option<Type> {
    (op.is(ir, &llvm::CALL) && op.attr(ir, "callee").is_none()).then(|| {
        let result = op.result_types(ir).first().copied();
        llvm::build::function_type(&op.operand_types(ir)[1..], result)
    })
}

pub(super) fn named_symbol(ir: &Ir, op: Op) -> Option<&'static str> {
    op.attr(ir, "global_name").and_then(Attr::as_symbol)
}

impl CallGraph {
    pub(super) fn new(module: &Module, variables: &[oxide_ptx::Variable]) -> Self {
        let ir = &module.ir;
        let ops: Vec<Op> = module.body().ops(ir).filter(|op| op.is(ir, &llvm::FUNC)).collect();
        let names: Vec<_> = ops.iter().map(|op| op.symbol_name(ir).unwrap_or_default()).collect();
        let mut graph = Self {
            functions: Vec::new(),
            numbers: names.iter().copied().zip(0..).collect(),
            tables: Vec::new(),
            addresses: FxHashMap::default(),
        };
        let relocations = variables.iter().flat_map(|variable| &variable.relocations);
        let mut taken: FxHashSet<&str> = relocations.map(|it| it.symbol.as_str()).collect();
        let mut indirect = Vec::new();
        for &op in &ops {
            let frame_bytes = Frame::of(ir, op).charge();
            let mut function = Function { op, callees: vec![], variables: vec![], frame_bytes };
            op.walk(ir, &mut |inner| {
                let callee = inner.attr(ir, "callee").and_then(Attr::as_symbol);
                function.callees.extend(callee.and_then(|name| graph.numbers.get(name)));
                function.variables.extend(named_symbol(ir, inner));
                indirect
                    .extend(indirect_callee_type(ir, inner).map(|ty| (graph.functions.len(), ty)));
            });
            taken.extend(&function.variables);
            graph.functions.push(function);
        }
        for (op, name) in ops.iter().zip(names).filter(|(_, name)| taken.contains(name)) {
            // A kernel cannot be called.
            let ty = op.attr(ir, "function_type").and_then(Attr::as_type);
            let ty = ty.filter(|_| !oxide_dialects::nvvm::is_kernel(ir, *op));
            graph.add_to_table(name, ty.unwrap_or(Type::ptr()));
        }
        for (caller, ty) in indirect.into_iter().collect::<FxHashSet<_>>() {
            let callees: Vec<_> =
                graph.table(ty).1.iter().map(|name| graph.numbers[name]).collect();
            graph.functions[caller].callees.extend(callees);
        }
        graph.functions.iter_mut().for_each(|function| function.callees.sort_unstable());
        graph
    }

    fn add_to_table(&mut self, name: &'static str, ty: Type) {
        let number = self.tables.iter().position(|&(other, _)| other == ty).unwrap_or_else(|| {
            self.tables.push((ty, Vec::new()));
            self.tables.len() - 1
        });
        let members = &mut self.tables[number].1;
        self.addresses.insert(name, table_address(number) + 8 * members.len() as u64);
        members.push(name);
    }

    /// The address of the first function of a type, and all of them. Each next one is 8 further.
    pub(super) fn table(&self, ty: Type) -> (u64, &[&'static str]) {
        let number = self.tables.iter().position(|&(other, _)| other == ty);
        number.map_or((0, &[]), |number| (table_address(number), &self.tables[number].1))
    }

    pub(super) fn address_of(&self, function: &str) -> u64 {
        self.addresses.get(function).copied().unwrap_or_default()
    }

    pub(super) fn reach(&self, kernel: &str) -> Reach {
        let root = self.numbers[kernel];
        // A function on the path has depth 0 so far, so a call that closes a cycle adds nothing.
        let (mut depths, mut path) = (FxHashMap::from_iter([(root, 0)]), vec![(root, 0)]);
        while let Some((number, visited)) = path.last_mut() {
            let function = &self.functions[*number];
            if let Some(&callee) = function.callees.get(*visited) {
                *visited += 1;
                if let std::collections::hash_map::Entry::Vacant(depth) = depths.entry(callee) {
                    depth.insert(0);
                    path.push((callee, 0));
                }
                continue;
            }
            let below = function.callees.iter().map(|callee| depths[callee]).max().unwrap_or(0);
            depths.insert(*number, function.frame_bytes.saturating_add(below));
            path.pop();
        }
        let mut numbers: Vec<_> = depths.keys().copied().collect();
        numbers.sort_unstable();
        let reached = || numbers.iter().map(|&number| &self.functions[number]);
        Reach {
            functions: reached().map(|function| function.op).collect(),
            variables: reached().flat_map(|function| function.variables.iter().copied()).collect(),
            stack_bytes: depths[&root],
        }
    }
}

fn table_address(number: usize) -> u64 {
    FIRST_FUNCTION + ((number as u64) << TABLE_BITS)
}
