//! `--list-passes` and `--print-op-reference`, written from the declarations.

use oxide_ir::{
    Arity, Count, Dialect, Effects, OpDef, ParamDef, Prop, Registry, Rule, Shape, Slot, Traits,
};
use oxide_passes::{PRESETS, Pass, Scope};

const INTRODUCTION: &str = "# Op reference

`oxide-opt --print-op-reference` writes this page from the declarations.

Every op can be written in MLIR's generic form. In an op's own syntax, `%name` is an operand or a block argument,
`$name` a property, `{}` the other attributes, `?{…}` an optional part, `type(%name)` a type, `^` a successor
and `{...}` a region.
";

pub(crate) fn passes(passes: &[&Pass]) -> String {
    let mut sorted = passes.to_vec();
    sorted.sort_by_key(|pass| pass.name);
    let width = passes.iter().map(|pass| pass.name.len()).max().unwrap_or(0);
    let mut text = String::new();
    for (scope, title) in [(Scope::Function, "Function passes"), (Scope::Module, "Module passes")] {
        text += &format!("{title}:\n");
        for pass in sorted.iter().filter(|pass| pass.scope == scope) {
            text += &format!("  {:width$}  {}\n", pass.name, pass.summary);
            for option in pass.options {
                let setting = format!("{{{}={}}}", option.name, option.default);
                text += &format!("    {setting:width$}{}\n", format_args!("  {}", option.summary));
            }
        }
    }
    let presets = PRESETS.iter().map(|&(name, passes)| (name, passes.to_owned()));
    let presets =
        presets.chain(sorted.iter().filter_map(|pass| Some((pass.name, pass.expansion()?))));
    let presets = presets.map(|(name, passes)| format!("  {name:width$}  {passes}"));
    presets.fold(text + "Pipelines:\n", |text, line| text + line.trim_end() + "\n")
}

pub(crate) fn ops(registry: &Registry) -> String {
    let mut dialects = registry.dialects().to_vec();
    dialects.sort_by_key(|dialect| dialect.name);
    let links = list(dialects.iter().map(|dialect| format!("[{0}](#{0})", dialect.name)));
    let sections: String = dialects.into_iter().map(dialect).collect();
    format!("{INTRODUCTION}\nDialects: {links}.\n{sections}")
}

fn dialect(dialect: &Dialect) -> String {
    let mut text = format!("\n## {}\n\n{}\n", dialect.name, dialect.summary);
    let named = |sigil, defs: &[&ParamDef]| -> String {
        defs.iter().map(|def| format!("- `{sigil}{}`: {}\n", def.name, def.summary)).collect()
    };
    let parameters = named('!', dialect.types) + &named('#', dialect.attrs);
    if !parameters.is_empty() {
        text += &format!("\n{parameters}");
    }
    dialect.ops.iter().fold(text, |text, def| text + &op(def))
}

/// One op's entry, in Markdown.
pub fn op(def: &OpDef) -> String {
    let facts = [
        ("Syntax", syntax(def)),
        ("Operands", list(def.operands.iter().map(slot))),
        ("Results", list(def.results.iter().map(slot))),
        ("Block arguments", list(def.arguments.iter().map(slot))),
        ("Properties", list(def.props.iter().map(prop))),
        ("Regions", count(def.regions)),
        ("Successors", count(def.successors)),
        ("Traits", traits(def)),
        ("Effects", def.fixed_effects().map_or("depend on its properties".into(), effects)),
    ];
    let facts = facts.iter().filter(|fact| !fact.1.is_empty());
    let facts: String = facts.map(|(title, fact)| format!("- {title}: {fact}\n")).collect();
    format!("\n### `{}`\n\n{}\n\n{facts}", def.name, def.summary)
}

fn syntax(def: &OpDef) -> String {
    let rest = match def.shape {
        Shape::Format(format) => format.to_owned(),
        Shape::Constant => "$value".into(),
        Shape::TypedConstant => "($value) : type(%result)".into(),
        Shape::Module => "?{@name} ?{attributes {}} {…}".into(),
        Shape::Function(words) | Shape::LlvmFunction(words) => {
            format!(
                "{words} @name(%argument: type, …) ?{{-> types}} ?{{attributes {{}}}} ?{{{{…}}}}"
            )
        }
        Shape::GpuFunction => {
            "@name(%a: type, …) ?{-> types} ?{workgroup(%b: type, …)} ?{private(%c: type, …)} ?{kernel} ?{attributes {}} {…}".into()
        }
        Shape::Global(words) => format!("{words} @name($value) {{}} : $global_type ?{{{{…}}}}"),
        Shape::MemRefGlobal(words) => format!("{words} @name : $type ?{{= $initial_value}} {{}}"),
        Shape::Transpose => "%in $permutation : type to type".into(),
        Shape::For => {
            "%i = %from to %to step %step ?{iter_args(%a = %first, …) -> (types)} ?{: type} {…}"
                .into()
        }
        Shape::If => "%condition ?{-> (types)} {…} ?{else {…}}".into(),
        Shape::While => "(%a = %first, …) : (types) -> types {…} do {…}".into(),
        Shape::Region(words) => format!("{words} {{…}}"),
        Shape::IndexSwitch => "%index ?{-> types} case 1 {…} … default {…}".into(),
        _ => return "generic only".into(),
    };
    let words: Vec<&str> = std::iter::once(def.name).chain(rest.split_whitespace()).collect();
    format!("`{}`", words.join(" "))
}

fn slot(slot: &Slot) -> String {
    let arity = match slot.arity {
        _ if matches!(slot.rule, Rule::Like(_)) => "",
        Arity::One => "",
        Arity::Optional => "optional; ",
        Arity::Many => "any number; ",
    };
    let rule = match slot.rule {
        Rule::Meets(constraint) => constraint.description.to_owned(),
        Rule::Fixed(ty) => format!("`{}`", ty()),
        Rule::Same(other) => format!("as `{other}`"),
        Rule::Like(other) => format!("one for each of `{other}`, of its type"),
        _ => "its type follows from the others".into(),
    };
    format!("`{}` ({arity}{rule})", slot.name)
}

fn prop(prop: &Prop) -> String {
    let optional = if prop.required { "" } else { "optional; " };
    format!("`{}` ({optional}{})", prop.name, prop.kind.description())
}

fn count(count: Count) -> String {
    match count {
        Count::Exactly(0) => String::new(),
        Count::Exactly(count) => count.to_string(),
        Count::AtLeast(count) => format!("{count} or more"),
    }
}

fn traits(def: &OpDef) -> String {
    let names = [
        (Traits::TERMINATOR, "terminator"),
        (Traits::FUNCTION, "function"),
        (Traits::ISOLATED, "isolated from above"),
        (Traits::SYMBOL_TABLE, "symbol table"),
        (Traits::CONSTANT, "constant"),
        (Traits::COMMUTATIVE, "commutative"),
    ];
    list(names.iter().filter(|name| def.has(name.0)).map(|name| name.1.to_owned()))
}

fn effects(effects: Effects) -> String {
    let names = [
        (Effects::READ, "reads memory"),
        (Effects::WRITE, "writes memory"),
        (Effects::ALLOCATE, "allocates"),
        (Effects::PARTIAL, "undefined for some operands"),
        (Effects::OTHER, "observable"),
        (Effects::CONVERGENT, "convergent"),
        (Effects::NESTED, "those of its regions"),
    ];
    match effects {
        Effects::NONE => "none".into(),
        Effects::UNKNOWN => "any".into(),
        _ => list(names.iter().filter(|name| effects.has(name.0)).map(|name| name.1.to_owned())),
    }
}

fn list(items: impl Iterator<Item = String>) -> String {
    items.collect::<Vec<_>>().join(", ")
}
