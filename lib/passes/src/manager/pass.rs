//! The declaration of a pass.

use crate::{Context, Options, Report};
use oxide_ir::{Diagnostic, Ir, Module, Op};

/// What a pass left as it was, or why it failed.
pub type PassResult = Result<Preserved, Diagnostic>;

type InPlace = &'static (dyn Fn(&mut Ir, Op, &mut Context) -> PassResult + Sync);
type External = &'static (dyn Fn(&mut Module, &str) -> Result<Vec<Report>, Diagnostic> + Sync);
type Replacing = &'static (dyn Fn(&mut Module, &Options) -> Result<(), Diagnostic> + Sync);
type Expansion = &'static (dyn Fn(&Options) -> Result<String, String> + Sync);

#[derive(Clone, Copy)]
pub(crate) enum Run {
    InPlace(InPlace),
    Replacing(Replacing),
    Expansion(Expansion),
    External(External),
}

/// A named transform. Declare it as a `static`:
///
/// ```
/// use oxide_ir::{Ir, Op};
/// use oxide_passes::{Context, Pass, PassResult, Preserved};
///
/// static PASS: Pass = Pass::function("count", "Counts each function's ops.", &run);
///
/// fn run(ir: &mut Ir, function: Op, context: &mut Context) -> PassResult {
///     context.count("ops", function.descendants(ir).len());
///     Ok(Preserved::All)
/// }
/// ```
#[derive(Clone, Copy)]
#[non_exhaustive]
pub struct Pass {
    pub name: &'static str,
    pub summary: &'static str,
    pub scope: Scope,
    pub options: &'static [PassOption],
    pub(crate) run: Run,
    pub(crate) is_idempotent: bool,
}

/// What a pass is given.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Scope {
    /// Each function with a body, of any dialect. The pass changes nothing outside it.
    Function,
    /// The outermost module.
    Module,
}

/// What a pass did not change, and so which cached analyses still hold.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Preserved {
    /// The IR is as it was.
    All,
    /// Each region that remains has the same blocks and edges, so the same dominators and loops.
    Cfg,
    Nothing,
}

/// A setting of a pass, as in `inline{threshold=50}`.
#[derive(Clone, Copy)]
#[non_exhaustive]
pub struct PassOption {
    pub name: &'static str,
    pub summary: &'static str,
    pub default: &'static str,
    pub(crate) kind: OptionKind,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum OptionKind {
    Number,
    Flag,
    Text,
}

impl Pass {
    pub const fn function(name: &'static str, summary: &'static str, run: InPlace) -> Self {
        Self {
            name,
            summary,
            scope: Scope::Function,
            options: &[],
            run: Run::InPlace(run),
            is_idempotent: false,
        }
    }

    pub const fn module(name: &'static str, summary: &'static str, run: InPlace) -> Self {
        Self { scope: Scope::Module, ..Self::function(name, summary, run) }
    }

    /// A pass that runs elsewhere, as a plugin's does. `run` may replace the whole module. It is
    /// given a pipeline of this one pass, with the options as they were written.
    pub const fn external(
        name: &'static str,
        summary: &'static str,
        scope: Scope,
        run: External,
    ) -> Self {
        Self { name, summary, scope, options: &[], run: Run::External(run), is_idempotent: false }
    }

    /// A module pass that may put another module in the place of its own.
    #[doc(hidden)]
    pub const fn replacing(name: &'static str, summary: &'static str, run: Replacing) -> Self {
        let run = Run::Replacing(run);
        Self { name, summary, scope: Scope::Module, options: &[], run, is_idempotent: false }
    }

    /// A name for a list of passes, which `expand` writes from the options.
    #[doc(hidden)]
    pub const fn pipeline(name: &'static str, summary: &'static str, expand: Expansion) -> Self {
        let run = Run::Expansion(expand);
        Self { name, summary, scope: Scope::Module, options: &[], run, is_idempotent: false }
    }

    /// The passes that a [`Self::pipeline`] stands for, with its default options.
    #[doc(hidden)]
    pub fn expansion(&self) -> Option<String> {
        let Run::Expansion(expand) = self.run else { return None };
        expand(&Options::read(self, "").ok()?).ok()
    }

    #[must_use]
    pub const fn options(self, options: &'static [PassOption]) -> Self {
        Self { options, ..self }
    }

    /// Says that a second run changes nothing, so the pass is skipped until another makes a change.
    pub(crate) const fn idempotent(self) -> Self {
        Self { is_idempotent: true, ..self }
    }
}

impl PassOption {
    /// A whole number that is not negative, read with [`Context::number`].
    pub const fn number(name: &'static str, default: &'static str, summary: &'static str) -> Self {
        Self { name, summary, default, kind: OptionKind::Number }
    }

    /// Off unless it is named, and read with [`Context::flag`].
    pub const fn flag(name: &'static str, summary: &'static str) -> Self {
        Self { name, summary, default: "false", kind: OptionKind::Flag }
    }

    /// A word, read with [`Context::text`].
    pub const fn text(name: &'static str, default: &'static str, summary: &'static str) -> Self {
        Self { name, summary, default, kind: OptionKind::Text }
    }
}

impl Preserved {
    /// `self` if the pass changed anything, and otherwise [`Preserved::All`].
    #[must_use]
    pub fn if_changed(self, changed: bool) -> Self {
        if changed { self } else { Self::All }
    }
}
