//! Functions, globals and their addresses.

use super::attrs::{
    ALIGNMENT, ARG_ATTRS, ARRAY, CONVENTION, LINKAGE, RES_ATTRS, ZERO_I32, ZERO_I64, cases, flag,
};
use super::types::{POINTER, is_value_type};
use super::{RETURN, Verdict};
use oxide_ir::builtin::VISIBILITY;
use oxide_ir::{
    Attr, Block, Count, Ir, Op, OpDef, Prop, PropKind, Shape, Slot, SymbolTable, Traits, Type,
    TypeKind, ensure,
};

const NAME: Prop = Prop::required("sym_name", PropKind::SymbolName);
const OBJECT_VISIBILITY: Prop =
    Prop::defaulted("visibility_", cases(&["", "hidden", "protected"]), ZERO_I64);
const UNNAMED_ADDR: Prop =
    Prop::defaulted("unnamed_addr", cases(&["", "local_unnamed_addr", "unnamed_addr"]), ZERO_I64);
const DSO_LOCAL: Prop = flag("dso_local", "dso_local");
const SECTION: Prop = Prop::optional("section", PropKind::String);

const FUNCTION_TYPE: PropKind = PropKind::Other("an LLVM function type", |attr| {
    attr.as_type().is_some_and(|ty| matches!(ty.kind(), TypeKind::LlvmFunction { .. }))
});

pub static FUNC: OpDef = OpDef::new("llvm.func", "A function, or with no body its declaration.")
    .props(&[
        NAME,
        VISIBILITY,
        Prop::required("function_type", FUNCTION_TYPE),
        LINKAGE,
        OBJECT_VISIBILITY,
        UNNAMED_ADDR,
        CONVENTION,
        DSO_LOCAL,
        SECTION,
        ALIGNMENT,
        ARG_ATTRS,
        RES_ATTRS,
        Prop::optional("passthrough", ARRAY),
    ])
    .regions(Count::Exactly(1))
    .traits(Traits::FUNCTION.and(Traits::ISOLATED))
    .shape(Shape::LlvmFunction("$linkage $visibility_ $unnamed_addr $CConv"))
    .verify(verify_func)
    .implements(&[&super::inlining::INLINING]);

fn verify_func(ir: &Ir, op: Op) -> Verdict {
    let (inputs, results) = op.signature(ir).unwrap_or_default();
    if let Some(ty) = inputs.iter().chain(results).find(|&&ty| !is_value_type(ty)) {
        return Err(format!("has '{ty}' in its signature, which is not an LLVM type"));
    }
    let linkage = op.case(ir, "linkage").unwrap_or_default();
    ensure!(linkage != "common", "cannot have 'common' linkage");
    ensure!(
        op.region(ir, 0).entry(ir).is_some() || ["external", "extern_weak"].contains(&linkage),
        "has no body, so must have 'external' or 'extern_weak' linkage"
    );
    let has = |name| op.attr(ir, name).is_some();
    ensure!(!has("no_inline") || !has("always_inline"), "is both no_inline and always_inline");
    ensure!(!has("optimize_none") || has("no_inline"), "is optimize_none, so must be no_inline");
    Ok(())
}

pub static GLOBAL: OpDef = OpDef::new(
    "llvm.mlir.global",
    "A variable, with a value, a region that makes one, or neither.",
)
.props(&[
    NAME,
    Prop::required("global_type", PropKind::Type),
    Prop::optional("value", PropKind::ANY),
    LINKAGE,
    OBJECT_VISIBILITY,
    flag("thread_local_", "thread_local"),
    UNNAMED_ADDR,
    flag("constant", "constant"),
    flag("externally_initialized", "externally_initialized"),
    DSO_LOCAL,
    SECTION,
    ALIGNMENT,
    Prop::defaulted("addr_space", PropKind::Int(32), ZERO_I32),
])
.regions(Count::Exactly(1))
.traits(Traits::ISOLATED.and(Traits::SINGLE_BLOCK))
.shape(Shape::Global("$linkage $visibility_ $thread_local_ $unnamed_addr $constant"))
.verify(verify_global);

fn verify_global(ir: &Ir, op: Op) -> Verdict {
    let ty = op.attr(ir, "global_type").and_then(Attr::as_type).ok_or("needs a type")?;
    ensure!(is_value_type(ty), "cannot hold '{ty}', which is not an LLVM type");
    ensure!(
        op.parent(ir).is_none_or(|parent| parent.has(ir, Traits::SYMBOL_TABLE)),
        "must appear at the module level"
    );
    let value = op.attr(ir, "value");
    if let Some(bytes) = value.and_then(Attr::as_bytes) {
        let wanted = Type::array(bytes.len() as u64, Type::i8());
        ensure!(ty == wanted, "holds a string, so must have the type '{wanted}'");
    }
    let alignment = op.attr(ir, "alignment").and_then(Attr::as_u64);
    ensure!(alignment.is_none_or(u64::is_power_of_two), "needs a power of 2 as its alignment");
    let Some(block) = op.region(ir, 0).entry(ir) else { return Ok(()) };
    ensure!(value.is_none(), "cannot have both a value and a region");
    verify_initialiser(ir, block, ty)
}

pub static ALIAS: OpDef =
    OpDef::new("llvm.mlir.alias", "Another name for the address that its region gives.")
        .props(&[
            NAME,
            Prop::required("alias_type", PropKind::Type),
            LINKAGE,
            OBJECT_VISIBILITY,
            UNNAMED_ADDR,
            DSO_LOCAL,
        ])
        .regions(Count::Exactly(1))
        .traits(Traits::ISOLATED.and(Traits::SINGLE_BLOCK))
        .format("$linkage $visibility_ $unnamed_addr $sym_name {} : $alias_type {...}")
        .verify(|ir, op| {
            let block = op.region(ir, 0).entry(ir).ok_or("needs a block")?;
            verify_initialiser(ir, block, Type::ptr())
        });

fn verify_initialiser(ir: &Ir, block: Block, ty: Type) -> Verdict {
    let end = block.last(ir).filter(|end| end.is(ir, &RETURN));
    ensure!(end.is_some_and(|end| end.operand_types(ir)[..] == [ty]), "must return a '{ty}'");
    ensure!(
        block.ops(ir).all(|inner| inner.effects(ir).is_removable()),
        "cannot have ops with side effects in its region"
    );
    Ok(())
}

/// The type of the address of a function or global.
pub fn address_type(ir: &Ir, symbol: Op) -> Type {
    Type::pointer(symbol.attr(ir, "addr_space").and_then(Attr::as_u64).unwrap_or(0) as u32)
}

pub static ADDRESSOF: OpDef =
    OpDef::new("llvm.mlir.addressof", "The address of a function or global.")
        .results(&[Slot::of("res", POINTER)])
        .props(&[Prop::required("global_name", PropKind::Symbol)])
        .format("$global_name {} : type(%res)")
        .pure()
        .verify_symbols(verify_address);

fn verify_address(ir: &Ir, op: Op, symbols: &SymbolTable) -> Verdict {
    let name = op.attr(ir, "global_name").and_then(Attr::as_symbol).unwrap_or_default();
    let symbol = symbols.get(name).filter(|op| [&FUNC, &GLOBAL, &ALIAS].contains(&op.def(ir)));
    let symbol = symbol.ok_or_else(|| format!("finds no 'llvm.func' or global called '{name}'"))?;
    let wanted = address_type(ir, symbol);
    ensure!(op.result_type(ir, 0) == wanted, "must give a '{wanted}' for '{name}'");
    Ok(())
}
