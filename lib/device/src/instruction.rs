//! Macros that define functions which are each one PTX instruction.
//!
//! The text travels in the name of a foreign function, `__oxide.ptx.EFFECTS.TEXT`, and the pass
//! `expand-device-calls` gives its operands their registers: `$0` is the result and `$1` the first
//! argument. That is several times quicker to compile than `ptx_asm!`, and this crate has hundreds.
//!
//! EFFECTS is `pure`, `convergent` if lanes work together, or `volatile` if there are any others.

/// Runs an instruction on `(name: Type = value, …) -> Type`. A value is by default the variable `name`.
#[cfg(oxide)]
macro_rules! ptx {
    ($effects:ident $text:expr, ($($arg:ident: $type:ty $(= $value:expr)?),*) $(-> $result:ty)?) => {{
        unsafe extern "C" {
            #[link_name = concat!("__oxide.ptx.", stringify!($effects), ".", $text)]
            safe fn instruction($($arg: $type),*) $(-> $result)?;
        }
        instruction($(crate::instruction::first!($($value,)? $arg)),*)
    }};
}

#[cfg(not(oxide))]
macro_rules! ptx {
    ($effects:ident $text:expr, ($($arg:ident: $type:ty $(= $value:expr)?),*) $(-> $result:ty)?) => {{
        let absent: fn(_) $(-> $result)? = crate::instruction::absent;
        absent(($(crate::instruction::first!($($value,)? $arg),)*))
    }};
}

#[cfg(not(oxide))]
#[inline]
pub(crate) fn absent<Operands, R>(_: Operands) -> R {
    crate::foreign::outside_kernel()
}

macro_rules! first {
    ($first:expr $(, $rest:expr)?) => {
        $first
    };
}

macro_rules! safety {
    () => {
        "\n# Safety\nSee [the module's](self#safety)."
    };
}

/// Defines `safe` or `unsafe` functions that pass their arguments to an instruction.
macro_rules! instructions {
    (safe $(
        $(#[$doc:meta])* $vis:vis fn $name:ident $arguments:tt $(-> $result:ty)? = $effects:ident $text:expr;
    )*) => {$(
        $(#[$doc])*
        #[inline(always)]
        $vis fn $name $arguments $(-> $result)? {
            crate::instruction::ptx!($effects $text, $arguments $(-> $result)?)
        }
    )*};
    (unsafe $(
        $(#[$doc:meta])* $vis:vis fn $name:ident $arguments:tt $(-> $result:ty)? = $effects:ident $text:expr;
    )*) => {$(
        $(#[$doc])*
        #[doc = crate::instruction::safety!()]
        #[allow(clippy::too_many_arguments)]
        #[inline(always)]
        $vis unsafe fn $name $arguments $(-> $result)? {
            crate::instruction::ptx!($effects $text, $arguments $(-> $result)?)
        }
    )*};
}

/// Defines pure functions of one signature, each from its name and its instruction.
macro_rules! family {
    ([$arguments:tt -> $result:ty] $operands:literal: $($name:ident $instruction:literal)*) => {$(
        #[doc = $instruction]
        #[inline(always)]
        pub fn $name $arguments -> $result {
            crate::instruction::ptx!(pure concat!($instruction, " ", $operands, ";"), $arguments -> $result)
        }
    )*};
}

/// A [`family`] of instructions on narrow floats, which also run on the host.
#[cfg(oxide)]
pub(crate) use family as portable;

#[cfg(not(oxide))]
macro_rules! portable {
    ([$arguments:tt -> $result:ty] $operands:literal: $($name:ident $instruction:literal)*) => {$(
        #[doc = $instruction]
        #[inline]
        pub fn $name $arguments -> $result {
            crate::narrow::emulation::run($instruction, &crate::instruction::portable!$arguments) as $result
        }
    )*};
    ($($arg:ident: f32),*) => { [$($arg.to_bits()),*] };
    ($($arg:ident: $type:ty),*) => { [$($arg as u32),*] };
}

#[cfg(not(oxide))]
pub(crate) use portable;
pub(crate) use {family, first, instructions, ptx, safety};
