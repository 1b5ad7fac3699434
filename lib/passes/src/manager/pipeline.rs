//! Reading a pipeline, such as `func(mem2reg,cse),inline{threshold=50}`.
//!
//! ```text
//! list  = [item {"," item}]
//! item  = preset | pass ["{" {key ["=" value]} "}"] | anchor "(" list ")"
//! ```

use super::options::closing_brace;
use super::pass::Run;
use crate::{Options, PRESETS, Pass, Scope};
use std::fmt;

/// The deepest nesting of brackets.
const MAX_DEPTH: usize = 32;

/// Passes in order, with their options. [`Runner`](crate::Runner) runs it.
#[derive(Clone, Default)]
pub struct Pipeline {
    pub(super) steps: Vec<Step>,
}

#[derive(Clone)]
pub(super) enum Step {
    /// One pass over the whole module.
    Whole(Configured),
    /// Function passes, all of which run on one function before the next.
    EachFunction(Vec<Configured>),
}

#[derive(Clone)]
pub(super) struct Configured {
    pub pass: &'static Pass,
    pub options: Options,
    /// The options as written, without their braces.
    written: String,
    /// The one kind of function to run on, as in `llvm.func(…)`. For a module pass, also `func`.
    pub only: Option<String>,
    /// The kind of module to run on in place of the outermost, as in `gpu.module(…)`.
    pub inside: Option<String>,
}

/// Why a pipeline's text could not be read.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct PipelineError(String);

impl Pipeline {
    /// Reads `text`, whose passes are among `known`. Of two with one name, the later is used.
    pub fn parse(text: &str, known: &[&'static Pass]) -> Result<Self, PipelineError> {
        let mut reader = Reader { rest: text, known, depth: 0 };
        reader.whole(None).map(|steps| Self { steps }).map_err(PipelineError)
    }

    /// The same passes, each run over the whole module before the next begins.
    #[must_use]
    pub fn flattened(self) -> Self {
        Self {
            steps: self.steps.into_iter().flat_map(Step::into_passes).map(Step::Whole).collect(),
        }
    }

    pub fn is_empty(&self) -> bool {
        self.steps.is_empty()
    }
}

impl Step {
    fn passes_mut(&mut self) -> &mut [Configured] {
        match self {
            Self::Whole(only) => std::slice::from_mut(only),
            Self::EachFunction(passes) => passes,
        }
    }

    fn into_passes(self) -> Vec<Configured> {
        match self {
            Self::Whole(only) => vec![only],
            Self::EachFunction(passes) => passes,
        }
    }
}

/// Inside `anchor(…)`: the anchor.
type Within<'a> = Option<&'a str>;

struct Reader<'a> {
    rest: &'a str,
    known: &'a [&'static Pass],
    depth: usize,
}

impl<'a> Reader<'a> {
    fn take(&mut self, mark: char) -> bool {
        self.rest = self.rest.trim_start();
        self.rest.strip_prefix(mark).map(|rest| self.rest = rest).is_some()
    }

    fn expected(&self, what: &str) -> String {
        match self.rest {
            "" => format!("expected {what} at the end of the pipeline"),
            rest => format!("expected {what} in the pipeline, at '{rest}'"),
        }
    }

    fn whole(&mut self, within: Within) -> Result<Vec<Step>, String> {
        let steps = self.list(within)?;
        if self.rest.is_empty() { Ok(steps) } else { Err(self.expected("','")) }
    }

    fn list(&mut self, within: Within) -> Result<Vec<Step>, String> {
        self.rest = self.rest.trim_start();
        if self.rest.is_empty() || self.rest.starts_with(')') {
            return Ok(Vec::new());
        }
        let mut steps = self.item(within)?;
        while self.take(',') {
            steps.extend(self.item(within)?);
        }
        Ok(steps)
    }

    fn item(&mut self, within: Within) -> Result<Vec<Step>, String> {
        let text = self.rest.trim_start();
        let end = text.find(|c: char| ",(){}".contains(c) || c.is_whitespace());
        let name;
        (name, self.rest) = text.split_at(end.unwrap_or(text.len()));
        if name.is_empty() {
            return Err(self.expected("the name of a pass"));
        }
        if self.take('(') {
            return self.nested(name, within);
        }
        if let Some((_, text)) = PRESETS.iter().find(|preset| preset.0 == name) {
            if self.take('{') {
                return Err(format!("'{name}' has no options"));
            }
            return Reader { rest: text, ..*self }.whole(within);
        }
        let Some(&pass) = self.known.iter().rfind(|pass| pass.name == name) else {
            let names = self.known.iter().map(|pass| pass.name);
            let hint = suggestion(name, names.chain(PRESETS.iter().map(|preset| preset.0)));
            return Err(format!("unknown pass '{name}'{hint}"));
        };
        if let (Some(anchor), Scope::Module, false) = (within, pass.scope, pass.fits_in_functions) {
            return Err(format!("'{name}' is a module pass, so it cannot go inside '{anchor}(…)'"));
        }
        let mut written = "";
        if self.take('{') {
            let unclosed = || format!("the options of '{name}' lack their closing '}}'");
            let end = closing_brace(self.rest).ok_or_else(unclosed)?;
            (written, self.rest) = (&self.rest[..end], &self.rest[end + 1..]);
        }
        let only = within
            .filter(|anchor| anchor.contains('.') || pass.scope == Scope::Module)
            .map(str::to_owned);
        let options = match pass.run {
            Run::External(_) => Options::default(),
            _ => Options::read(pass, written)?,
        };
        if let Run::Expansion(expand) = pass.run {
            let text = expand(&options).map_err(|why| format!("'{name}': {why}"))?;
            return Reader { rest: &text, known: self.known, depth: self.depth }.whole(None);
        }
        let (written, inside) = (written.to_owned(), None);
        Ok(vec![Step::Whole(Configured { pass, options, written, only, inside })])
    }

    fn nested(&mut self, anchor: &'a str, within: Within) -> Result<Vec<Step>, String> {
        // `any` stands for whatever the passes inside it run on.
        let anchor = if anchor == "any" { within.unwrap_or("module") } else { anchor };
        let is_outermost = matches!(anchor, "module" | "builtin.module");
        let is_module = is_outermost || anchor.ends_with(".module");
        if !is_module && !matches!(anchor, "func" | "function") && !anchor.ends_with(".func") {
            return Err(format!("cannot nest passes in '{anchor}': use 'func(…)' or 'module(…)'"));
        }
        if let (true, Some(outer)) = (is_module, within) {
            return Err(format!("'{anchor}(…)' cannot go inside '{outer}(…)'"));
        }
        self.depth += 1;
        if self.depth > MAX_DEPTH {
            return Err(format!("the pipeline is nested more than {MAX_DEPTH} deep"));
        }
        let narrowest = within.filter(|outer| outer.contains('.')).unwrap_or(anchor);
        let mut steps = self.list((!is_module).then_some(narrowest))?;
        self.depth -= 1;
        if !self.take(')') {
            return Err(self.expected("',' or ')'"));
        }
        if is_module {
            for step in steps.iter_mut().flat_map(Step::passes_mut).filter(|_| !is_outermost) {
                if !matches!(step.pass.run, Run::InPlace(_)) {
                    let name = step.pass.name;
                    return Err(format!(
                        "'{name}' takes the whole module, so it cannot go inside '{anchor}(…)'"
                    ));
                }
                step.inside.get_or_insert_with(|| anchor.to_owned());
            }
            return Ok(steps);
        }
        // An external pass or a module pass takes the whole module at once, so it ends a group.
        let mut groups = Vec::new();
        for next in steps.into_iter().flat_map(Step::into_passes) {
            match (next.pass.run, groups.last_mut()) {
                (Run::External(_), _) => groups.push(Step::Whole(next)),
                _ if next.pass.scope == Scope::Module => groups.push(Step::Whole(next)),
                (_, Some(Step::EachFunction(group))) => group.push(next),
                _ => groups.push(Step::EachFunction(vec![next])),
            }
        }
        Ok(groups)
    }
}

pub(super) fn suggestion<'a>(wrong: &str, names: impl Iterator<Item = &'a str>) -> String {
    let scored = names.map(|name| (strsim::jaro_winkler(wrong, name), name));
    let best = scored.filter(|scored| scored.0 > 0.75).max_by(|a, b| a.0.total_cmp(&b.0));
    best.map(|(_, name)| format!("; did you mean '{name}'?")).unwrap_or_default()
}

impl Configured {
    /// As a pipeline of this one pass, in the one form that plugins are promised.
    pub(super) fn for_plugin(&self) -> String {
        let anchor = self.only.as_deref().unwrap_or("module");
        format!("{anchor}({}{{{}}})", self.pass.name, self.written)
    }
}

impl fmt::Display for Configured {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let name = self.pass.name;
        let pass = match self.written.as_str() {
            "" => name.to_owned(),
            options => format!("{name}{{{options}}}"),
        };
        match &self.only {
            Some(anchor) => write!(f, "{anchor}({pass})"),
            None => f.write_str(&pass),
        }
    }
}

impl fmt::Display for Step {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (text, inside) = match self {
            Self::Whole(only) => (only.to_string(), &only.inside),
            Self::EachFunction(group) => {
                let passes: Vec<String> = group.iter().map(ToString::to_string).collect();
                (format!("func({})", passes.join(",")), &group[0].inside)
            }
        };
        match inside {
            Some(anchor) => write!(f, "{anchor}({text})"),
            None => f.write_str(&text),
        }
    }
}

impl fmt::Display for PipelineError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

impl std::error::Error for PipelineError {}
