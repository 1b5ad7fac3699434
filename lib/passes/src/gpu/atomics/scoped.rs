//! `legalize-atomics`: keeps the ordering and the scope of each atomic update.
//!
//! ```text
//! llvm.atomicrmw add %p, %n syncscope("block") acquire
//!     ──▶    llvm.inline_asm "atom.acquire.cta.global.add.u32 $0, [$1], $2;" %p, %n
//! ```
//!
//! LLVM 22 prints every `atomicrmw` that PTX has as a relaxed `atom` of the device's scope. For the
//! rest, and for 8 and 16 bits, it makes a loop that starts with a plain load, which races. So this
//! pass writes both forms itself, and leaves LLVM only a `cmpxchg` of a whole register.

use super::{apply, failure_ordering, updates, with_scope};
use crate::gpu::{ARCH, Arch, arch_option};
use crate::llvm_ir::{Emit, bit_size, error_at, is_atomic, space};
use crate::{Context, Pass, PassResult, Preserved};
use oxide_dialects::llvm::{self, build};
use oxide_ir::{Attr, Builder, FloatKind, Ir, Op, Type, Value};

pub(in crate::gpu) static PASS: Pass = Pass::function(
    "legalize-atomics",
    "Writes each atomic update as an `atom` with its ordering and scope, or as a loop of `cmpxchg`.",
    &run,
)
.options(&[ARCH]);

fn run(ir: &mut Ir, function: Op, context: &mut Context) -> PassResult {
    let arch = arch_option(context.text("arch"))?;
    let mut ops = function.descendants(ir);
    ops.retain(|&op| is_atomic(ir, op));
    for &op in &ops {
        check(ir, op, arch).map_err(|why| error_at(ir, op, why))?;
        // PTX has no scope narrower than a block.
        if scope_of(ir, op) == Some("singlethread") {
            op.set_attr(ir, "syncscope", Attr::string("block"));
        }
        if op.is(ir, &llvm::LOAD) || op.is(ir, &llvm::STORE) {
            split_wide_sequential_access(ir, op);
        }
    }
    for (op, spaces) in updates(ir, function).into_iter().rev() {
        let bits = bit_size(op.operand(ir, 1).ty(ir)).unwrap_or(0);
        let b = &mut Builder::before(ir, op);
        let result = match instruction(b.ir, op, arch) {
            Some(instruction) => atom(b, op, &instruction, &spaces),
            None if op.is(b.ir, &llvm::CMPXCHG) && bits >= 32 => continue,
            None => exchange_loop(b, op, bits),
        };
        op.replace(ir, &[result]);
    }
    Ok(Preserved::Nothing.if_changed(!ops.is_empty()))
}

/// NVPTX makes a fence and a weaker access of `seq_cst` itself, but not for 128 bits.
fn split_wide_sequential_access(ir: &mut Ir, access: Op) {
    let mut types = access.operand_types(ir).into_iter().chain(access.result_types(ir));
    if access.case(ir, "ordering") != Some("seq_cst") || !types.any(|ty| bit_size(ty) == Some(128))
    {
        return;
    }
    let (scope, b) = (scope_of(ir, access), &mut Builder::before(ir, access));
    with_scope(llvm::FENCE.with([]).case("ordering", "seq_cst"), scope).build(b);
    let weaker = if access.is(ir, &llvm::LOAD) { "acquire" } else { "release" };
    let ordering = access.def(ir).prop("ordering").and_then(|prop| prop.kind.attr_of_case(weaker));
    access.set_attr(ir, "ordering", ordering.expect("the op declares this case"));
}

fn scope_of(ir: &Ir, op: Op) -> Option<&'static str> {
    op.attr(ir, "syncscope").and_then(Attr::as_str).filter(|scope| !scope.is_empty())
}

fn ptx_scope(scope: Option<&str>) -> Option<&'static str> {
    match scope {
        Some("singlethread" | "block") => Some("cta"),
        Some("cluster") => Some("cluster"),
        Some("device") => Some("gpu"),
        None => Some("sys"),
        Some(_) => None,
    }
}

fn check(ir: &Ir, op: Op, arch: Arch) -> Result<(), String> {
    let scope = scope_of(ir, op);
    let unknown = || format!("a GPU has no scope `{}`", scope.unwrap_or_default().escape_debug());
    let scope = ptx_scope(scope).ok_or_else(unknown)?;
    let accessed = match op.def(ir) {
        def if def == &llvm::FENCE => Type::i32(),
        def if def == &llvm::LOAD => op.result_type(ir, 0),
        def if def == &llvm::STORE => op.operand(ir, 0).ty(ir),
        _ => op.operand(ir, 1).ty(ir),
    };
    let bits = bit_size(accessed).filter(|bits| [8, 16, 32, 64, 128].contains(bits));
    let bits = bits.ok_or_else(|| format!("a GPU cannot access '{accessed}' atomically"))?;
    match op.attr(ir, "alignment").and_then(Attr::as_u64) {
        Some(align @ 1..) if align < u64::from(bits / 8) => {
            Err(format!("an atomic of {bits} bits must be aligned to its size"))
        }
        _ if arch.number() >= 90 => Ok(()),
        _ if bits == 128 => Err(format!("an atomic of 128 bits needs sm_90 or later, not {arch}")),
        _ if scope == "cluster" => {
            Err(format!("a cluster's scope needs sm_90 or later, not {arch}"))
        }
        _ => Ok(()),
    }
}

/// The operation and type of the `atom` that does this update, if PTX has one.
fn instruction(ir: &Ir, update: Op, arch: Arch) -> Option<String> {
    let ty = update.operand(ir, 1).ty(ir);
    let (operation, bits) = (update.case(ir, "bin_op")?, bit_size(ty)?);
    Some(match (operation, bits, ty.as_float()) {
        ("fadd" | "fsub", _, Some(FloatKind::F16)) => "add.noftz.f16".into(),
        ("fadd" | "fsub", _, Some(FloatKind::BF16)) if arch.number() >= 90 => {
            "add.noftz.bf16".into()
        }
        ("fadd" | "fsub", 32 | 64, Some(_)) => format!("add.f{bits}"),
        ("xchg", 32 | 64, _) => format!("exch.b{bits}"),
        ("add" | "sub", 32 | 64, _) => format!("add.u{bits}"),
        ("_and" | "_or" | "_xor", 32 | 64, _) => format!("{}.b{bits}", &operation[1..]),
        ("min" | "max", 32 | 64, _) => format!("{operation}.s{bits}"),
        ("umin" | "umax", 32 | 64, _) => format!("{}.u{bits}", &operation[1..]),
        ("uinc_wrap", 32, _) => "inc.u32".into(),
        ("udec_wrap", 32, _) => "dec.u32".into(),
        _ => return None,
    })
}

fn atom(b: &mut Builder, update: Op, instruction: &str, spaces: &[u32]) -> Value {
    let (address, value) = (update.operand(b.ir, 0), update.operand(b.ir, 1));
    let (ty, scope) = (value.ty(b.ir), scope_of(b.ir, update));
    // LLVM does not infer the space of an address that goes to assembly.
    let (space, space_name) = match *spaces {
        [space::GLOBAL] => (space::GLOBAL, ".global"),
        [space::SHARED] => (space::SHARED, ".shared"),
        _ => (space::GENERIC, ""),
    };
    let address = b.cast(&llvm::ADDRSPACECAST, address, Type::pointer(space));
    let value = match update.case(b.ir, "bin_op") {
        Some("sub") => b.negate(value),
        Some("fsub") => b.unary(&llvm::FNEG, value),
        _ => value,
    };
    let value = b.bits_of(value);
    let register = match bit_size(ty) {
        Some(16) => 'h',
        Some(32) => 'r',
        _ => 'l',
    };
    let ordering = match update.case(b.ir, "ordering").unwrap_or_default() {
        "monotonic" => "relaxed",
        "seq_cst" => {
            with_scope(llvm::FENCE.with([]).case("ordering", "seq_cst"), scope).build(b);
            "acq_rel"
        }
        other => other,
    };
    let scope = ptx_scope(scope).unwrap_or_default();
    let text = format!("atom.{ordering}.{scope}{space_name}.{instruction} $0, [$1], $2;");
    let old = (llvm::INLINE_ASM.with([address, value]).result(value.ty(b.ir)))
        .attr("asm_string", Attr::string(text))
        .attr("constraints", Attr::string(format!("={register},l,{register},~{{memory}}")))
        .attr("has_side_effects", Attr::unit())
        .value(b);
    b.with_bits(ty, old)
}

/// Repeats a `cmpxchg` until it succeeds. 8 and 16 bits are updated within their word.
fn exchange_loop(b: &mut Builder, update: Op, bits: u32) -> Value {
    let (mut address, ty) = (update.operand(b.ir, 0), update.operand(b.ir, 1).ty(b.ir));
    let (word, scope) = (Type::int(bits.max(32)), scope_of(b.ir, update));
    let ordering = ordering_of(b.ir, update);
    let rest = b.split(&[]);
    let shift = (bits < 32).then(|| {
        let number = b.cast(&llvm::PTRTOINT, address, Type::i64());
        let within = b.with_constant(&llvm::AND, number, 3);
        let back = b.negate(within);
        address = b.offset(address, back);
        let within = b.resize(within, 32);
        b.with_constant(&llvm::SHL, within, 3)
    });
    let first =
        build::load(word, address, u64::from(bits.max(32) / 8)).case("ordering", "monotonic");
    let first = with_scope(first, scope).value(b);
    let again = b.new_block(&[word]);
    b.jump(again, &[first]);

    b.set_at_end(again);
    let seen = again.argument(b.ir, 0);
    let field = shift.map_or(seen, |shift| b.binary(&llvm::LSHR, seen, shift));
    let old = b.with_bits(ty, field);
    let (new, result) = apply(b, update, old);
    let mut new = b.bits_of(new);
    if let Some(shift) = shift {
        let old = b.resize(field, bits);
        let change = b.binary(&llvm::XOR, old, new);
        let change = b.resize(change, 32);
        let change = b.binary(&llvm::SHL, change, shift);
        new = b.binary(&llvm::XOR, seen, change);
    }
    let exchange = (llvm::CMPXCHG.with([address, seen, new]).case("success_ordering", ordering))
        .case("failure_ordering", failure_ordering(ordering));
    let outcome = with_scope(exchange, scope).value(b);
    let (found, is_done) = (build::extract(b, outcome, &[0]), build::extract(b, outcome, &[1]));
    b.branch(is_done, (rest, &[]), (again, &[found]));
    result
}

/// For a `cmpxchg`, an ordering that is as strong as both of its own.
fn ordering_of(ir: &Ir, update: Op) -> &'static str {
    match (update.case(ir, "success_ordering"), update.case(ir, "failure_ordering")) {
        (None, _) => update.case(ir, "ordering").unwrap_or_default(),
        (Some("release"), Some("acquire")) => "acq_rel",
        (_, Some(failure @ "seq_cst")) | (Some("monotonic"), Some(failure)) => failure,
        (Some(success), _) => success,
    }
}
