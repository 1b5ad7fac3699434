//! Calls, and the functions that `inline` may copy into their place.

use oxide_ir::{Builder, Ir, Op, Traits, Value};

/// For a call: the function that it names, if it is direct. Its operands are then the arguments.
pub struct Calls(pub fn(&Ir, Op) -> Option<&'static str>);

impl Calls {
    /// The property `callee`.
    pub const CALLEE: Self = Self(|ir, op| op.attr(ir, "callee")?.as_symbol());
}

/// For a function: that it may be inlined into functions of the same op. Its dialect needs a
/// [`Jump`](super::Jump).
#[derive(Clone, Copy)]
#[non_exhaustive]
pub struct Inlining {
    /// Given the function and a call of it.
    pub policy: fn(&Ir, Op, Op) -> Inline,
    /// Whether the function may go once nothing in its module names it.
    pub is_private: fn(&Ir, Op) -> bool,
    /// Given the function, a parameter's position and the argument: what the body sees, such as a
    /// copy of what is passed by value. The builder inserts before the call.
    pub argument: fn(&mut Builder, Op, usize, Value) -> Value,
    /// Given each op of an inlined body: drops what held only in a function of its own.
    pub adapt: fn(&mut Ir, Op),
    /// Given each op of a body, and each function that it calls: whether that keeps the body from
    /// sharing its caller's stack frame, as a call of `setjmp` does.
    pub needs_own_frame: fn(&Ir, Op) -> bool,
}

/// What a function or a call asks of `inline`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Inline {
    Never,
    /// If it is small, or this is the only use of a private function.
    IfCheap,
    Always,
}

impl Inlining {
    /// Follows `no_inline` and `always_inline`, on the function or the call, and `sym_visibility`.
    pub const BY_ATTRIBUTES: Self = Self {
        policy: |ir, function, call| {
            let has = |name| [function, call].iter().any(|op| op.attr(ir, name).is_some());
            match (has("no_inline"), has("always_inline")) {
                (true, _) => Inline::Never,
                (_, true) => Inline::Always,
                _ => Inline::IfCheap,
            }
        },
        is_private: |ir, function| {
            let visibility = function.attr(ir, "sym_visibility").and_then(|word| word.as_str());
            let is_kernel = function.attrs(ir).iter().any(|(name, _)| name.ends_with("kernel"));
            function.has(ir, Traits::FUNCTION) && visibility == Some("private") && !is_kernel
        },
        argument: |_, _, _, argument| argument,
        adapt: |_, _| {},
        needs_own_frame: |_, _| false,
    };

    #[must_use]
    pub const fn policy(self, policy: fn(&Ir, Op, Op) -> Inline) -> Self {
        Self { policy, ..self }
    }

    #[must_use]
    pub const fn private_if(self, is_private: fn(&Ir, Op) -> bool) -> Self {
        Self { is_private, ..self }
    }

    #[must_use]
    pub const fn passing(self, argument: fn(&mut Builder, Op, usize, Value) -> Value) -> Self {
        Self { argument, ..self }
    }

    #[must_use]
    pub const fn adapting(self, adapt: fn(&mut Ir, Op)) -> Self {
        Self { adapt, ..self }
    }
}
