//! The declarations and strings that patterns add to a module.

use oxide_dialects::llvm::{self, build};
use oxide_ir::{
    Attr, Block, Builder, Diagnostic, Dict, Ir, Loc, Op, SymbolTable, Type, TypeKind, intern,
};
use rustc_hash::FxHashMap;
use std::collections::BTreeMap;

/// `(file, file length, line, column, message, message length)`, which does not return.
pub(super) const PANIC: &str = "__oxide_panic";

#[derive(Default)]
pub(super) struct Symbols {
    table: SymbolTable,
    body: Option<Block>,
    strings: FxHashMap<Attr, &'static str>,
    /// Added at the end, when the module's own functions have LLVM types to compare with.
    wanted: BTreeMap<&'static str, Vec<Declaration>>,
    /// The format of the message, once the module is to define [`PANIC`].
    panic_format: Option<&'static str>,
}

struct Declaration {
    ty: Type,
    attrs: Dict,
    loc: Loc,
}

impl Symbols {
    pub(crate) fn new(ir: &Ir, module: Op) -> Self {
        let body = module.region(ir, 0).entry(ir);
        Self { table: SymbolTable::new(ir, module), body, ..Self::default() }
    }

    pub(crate) fn get(&self, name: &str) -> Option<Op> {
        self.table.get(name)
    }

    pub(crate) fn declare(&mut self, name: &str, ty: Type, attrs: Dict, loc: Loc) {
        let declarations = self.wanted.entry(intern(name)).or_default();
        if declarations.iter().all(|known| known.ty != ty) {
            declarations.push(Declaration { ty, attrs, loc });
        }
    }

    pub(crate) fn declare_panic(&mut self, loc: Loc) {
        let (text, number) = ([Type::ptr(), Type::i64()], [Type::i32(); 2]);
        let ty = build::function_type([text, number, text].concat(), None);
        let attrs = Dict::default().with("passthrough", build::passthrough(&["noreturn", "cold"]));
        self.declare(PANIC, ty, attrs, loc);
    }

    pub(crate) fn define_panic(&mut self, ir: &mut Ir, loc: Loc) {
        if self.panic_format.is_none() {
            self.panic_format = Some(self.string(ir, b"%.*s:%d:%d: %.*s\n"));
            self.declare("dprintf", dprintf_type(), Dict::default(), loc);
            self.declare("abort", build::function_type([], None), Dict::default(), loc);
        }
    }

    /// The name of a constant that holds `bytes` and then a zero.
    pub(crate) fn string(&mut self, ir: &mut Ir, bytes: &[u8]) -> &'static str {
        let value = Attr::string([bytes, &[0]].concat());
        self.strings.entry(value).or_insert_with(|| {
            let name = self.table.fresh_name("__oxide_string");
            let ty = Type::array(bytes.len() as u64 + 1, Type::i8());
            let body = self.body.expect("only lower-to-llvm makes strings");
            let global = (build::global(name, ty, "private", 0).attr("value", value))
                .attr("constant", Attr::unit())
                .build(&mut Builder::at_start(ir, body, Loc::UNKNOWN));
            self.table.insert(ir, global);
            name
        })
    }

    pub(crate) fn add_global(
        &mut self,
        ir: &mut Ir,
        name: &str,
        make: impl FnOnce(&mut Builder) -> Op,
    ) {
        if let (None, Some(body)) = (self.get(name), self.body) {
            let global = make(&mut Builder::at_start(ir, body, Loc::UNKNOWN));
            self.table.insert(ir, global);
        }
    }

    /// Adds the declarations that the module lacks.
    pub(crate) fn finish(self, ir: &mut Ir, module: Op) -> Result<(), Diagnostic> {
        let Some(body) = self.body else { return Ok(()) };
        let mut table = SymbolTable::new(ir, module);
        for (name, declarations) in self.wanted.into_iter().rev() {
            for Declaration { ty, attrs, loc } in declarations {
                let function = table.get(name).unwrap_or_else(|| {
                    let builder = &mut Builder::at_start(ir, body, Loc::UNKNOWN);
                    build::function(name, ty).attrs(attrs).build(builder)
                });
                table.insert(ir, function);
                if function.attr(ir, "function_type") != Some(ty.into()) {
                    let message = format!("lowering this needs '{name}' to be a '{ty}'");
                    let error = Diagnostic::error(loc, message);
                    return Err(error.with_note(function.loc(ir), "but it is something else"));
                }
            }
        }
        if let Some((format, panic)) = self.panic_format.zip(table.get(PANIC)) {
            give_fallback_body(ir, panic, format);
        }
        Ok(())
    }
}

/// A weak body that prints the message and aborts. Oxide's own back ends put theirs in its place.
fn give_fallback_body(ir: &mut Ir, panic: Op, format: &str) {
    let region = panic.region(ir, 0);
    if region.entry(ir).is_some() {
        return;
    }
    panic.set_attr(ir, "linkage", Attr::dialect("llvm.linkage", [Attr::keyword("weak")]));
    let inputs = panic.signature(ir).unwrap_or_default().0;
    let entry = region.add_block(ir, inputs);
    let [file, file_len, line, column, message, len] =
        [0, 1, 2, 3, 4, 5].map(|i| entry.argument(ir, i));
    let b = &mut Builder::at_end(ir, entry, Loc::UNKNOWN);
    let [file_len, len] = [file_len, len].map(|len| build::resize(b, len, Type::i32(), false));
    let (stderr, format) = (build::int(b, Type::i32(), 2), build::address_of(b, format, 0));
    let arguments = [stderr, format, file_len, file, line, column, len, message];
    let print = build::call("dprintf", &arguments, Some(Type::i32()));
    print.attr("var_callee_type", dprintf_type()).build(b);
    build::call("abort", &[], None).build(b);
    llvm::UNREACHABLE.with([]).build(b);
}

fn dprintf_type() -> Type {
    let (inputs, result) = (vec![Type::i32(), Type::ptr()], Some(Type::i32()));
    Type::new(TypeKind::LlvmFunction { inputs, result, variadic: true })
}
