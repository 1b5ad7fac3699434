//! `linalg-generalize-named-ops`: spells out the maps and the region that an op's name stands for.

use crate::loops::statements;
use crate::{Context, Pass, PassResult, Preserved};
use oxide_dialects::linalg::{self, Structured};
use oxide_ir::{Builder, Ir, Op};

pub(crate) static PASS: Pass = Pass::function(
    "linalg-generalize-named-ops",
    "Rewrites named linalg ops as linalg.generic.",
    &run,
);

fn run(ir: &mut Ir, function: Op, context: &mut Context) -> PassResult {
    let mut count = 0;
    for op in function.descendants(ir).into_iter().rev() {
        let Some(named) = Structured::of(ir, op).filter(|_| !op.is(ir, &linalg::GENERIC)) else {
            continue;
        };
        let (operands, maps) = ([named.inputs(), named.outputs()], named.maps.clone());
        let generic = linalg::generic(
            &mut Builder::before(ir, op),
            operands,
            maps,
            &named.is_reduction,
            |b, elements| {
                named
                    .body
                    .arguments(b.ir)
                    .into_iter()
                    .zip(elements)
                    .for_each(|(old, &new)| old.replace_uses(b.ir, new));
                statements(b.ir, named.body).into_iter().for_each(|inner| b.insert(inner));
                named.yielded(b.ir)
            },
        );
        op.replace(ir, &generic.results(ir));
        count += 1;
    }
    context.count("ops generalized", count);
    Ok(Preserved::Cfg.if_changed(count > 0))
}
