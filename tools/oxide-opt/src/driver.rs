//! From the flags to the output: read, verify, run the passes, verify, print.

use crate::flags::Flags;
use crate::watch::Watcher;
use crate::{Opt, expected, graphviz, reference};
use oxide_cli::{Error, Result, diff, stderr_has_color, write_output, write_stderr};
use oxide_ir::{Diagnostic, Module, Registry, verify};
use oxide_parser::{ParseOptions, PrintOptions, Source, parse, print, render, reproducer_pipeline};
use oxide_passes::{Pipeline, Runner};
use std::path::Path;

pub(crate) fn run(mut opt: Opt, flags: &Flags) -> Result {
    for library in &flags.load_pass_plugin {
        opt = oxide_plugin::load(library, &opt.registry)?.into_iter().fold(opt, Opt::pass);
    }
    if flags.list_passes {
        return write_output(&flags.output, reference::passes(&opt.passes));
    }
    if flags.print_op_reference {
        return write_output(&flags.output, reference::ops(&opt.registry));
    }
    let mut pipeline = read_pipeline(&opt, flags, None)?;
    let input = oxide_cli::read_ir(&flags.input)?;
    if flags.run_reproducer {
        let missing = || Error::input(format!("{} records no pipeline to run", input.name));
        let recorded = reproducer_pipeline(&input.content).ok_or_else(missing)?;
        pipeline = read_pipeline(&opt, flags, Some(recorded))?;
    }
    let whole = Source::new(input.name, input.content);
    let parts = flags.text.split_input_file.then(|| whole.split());
    let parts = parts.as_deref().unwrap_or(std::slice::from_ref(&whole));

    let print = PrintOptions::default().generic(flags.text.print_op_generic);
    let print = print.local_scope(flags.text.print_local_scope);
    let mut watcher = Watcher::new(&flags.watch)
        .checking(&flags.check, print.locations(flags.text.print_locations));
    watcher.reproducer.replay_with(flags);
    let mut job = Job { registry: &opt.registry, flags, pipeline, watcher };
    let (mut outputs, mut failed) = (Vec::new(), false);
    for part in parts {
        let result = job.process(part);
        let mut diagnostics = std::mem::take(&mut job.watcher.diagnostics);
        let mut is_good = result.is_ok();
        outputs.push(result.map_err(|errors| diagnostics.extend(errors)).unwrap_or_default());
        if let Some(which) = flags.text.verify_diagnostics {
            diagnostics = expected::mismatches(part, &diagnostics, which);
            is_good = diagnostics.is_empty();
        }
        write_stderr(render(&diagnostics, &[&whole], stderr_has_color()));
        write_stderr(std::mem::take(&mut job.watcher.evidence));
        failed |= !is_good;
    }
    job.watcher.print_summaries();
    // A failure leaves a file as it was, while stdout still gets the parts that were good.
    if !failed || flags.output == Path::new("-") {
        let text = outputs.into_iter().reduce(|text, next| text + "// -----\n" + &next);
        write_output(&flags.output, text.unwrap_or_default())?;
    }
    if failed { Err(Error::reported()) } else { Ok(()) }
}

fn read_pipeline(opt: &Opt, flags: &Flags, recorded: Option<String>) -> Result<Pipeline> {
    let passes: Vec<String> = recorded.into_iter().chain(flags.passes.iter().cloned()).collect();
    let pipeline = flags.watch.pipeline(&passes, &opt.passes)?;
    // Otherwise the program would run once for each pass on each function.
    Ok(if flags.check.check_semantics { pipeline.flattened() } else { pipeline })
}

struct Job<'a> {
    registry: &'a Registry,
    flags: &'a Flags,
    pipeline: Pipeline,
    watcher: Watcher<'a>,
}

type Outcome<T> = std::result::Result<T, Vec<Diagnostic>>;

impl Job<'_> {
    fn process(&mut self, source: &Source) -> Outcome<String> {
        let (text, input) = (&self.flags.text, source.clone());
        self.watcher.start_on(move || Some(input.text().to_owned()));
        let options = self.parse_options();
        let mut module = self.watcher.timed("(read)", || parse(source, self.registry, options))?;
        let output = self.transform(&mut module).and_then(|()| self.print(&module));
        if !text.split_input_file {
            // The process is about to end, and freeing a large module takes as long as printing it.
            std::mem::forget(module);
        }
        output
    }

    fn parse_options(&self) -> ParseOptions {
        ParseOptions::default().allow_unregistered(self.flags.text.allow_unregistered_dialect)
    }

    fn verify_roundtrip(&self, Module { ir, root }: &Module) -> Outcome<()> {
        if !self.flags.text.verify_roundtrip {
            return Ok(());
        }
        let plain = PrintOptions::default();
        let (custom, generic) = (plain.locations(true), plain.generic(true).locations(true));
        // A custom form cannot say where an op that it implies came from.
        let meaning = plain.generic(true).inline_subscripts();
        for (form, options, whole) in [("custom", custom, meaning), ("generic", generic, generic)] {
            let wanted = print(ir, *root, whole);
            let text = Source::new(format!("<{form} form>"), print(ir, *root, options));
            let found = match parse(&text, self.registry, self.parse_options()) {
                Ok(module) if print(&module.ir, module.root, whole) == wanted => continue,
                Ok(module) => diff(&wanted, &print(&module.ir, module.root, whole), false),
                Err(errors) => render(&errors, &[&text], false),
            };
            let error = Diagnostic::error(
                root.loc(ir),
                format!("the IR does not read back from its {form} form"),
            );
            return Err(vec![error.with_note(oxide_ir::Loc::UNKNOWN, found)]);
        }
        Ok(())
    }

    fn transform(&mut self, module: &mut Module) -> Outcome<()> {
        self.watcher.timed("(verify)", || verify(&module.ir, module.root))?;
        self.verify_roundtrip(module)?;
        self.watcher.begin(module).map_err(|error| vec![error])?;
        if self.pipeline.is_empty() {
            return Ok(());
        }
        let runner = Runner::new(self.registry, &mut self.watcher);
        let runner = runner.verify_analyses(self.flags.check.verify_analyses);
        runner.run(&self.pipeline, module).map_err(|error| vec![error])?;
        let advice = "the passes made this invalid IR; --verify-each names the first that did";
        let blame = |error: Diagnostic| error.with_note(oxide_ir::Loc::UNKNOWN, advice);
        let verdict = self.watcher.timed("(verify)", || verify(&module.ir, module.root));
        verdict.map_err(|errors| errors.into_iter().map(blame).collect::<Vec<_>>())?;
        self.verify_roundtrip(module)
    }

    fn print(&mut self, module: &Module) -> Outcome<String> {
        let options = self.watcher.print_options;
        match &self.flags.text.print_cfg {
            Some(function) => graphviz::cfg(module, function, options).map_err(|error| vec![error]),
            None => Ok(self.watcher.timed("(print)", || print(&module.ir, module.root, options))),
        }
    }
}
