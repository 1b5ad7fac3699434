//! Takes an instruction's name apart. As in ptxas, order matters only among modifiers of one kind.

use super::UnitSpace;

/// Modifiers that came after `sm_90a`, up to any `::`.
const LATER: &[&str] = &[
    "kind",
    "block_scale",
    "scale_vec",
    "e3m2",
    "e2m3",
    "e2m1",
    "m16n16",
    "m8n16",
    "m16n8",
    "cta_group",
    "cp_mask",
    "mmio",
    "swizzle_atomicity",
];

/// The modifiers that have not been taken yet.
pub(super) struct Modifiers<'a>(Vec<&'a str>);

impl<'a> Modifiers<'a> {
    /// The opcode and its modifiers.
    pub(super) fn split(name: &'a str) -> Result<(&'a str, Self), String> {
        let mut parts = name.split('.');
        let opcode = parts.next().unwrap_or_default();
        for modifier in parts.clone() {
            let (stem, variant) = modifier.split_once("::").unwrap_or((modifier, ""));
            if stem == "sp" {
                return Err("is not supported: it is for sparse matrices".into());
            }
            if LATER.contains(&stem) || (["tile", "im2col"].contains(&stem) && !variant.is_empty())
            {
                return Err(format!("is not supported: .{modifier} is for sm_100 and later"));
            }
        }
        Ok((opcode, Self(parts.collect())))
    }

    /// Takes the first modifier that `parse` accepts.
    pub(super) fn take<T>(&mut self, parse: impl Fn(&'a str) -> Option<T>) -> Option<T> {
        let (index, value) =
            self.0.iter().enumerate().find_map(|(index, name)| Some((index, parse(name)?)))?;
        self.0.remove(index);
        Some(value)
    }

    /// Takes one of `names`, if there is one.
    pub(super) fn any(&mut self, names: &[&str]) -> Option<&'a str> {
        self.take(|name| names.contains(&name).then_some(name))
    }

    pub(super) fn flag(&mut self, name: &str) -> bool {
        self.any(&[name]).is_some()
    }

    /// Takes one of `names`, which there must be.
    pub(super) fn name(&mut self, names: &[&str]) -> Result<&'a str, String> {
        self.any(names).ok_or_else(|| missing(names))
    }

    /// Takes each of `names`.
    pub(super) fn require(&mut self, names: &[&str]) -> Result<(), String> {
        names.iter().try_for_each(|name| self.name(&[name]).map(drop))
    }

    /// Takes one of the table's names, which there must be, and gives its value.
    pub(super) fn one_of<T: Copy>(&mut self, table: &[(&str, T)]) -> Result<T, String> {
        self.take(|name| Some(table.iter().find(|entry| entry.0 == name)?.1))
            .ok_or_else(|| missing(&table.iter().map(|entry| entry.0).collect::<Vec<_>>()))
    }

    /// Takes one of the `allowed` state spaces, if there is one.
    pub(super) fn space(&mut self, allowed: &[UnitSpace]) -> UnitSpace {
        let parse = |name| match name {
            "global" => Some(UnitSpace::Global),
            "shared" | "shared::cta" => Some(UnitSpace::Shared),
            "shared::cluster" => Some(UnitSpace::Cluster),
            _ => None,
        };
        self.take(|name| parse(name).filter(|space| allowed.contains(space)))
            .unwrap_or(UnitSpace::Generic)
    }

    pub(super) fn finish(self) -> Result<(), String> {
        self.0.first().map_or(Ok(()), |name| Err(format!("unexpected modifier .{name}")))
    }
}

fn missing(names: &[&str]) -> String {
    format!("needs .{}", names.join(" or ."))
}
