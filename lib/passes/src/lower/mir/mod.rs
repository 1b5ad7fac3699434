//! Lowers `mir`. `lanes` says how a value is represented, and the other modules hold the patterns.

mod aggregate;
mod function;
mod lanes;
mod memory;
mod panic;
mod scalar;
mod values;

use super::Lowering;
use oxide_dialects::{llvm, mir};
use scalar::{binary, compare, shift};

#[rustfmt::skip]
pub(super) static LOWERING: Lowering = Lowering::new(&[
    (&mir::FUNC, function::function),
    (&mir::CALL, function::call),
    (&mir::CALL_INDIRECT, function::call),
    (&mir::SWITCH, function::switch),
    (&mir::GOTO, |lower, op| lower.morph(op, &llvm::BR, op.attrs(lower.ir))),
    (&mir::BRANCH, |lower, op| lower.morph(op, &llvm::COND_BR, op.attrs(lower.ir))),
    (&mir::RETURN, |lower, op| lower.morph(op, &llvm::RETURN, op.attrs(lower.ir))),
    (&mir::UNREACHABLE, |lower, op| lower.morph(op, &llvm::UNREACHABLE, op.attrs(lower.ir))),

    (&mir::GLOBAL, memory::global),
    (&mir::ADDRESS_OF, memory::address_of),
    (&mir::ALLOCA, memory::alloca),
    (&mir::STORAGE_LIVE, memory::storage),
    (&mir::STORAGE_DEAD, memory::storage),
    (&mir::LOAD, memory::load),
    (&mir::STORE, memory::store),
    (&mir::COPY, memory::transfer),
    (&mir::FILL, memory::transfer),
    (&mir::COMPARE_BYTES, memory::compare_bytes),
    (&mir::ATOMIC_RMW, memory::atomic_rmw),
    (&mir::ATOMIC_CMPXCHG, memory::atomic_cmpxchg),
    (&mir::FENCE, memory::fence),
    (&mir::FIELD_ADDR, memory::field_addr),
    (&mir::ELEMENT_ADDR, memory::offset),
    (&mir::OFFSET, memory::offset),

    (&mir::UNDEF, aggregate::undef),
    (&mir::CONSTRUCT_STRUCT, aggregate::construct),
    (&mir::CONSTRUCT_ARRAY, aggregate::construct),
    (&mir::CONSTRUCT_ENUM, aggregate::construct),
    (&mir::CONSTRUCT_UNION, aggregate::construct),
    (&mir::EXTRACT_FIELD, aggregate::extract_field),
    (&mir::TRANSMUTE, aggregate::transmute),
    (&mir::SELECT, aggregate::select),
    (&mir::DISCRIMINANT, aggregate::discriminant),
    (&mir::LOAD_DISCRIMINANT, aggregate::discriminant),
    (&mir::SET_DISCRIMINANT, aggregate::set_discriminant),

    (&mir::CONSTANT, scalar::constant),
    (&mir::ADD, |lower, op| binary(lower, op, [&llvm::ADD, &llvm::ADD, &llvm::FADD])),
    (&mir::SUB, |lower, op| binary(lower, op, [&llvm::SUB, &llvm::SUB, &llvm::FSUB])),
    (&mir::MUL, |lower, op| binary(lower, op, [&llvm::MUL, &llvm::MUL, &llvm::FMUL])),
    (&mir::DIV, |lower, op| binary(lower, op, [&llvm::UDIV, &llvm::SDIV, &llvm::FDIV])),
    (&mir::REM, |lower, op| binary(lower, op, [&llvm::UREM, &llvm::SREM, &llvm::FREM])),
    (&mir::AND, |lower, op| binary(lower, op, [&llvm::AND; 3])),
    (&mir::OR, |lower, op| binary(lower, op, [&llvm::OR; 3])),
    (&mir::XOR, |lower, op| binary(lower, op, [&llvm::XOR; 3])),
    (&mir::SHL, |lower, op| shift(lower, op, [&llvm::SHL; 2])),
    (&mir::SHR, |lower, op| shift(lower, op, [&llvm::LSHR, &llvm::ASHR])),
    (&mir::NEG, scalar::unary),
    (&mir::NOT, scalar::unary),
    (&mir::EQ, |lower, op| compare(lower, op, ["eq", "eq", "oeq"])),
    (&mir::NE, |lower, op| compare(lower, op, ["ne", "ne", "une"])),
    (&mir::LT, |lower, op| compare(lower, op, ["ult", "slt", "olt"])),
    (&mir::LE, |lower, op| compare(lower, op, ["ule", "sle", "ole"])),
    (&mir::GT, |lower, op| compare(lower, op, ["ugt", "sgt", "ogt"])),
    (&mir::GE, |lower, op| compare(lower, op, ["uge", "sge", "oge"])),
    (&mir::CAST, scalar::cast),
    (&mir::REF, scalar::cast),
    (&mir::INTRINSIC, scalar::intrinsic),

    (&mir::STRING, panic::string),
    (&mir::LOCATION, panic::location),
    (&mir::ASSUME, panic::assume),
    (&mir::ASSERT, panic::assert),
    (&mir::PANIC, panic::panic),
    (&mir::PANIC_FMT, panic::panic),
])
.types(|_, ty| lanes::value_type(ty));
