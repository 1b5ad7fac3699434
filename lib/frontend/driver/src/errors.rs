//! Reports what a kernel cannot do at the user's own line, with the calls that lead there.

use rustc_middle::ty::print::with_no_trimmed_paths;
use rustc_middle::ty::{Instance, TyCtxt};
use rustc_span::Span;
use rustc_span::def_id::DefId;

use crate::host_rules::Refusal;
use crate::module::Module;

/// A point in a function, and through `Function::reached_from`, the calls before it.
#[derive(Clone, Copy)]
pub struct Site {
    /// An index into the module's functions.
    pub function: usize,
    /// In that function's own source, even where rustc has inlined another.
    pub span: Span,
}

/// Library frames past this many are not listed.
const MOST_LIBRARY_CALLS: usize = 8;

pub fn path(tcx: TyCtxt<'_>, definition: DefId) -> String {
    with_no_trimmed_paths!(tcx.def_path_str(definition))
}

impl<'tcx> Module<'tcx> {
    /// Reports, at the current site, what a kernel cannot do. Translation goes on, to find other
    /// errors, but its text is not used.
    pub fn reject(&mut self, Refusal { what, help }: Refusal) {
        let tcx = self.tcx;
        let mut chain: Vec<(Instance<'tcx>, Span)> = Vec::new();
        let mut site = Some(self.site);
        while let Some(Site { function, span }) = site {
            chain.push((self.functions[function].instance, span.source_callsite()));
            site = self.functions[function].reached_from;
        }
        chain.reverse();
        chain.dedup_by_key(|(caller, span)| (caller.def_id(), *span));
        let is_users = |(caller, _): &(Instance, Span)| {
            let id = caller.def_id();
            id.is_local() && !tcx.def_span(id).in_external_macro(tcx.sess.source_map())
        };
        let users = chain.iter().rposition(is_users).unwrap_or(0);
        if !self.rejected.insert(chain[users].1) {
            return;
        }
        let name = |index: usize| path(tcx, chain[index].0.def_id());
        let mut error =
            tcx.dcx().struct_span_err(chain[users].1, format!("a kernel cannot {what}"));
        for index in (0..users).rev().filter(|&index| is_users(&chain[index])) {
            let note = format!("`{}` reaches `{}` here", name(index), name(index + 1));
            error.span_note(chain[index].1, note);
        }
        let listed = chain.len().min(users + 1 + MOST_LIBRARY_CALLS);
        let mut calls: Vec<String> =
            (0..listed).map(|index| format!("`{}`", name(index))).collect();
        calls.extend((listed < chain.len()).then(|| "...".to_owned()));
        error.note(format!("the calls from the kernel: {}", calls.join(" -> ")));
        if !help.is_empty() {
            error.help(help);
        }
        error.emit();
    }
}
