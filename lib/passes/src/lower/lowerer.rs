//! What a pattern works with.

use super::TypeLowerer;
use super::memref::ADDRESS;
use super::partial::Kept;
use super::sweep::FORWARD;
use super::symbols::{PANIC, Symbols};
use oxide_dialects::affine::Index;
use oxide_dialects::arith;
use oxide_dialects::llvm::{self, build};
use oxide_ir::{
    Attr, Block, Builder, Dict, Ir, NewOp, Op, OpDef, Traits, Type, Types, Value, ensure,
};
use rustc_hash::FxHashMap;
use std::ops::{Deref, DerefMut};

/// An op with more uses than this is left for the sweep to replace by its operand.
const MAX_USES_MOVED: usize = 8;

/// A [`Builder`] that stands before the op being lowered, and the state that patterns share.
pub struct Lowerer<'a> {
    builder: Builder<'a>,
    shared: &'a mut Shared,
}

pub(super) struct Shared {
    pub types: TypeLowerer,
    pub symbols: Symbols,
    /// Whether this is `lower-to-llvm`, and not one step alone.
    pub targets_llvm: bool,
    /// Whether some function of the module may hold on to an unranked argument's descriptor.
    pub callees_may_keep_descriptors: bool,
    /// For a partial conversion.
    pub kept: Option<Kept>,
    entry: Option<Block>,
    constants: FxHashMap<Attr, Value>,
}

impl Shared {
    pub(crate) fn new(types: TypeLowerer, targets_llvm: bool) -> Self {
        let (symbols, constants) = Default::default();
        Self {
            types,
            symbols,
            targets_llvm,
            callees_may_keep_descriptors: false,
            kept: None,
            entry: None,
            constants,
        }
    }

    /// Whether a partial conversion passes `op` over.
    pub(crate) fn keeps(&self, op: Op) -> bool {
        self.kept.as_ref().is_some_and(|kept| kept.ops.contains(&op))
    }

    /// Starts on a function, whose constants are shared at the start of `entry`.
    pub(crate) fn enter(&mut self, entry: Option<Block>) {
        (self.entry, self.constants) = (entry, FxHashMap::default());
    }

    /// Records a constant that is already at the start of the entry block.
    pub(crate) fn share(&mut self, value: Attr, constant: Value) {
        self.constants.insert(value, constant);
    }
}

impl<'a> Deref for Lowerer<'a> {
    type Target = Builder<'a>;

    fn deref(&self) -> &Builder<'a> {
        &self.builder
    }
}

impl DerefMut for Lowerer<'_> {
    fn deref_mut(&mut self) -> &mut Self::Target {
        &mut self.builder
    }
}

/// Types and ops. The methods that end a pattern return its result.
impl<'a> Lowerer<'a> {
    pub(super) fn before(ir: &'a mut Ir, op: Op, shared: &'a mut Shared) -> Self {
        Self { builder: Builder::before(ir, op), shared }
    }

    /// The LLVM type for `ty`.
    pub fn ty(&mut self, ty: Type) -> Result<Type, String> {
        self.shared.types.lower(ty)
    }

    /// The LLVM type that `value` will have.
    pub fn type_of(&mut self, value: Value) -> Result<Type, String> {
        self.ty(value.ty(self.ir))
    }

    /// Makes `op` another kind of op in place.
    pub fn morph(&mut self, op: Op, def: &'static OpDef, attrs: Dict) -> Result<(), String> {
        op.morph(self.ir, def, attrs);
        Ok(())
    }

    /// Erases `op`, with `values` in place of its results. Nothing more may be built afterwards.
    pub fn replace(&mut self, op: Op, values: &[Value]) -> Result<(), String> {
        // Only a block that never runs can hold such an op.
        ensure!(values.iter().all(|value| value.op() != Some(op)), "it is its own operand");
        // Users go first, so down a chain of ops that change nothing, uses would move at every link.
        let has_many_uses = || op.result(self.ir, 0).num_uses(self.ir) > MAX_USES_MOVED;
        let is_operand = |value: &Value| op.operands(self.ir).contains(value);
        if self.shared.targets_llvm
            && op.num_regions(self.ir) == 0
            && matches!(values, [value] if has_many_uses() && is_operand(value))
        {
            op.set_operands(self.ir, values);
            return self.morph(op, &FORWARD, Dict::default());
        }
        op.replace(self.ir, values);
        Ok(())
    }

    /// An `llvm.extractvalue` from a value that may still have its source type.
    pub fn extract(&mut self, container: Value, position: &[i64]) -> Result<Value, String> {
        let whole = self.type_of(container)?;
        let member = llvm::member(whole, position);
        let member = member.ok_or_else(|| format!("'{whole}' has no member at {position:?}"))?;
        let position = Attr::int_array(Type::i64(), position.iter().copied());
        let new = llvm::EXTRACTVALUE.with([container]).attr("position", position);
        Ok(new.result(member).value(self))
    }

    /// The LLVM pointer to one element of a ranked memref.
    pub fn element_address(&mut self, memref: Value, indices: &[Value]) -> Result<Value, String> {
        let pointer = TypeLowerer::pointer_into(memref.ty(self.ir))?;
        let operands = std::iter::once(memref).chain(indices.iter().copied());
        Ok(ADDRESS.with(operands).result(pointer).value(self))
    }
}

/// Constants, each made once in a function.
impl Lowerer<'_> {
    /// An `llvm.mlir.constant` of a number or of dense elements.
    pub fn constant(&mut self, value: Attr) -> Value {
        let ty = value.ty().expect("the constant has a type");
        self.once(value, || llvm::CONSTANT.with([]).attr("value", value).result(ty))
    }

    pub fn i64(&mut self, number: i64) -> Value {
        self.constant(Attr::i64(number))
    }

    pub fn i32(&mut self, number: i32) -> Value {
        self.constant(Attr::i32(number))
    }

    /// A number or a value, as an operand of type `index`.
    pub fn index(&mut self, index: impl Into<Index>) -> Value {
        match index.into() {
            Index::Dynamic(value) => value,
            Index::Static(number) if self.shared.targets_llvm => self.i64(number),
            Index::Static(number) => {
                let value = Attr::int(Type::index(), number);
                self.once(value, || arith::CONSTANT.with([]).attr("value", value))
            }
        }
    }

    /// The address of a function or global, which is a `pointer`.
    pub fn address_of(&mut self, symbol: &str, pointer: Type) -> Value {
        let name = Attr::symbol(symbol);
        self.once(name, || llvm::ADDRESSOF.with([]).attr("global_name", name).result(pointer))
    }

    /// The address of a constant that holds `bytes` and then a zero.
    pub fn string(&mut self, bytes: &[u8]) -> Value {
        let name = self.string_name(bytes);
        self.address_of(name, Type::ptr())
    }

    pub(super) fn string_name(&mut self, bytes: &[u8]) -> &'static str {
        self.shared.symbols.string(self.builder.ir, bytes)
    }

    /// Adds the global that `make` builds, unless the module has one called `name`.
    pub(super) fn add_global(&mut self, name: &str, make: impl FnOnce(&mut Builder) -> Op) {
        self.shared.symbols.add_global(self.builder.ir, name, make);
    }

    /// Builds at the start of the function, where a stack slot is made once however often it is used.
    pub fn at_entry<T>(&mut self, build: impl FnOnce(&mut Builder) -> T) -> T {
        let Builder { ir, loc, .. } = &mut self.builder;
        match self.shared.entry {
            Some(entry) => build(&mut Builder::at_start(ir, entry, *loc)),
            None => build(&mut self.builder),
        }
    }

    fn once(&mut self, key: Attr, new: impl FnOnce() -> NewOp) -> Value {
        if let Some(&known) = self.shared.constants.get(&key) {
            return known;
        }
        let value = self.at_entry(|builder| new().value(builder));
        self.shared.constants.extend(self.shared.entry.map(|_| (key, value)));
        value
    }
}

/// Functions and globals.
impl Lowerer<'_> {
    /// A function or global of the module. While bodies are lowered, it is still as in the source.
    pub fn symbol(&self, name: &str) -> Option<Op> {
        self.shared.symbols.get(name)
    }

    pub(super) fn callees_may_keep_descriptors(&self) -> bool {
        self.shared.callees_may_keep_descriptors
    }

    /// Asks for an `llvm.func` of this LLVM function type, which is declared unless the module has it.
    pub fn declare(&mut self, name: &str, ty: Type, attrs: Dict) {
        self.shared.symbols.declare(name, ty, attrs, self.builder.loc);
    }

    /// Calls and declares an outside function, such as `malloc`.
    pub fn call(&mut self, name: &str, args: &[Value], result: Option<Type>) -> Result<Op, String> {
        let inputs: Types = args.iter().map(|&arg| self.type_of(arg)).collect::<Result<_, _>>()?;
        let result = result.map(|ty| self.ty(ty)).transpose()?;
        self.declare(name, build::function_type(&inputs[..], result), Dict::default());
        Ok(build::call(name, args, result).build(self))
    }

    /// Calls the runtime's panic, which does not return, with the builder's location.
    pub fn panic(&mut self, message: &[u8]) -> Result<(), String> {
        let at = self.loc.position();
        let (file, line, column) = at.map_or(("", 0, 0), |at| (at.file, at.line, at.column));
        let arguments = [
            self.string(file.as_bytes()),
            self.i64(file.len() as i64),
            self.i32(line as i32),
            self.i32(column as i32),
            self.string(message),
            self.i64(message.len() as i64),
        ];
        self.shared.symbols.declare_panic(self.builder.loc);
        build::call(PANIC, &arguments, None).build(self);
        Ok(())
    }

    /// Makes the module run without Oxide's runtime too, printing a panic's message.
    pub(super) fn define_panic(&mut self) {
        self.shared.symbols.define_panic(self.builder.ir, self.builder.loc);
    }
}

/// Control flow.
impl Lowerer<'_> {
    /// Moves the ops after `op` to a new block, and gives that. The caller ends the old one.
    pub fn split_after(&mut self, op: Op) -> Result<Block, String> {
        self.split_before(op.next(self.ir))
    }

    /// Goes on here if `condition` holds, and else in a block that `fail` fills and that never returns.
    pub fn fail_unless(
        &mut self,
        condition: Value,
        fail: impl FnOnce(&mut Self) -> Result<(), String>,
    ) -> Result<(), String> {
        let (block, next) = (self.block(), self.next_op());
        let rest = self.split_before(next)?;
        let region = rest.region(self.ir).expect("the block is in a region");
        let failure = region.add_block(self.ir, &[]);
        self.set_at_end(block);
        build::cond_br(condition, rest, failure).build(self);
        self.set_at_end(failure);
        fail(self)?;
        llvm::UNREACHABLE.with([]).build(self);
        next.inspect(|&next| self.set_before(next));
        Ok(())
    }

    fn split_before(&mut self, first: Option<Op>) -> Result<Block, String> {
        let place = first.and_then(|first| Some((first, first.block(self.ir)?)));
        let (first, block) = place.ok_or("it ends its block")?;
        ensure!(
            block.parent(self.ir).is_some_and(|parent| !parent.has(self.ir, Traits::SINGLE_BLOCK)),
            "it needs several blocks, in a region that can have only one"
        );
        Ok(block.split_before(self.ir, first))
    }
}
