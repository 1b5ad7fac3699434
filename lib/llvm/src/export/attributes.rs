//! The attributes of functions, calls, parameters and results. Each is written after a space.

use super::{Exporter, Fallible, items, put, quoted};
use crate::vocabulary::{
    FUNCTION_FLAGS, FUNCTION_KEYWORDS, MEMORY_PLACES, NO_COUNT, PARAMETER_KEYWORDS,
    PARAMETER_PASSTHROUGH,
};
use oxide_dialects::{llvm, nvvm};
use oxide_ir::{Attr, AttrKind, Ir, Op};

impl Exporter<'_> {
    /// Writes the dictionary at `index` in one of the op's lists, such as `arg_attrs`.
    pub(super) fn parameter_attrs(
        &mut self,
        out: &mut String,
        op: Op,
        list: &str,
        index: usize,
    ) -> Fallible {
        let Some(attrs) = items(op.attr(self.ir, list)).get(index).and_then(|all| all.as_dict())
        else {
            return Ok(());
        };
        for (name, value) in attrs.iter() {
            match (name, name.strip_prefix("llvm.")) {
                (PARAMETER_PASSTHROUGH, _) => write_passthrough(out, value, &[])?,
                ("nvvm.grid_constant", _) => put!(out, " {}", quoted(name)),
                (_, Some(word)) | (word @ "elementtype", _) => {
                    self.parameter_attr(out, word, value)?;
                }
                _ => {}
            }
        }
        Ok(())
    }

    pub(super) fn parameter_attr(&mut self, out: &mut String, word: &str, value: Attr) -> Fallible {
        if !PARAMETER_KEYWORDS.contains(&word) {
            return Err(format!("LLVM has no parameter attribute '{word}'"));
        }
        match (word, value.kind(), llvm::constant_range(value)) {
            ("nocapture", ..) => out.push_str(" captures(none)"),
            (_, AttrKind::Unit, _) => put!(out, " {word}"),
            ("align", AttrKind::Int { value, .. }, _) => put!(out, " align {value}"),
            (_, AttrKind::Int { value, .. }, _) => put!(out, " {word}({value})"),
            (_, AttrKind::Type(ty), _) => put!(out, " {word}({})", self.types.text(*ty)?),
            (_, _, Some((ty, low, end))) => put!(out, " {word}({ty} {low}, {end})"),
            _ => put!(out, " {word}({})", arguments(value)?),
        }
        Ok(())
    }
}

pub(super) fn write_function_attrs(out: &mut String, ir: &Ir, op: Op) -> Fallible {
    for (name, value) in op.attrs(ir).iter() {
        match name {
            "passthrough" => write_passthrough(out, value, FUNCTION_KEYWORDS)?,
            "memory_effects" => write_memory(out, value),
            "target_features" => {
                let list = value.to_string();
                let features: Vec<&str> = list.split('"').skip(1).step_by(2).collect();
                put!(out, " \"target-features\"={}", quoted(features.join(",")));
            }
            "target_cpu" | "tune_cpu" => {
                let cpu = quoted(value.as_bytes().unwrap_or_default());
                put!(out, " {}={cpu}", quoted(name.replace('_', "-")));
            }
            nvvm::MAX_THREADS
            | nvvm::REQUIRED_THREADS
            | nvvm::CLUSTER_SIZE
            | nvvm::MIN_BLOCKS
            | "nvvm.maxnreg" => {
                let one = value.as_i64();
                let numbers = value.as_ints().unwrap_or(one.as_slice());
                if numbers.is_empty() || numbers.iter().any(|&number| number <= 0) {
                    return Err(format!("'{name}' needs positive integers"));
                }
                let numbers: Vec<String> = numbers.iter().map(i64::to_string).collect();
                put!(out, " \"{name}\"=\"{}\"", numbers.join(","));
            }
            _ => {
                if let Some((_, word)) = FUNCTION_FLAGS.iter().find(|flag| flag.0 == name) {
                    put!(out, " {word}");
                }
            }
        }
    }
    Ok(())
}

fn write_passthrough(out: &mut String, list: Attr, keywords: &[&str]) -> Fallible {
    for &item in items(Some(list)) {
        let (name, value) = match item.as_array() {
            Some(&[name, value]) => (name, Some(value)),
            _ => (item, None),
        };
        let misfit = || format!("{item} in 'passthrough' is not a string or a pair of them");
        let name = name.as_str().ok_or_else(misfit)?;
        match (keywords.contains(&name), value) {
            (true, None) => put!(out, " {name}"),
            (true, Some(value)) if let Some(text) = unpacked(name, value) => out.push_str(&text),
            (true, Some(value)) => put!(out, " {name}({})", arguments(value)?),
            (false, None) => put!(out, " {}", quoted(name)),
            (false, Some(value)) => {
                put!(out, " {}={}", quoted(name), quoted(value.as_bytes().ok_or_else(misfit)?));
            }
        }
    }
    Ok(())
}

/// An attribute whose arguments MLIR gives as the one number that LLVM packs them in.
fn unpacked(name: &str, value: Attr) -> Option<String> {
    const KINDS: [&str; 6] = ["alloc", "realloc", "free", "uninitialized", "zeroed", "aligned"];
    let number: u64 = value.as_str()?.parse().ok()?;
    Some(match (name, number >> 32, number & NO_COUNT) {
        ("allocsize", size, NO_COUNT) => format!(" allocsize({size})"),
        // Stored text has a lone position here, and MLIR a count's. The hint is not needed.
        ("allocsize", 0, 1..) => String::new(),
        ("allocsize", size @ 1.., count) => format!(" allocsize({size}, {count})"),
        ("allockind", ..) => {
            let kinds = (0..KINDS.len()).filter(|bit| number >> bit & 1 == 1).map(|bit| KINDS[bit]);
            format!(" allockind(\"{}\")", kinds.collect::<Vec<_>>().join(","))
        }
        ("uwtable", ..) => " uwtable".into(),
        _ => return None,
    })
}

/// The text between an attribute's parentheses, which must not be able to leave them.
fn arguments(value: Attr) -> Fallible<&'static str> {
    let stays_inside = |text: &&str| {
        let depth = text.bytes().try_fold(0u32, |depth, byte| match byte {
            b'(' => Some(depth + 1),
            b')' => depth.checked_sub(1),
            _ => (byte.is_ascii_alphanumeric() || b" _,:-\"".contains(&byte)).then_some(depth),
        });
        let is_one_string = text.matches('"').count() == 2 && !text.contains('(');
        depth == Some(0) && (is_one_string || !text.contains('"'))
    };
    let text = value.as_str().filter(stays_inside);
    text.ok_or_else(|| format!("{value} cannot be the value of one of LLVM's attributes"))
}

fn write_memory(out: &mut String, effects: Attr) {
    let params = effects.params_of("llvm.memory_effects").unwrap_or_default();
    let access = |place| Attr::find_named(params, place).and_then(Attr::as_keyword);
    let other = access("other").unwrap_or("readwrite");
    put!(out, " memory({other}");
    for (place, word) in MEMORY_PLACES {
        if let Some(access) = access(place).filter(|&access| access != other) {
            put!(out, ", {word}: {access}");
        }
    }
    out.push(')');
}

pub(super) fn write_convention(out: &mut String, ir: &Ir, op: Op) {
    let name = if nvvm::is_kernel(ir, op) { Some("ptx_kernelcc") } else { op.case(ir, "CConv") };
    let known = llvm::CALLING_CONVENTIONS.iter().find(|known| Some(known.0) == name);
    if let Some((_, word)) = known.filter(|known| known.0 != "ccc") {
        put!(out, " {word}");
    }
}
