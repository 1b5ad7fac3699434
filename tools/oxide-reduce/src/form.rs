//! Reading a candidate, and printing it in a way that the script accepts.

use crate::script::Script;
use oxide_cli::{Error, Result, stderr_has_color};
use oxide_ir::{Module, Registry, verify};
use oxide_parser::{
    ParseOptions, PrintOptions, Source, parse, print, render, reproducer_footer,
    reproducer_pipeline,
};

pub(crate) struct Reader<'a> {
    pub registry: &'a Registry,
    pub options: ParseOptions,
}

impl Reader<'_> {
    /// A verified module.
    pub(crate) fn read(&self, source: &Source) -> Result<Module> {
        parse(source, self.registry, self.options)
            .and_then(|module| verify(&module.ir, module.root).map(|()| module))
            .map_err(|errors| Error::rendered(render(&errors, &[source], stderr_has_color())))
    }
}

/// How every candidate is printed.
pub(crate) struct Form {
    /// The comments that open the input, such as `RUN:` lines.
    header: String,
    options: PrintOptions,
    /// A reproducer's pipeline.
    footer: String,
}

impl Form {
    /// The plainest form in which the script still finds the input interesting.
    pub(crate) fn choose(source: &Source, module: &Module, script: &mut Script) -> Result<Self> {
        let is_comment = |line: &&str| line.trim().is_empty() || line.trim().starts_with("//");
        let comments: String = source.text().split_inclusive('\n').take_while(is_comment).collect();
        let footer = reproducer_pipeline(source.text()).map(|it| reproducer_footer(&it));
        for (locations, generic) in [(false, false), (false, true), (true, false), (true, true)] {
            for header in ["", &comments] {
                let form = Self {
                    header: header.to_owned(),
                    options: PrintOptions::default().generic(generic).locations(locations),
                    footer: footer.clone().unwrap_or_default(),
                };
                if script.accepts(&form.print(module))? {
                    return Ok(form);
                }
            }
        }
        Err(Error::input(format!(
            "{} is interesting, but not as oxide-opt prints it; does the script rely on a comment, \
             a value's name or a line's number?",
            source.name()
        )))
    }

    pub(crate) fn print(&self, module: &Module) -> String {
        format!("{}{}{}", self.header, print(&module.ir, module.root, self.options), self.footer)
    }
}
