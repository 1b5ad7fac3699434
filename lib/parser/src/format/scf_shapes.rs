//! The formats that `Shape::For`, `If`, `While` and `Region` stand for.
//!
//! An op with one of these shapes may call its slots anything, so each format comes with slots of its own.

use oxide_ir::{OpDef, Prop, PropKind, Shape, Slot, Type, intern};

const LAYOUT: OpDef = OpDef::new("", "").results(&[Slot::any("results").many()]);

static FOR: OpDef = LAYOUT
    .operands(&[
        Slot::any("lower"),
        Slot::same("upper", "lower"),
        Slot::same("step", "lower"),
        Slot::like("inits", "results"),
    ])
    .arguments(&[Slot::same("counter", "lower"), Slot::like("carried", "inits")])
    .props(&[Prop::optional("unsignedCmp", PropKind::Flag("unsigned"))]);

static IF: OpDef = LAYOUT.operands(&[Slot::fixed("condition", Type::i1)]);

static WHILE: OpDef =
    LAYOUT.operands(&[Slot::any("inits").many()]).arguments(&[Slot::like("carried", "inits")]);

static REGION: OpDef = LAYOUT;

pub(super) fn format_of(shape: Shape) -> Option<(&'static OpDef, &'static str)> {
    Some(match shape {
        Shape::For => (
            &FOR,
            "$unsignedCmp %counter = %lower to %upper step %step \
             ?{iter_args(assignments(%carried, %inits)) -> paren_types(%results)} \
             ?{: type(%lower = index)} {...} {}",
        ),
        Shape::If => (&IF, "%condition ?{-> paren_types(%results)} {...} ?{else {...}} {}"),
        Shape::While => (
            &WHILE,
            "?{(assignments(%carried, %inits))} : signature(%inits) {...} do {...} ?{attributes {}}",
        ),
        Shape::Region(words) => {
            (&REGION, intern(&["?{-> arrow_types(%results)}", words, "{...} {}"].join(" ")))
        }
        _ => return None,
    })
}
