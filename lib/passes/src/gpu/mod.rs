//! The steps from lowered IR to what LLVM's NVPTX back end may be given, each a pass on the `llvm`
//! and `nvvm` dialects. `gpu-pipeline` in `oxide-llvm` lists them in order.

mod allow_fma;
mod arch;
mod atomics;
mod device_calls;
mod disjoint_or_to_add;
mod expand_bfloat;
mod expand_copies;
mod expand_wide_casts;
mod expose_variables;
mod flatten_initializers;
mod forbid_speculation;
mod initializer;
mod internalize;
mod keep_user_lines;
mod legalize_arithmetic;
mod legalize_indices;
mod legalize_null_pointers;
mod lower_invoke;
mod lower_math;
mod mark_convergent;
mod names;
mod panics_to_traps;
mod pin_accumulators;
mod read_only;
mod report_panics;
mod resolve_reflect;
mod result_ranges;
mod shape_addresses;
mod shared_tables;
mod skip_huge_functions;
mod static_cycles;
mod verify;
mod warn_stack;

pub use crate::checks::support::hints::any_loop_has_hint;
pub use arch::{ARCH, Arch, arch_option};
pub use device_calls::inline_ptx_in;
pub use lower_math::{MATH_PREFIX, math_function};
pub use names::{kernel_symbol, source_name};
pub use panics_to_traps::trap_instead_of;
pub use report_panics::REPORT_PANIC;
pub use verify::{check_machine, parameter_bytes};

use crate::Pass;

#[rustfmt::skip]
pub(crate) static PASSES: &[&Pass] = &[
    &allow_fma::PASS,
    &atomics::local::PASS,
    &atomics::scoped::PASS,
    &device_calls::PASS,
    &disjoint_or_to_add::PASS,
    &expand_bfloat::PASS,
    &expand_copies::PASS,
    &expand_wide_casts::PASS,
    &expose_variables::PASS,
    &flatten_initializers::PASS,
    &forbid_speculation::PASS,
    &internalize::PASS,
    &keep_user_lines::PASS,
    &legalize_arithmetic::PASS,
    &legalize_indices::PASS,
    &legalize_null_pointers::PASS,
    &lower_invoke::PASS,
    &lower_math::PASS,
    &mark_convergent::PASS,
    &names::KERNELS,
    &names::OTHERS,
    &panics_to_traps::PASS,
    &pin_accumulators::PASS,
    &read_only::defer::PASS,
    &read_only::loads::PASS,
    &read_only::prove::PASS,
    &report_panics::PANICS,
    &report_panics::TRAPS,
    &resolve_reflect::PASS,
    &result_ranges::DROP,
    &result_ranges::FORBID_INLINING,
    &shape_addresses::PASS,
    &shared_tables::PASS,
    &skip_huge_functions::PASS,
    &static_cycles::PASS,
    &verify::DEVICE,
    &verify::TARGET,
    &warn_stack::PASS,
];
