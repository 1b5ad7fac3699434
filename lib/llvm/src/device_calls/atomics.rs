//! `__oxide.atomic.OPERATION.TYPE(pointer, values…, ordering, scope)`.
//!
//! An instruction's ordering and scope must be constants, and those arguments become constants only
//! once the call is inlined. So the body is a switch over all of them, which then folds.

/// By the codes that `oxide_device::atomic` passes.
const ORDERINGS: [(u32, &str); 5] =
    [(0, "monotonic"), (1, "acquire"), (2, "release"), (3, "acq_rel"), (7, "seq_cst")];
const SCOPES: [&str; 3] = ["syncscope(\"block\")", "syncscope(\"device\")", SYSTEM];
const SYSTEM: &str = "";

pub(super) fn body(operation: &str, rust_type: &str) -> Option<String> {
    let (class, bits) = rust_type.split_at_checked(1)?;
    let ty = match rust_type {
        "f32" => "float".to_owned(),
        "f64" => "double".to_owned(),
        "u32" | "i32" | "u64" | "i64" => format!("i{bits}"),
        _ => return None,
    };
    let (values, update) = match (operation, class) {
        ("load", _) => (0, ""),
        ("store", _) => (1, ""),
        ("compare_swap", "u" | "i") => (2, ""),
        ("swap", _) => (1, "xchg"),
        ("add" | "sub", "f") => (1, "fadd"),
        ("min", "u") => (1, "umin"),
        ("max", "u") => (1, "umax"),
        ("add" | "sub" | "and" | "or" | "xor" | "min" | "max", "u" | "i") => (1, operation),
        _ => return None,
    };
    // The hardware adds floats, but does not subtract them.
    let (prelude, value) = match (operation, class) {
        ("sub", "f") => (format!("%negated = fneg {ty} %a1\n"), "%negated"),
        _ => (String::new(), "%a1"),
    };
    let atomic = Atomic { operation, update, ty: &ty, bits: bits.parse().ok()?, value };

    let (mut cases, mut arms) = (String::new(), String::new());
    for (order, ordering) in ORDERINGS {
        for (number, scope) in (0..).zip(SCOPES) {
            let case = order << 2 | number;
            cases += &format!("i32 {case}, label %c{case} ");
            arms += &format!("c{case}:\n{}\n", atomic.arm(&format!("c{case}"), ordering, scope));
        }
    }
    let (order, scope) = (values + 1, values + 2);
    Some(format!(
        "{prelude}%order = shl i32 %a{order}, 2\n%case = or i32 %order, %a{scope}\n\
         switch i32 %case, label %c30 [{cases}]\n{arms}"
    ))
}

struct Atomic<'a> {
    operation: &'a str,
    /// The operation of `atomicrmw`.
    update: &'a str,
    ty: &'a str,
    bits: u32,
    value: &'a str,
}

impl Atomic<'_> {
    /// Instructions that end in a return. Their values' names start with `%{id}`.
    fn arm(&self, id: &str, ordering: &str, scope: &str) -> String {
        let Self { update, ty, value, .. } = *self;
        let align = self.bits / 8;
        let unless =
            |banned| if ["acq_rel", banned].contains(&ordering) { "seq_cst" } else { ordering };
        let code = match self.operation {
            "store" => {
                let ordering = unless("acquire");
                return format!(
                    "store atomic {ty} %a1, ptr %a0 {scope} {ordering}, align {align}\nret void"
                );
            }
            "load" => {
                let ordering = unless("release");
                format!("%{id}.old = load atomic {ty}, ptr %a0 {scope} {ordering}, align {align}")
            }
            "compare_swap" => format!(
                "%{id}.pair = cmpxchg ptr %a0, {ty} %a1, {ty} %a2 {scope} {ordering} {}\n\
                 %{id}.old = extractvalue {{{ty}, i1}} %{id}.pair, 0",
                on_failure(ordering)
            ),
            _ if scope == SYSTEM => self.exchange_loop(id, ordering),
            _ => format!("%{id}.old = atomicrmw {update} ptr %a0, {ty} {value} {scope} {ordering}"),
        };
        format!("{code}\nret {ty} %{id}.old")
    }

    /// NVPTX gives every `atomicrmw` the device's scope, but keeps the scope of a `cmpxchg`.
    fn exchange_loop(&self, id: &str, ordering: &str) -> String {
        let Self { ty, bits, value, .. } = *self;
        let new = match self.update {
            "xchg" => format!("freeze {ty} {value}"),
            "min" | "max" => {
                format!("call {ty} @llvm.s{}({ty} %{id}.old, {ty} {value})", self.update)
            }
            "umin" | "umax" => {
                format!("call {ty} @llvm.{}({ty} %{id}.old, {ty} {value})", self.update)
            }
            other => format!("{other} {ty} %{id}.old, {value}"),
        };
        let (align, on_failure) = (bits / 8, on_failure(ordering));
        format!(
            "br label %{id}.again\n{id}.again:\n\
             %{id}.seen = load atomic i{bits}, ptr %a0 monotonic, align {align}\n\
             %{id}.old = bitcast i{bits} %{id}.seen to {ty}\n\
             %{id}.new = {new}\n\
             %{id}.bits = bitcast {ty} %{id}.new to i{bits}\n\
             %{id}.pair = cmpxchg ptr %a0, i{bits} %{id}.seen, i{bits} %{id}.bits {ordering} {on_failure}\n\
             %{id}.wrote = extractvalue {{i{bits}, i1}} %{id}.pair, 1\n\
             br i1 %{id}.wrote, label %{id}.done, label %{id}.again\n{id}.done:"
        )
    }
}

/// What is left of an ordering when a `cmpxchg` only reads.
fn on_failure(ordering: &str) -> &str {
    match ordering {
        "release" => "monotonic",
        "acq_rel" => "acquire",
        other => other,
    }
}
