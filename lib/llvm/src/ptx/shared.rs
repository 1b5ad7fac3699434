//! What shared memory cannot do, said at the user's line before `ptxas` or the driver refuses it.

use rustc_hash::{FxHashMap, FxHashSet};

use super::Arch;
use super::statics::pointees;
use crate::edit::{Kind, SHARED, Value};
use crate::{Module, Result};

/// Shared memory has no initial value, and no address until a block runs.
pub(crate) fn check_shared(module: &Module) -> Result<()> {
    for variable in module.variables().into_iter().filter(|variable| !variable.is_declaration()) {
        let (name, value) = (variable.name(), variable.initialiser());
        let name = name.escape_debug();
        if variable.ty().address_space() == SHARED && !value.is(Kind::Undefined) && !value.is_zero()
        {
            return Err(variable
                .error(format!("`{name}` is shared memory, which cannot have an initial value")));
        }
        if !variable.name().starts_with("llvm.")
            && pointees(variable).iter().any(|to| to.ty().address_space() == SHARED)
        {
            return Err(
                variable.error(format!("the initial value of `{name}` points to shared memory"))
            );
        }
    }
    Ok(())
}

/// No kernel may reach more static shared memory than a block can have.
pub(super) fn check_size(module: &Module, arch: Arch) -> Result<()> {
    let (limit, mut totals) = (arch.static_shared_bytes(), FxHashMap::<Value, u64>::default());
    let mut variables = module.variables();
    variables.retain(|it| it.ty().address_space() == SHARED && !it.is_declaration());
    let size = |variable: Value| module.size_of(variable.value_type());
    if variables.iter().map(|&it| size(it)).fold(0, u64::saturating_add) <= limit {
        return Ok(());
    }
    for variable in variables {
        for kernel in kernels_that_reach(variable) {
            let total = totals.entry(kernel).or_default();
            *total = total.saturating_add(size(variable));
            if *total > limit {
                return Err(variable.error(format!(
                    "`{}` needs at least {total} bytes of static shared memory, but {arch} allows \
                     {limit}: only dynamic shared memory can be larger",
                    kernel.name().escape_debug()
                )));
            }
        }
    }
    Ok(())
}

fn kernels_that_reach(variable: Value) -> Vec<Value> {
    let (mut work, mut seen, mut kernels) = (vec![variable], FxHashSet::default(), Vec::new());
    while let Some(value) = work.pop() {
        if value.is(Kind::Function) && value.is_kernel() {
            kernels.push(value);
        }
        let holder = |user: Value| if user.is(Kind::Instruction) { user.function() } else { user };
        work.extend(value.users().into_iter().map(holder).filter(|&it| seen.insert(it)));
    }
    kernels
}
