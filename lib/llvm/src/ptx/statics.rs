//! Global variables that NVPTX cannot print as they are.
//!
//! LLVM prints a variable after those that it points to, and gives up on a cycle, such as a ring of
//! Rust statics. PTX allows one if the variables are declared `.extern` first. So LLVM is shown
//! stand-in declarations, and the text is mended afterwards.

use rustc_hash::{FxHashMap, FxHashSet};

use crate::Module;
use crate::edit::{Kind, Linkage, Value};

const STAND_IN: &str = "$ahead";
const IN_CYCLE: &str = "$cycle";

/// The variables whose addresses are in this one's initial value.
pub(super) fn pointees(variable: Value) -> Vec<Value> {
    let mut seen = FxHashSet::default();
    let mut found = Vec::new();
    let mut stack = Vec::from_iter(variable.initialiser().non_null());
    while let Some(constant) = stack.pop() {
        if constant.is(Kind::Variable) {
            found.push(constant);
        } else if !constant.is(Kind::Symbol) {
            stack.extend(constant.operands().into_iter().filter(|operand| seen.insert(*operand)));
        }
    }
    found
}

/// Whether any stand-ins were made.
pub(super) struct Cycles(bool);

pub(super) fn cut_cycles(module: &Module) -> Cycles {
    let variables = module.variables();
    let mut waits_for = FxHashMap::default();
    let mut pointed_from = FxHashMap::<Value, Vec<Value>>::default();
    for &variable in &variables {
        let pointees = pointees(variable);
        waits_for.insert(variable, pointees.len());
        pointees.into_iter().for_each(|to| pointed_from.entry(to).or_default().push(variable));
    }
    let mut printable: Vec<_> = variables.iter().copied().filter(|v| waits_for[v] == 0).collect();
    while let Some(variable) = printable.pop() {
        for from in pointed_from.remove(&variable).unwrap_or_default() {
            if *waits_for.entry(from).and_modify(|count| *count -= 1).or_default() == 0 {
                printable.push(from);
            }
        }
    }

    let stuck: Vec<_> =
        variables.into_iter().filter(|variable| pointed_from.contains_key(variable)).collect();
    for variable in &stuck {
        let name = variable.name() + IN_CYCLE;
        let stand_in = module.declare_variable(
            &format!("{name}{STAND_IN}"),
            variable.value_type(),
            variable.ty().address_space(),
        );
        stand_in.set_alignment(variable.alignment());
        variable.replace_uses(stand_in);
        variable.set_name(&name);
        variable.set_linkage(Linkage::External);
    }
    Cycles(!stuck.is_empty())
}

impl Cycles {
    /// Puts a declaration like its definition in the place of each stand-in, ahead of all variables.
    pub(super) fn mend(self, ptx: String) -> String {
        if !self.0 {
            return ptx;
        }
        let declaration = |line: &str| {
            let head = line.strip_prefix(".visible ")?.split_once(" = ")?.0;
            head.contains(IN_CYCLE).then(|| format!(".extern {head};\n"))
        };
        let declarations: String = ptx.lines().filter_map(declaration).collect();
        let mut mended = String::new();
        for line in
            ptx.lines().filter(|line| !(line.starts_with(".extern ") && line.contains(STAND_IN)))
        {
            mended += &line.replace(STAND_IN, "");
            mended.push('\n');
            if line.starts_with(".address_size") {
                mended += &declarations;
            }
        }
        mended
    }
}
