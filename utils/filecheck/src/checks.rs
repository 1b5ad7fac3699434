//! A check file, parsed and grouped as it is matched.

use std::mem;
use std::rc::Rc;

use crate::cursor::{Cursor, trim_blanks};
use crate::directive::{Directive, Finding, Kind, Prefixes};
use crate::pattern::Pattern;
use crate::report::Reporter;
use crate::text::Text;
use crate::variables::{Declarations, Values};
use crate::{Fault, Options};

pub(crate) struct Checks {
    pub(crate) steps: Vec<Step>,
    /// The variables of the command line.
    pub(crate) values: Values,
}

/// A check that matches in order, with the DAGs and NOTs ahead of it.
pub(crate) struct Step {
    pub(crate) unordered: Vec<Rc<Check>>,
    /// `None` is the end of the input.
    pub(crate) ordered: Option<Check>,
}

pub(crate) struct Check {
    pub(crate) name: String,
    pub(crate) kind: Kind,
    pub(crate) pattern: Pattern,
    /// Where the pattern is in the check file; `None` if it is on the command line.
    pub(crate) offset: Option<usize>,
}

impl Checks {
    pub(crate) fn read(
        file: &Text,
        options: &Options,
        reporter: &mut Reporter,
    ) -> Result<Self, Fault> {
        let prefixes = Prefixes::new(options)?;
        let mut declarations = Declarations::default();
        let values = Values::from_defines(&options.defines, &mut declarations)?;
        let implicit =
            options.implicit_check_not.iter().map(|text| Check::implicit(text, &mut declarations));
        let implicit: Vec<_> = implicit.collect::<Result<_, _>>()?;

        let mut unused = prefixes.checks.clone();
        let mut steps = Vec::new();
        let mut unordered = implicit.clone();
        for finding in prefixes.scan(&file.bytes)? {
            let directive = match finding {
                Finding::Directive(directive) => directive,
                Finding::Doubt(doubt) => {
                    reporter.warning(doubt);
                    continue;
                }
            };
            unused.retain(|&prefix| prefix != directive.prefix);
            let start = directive.pattern.start;
            let check = Check::new(directive, file, options, &mut declarations)?;
            match check.kind {
                Kind::Dag | Kind::Not => unordered.push(Rc::new(check)),
                Kind::Next | Kind::Same | Kind::Empty if steps.is_empty() => {
                    return Err(Fault::at(
                        start,
                        format!("{} has no match ahead of it to follow", check.name),
                    ));
                }
                _ => {
                    let unordered = mem::replace(&mut unordered, implicit.clone());
                    steps.push(Step { unordered, ordered: Some(check) });
                }
            }
        }
        if !unordered.is_empty() {
            steps.push(Step { unordered, ordered: None });
        }

        let allowed = if options.allow_unused_prefixes { prefixes.checks.len() - 1 } else { 0 };
        if unused.len() > allowed && (implicit.is_empty() || !options.check_prefixes.is_empty()) {
            let unused = unused.join(": or ");
            return Err(Fault::new(format!(
                "{} has no directive with the prefix {unused}:",
                file.name
            )));
        }
        Ok(Self { steps, values })
    }
}

impl Check {
    fn new(
        Directive { name, kind, is_literal, pattern: range, .. }: Directive,
        file: &Text,
        options: &Options,
        declarations: &mut Declarations,
    ) -> Result<Self, Fault> {
        let (mut text, mut offset) = (&file.bytes[range.clone()], range.start);
        if !(options.strict_whitespace && options.match_full_lines) {
            offset = range.end - Cursor(text).skip_blanks().0.len();
            text = trim_blanks(text);
        }
        declarations.line = Some(file.line_at(offset));
        let pattern = match kind {
            Kind::Empty if text.is_empty() => Pattern::empty_line(),
            Kind::Empty => return Err(Fault::at(offset, format!("{name} takes no pattern"))),
            _ if text.is_empty() => {
                return Err(Fault::at(offset, format!("{name} has no pattern")));
            }
            _ if is_literal => Pattern::literal(text),
            _ => {
                let pattern = Pattern::parse(text, offset, declarations)?;
                let is_whole_line = options.match_full_lines && kind != Kind::Not;
                if is_whole_line {
                    pattern.on_whole_line(options.strict_whitespace)
                } else {
                    pattern
                }
            }
        };
        if kind == Kind::Label && pattern.has_variables() {
            return Err(Fault::at(offset, format!("{name} can neither define nor use a variable")));
        }
        Ok(Self { name, kind, pattern, offset: Some(offset) })
    }

    fn implicit(text: &str, declarations: &mut Declarations) -> Result<Rc<Self>, Fault> {
        let name = format!("--implicit-check-not='{}'", text.escape_debug());
        let pattern = match text.trim_end_matches([' ', '\t']) {
            "" => Err(Fault::new("the pattern is empty")),
            text => Pattern::parse(text.as_bytes(), 0, declarations),
        };
        let pattern = pattern.map_err(|fault| Fault::new(format!("{name}: {}", fault.message)))?;
        Ok(Rc::new(Self { name, kind: Kind::Not, pattern, offset: None }))
    }
}
