//! The declarations of the dialect's ops.

use super::constraints::*;
use super::families::*;
use super::layout::{Form, Layout, Pointer, unsigned};
use super::types::TYPES;
use super::{fold, slots, verify};
use crate::declare::ops;
use crate::func::{ARG_ATTRS, FUNCTION_TYPE, NO_INLINE};
use crate::interfaces::{
    Arithmetic, Calls, Fold, Inlining, Jump, MakesConstants, Rewrite, SelectsEdge,
};
use oxide_ir::builtin::VISIBILITY;
use oxide_ir::{
    CASE_SEGMENTS, Constraint, Count, Dialect, Effects, OpDef, Prop, PropKind, Shape, Signedness,
    Slot, Traits, Type,
};

ops! {
    Dialect::new("mir", "Rust's monomorphic MIR, with rustc's layouts.", OPS).types(TYPES).implements(&[
        &MakesConstants(|value, ty| Some(CONSTANT.with([]).attr("value", value).result(ty))),
        &Jump(&GOTO),
    ]);

    FUNC = OpDef::new("mir.func", "A function, or without a body its declaration. A kernel has `gpu_kernel`, and one that only builds a message and panics has `panics`.")
        .props(&[
            SYMBOL_NAME, Prop::required("function_type", FUNCTION_TYPE), VISIBILITY, ARG_ATTRS,
            flag("gpu_kernel"), flag("always_inline"), flag("inline_hint"), NO_INLINE, flag("cold"), flag("panics"),
        ])
        .regions(Count::Exactly(1))
        .traits(Traits::FUNCTION.and(Traits::ISOLATED))
        .shape(Shape::Function("$sym_visibility"))
        .implements(&[&Inlining::BY_ATTRIBUTES])
        .verify(verify::function);

    GLOBAL = OpDef::new("mir.global", "A static's or a constant's memory: `bytes` in hexadecimal, then zeros, with the addresses of `pointers` added. Without `bytes` it is uninitialised.")
        .props(&[
            SYMBOL_NAME, Prop::required("size", SIZE), Prop::required("align", ALIGNMENT), flag("mutable"),
            Prop::optional("addrspace", PropKind::Int(64)), Prop::optional("bytes", PropKind::String),
            Prop::optional("pointers", PropKind::Other("an array", |attr| attr.as_array().is_some())),
        ])
        .format("?{$mutable }$sym_name {}")
        .verify(verify::global)
        .verify_symbols(verify::global_pointers);

    CONSTANT = OpDef::new("mir.constant", "An integer, a float, `true` or `false`.")
        .results(&[Slot::derived("result", |op| op.attr("value")?.ty())])
        .props(&[Prop::required("value", PropKind::Other("a number", |attr| attr.ty().is_some_and(NUMBER.accepts)))])
        .traits(Traits::CONSTANT)
        .shape(Shape::Constant)
        .pure();

    UNDEF = source("mir.undef", "A value whose bytes are uninitialised.", &[Slot::of("result", SIZED)]);

    STRING = OpDef::new("mir.string", "A `&'static str`.")
        .results(&[Slot::fixed("result", text)])
        .props(&[Prop::required("value", PropKind::String)])
        .format("$value {}")
        .pure();

    LOCATION = OpDef::new("mir.location", "A `&'static core::panic::Location`.")
        .results(&[Slot::fixed("result", location)])
        .props(&[Prop::required("file", PropKind::String), Prop::required("line", POSITION), Prop::required("column", POSITION)])
        .format("$file:$line:$column {}")
        .pure();

    ADDRESS_OF = source("mir.address_of", "The address of a global or a function.", &[Slot::of("result", POINTER)])
        .props(&[Prop::required("symbol", PropKind::Symbol)])
        .format("$symbol {} : type(%result)")
        .verify_symbols(verify::address_of);

    ALLOCA = source("mir.alloca", "A stack slot, uninitialised, that lasts until the function returns.", &[Slot::of("result", TO_SIZED)])
        .effects(Effects::ALLOCATE)
        .implements(&[&slots::ALLOCATES])
        .verify(verify::alloca);

    STORAGE_LIVE = storage("mir.storage_live", "Starts a slot's life, with nothing in it.");
    STORAGE_DEAD = storage("mir.storage_dead", "Ends a slot's life.");

    LOAD = OpDef::new("mir.load", "Reads a value; with an ordering, atomically.")
        .operands(&[Slot::of("pointer", TO_SIZED)])
        .results(&[Slot::derived("result", pointee)])
        .props(ACCESS)
        .format("?{$volatile }?{$ordering }%pointer {} : type(%pointer)")
        .effects_by(|ir, op| access_effects(ir, op, Effects::READ))
        .implements(&[&slots::LOADS])
        .verify(|ir, op| verify::access(ir, op, "release"));

    STORE = OpDef::new("mir.store", "Writes a value; with an ordering, atomically.")
        .operands(&[Slot::derived("value", pointee), Slot::of("pointer", TO_SIZED)])
        .props(ACCESS)
        .format("?{$volatile }?{$ordering }%value, %pointer {} : type(%pointer)")
        .effects_by(|ir, op| access_effects(ir, op, Effects::WRITE))
        .implements(&[&slots::STORES])
        .verify(|ir, op| verify::access(ir, op, "acquire"));

    COPY = OpDef::new("mir.copy", "Copies the bytes of `count` values. Unless `overlapping`, the two ranges are the same or apart.")
        .operands(&[Slot::of("source", TO_SIZED), Slot::of("pointer", TO_SIZED), Slot::fixed("count", usize)])
        .props(&[ALIGN, flag("volatile"), flag("overlapping")])
        .format("?{$volatile }?{$overlapping }%source to %pointer, %count {} : type(%source), type(%pointer)")
        .effects_by(|ir, op| access_effects(ir, op, Effects::READ.and(Effects::WRITE)))
        .implements(&[&slots::COPIES])
        .verify(verify::copy);

    FILL = OpDef::new("mir.fill", "Sets every byte of `count` values.")
        .operands(&[Slot::fixed("byte", || unsigned(8)), Slot::of("pointer", TO_SIZED), Slot::fixed("count", usize)])
        .props(&[ALIGN, flag("volatile")])
        .format("?{$volatile }%byte to %pointer, %count {} : type(%pointer)")
        .effects_by(|ir, op| access_effects(ir, op, Effects::WRITE))
        .implements(&[&slots::FILLS]);

    COMPARE_BYTES = OpDef::new("mir.compare_bytes", "Compares `count` bytes: below zero, zero or above, as `memcmp` does.")
        .operands(&[Slot::of("lhs", POINTER), Slot::of("rhs", POINTER), Slot::fixed("count", usize)])
        .results(&[Slot::fixed("result", || Type::integer(32, Signedness::Signed))])
        .format("%lhs, %rhs, %count {} : type(%lhs), type(%rhs)")
        .effects(Effects::READ.and(Effects::PARTIAL));

    ATOMIC_RMW = OpDef::new("mir.atomic_rmw", "Combines an integer in memory with another, and gives the old one.")
        .operands(&[Slot::of("pointer", TO_INTEGER), Slot::derived("value", pointee)])
        .results(&[Slot::derived("result", pointee)])
        .props(&[
            Prop::required("kind", PropKind::Word(&["swap", "add", "sub", "and", "nand", "or", "xor", "min", "max"])),
            Prop::required("ordering", ORDERING),
        ])
        .format("$kind $ordering %pointer, %value {} : type(%pointer)")
        .effects(ATOMIC);

    ATOMIC_CMPXCHG = OpDef::new("mir.atomic_cmpxchg", "Writes `new` if memory holds `expected`. Gives what it held, and whether that was so.")
        .operands(&[Slot::of("pointer", TO_SIZED), Slot::derived("expected", pointee), Slot::derived("new", pointee)])
        .results(&[Slot::derived("old", pointee), Slot::fixed("succeeded", Type::i1)])
        .props(&[
            Prop::required("ordering", ORDERING),
            Prop::required("failure_ordering", PropKind::Word(&["relaxed", "acquire", "seq_cst"])),
        ])
        .format("$ordering $failure_ordering %pointer, %expected, %new {} : type(%pointer)")
        .effects(ATOMIC)
        .verify(verify::compare_exchange);

    FENCE = OpDef::new("mir.fence", "Orders memory accesses; with `single_thread`, only against the compiler.")
        .props(&[Prop::required("ordering", PropKind::Word(&["acquire", "release", "acq_rel", "seq_cst"])), flag("single_thread")])
        .format("?{$single_thread }$ordering {}")
        .effects(ATOMIC);

    REF = conversion("mir.ref", "Borrows a place: its address as a reference, which is aligned and not null.", &[Slot::of("value", POINTER)], &[Slot::of("result", POINTER)])
        .implements(&[&Fold(fold::cast), &slots::RETYPES])
        .verify(verify::reference);

    FIELD_ADDR = OpDef::new("mir.field_addr", "The address of a field of a record, of a union or of an enum's variant.")
        .operands(&[Slot::of("pointer", TO_SIZED)])
        .results(&[Slot::derived("result", |op| Some(Pointer::of(op.ty("pointer")?)?.retyped(field(op, pointee(op)?)?)))])
        .props(FIELD)
        .format("%pointer[$index]?{ variant $variant} {} : type(%pointer)")
        .pure()
        .implements(&[&slots::SELECTS_FIELD]);

    ELEMENT_ADDR = OpDef::new("mir.element_addr", "The address of an array's element. The index is at most the length.")
        .operands(&[Slot::of("pointer", TO_SIZED), Slot::fixed("index", usize)])
        .results(&[Slot::derived("result", |op| match Layout::of(pointee(op)?)?.form {
            Form::Array { element, .. } => Some(Pointer::of(op.ty("pointer")?)?.retyped(element)),
            _ => None,
        })])
        .format("%pointer[%index] {} : type(%pointer)")
        .pure()
        .implements(&[&slots::INDEXES]);

    OFFSET = OpDef::new("mir.offset", "Moves a pointer by a number of values, within its allocation unless `wrapping`.")
        .operands(&[Slot::of("pointer", TO_SIZED), Slot::of("count", Constraint::new("si64 or ui64", |ty| ty.int_width() == Some(64)))])
        .results(&[Slot::same("result", "pointer")])
        .props(&[flag("wrapping")])
        .format("?{$wrapping }%pointer, %count {} : type(%pointer), type(%count)")
        .pure()
        .implements(&[&Fold(fold::offset), &slots::INDEXES]);

    CONSTRUCT_STRUCT = construction("mir.construct_struct", "A struct, a tuple or a wide pointer, from its fields.");
    CONSTRUCT_ARRAY = construction("mir.construct_array", "An array, from its elements.");

    CONSTRUCT_ENUM = construction("mir.construct_enum", "An enum's variant, from its fields.")
        .props(&[Prop::required("variant", INDEX)])
        .format("variant $variant (%fields) {} : signature(%fields)");

    CONSTRUCT_UNION = construction("mir.construct_union", "A union, from one of its fields.")
        .props(&[Prop::required("index", INDEX)])
        .format("field $index (%fields) {} : signature(%fields)");

    EXTRACT_FIELD = OpDef::new("mir.extract_field", "A field of a record, a union or an enum's variant, or an array's element.")
        .operands(&[Slot::of("value", SIZED)])
        .results(&[Slot::derived("result", |op| field(op, op.ty("value")?))])
        .props(FIELD)
        .format("%value[$index]?{ variant $variant} {} : type(%value)")
        .pure()
        .implements(&[&Fold(fold::extract_field)]);

    DISCRIMINANT = OpDef::new("mir.discriminant", "The discriminant of an enum's variant.")
        .operands(&[Slot::of("value", ENUM)])
        .results(&[Slot::of("result", INTEGER)])
        .format("%value {} : type(%value) to type(%result)")
        .pure()
        .implements(&[&Fold(fold::discriminant)]);

    LOAD_DISCRIMINANT = OpDef::new("mir.load_discriminant", "The discriminant of an enum in memory.")
        .operands(&[Slot::of("pointer", TO_ENUM)])
        .results(&[Slot::of("result", INTEGER)])
        .props(&[ALIGN])
        .format("%pointer {} : type(%pointer) to type(%result)")
        .effects(Effects::READ.and(Effects::PARTIAL));

    SET_DISCRIMINANT = OpDef::new("mir.set_discriminant", "Marks an enum in memory as a variant, whose fields are in place.")
        .operands(&[Slot::of("pointer", TO_ENUM)])
        .props(&[Prop::required("variant", INDEX), ALIGN])
        .format("%pointer variant $variant {} : type(%pointer)")
        .effects(Effects::WRITE)
        .verify(verify::set_discriminant);

    ADD = arithmetic("mir.add", "Adds. Integers wrap, or with `unchecked` must not overflow.");
    SUB = arithmetic("mir.sub", "Subtracts. Integers wrap, or with `unchecked` must not overflow.");
    MUL = arithmetic("mir.mul", "Multiplies. Integers wrap, or with `unchecked` must not overflow.");
    DIV = division("mir.div", "Divides. Integers must not divide by zero or overflow, nor with `exact` leave a remainder.")
        .props(&[flag("exact"), flag("algebraic")])
        .format("?{$exact }?{$algebraic }%lhs, %rhs {} : type(%result)");
    REM = division("mir.rem", "The remainder, with the sign of `lhs`. Integers must not divide by zero or overflow.");
    AND = bitwise("mir.and", "Bitwise and.").traits(Traits::COMMUTATIVE);
    OR = bitwise("mir.or", "Bitwise or.").traits(Traits::COMMUTATIVE);
    XOR = bitwise("mir.xor", "Bitwise exclusive or.").traits(Traits::COMMUTATIVE);
    SHL = shift("mir.shl", "Shifts left, by `rhs` modulo the width. With `unchecked`, `rhs` is below the width.");
    SHR = shift("mir.shr", "Shifts right, keeping a signed integer's sign. `rhs` is as for `mir.shl`.");
    NEG = unary("mir.neg", "Negates. Integers wrap.", &[Slot::of("value", NUMBER)]).implements(&[&Fold(fold::arithmetic)]);
    NOT = unary("mir.not", "Inverts every bit.", &[Slot::of("value", INTEGER)]).implements(&[&Arithmetic::Not]);

    EQ = comparison("mir.eq", "Whether two numbers or addresses are equal. A NaN equals nothing.");
    NE = comparison("mir.ne", "Whether they are not equal.");
    LT = comparison("mir.lt", "Whether `lhs` is less than `rhs`.");
    LE = comparison("mir.le", "Whether `lhs` is less than or equal to `rhs`.");
    GT = comparison("mir.gt", "Whether `lhs` is greater than `rhs`.");
    GE = comparison("mir.ge", "Whether `lhs` is greater than or equal to `rhs`.");

    SELECT = OpDef::new("mir.select", "One of two values, by a condition.")
        .operands(&[Slot::fixed("condition", Type::i1), Slot::same("if_true", "result"), Slot::same("if_false", "result")])
        .results(&[Slot::of("result", SIZED)])
        .format("%condition, %if_true, %if_false {} : type(%result)")
        .pure()
        .implements(&[&Arithmetic::Select]);

    CAST = conversion("mir.cast", "Converts a number or a pointer as `as` does. A float saturates, or with `unchecked` must fit.", &[Slot::of("value", CASTABLE)], &[Slot::of("result", CASTABLE)])
        .props(&[flag("unchecked")])
        .format("?{$unchecked }%value {} : type(%value) to type(%result)")
        .implements(&[&Fold(fold::cast), &slots::RETYPES])
        .verify(verify::cast);

    TRANSMUTE = conversion("mir.transmute", "The same bytes as another type of the same size.", &[Slot::of("value", SIZED)], &[Slot::of("result", SIZED)])
        .implements(&[&Fold(fold::transmute)])
        .verify(verify::transmute);

    INTRINSIC = OpDef::new("mir.intrinsic", "A pure function of numbers, such as `ctpop`, `sqrt` or `add_with_overflow`.")
        .operands(&[Slot::of("operands", NUMBER).many()])
        .results(&[Slot::any("results").many()])
        .props(&[Prop::required("name", PropKind::String)])
        .format("$name(%operands) {} : signature(%operands)")
        .pure()
        .implements(&[&Fold(fold::intrinsic)])
        .verify(verify::intrinsic);

    CALL = call("mir.call", "Calls a function by name.")
        .operands(&[Slot::of("operands", SIZED).many()])
        .props(&[Prop::required("callee", PropKind::Symbol)])
        .format("$callee(%operands) {} : signature(%operands)")
        .implements(&[&Calls::CALLEE])
        .verify_symbols(verify::call);

    CALL_INDIRECT = call("mir.call_indirect", "Calls a function by its address.")
        .operands(&[Slot::fixed("function", function), Slot::of("operands", SIZED).many()])
        .format("%function(%operands) {} : signature(%operands)");

    ASSUME = OpDef::new("mir.assume", "Promises that a condition holds.")
        .operands(&[Slot::fixed("condition", Type::i1)])
        .format("%condition {}")
        .effects(Effects::OTHER)
        .implements(&[&Rewrite(fold::erase_if_true)]);

    ASSERT = OpDef::new("mir.assert", "Panics unless a condition holds. Two `values` may stand for the first two `{}` of the message.")
        .operands(&[Slot::fixed("condition", Type::i1), Slot::fixed("location", location), Slot::fixed("values", usize).many()])
        .props(&[Prop::required("message", PropKind::String)])
        .format("%condition, $message?{ with %values} at %location {}")
        .effects(Effects::OTHER)
        .implements(&[&Rewrite(fold::erase_if_true)])
        .verify(verify::message_values);

    PANIC = panic("mir.panic", "Panics. Two `values` may stand for the first two `{}` of the message.")
        .operands(&[Slot::fixed("location", location), Slot::fixed("message", text), Slot::fixed("values", usize).many()])
        .format("%message?{ with %values} at %location {}")
        .verify(verify::message_values);

    PANIC_FMT = panic("mir.panic_fmt", "Panics, with the message that `formatter(arguments)` hands to `__oxide_panic_write`.")
        .operands(&[Slot::fixed("location", location), Slot::fixed("formatter", function), Slot::of("arguments", POINTER)])
        .format("%formatter(%arguments) at %location {} : type(%arguments)");

    GOTO = OpDef::new("mir.goto", "Goes to a block.")
        .operands(&[Slot::any("operands").many()])
        .branch(Count::Exactly(1))
        .format("^(%operands) {}");

    BRANCH = OpDef::new("mir.branch", "Goes to the first block if the condition holds, else to the second.")
        .operands(&[Slot::fixed("condition", Type::i1), Slot::any("true_operands").many(), Slot::any("false_operands").many()])
        .branch(Count::Exactly(2))
        .format("%condition, ^(%true_operands), ^(%false_operands) {}")
        .implements(&[&SelectsEdge::ON_BOOL]);

    SWITCH = OpDef::new("mir.switch", "Goes to the case equal to an integer, or to the default.")
        .operands(&[Slot::of("flag", INTEGER), Slot::any("default_operands").many(), Slot::any("case_operands").many()])
        .props(&[Prop::optional("case_values", crate::cf::INTEGERS), Prop::required(CASE_SEGMENTS, PropKind::Ints(32))])
        .branch(Count::AtLeast(1))
        .format("%flag : type(%flag), [default: ^(%default_operands)?{, cases(%case_operands)}] {}")
        .implements(&[&SelectsEdge::ON_CASE_VALUES])
        .verify(verify::switch);

    RETURN = OpDef::new("mir.return", "Gives the function's result.")
        .operands(&[Slot::any("operands").many()])
        .traits(Traits::TERMINATOR.and(Traits::RETURN))
        .format("{} ?{%operands : type(%operands)}")
        .pure()
        .verify(|ir, op| crate::declare::expect_parent(ir, op, &[&FUNC]));

    UNREACHABLE = OpDef::new("mir.unreachable", "Promises that control never gets here.")
        .traits(Traits::TERMINATOR)
        .format("{}")
        .pure();
}
