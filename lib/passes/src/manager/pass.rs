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
    pub(crate) fits_in_functions: bool,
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
    /// A number, or -1 for none.
    Limit,
    Flag,
    Text,
    Choice(&'static [&'static str]),
}

impl Pass {
    const fn new(name: &'static str, summary: &'static str, scope: Scope, run: Run) -> Self {
        Self {
            name,
            summary,
            scope,
            options: &[],
            run,
            is_idempotent: false,
            fits_in_functions: false,
        }
    }

    pub const fn function(name: &'static str, summary: &'static str, run: InPlace) -> Self {
        Self::new(name, summary, Scope::Function, Run::InPlace(run))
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
        Self::new(name, summary, scope, Run::External(run))
    }

    /// A module pass that may put another module in the place of its own.
    #[doc(hidden)]
    pub const fn replacing(name: &'static str, summary: &'static str, run: Replacing) -> Self {
        Self::new(name, summary, Scope::Module, Run::Replacing(run))
    }

    /// A name for a list of passes, which `expand` writes from the options.
    #[doc(hidden)]
    pub const fn pipeline(name: &'static str, summary: &'static str, expand: Expansion) -> Self {
        Self::new(name, summary, Scope::Module, Run::Expansion(expand))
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

    /// Lets a module pass go inside `func(…)`. It must then keep to [`Context::chosen`].
    pub(crate) const fn within_functions(self) -> Self {
        Self { fits_in_functions: true, ..self }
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

    /// A number, or -1 for the greatest, read with [`Context::number`].
    pub(crate) const fn limit(
        name: &'static str,
        default: &'static str,
        summary: &'static str,
    ) -> Self {
        Self { name, summary, default, kind: OptionKind::Limit }
    }

    /// For a flag that holds unless it is set to false.
    pub(crate) const fn on_by_default(self) -> Self {
        Self { default: "true", ..self }
    }

    /// One of `words`, by default the first, read with [`Context::text`].
    pub(crate) const fn choice(
        name: &'static str,
        words: &'static [&'static str],
        summary: &'static str,
    ) -> Self {
        Self { name, summary, default: words[0], kind: OptionKind::Choice(words) }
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
