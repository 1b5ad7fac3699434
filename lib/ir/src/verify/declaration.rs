//! What an op's declaration says of it: counts, properties, types and traits.

use crate::{
    Arity, Attr, Count, Dict, Ir, Known, Op, OpDef, Rule, SEGMENTS, Shape, Slot, Traits, Type,
    TypeKind, ensure,
};
use rustc_hash::FxHashSet;
use smallvec::SmallVec;

type Verdict = Result<(), String>;

/// The combinations of declaration, attributes and types that have passed. A module has few.
#[derive(Default)]
pub(super) struct Passed {
    signatures: FxHashSet<Signature>,
    /// That of the last op, kept for its memory.
    last: Option<Signature>,
}

/// It ends with the numbers of operands and results, their types, and any declared block arguments'.
type Signature = (&'static OpDef, Dict, [usize; 2], Vec<Type>);

/// The set is emptied at this size, which keeps it in cache when ops do not repeat.
const MOST_PASSED: usize = 2048;

pub(super) fn check(ir: &Ir, op: Op, passed: &mut Passed) -> Verdict {
    let def = op.def(ir);
    count("region", def.regions, op.num_regions(ir))?;
    count("successor", def.successors, op.num_successors(ir))?;
    let counts = [op.num_operands(ir), op.num_results(ir)];
    let mut types = passed.last.take().map(|it| it.3).unwrap_or_default();
    types.clear();
    types.extend((0..counts[0]).map(|index| op.operand(ir, index).ty(ir)));
    types.extend((0..counts[1]).map(|index| op.result_type(ir, index)));
    if !def.arguments.is_empty() {
        let entry = op.regions(ir).first().and_then(|region| region.entry(ir));
        types.extend(entry.ok_or("region #0 needs a block")?.argument_types(ir));
    }
    let signature = passed.last.insert((def, op.attrs(ir), counts, types));
    if !passed.signatures.contains(signature) {
        props(ir, op, def)?;
        let (operands, rest) = signature.3.split_at(counts[0]);
        let (results, arguments) = rest.split_at(counts[1]);
        slots(ir, op, [operands, results, arguments])?;
        if passed.signatures.len() == MOST_PASSED {
            passed.signatures.clear();
        }
        passed.signatures.insert(signature.clone());
    }
    if def.has(Traits::TERMINATOR) || op.num_successors(ir) > 0 {
        terminator(ir, op, def)?;
    }
    if def.has(Traits::FUNCTION) {
        function(ir, op)?;
    }
    Ok(())
}

fn count(what: &str, wanted: Count, found: usize) -> Verdict {
    let (fits, least, wanted) = match wanted {
        Count::Exactly(wanted) => (found == wanted, "", wanted),
        Count::AtLeast(wanted) => (found >= wanted, "at least ", wanted),
    };
    let plural = if wanted == 1 { "" } else { "s" };
    ensure!(fits, "expected {least}{wanted} {what}{plural}, but found {found}");
    Ok(())
}

fn props(ir: &Ir, op: Op, def: &OpDef) -> Verdict {
    let attrs = op.attrs(ir);
    for prop in def.props {
        let name = prop.name;
        match attrs.get(name) {
            None if prop.required => return Err(format!("requires attribute '{name}'")),
            Some(value) if !prop.kind.accepts(value) => {
                let wanted = prop.kind.description();
                return Err(format!("attribute '{name}' must be {wanted}, but is {value}"));
            }
            _ => {}
        }
    }
    Ok(())
}

fn wrong_count(what: &str, slots: &[Slot], found: usize) -> String {
    let singles = slots.iter().filter(|slot| slot.arity == Arity::One).count();
    let wanted = match slots.iter().any(|slot| slot.arity == Arity::Many) {
        true => Count::AtLeast(singles),
        false => Count::Exactly(if found < singles { singles } else { slots.len() }),
    };
    count(what, wanted, found).err().unwrap_or_default()
}

fn slots(ir: &Ir, op: Op, [operands, results, arguments]: [&[Type]; 3]) -> Verdict {
    let def = op.def(ir);
    let operand_ranges = op.operand_ranges(ir).ok_or_else(|| match def.has_segments() {
        true => format!(
            "needs an '{SEGMENTS}' that shares its {} operands among {} groups",
            operands.len(),
            def.operands.len()
        ),
        false => wrong_count("operand", def.operands, operands.len()),
    })?;
    let result_ranges =
        op.result_ranges(ir).ok_or_else(|| wrong_count("result", def.results, results.len()))?;
    let mut types: SmallVec<[&[Type]; 8]> = SmallVec::new();
    types.extend(operand_ranges.iter().map(|range| &operands[range.clone()]));
    types.extend(result_ranges.iter().map(|range| &results[range.clone()]));
    let known = Known::new(def, op.attrs(ir), &types);
    fits_rules(def, &known, &types, 0)?;
    if def.arguments.is_empty() {
        return Ok(());
    }
    let ranges = op.slot_ranges(ir, def).ok_or_else(|| {
        let names: Vec<&str> = def.arguments.iter().map(|slot| slot.name).collect();
        format!(
            "has {} block arguments, which do not fit '{}'",
            arguments.len(),
            names.join("', '")
        )
    })?;
    let first = types.len();
    types.extend(ranges[first..].iter().map(|range| &arguments[range.clone()]));
    fits_rules(def, &Known::new(def, op.attrs(ir), &types), &types, first)
}

/// Checks the slots from position `first` on, as far as `types` goes.
fn fits_rules(def: &OpDef, known: &Known, types: &[&[Type]], first: usize) -> Verdict {
    // Constraints go first: a derived type means little when its source is of the wrong kind.
    for constraints in [true, false] {
        for (position, (slot, types)) in def.slots().zip(types).enumerate().skip(first) {
            if matches!(slot.rule, Rule::Meets(_)) != constraints {
                continue;
            }
            let fault = unpaired(def, known, slot, types);
            if let Some(fault) =
                fault.or_else(|| types.iter().find_map(|&ty| misfit(known, slot, ty)))
            {
                let what = match position < def.operands.len() {
                    true => "operand",
                    false if def.is_result_slot(position) => "result",
                    false => "block argument",
                };
                return Err(format!("{what} '{}' {fault}", slot.name));
            }
        }
    }
    Ok(())
}

/// How `types` fail to pair off with those of the slot that gives their number.
fn unpaired(def: &OpDef, known: &Known, slot: &Slot, types: &[Type]) -> Option<String> {
    let other = slot.per.filter(|&other| def.slots().any(|slot| slot.name == other))?;
    let wanted = known.types(other);
    if types.len() != wanted.len() {
        return Some(format!("has {} values, but '{other}' has {}", types.len(), wanted.len()));
    }
    let index = types.iter().zip(wanted).position(|(ty, wanted)| ty != wanted);
    let index = index.filter(|_| matches!(slot.rule, Rule::Like(_)))?;
    Some(format!(
        "and '{other}' differ in type #{index}: '{}' != '{}'",
        types[index], wanted[index]
    ))
}

fn misfit(known: &Known, slot: &Slot, ty: Type) -> Option<String> {
    Some(match (slot.rule, known.infer(slot)) {
        (Rule::Like(_), _) => return None,
        (_, Some(wanted)) if wanted == ty => return None,
        (Rule::Meets(constraint), _) if (constraint.accepts)(ty) => return None,
        (Rule::Meets(constraint), _) if as_fixed_vector(ty).is_some_and(constraint.accepts) => {
            format!("is the scalable '{ty}', which is not supported here")
        }
        (Rule::Meets(constraint), _) => {
            format!("must be {}, but got '{ty}'", constraint.description)
        }
        (Rule::Same(other), Some(wanted)) => {
            format!("must have the type of '{other}', '{wanted}', but got '{ty}'")
        }
        (_, Some(wanted)) => format!("must be '{wanted}', but got '{ty}'"),
        (_, None) => "can have no type with these operands and attributes".to_owned(),
    })
}

/// The vector of a scalable one's least sizes.
fn as_fixed_vector(ty: Type) -> Option<Type> {
    let TypeKind::ScalableVector { least, element, .. } = ty.kind() else { return None };
    Some(Type::vector(least.clone(), *element))
}

fn terminator(ir: &Ir, op: Op, def: &OpDef) -> Verdict {
    ensure!(op.next(ir).is_none(), "must be the last operation in the parent block");
    let region = op.block(ir).and_then(|block| block.region(ir));
    for successor in op.successors(ir) {
        ensure!(successor.region(ir) == region, "branches to a block of another region");
    }
    if def.has(Traits::BRANCH) {
        edges(ir, op)?;
    }
    if def.has(Traits::RETURN) {
        returned_types(ir, op)?;
    }
    Ok(())
}

fn edges(ir: &Ir, op: Op) -> Verdict {
    let ranges = op.edge_ranges(ir);
    let ranges = ranges
        .ok_or_else(|| format!("needs a '{}' that fits its cases", op.def(ir).edge_segments()))?;
    let types = op.operand_types(ir);
    for (index, range) in ranges.into_iter().enumerate() {
        let (passed, wanted) = (&types[range], op.successor(ir, index).argument_types(ir));
        ensure!(
            passed.len() == wanted.len(),
            "has {} operands for successor #{index}, but target block has {}",
            passed.len(),
            wanted.len()
        );
        for (argument, (passed, wanted)) in passed.iter().zip(&wanted).enumerate() {
            ensure!(
                passed == wanted,
                "type mismatch for bb argument #{argument} of successor #{index}: '{passed}' is not '{wanted}'"
            );
        }
    }
    Ok(())
}

fn returned_types(ir: &Ir, op: Op) -> Verdict {
    let function = op.parent(ir).filter(|parent| parent.has(ir, Traits::FUNCTION));
    let Some((_, wanted)) = function.and_then(|function| function.signature(ir)) else {
        return Ok(());
    };
    let given = op.operand_types(ir);
    ensure!(
        given.len() == wanted.len(),
        "has {} operands, but enclosing function returns {}",
        given.len(),
        wanted.len()
    );
    for (index, (given, wanted)) in given.iter().zip(wanted).enumerate() {
        ensure!(
            given == wanted,
            "type of return operand {index} ('{given}') doesn't match function result type ('{wanted}')"
        );
    }
    Ok(())
}

fn function(ir: &Ir, op: Op) -> Verdict {
    let (inputs, results) = op.signature(ir).ok_or("needs a function type in 'function_type'")?;
    for (name, types) in [("arg_attrs", inputs), ("res_attrs", results)] {
        let Some(lists) = op.attr(ir, name) else { continue };
        let fits = |lists: &[Attr]| {
            lists.len() == types.len() && lists.iter().all(|list| list.as_dict().is_some())
        };
        ensure!(
            lists.as_array().is_some_and(fits),
            "needs {} dictionaries in '{name}'",
            types.len()
        );
    }
    let Some(entry) = op.region(ir, 0).entry(ir) else { return Ok(()) };
    let arguments = entry.argument_types(ir);
    ensure!(
        arguments.len() == inputs.len()
            || (arguments.len() > inputs.len() && op.def(ir).shape == Shape::GpuFunction),
        "entry block must have {} arguments to match function signature",
        inputs.len()
    );
    for (index, (found, wanted)) in arguments.iter().zip(inputs).enumerate() {
        ensure!(
            found == wanted,
            "type of entry block argument #{index} ('{found}') must match the function signature ('{wanted}')"
        );
    }
    Ok(())
}
