//! Metadata nodes, and the line tables that ops' locations become.

use super::constants::number;
use super::{Exporter, Fallible, identifier, items, put, quoted};
use crate::vocabulary::METADATA_FLAGS;
use oxide_dialects::llvm;
use oxide_ir::{Attr, AttrKind, Loc, Op, Position};
use oxide_passes::llvm_ir::frames;
use rustc_hash::FxHashMap;

/// A node's number.
type Id = usize;

#[derive(Default)]
pub(super) struct Metadata {
    definitions: String,
    count: usize,
    nodes: FxHashMap<Attr, Id>,
    /// The nodes that are told apart by their text.
    texts: FxHashMap<String, Id>,
    line_tables: bool,
    unit: Option<Id>,
    /// The current function's subprogram, file and debug locations.
    subprogram: Option<(Id, &'static str)>,
    locations: FxHashMap<Loc, Id>,
    /// For each file, the subprogram that stands for all functions inlined from it.
    inlined: FxHashMap<&'static str, Id>,
}

impl Metadata {
    pub(super) fn new(line_tables: bool) -> Self {
        Self { line_tables, ..Self::default() }
    }

    pub(super) fn definitions(&self) -> &str {
        &self.definitions
    }

    fn reserve(&mut self) -> Id {
        self.count += 1;
        self.count - 1
    }

    fn define(&mut self, text: &str) -> Id {
        let id = self.reserve();
        put!(self.definitions, "!{id} = {text}\n");
        id
    }

    fn shared(&mut self, text: String) -> Id {
        if let Some(&id) = self.texts.get(&text) {
            return id;
        }
        let id = self.define(&text);
        self.texts.insert(text, id);
        id
    }

    fn file(&mut self, name: &str) -> Id {
        // LLVM drops all debug information if a unit's file has no name.
        let name = if name.is_empty() { "<unknown>" } else { name };
        self.shared(format!("!DIFile(filename: {}, directory: \"\")", quoted(name)))
    }

    fn define_subprogram(&mut self, name: &str, file: &str, line: u32) -> Id {
        let file = self.file(file);
        let unit = self.unit.unwrap_or_else(|| {
            self.define(&format!(
                "distinct !DICompileUnit(language: DW_LANG_C, file: !{file}, \
                 emissionKind: DebugDirectivesOnly)"
            ))
        });
        self.unit = Some(unit);
        let ty = self.shared("!DISubroutineType(types: !{})".into());
        self.define(&format!(
            "distinct !DISubprogram(name: {}, file: !{file}, line: {line}, type: !{ty}, \
             spFlags: DISPFlagDefinition, unit: !{unit})",
            quoted(name)
        ))
    }

    /// Starts a function's line table, and gives its subprogram.
    pub(super) fn begin_function(&mut self, name: &str, loc: Loc) -> Option<Id> {
        self.line_tables.then(|| {
            let (file, line) = loc.position().map_or(("", 0), |at| (at.file, at.line));
            let id = self.define_subprogram(name, file, line);
            self.subprogram = Some((id, file));
            self.locations = FxHashMap::default();
            id
        })
    }

    /// The debug location for `loc` in the current function. Line 0 stands for an unknown one.
    fn location(&mut self, loc: Loc) -> Option<Id> {
        let (function, own_file) = self.subprogram?;
        if let Some(&id) = self.locations.get(&loc) {
            return Some(id);
        }
        let mut caller = None;
        for Position { file, line, column } in frames(loc) {
            let (scope, inlined_at) = match caller {
                Some(caller) => (self.inlined_from(file), format!(", inlinedAt: !{caller}")),
                None if file == own_file => (function, String::new()),
                None => {
                    let file = self.file(file);
                    let block = format!("(scope: !{function}, file: !{file}, discriminator: 0)");
                    (self.shared(format!("!DILexicalBlockFile{block}")), String::new())
                }
            };
            let column = u16::try_from(column).unwrap_or(0);
            caller = Some(self.shared(format!(
                "!DILocation(line: {line}, column: {column}, scope: !{scope}{inlined_at})"
            )));
        }
        let id = caller
            .unwrap_or_else(|| self.shared(format!("!DILocation(line: 0, scope: !{function})")));
        self.locations.insert(loc, id);
        Some(id)
    }

    fn inlined_from(&mut self, file: &'static str) -> Id {
        let known = self.inlined.get(file).copied();
        let id = known.unwrap_or_else(|| self.define_subprogram("inlined", file, 0));
        *self.inlined.entry(file).or_insert(id)
    }
}

impl Exporter<'_> {
    /// Writes an instruction's metadata and debug location, each after a comma.
    pub(super) fn instruction_metadata(&mut self, out: &mut String, op: Op) -> Fallible {
        let ir = self.ir;
        for (name, value) in op.attrs(ir).iter() {
            let (kind, node) = match name {
                "branch_weights" => {
                    let weights = value.as_ints().unwrap_or_default().iter();
                    let weights = weights.map(|&weight| Attr::i32(weight as i32));
                    ("prof", Attr::array([Attr::string(name)].into_iter().chain(weights)))
                }
                "dereferenceable" => {
                    let params = value.params_of("llvm.dereferenceable").unwrap_or_default();
                    let param = |name| Attr::find_named(params, name);
                    let bytes = param("bytes").and_then(Attr::as_i64).map(Attr::i64);
                    let or_null = param("mayBeNull").and_then(Attr::as_bool) == Some(true);
                    (if or_null { "dereferenceable_or_null" } else { name }, Attr::array(bytes))
                }
                _ => match METADATA_FLAGS.iter().find(|flag| flag.0 == name) {
                    Some(&(_, kind, one)) => (kind, Attr::array(one.then(|| Attr::i32(1)))),
                    None => continue,
                },
            };
            put!(out, ", !{kind} {}", self.node(node)?);
        }
        self.attached_metadata(out, op, ",")?;
        if let Some(id) = self.metadata.location(op.loc(ir)) {
            put!(out, ", !dbg !{id}");
        }
        Ok(())
    }

    /// Writes the entries of the op's `llvm.metadata`, each after `separator`.
    pub(super) fn attached_metadata(
        &mut self,
        out: &mut String,
        op: Op,
        separator: &str,
    ) -> Fallible {
        let Some(attached) = op.attr(self.ir, llvm::METADATA).and_then(Attr::as_dict) else {
            return Ok(());
        };
        for (kind, node) in attached.iter() {
            // A pass may have changed a branch's edges since they were weighed.
            let weights =
                || items(Some(node)).iter().filter(|item| item.as_int().is_some()).count();
            let edges = op.num_successors(self.ir);
            if kind != "prof" || edges == 0 || edges == weights() {
                put!(out, "{separator} !{} {}", kind_name(kind), self.node(node)?);
            }
        }
        Ok(())
    }

    /// The module's named metadata, with what the line tables need.
    pub(super) fn named_metadata(&mut self, root: Op) -> Fallible<String> {
        let named = root.attr(self.ir, llvm::METADATA).and_then(Attr::as_dict);
        let mut named = named.unwrap_or_default();
        let mut text = String::from("\n");
        let mut flags =
            [items(named.get("llvm.module.flags")), &super::module_level::flags(self.ir, root)]
                .concat();
        if let Some(unit) = self.metadata.unit {
            flags.push(Attr::array([
                Attr::i32(2),
                Attr::string("Debug Info Version"),
                Attr::i32(3),
            ]));
            put!(text, "!llvm.dbg.cu = !{{!{unit}}}\n");
        }
        if !flags.is_empty() {
            named = named.with("llvm.module.flags", Attr::array(flags));
        }
        for (name, nodes) in named.iter() {
            let nodes = items(Some(nodes)).iter().map(|&node| self.node(node));
            let nodes = nodes.collect::<Fallible<Vec<_>>>()?;
            put!(text, "!{} = !{{{}}}\n", kind_name(name), nodes.join(", "));
        }
        Ok(text)
    }

    /// A node, or anything that a node can hold. See [`llvm::METADATA`].
    pub(super) fn node(&mut self, node: Attr) -> Fallible<String> {
        if let Some(id) = self.metadata.nodes.get(&node) {
            return Ok(format!("!{id}"));
        }
        let misfit = || format!("{node} is not metadata");
        let (operands, distinct) = match node.kind() {
            AttrKind::Array(operands) => (&operands[..], None),
            AttrKind::Dict(dict) => (items(dict.get("operands")), Some(dict.without("operands"))),
            AttrKind::Unit => return Ok("null".into()),
            AttrKind::String(bytes) => return Ok(format!("!{}", quoted(bytes))),
            AttrKind::Symbol { root, .. } => {
                let Some(symbol) = self.symbols.get(root) else { return Ok("null".into()) };
                let ty = self.types.text(llvm::address_type(self.ir, symbol))?;
                return Ok(format!("{ty} {}", identifier('@', root)));
            }
            _ => {
                let ty = node.ty().ok_or_else(misfit)?;
                return Ok(format!(
                    "{} {}",
                    self.types.text(ty)?,
                    number(node, ty).ok_or_else(misfit)?
                ));
            }
        };
        let id = self.metadata.reserve();
        let operands = operands.iter().map(|&operand| match operand.as_dict() {
            Some(dict) if Some(dict) == distinct => Ok(format!("!{id}")),
            _ => self.node(operand),
        });
        let operands = operands.collect::<Fallible<Vec<_>>>()?.join(", ");
        let word = if distinct.is_some() { "distinct " } else { "" };
        put!(self.metadata.definitions, "!{id} = {word}!{{{operands}}}\n");
        self.metadata.nodes.insert(node, id);
        Ok(format!("!{id}"))
    }
}

fn kind_name(name: &str) -> String {
    let mut text = String::new();
    for (position, byte) in name.bytes().enumerate() {
        let is_plain = byte.is_ascii_alphabetic() || (position > 0 && byte.is_ascii_digit());
        match is_plain || b"-$._".contains(&byte) {
            true => text.push(byte.into()),
            false => put!(text, "\\{byte:02X}"),
        }
    }
    text
}
