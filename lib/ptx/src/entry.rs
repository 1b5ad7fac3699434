//! What a launch must know of a kernel.

use crate::declaration::Declared;
use crate::syntax::{self, Directive, Error, File, Function, Item, Locate, Operand};
use oxide_ir::ensure;
use rustc_hash::{FxHashMap, FxHashSet};

#[derive(Clone, Debug)]
pub struct Entry {
    pub name: String,
    pub params: Vec<EntryParam>,
    /// `.maxntid`
    pub max_threads: Option<[u32; 3]>,
    /// `.reqntid`
    pub required_threads: Option<[u32; 3]>,
    /// `.reqnctapercluster`
    pub required_cluster: Option<[u32; 3]>,
    pub explicit_cluster: bool,
    /// `.maxclusterrank`
    pub max_cluster_blocks: Option<u32>,
    /// `.maxnreg`
    pub max_registers: Option<u32>,
    /// Whether its stack has no static bound: it reaches a cycle of calls, an indirect call or an
    /// `alloca`.
    pub may_recurse: bool,
}

#[derive(Clone, Debug)]
pub struct EntryParam {
    pub name: String,
    /// The type of an element, such as `u64` or `b8`.
    pub ty: String,
    pub is_array: bool,
    /// Whether it is declared `.ptr`.
    pub is_pointer: bool,
    /// Its place in the packed buffer of parameters.
    pub offset: usize,
    pub size: usize,
}

impl Entry {
    pub(crate) fn all(file: &File) -> Result<Vec<Self>, Error> {
        let unbounded = unbounded_functions(file);
        let kernels = file.items.iter().filter_map(|item| match item {
            Item::Function(kernel) if kernel.is_kernel && kernel.body.is_some() => Some(kernel),
            _ => None,
        });
        let entry = |kernel: &Function| {
            Ok(Self { may_recurse: unbounded.contains(kernel.name), ..Self::new(kernel)? })
        };
        kernels.map(entry).collect()
    }

    pub(crate) fn new(kernel: &Function) -> Result<Self, Error> {
        let mut entry = Self {
            name: kernel.name.into(),
            params: Vec::new(),
            max_threads: None,
            required_threads: None,
            required_cluster: None,
            explicit_cluster: false,
            max_cluster_blocks: None,
            max_registers: None,
            may_recurse: false,
        };
        for param in Declared::all(&kernel.prototype.params)? {
            entry.add_param(&param).at(param.declarator.at)?;
        }
        for directive in &kernel.prototype.directives {
            entry.apply(directive).at(directive.at)?;
        }
        Ok(entry)
    }

    /// The size of the packed buffer of parameters.
    pub(crate) fn params_size(&self) -> usize {
        self.params.last().map_or(0, |last| last.offset + last.size)
    }

    fn add_param(&mut self, param: &Declared) -> Result<(), String> {
        ensure!(param.space == "param", "a kernel's parameter must be a .param");
        ensure!(param.size > 0, "a kernel's parameter needs a size");
        let offset = self.params_size().next_multiple_of(param.align);
        ensure!(offset <= u32::MAX as usize, "the kernel's parameters are too large");
        self.params.push(EntryParam {
            name: param.name().into(),
            ty: param.ty.name().into(),
            is_array: !param.is_scalar(),
            is_pointer: param.is_pointer,
            offset,
            size: param.size,
        });
        Ok(())
    }

    fn apply(&mut self, Directive { name, values, .. }: &Directive) -> Result<(), String> {
        let mut sizes = [1; 3];
        for (size, &value) in sizes.iter_mut().zip(values) {
            ensure!((1..=i32::MAX as u64).contains(&value), "'.{name}' cannot be {value}");
            *size = value as u32;
        }
        match (*name, values.len()) {
            ("maxntid", 1..=3) => self.max_threads = Some(sizes),
            ("reqntid", 1..=3) => self.required_threads = Some(sizes),
            ("reqnctapercluster", 1..=3) => self.required_cluster = Some(sizes),
            ("explicitcluster", 0) => self.explicit_cluster = true,
            ("maxclusterrank", 1) => self.max_cluster_blocks = Some(sizes[0]),
            ("maxnreg", 1) => self.max_registers = Some(sizes[0]),
            ("minnctapersm" | "maxnctapersm", 1) => {}
            ("blocksareclusters", _) => return Err("'.blocksareclusters' is not supported".into()),
            (_, count) => return Err(format!("a kernel takes no '.{name}' with {count} values")),
        }
        ensure!(
            self.max_threads.is_none() || self.required_threads.is_none(),
            "a kernel cannot have both '.maxntid' and '.reqntid'"
        );
        ensure!(
            self.max_cluster_blocks.is_none() || self.required_cluster.is_none(),
            "a kernel cannot have both '.maxclusterrank' and '.reqnctapercluster'"
        );
        Ok(())
    }
}

/// The functions that are left when those whose callees are all bounded are removed, over and over.
fn unbounded_functions<'s>(file: &'s File<'s>) -> FxHashSet<&'s str> {
    let mut pending_calls = FxHashMap::<&str, usize>::default();
    let mut callers = FxHashMap::<&str, Vec<&str>>::default();
    for item in &file.items {
        match item {
            Item::Alias { alias, aliasee, .. } => {
                *pending_calls.entry(alias).or_default() += 1;
                callers.entry(aliasee).or_default().push(alias);
            }
            Item::Function(Function { name, body, .. }) => {
                let pending = pending_calls.entry(name).or_default();
                let statements = body.as_ref().map_or(&[][..], |(statements, _)| statements);
                syntax::for_each_instruction(statements, &mut |instruction| {
                    // An `alloca` is never resolved, nor is a call through a register.
                    *pending += usize::from(matches!(instruction.opcode, "call" | "alloca"));
                    let names = || instruction.operands.iter().filter_map(Operand::name);
                    if instruction.opcode == "call" && names().count() == 1 {
                        names().for_each(|callee| callers.entry(callee).or_default().push(name));
                    }
                });
            }
            _ => {}
        }
    }
    let mut bounded: Vec<_> =
        pending_calls.iter().filter(|(_, n)| **n == 0).map(|(f, _)| *f).collect();
    while let Some(callee) = bounded.pop() {
        pending_calls.remove(callee);
        for caller in callers.remove(callee).unwrap_or_default() {
            let pending = pending_calls.entry(caller).or_default();
            *pending -= 1;
            bounded.extend((*pending == 0).then_some(caller));
        }
    }
    pending_calls.into_keys().collect()
}
