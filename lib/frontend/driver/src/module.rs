//! Walks the calls from the kernels, breadth first, and gathers the module's text.

use std::cell::OnceCell;
use std::collections::{HashMap, HashSet};
use std::fmt::Write;
use std::rc::Rc;

use rustc_middle::ty::{Instance, InstanceKind, TyCtxt};
use rustc_public::CrateDef;
use rustc_public::rustc_internal::internal;
use rustc_span::def_id::DefId;
use rustc_span::{DUMMY_SP, RemapPathScopeComponents, Span, sym};

use crate::errors::{self, Site};
use crate::globals::Globals;
use crate::host_rules::{self, Refusal};
use crate::signature::{self, Signature};
use crate::text::{self, quote};
use crate::types::Types;
use crate::{body, foreign, kernels};

/// A function that has a body to translate.
#[derive(Clone)]
pub struct Function<'tcx> {
    pub instance: Instance<'tcx>,
    pub callee: Rc<Callee<'tcx>>,
    /// None for a kernel.
    pub reached_from: Option<Site>,
    /// A kernel's launch bounds, as attributes.
    pub bounds: Vec<String>,
}

/// What a call needs to know of a function.
pub struct Callee<'tcx> {
    pub symbol: Rc<str>,
    pub signature: Signature<'tcx>,
}

pub struct Module<'tcx> {
    pub tcx: TyCtxt<'tcx>,
    pub types: Types<'tcx>,
    pub globals: Globals,
    pub functions: Vec<Function<'tcx>>,
    /// What is being translated.
    pub site: Site,
    /// The spans that have an error already.
    pub rejected: HashSet<Span>,
    pub panic_messages: bool,
    /// A call of `panic_fmt`, if there is one.
    pub panic_fmt_site: Option<Site>,
    /// Whether any `fmt::Arguments` may be more than a literal, for which it needs the address of
    /// a function that takes a `Formatter`.
    formats_values: bool,
    translated: usize,
    callees: HashMap<Instance<'tcx>, Rc<Callee<'tcx>>>,
    foreign_callees: HashMap<String, Rc<Callee<'tcx>>>,
    exports: OnceCell<HashMap<&'tcx str, DefId>>,
    symbol_counts: HashMap<String, usize>,
    span_aliases: HashMap<Span, Rc<str>>,
    position_aliases: HashMap<String, Rc<str>>,
    location_text: String,
    function_text: String,
}

impl<'tcx> Module<'tcx> {
    pub fn new(tcx: TyCtxt<'tcx>, panic_messages: bool) -> Self {
        Module {
            tcx,
            types: Types::new(tcx),
            globals: Globals::default(),
            functions: Vec::new(),
            site: Site { function: 0, span: DUMMY_SP },
            rejected: HashSet::new(),
            panic_messages,
            panic_fmt_site: None,
            formats_values: false,
            translated: 0,
            callees: HashMap::new(),
            foreign_callees: HashMap::new(),
            exports: OnceCell::new(),
            symbol_counts: HashMap::new(),
            span_aliases: HashMap::new(),
            position_aliases: HashMap::new(),
            location_text: String::new(),
            function_text: String::new(),
        }
    }

    pub fn translate(mut self) -> String {
        for kernels::Kernel { symbol, instance, bounds } in kernels::find(self.tcx) {
            let signature = Signature::of(self.tcx, &self.types, instance);
            let callee = Rc::new(Callee { symbol: symbol.into(), signature });
            self.functions.push(Function { instance, callee, reached_from: None, bounds });
        }
        if !self.functions.is_empty() {
            self.keep_host_variables();
        }
        self.translate_pending();
        if let Some(site) = self.panic_fmt_site {
            self.site = site;
            let formatter = self.formats_values.then(|| self.panic_formatter()).flatten();
            let text = body::panic_fmt_function(&mut self, formatter);
            self.function_text += &text;
            self.translate_pending();
        }
        format!(
            "{}{}\"builtin.module\"() ({{\n^module:\n{}{}}}) : () -> ()\n",
            self.types.text, self.location_text, self.globals.text, self.function_text
        )
    }

    fn translate_pending(&mut self) {
        loop {
            if self.translated < self.functions.len() {
                let index = self.translated;
                self.translated += 1;
                let text = body::translate(self, index);
                self.function_text += &text;
            } else if !self.define_next_global() {
                return;
            }
        }
    }

    fn panic_formatter(&mut self) -> Option<Rc<str>> {
        let crates = rustc_public::find_crates("oxide_device");
        let mut functions = crates.iter().flat_map(|krate| krate.fn_defs());
        let found = functions.find_map(|function| {
            let id = internal(self.tcx, function.def_id());
            (self.tcx.item_name(id).as_str() == "format_arguments").then_some(id)
        });
        let Some(id) = found else {
            self.reject(Refusal::new(
                "format a panic's message with this version of `oxide_device`",
                "",
            ));
            return None;
        };
        self.function_address(Instance::mono(self.tcx, id))
    }

    /// Declares or queues a function. None, after an error, if a kernel cannot call it.
    pub fn callee(&mut self, instance: Instance<'tcx>) -> Option<Rc<Callee<'tcx>>> {
        if let Some(known) = self.callees.get(&instance) {
            return Some(known.clone());
        }
        let (tcx, id) = (self.tcx, instance.def_id());
        let callee = match tcx.is_foreign_item(id) {
            true => self.declare(instance),
            false => self.queue(instance),
        };
        match callee {
            Ok(callee) => {
                self.callees.insert(instance, callee.clone());
                Some(callee)
            }
            Err(refusal) => {
                self.reject(refusal);
                None
            }
        }
    }

    /// The symbol of a function whose address is taken.
    pub fn function_address(&mut self, instance: Instance<'tcx>) -> Option<Rc<str>> {
        let callee = self.callee(instance)?;
        self.formats_values |= callee.signature.arguments.iter().any(|argument| {
            let adt = argument.ty.peel_refs().ty_adt_def();
            adt.is_some_and(|adt| self.tcx.is_diagnostic_item(sym::Formatter, adt.did()))
        });
        Some(callee.symbol.clone())
    }

    fn queue(&mut self, instance: Instance<'tcx>) -> Result<Rc<Callee<'tcx>>, Refusal> {
        let (tcx, id) = (self.tcx, instance.def_id());
        if let InstanceKind::Item(_) = instance.def {
            if let Some(refusal) = foreign::refuse_system(tcx, id) {
                return Err(refusal);
            }
            if !tcx.is_mir_available(id) && !tcx.is_constructor(id) {
                let what = format!("call `{}`, whose MIR is missing", errors::path(tcx, id));
                return Err(Refusal::new(what, "build its crate with `-Zalways-encode-mir`"));
            }
            if !tcx.recursion_limit().value_within_limit(self.instances_in_chain(id)) {
                let what = format!("instantiate `{}` without end", errors::path(tcx, id));
                return Err(Refusal::new(what, ""));
            }
        }
        let signature = Signature::of(tcx, &self.types, instance);
        if signature.arguments.iter().any(|argument| argument.is_unsized()) {
            return Err(Refusal::new("pass an unsized value to a function", ""));
        }
        let callee = Rc::new(Callee { symbol: self.symbol(id), signature });
        let reached_from = Some(self.site);
        self.functions.push(Function {
            instance,
            callee: callee.clone(),
            reached_from,
            bounds: vec![],
        });
        Ok(callee)
    }

    fn instances_in_chain(&self, id: DefId) -> usize {
        let callers = |site: &Site| self.functions[site.function].reached_from;
        std::iter::successors(Some(self.site), callers)
            .filter(|site| self.functions[site.function].instance.def_id() == id)
            .count()
    }

    fn declare(&mut self, instance: Instance<'tcx>) -> Result<Rc<Callee<'tcx>>, Refusal> {
        let symbol = self.tcx.symbol_name(instance).name;
        if let Some(known) = self.foreign_callees.get(symbol) {
            return Ok(known.clone());
        }
        let is_device_call = symbol.starts_with("__oxide");
        let callee = if !is_device_call
            && let Some(id) = self.exported_as(symbol)
            && !self.tcx.is_static(id)
        {
            self.queue(Instance::mono(self.tcx, id))?
        } else if host_rules::is_supplied(symbol) {
            let mut kernels = self.functions.iter().take_while(|it| it.reached_from.is_none());
            let symbol = &match kernels.any(|kernel| *kernel.callee.symbol == *symbol) {
                true => host_rules::other_name(symbol)?,
                false => symbol.to_owned(),
            };
            let signature = Signature::of(self.tcx, &self.types, instance);
            let mut parameters = signature.parameters(&mut self.types);
            parameters.iter_mut().for_each(|parameter| parameter.attributes.clear());
            let header =
                signature::header(symbol, &parameters, signature.result_type(&mut self.types));
            let properties = format!("{header}, sym_visibility = \"private\"");
            writeln!(self.function_text, "  \"mir.func\"() <{{{properties}}}> ({{}}) : () -> ()")
                .unwrap();
            Rc::new(Callee { symbol: symbol.as_str().into(), signature })
        } else {
            return Err(Refusal::foreign_function(symbol));
        };
        self.foreign_callees.insert(symbol.to_owned(), callee.clone());
        Ok(callee)
    }

    /// The function or static that `#[no_mangle]` or `#[export_name]` gives that symbol.
    pub fn exported_as(&self, symbol: &str) -> Option<DefId> {
        self.exports
            .get_or_init(|| foreign::exported_symbols(self.tcx).collect())
            .get(symbol)
            .copied()
    }

    /// A fresh symbol, such as `range.next.2`. Its dot keeps it apart from kernels and C's names.
    pub fn symbol(&mut self, id: DefId) -> Rc<str> {
        let path = self.tcx.def_path(id);
        let named = path.data.iter().filter_map(|segment| segment.data.get_opt_name());
        let mut names = vec![self.tcx.crate_name(id.krate)];
        names.extend(named);
        let last = text::identifier(names.pop().unwrap().as_str());
        let parent = names.pop().map_or("crate".into(), |name| text::identifier(name.as_str()));
        let reserved =
            if matches!(parent.as_str(), "llvm" | "oxide" | "__oxide") { "_" } else { "" };
        let base = format!("{parent}{reserved}.{last}");
        let count = self.symbol_counts.entry(base.clone()).or_default();
        *count += 1;
        if *count == 1 { base.into() } else { format!("{base}.{count}").into() }
    }

    /// The file, line and column that `Location::caller` would give.
    pub fn position(&self, span: Span) -> (String, usize, usize) {
        let outermost = span.ctxt().outer_expn().expansion_cause().unwrap_or(span);
        let position = self.tcx.sess.source_map().lookup_char_pos(outermost.lo());
        let file = position.file.name.display(RemapPathScopeComponents::MACRO);
        (file.to_string_lossy().into_owned(), position.line, position.col_display + 1)
    }

    /// The alias of a span's location.
    pub fn location(&mut self, span: Span) -> Rc<str> {
        if let Some(known) = self.span_aliases.get(&span) {
            return known.clone();
        }
        let (file, line, column) = self.position(span);
        let next = self.position_aliases.len();
        let position = format!("{}:{line}:{column}", quote(&file));
        let alias = self.position_aliases.entry(position).or_insert_with_key(|position| {
            writeln!(self.location_text, "#loc{next} = loc({position})").unwrap();
            format!("#loc{next}").into()
        });
        self.span_aliases.insert(span, alias.clone());
        alias.clone()
    }
}
