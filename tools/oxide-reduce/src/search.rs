//! Delta debugging: each edit is tried at all its sites at once, then at halves of them, and so on
//! down to single sites. The edits are repeated until none makes the IR smaller.

use crate::Flags;
use crate::edits::{EDITS, Edit, Editor};
use crate::form::{Form, Reader};
use crate::script::Script;
use oxide_cli::{Result, write_output, write_stderr};
use oxide_ir::{Module, Traits, verify};
use oxide_parser::Source;
use std::ops::Range;
use std::time::Instant;

pub(crate) struct Search<'a> {
    reader: Reader<'a>,
    form: Form,
    script: Script,
    flags: &'a Flags,
    best: Source,
    size: Size,
    started: Instant,
}

/// A candidate must be smaller in this order, so the search ends.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
struct Size {
    computing_ops: usize,
    edges: usize,
    constants: usize,
    /// The operands and results of the other ops, and block arguments.
    values: usize,
    bytes: usize,
}

impl Size {
    fn of(Module { ir, root }: &Module, text: &str) -> Self {
        let mut size = Self { bytes: text.len(), ..Self::default() };
        root.walk(ir, &mut |op| {
            if op.has(ir, Traits::CONSTANT) {
                size.constants += 1;
                return;
            }
            let blocks = op.regions(ir).into_iter().flat_map(|region| region.blocks(ir));
            let arguments: usize = blocks.map(|block| block.num_arguments(ir)).sum();
            size.computing_ops += 1;
            size.edges += op.num_successors(ir);
            size.values += op.num_operands(ir) + op.num_results(ir) + arguments;
        });
        size
    }
}

impl<'a> Search<'a> {
    pub(crate) fn new(
        reader: Reader<'a>,
        form: Form,
        script: Script,
        module: &Module,
        flags: &'a Flags,
    ) -> Result<Self> {
        let text = form.print(module);
        let (size, best) = (Size::of(module, &text), candidate(text));
        let search = Self { reader, form, script, flags, best, size, started: Instant::now() };
        search.save("at the start")?;
        Ok(search)
    }

    pub(crate) fn run(mut self) -> Result {
        loop {
            let before = self.size;
            EDITS.iter().try_for_each(|edit| self.bisect(edit))?;
            if self.size == before {
                self.show(&format!("in {}, which no edit shrinks", self.flags.output.display()));
                return Ok(());
            }
        }
    }

    /// Goes from the last site to the first, so that users go before what they use, and an edit
    /// does not renumber the sites that are still to be tried.
    fn bisect(&mut self, edit: &Edit) -> Result {
        let mut width = usize::MAX;
        while width > 1 {
            let mut end = edit.sites(&self.reader.read(&self.best)?).len();
            width = width.div_ceil(2).min(end);
            while end > 0 {
                let start = end.saturating_sub(width);
                self.attempt(edit, start..end)?;
                end = start;
            }
        }
        Ok(())
    }

    fn attempt(&mut self, edit: &Edit, chosen: Range<usize>) -> Result {
        let mut module = self.reader.read(&self.best)?;
        let sites = edit.sites(&module);
        let mut editor = Editor::new(&mut module, self.reader.registry);
        for &(op, index) in sites.iter().take(chosen.end).skip(chosen.start).rev() {
            if op.is_live(editor.ir) {
                (edit.apply)(&mut editor, op, index);
            }
        }
        if verify(&module.ir, module.root).is_err() {
            return Ok(());
        }
        // The script sees text, so it is the text that must be valid and smaller.
        let source = candidate(self.form.print(&module));
        let Ok(module) = self.reader.read(&source) else { return Ok(()) };
        let size = Size::of(&module, source.text());
        if size < self.size && self.script.accepts(source.text())? {
            (self.best, self.size) = (source, size);
            self.save(&format!("after {}", edit.name))?;
        }
        Ok(())
    }

    fn save(&self, when: &str) -> Result {
        write_output(&self.flags.output, self.best.text())?;
        self.show(when);
        Ok(())
    }

    fn show(&self, when: &str) {
        if !self.flags.quiet {
            let (seconds, runs) = (self.started.elapsed().as_secs_f64(), self.script.runs);
            let lines = self.best.text().lines().count();
            let ops = self.size.computing_ops + self.size.constants;
            write_stderr(format!(
                "[{seconds:5.1} s, {runs:4} runs] {lines} lines, {ops} ops {when}\n"
            ));
        }
    }
}

fn candidate(text: String) -> Source {
    Source::new("candidate", text)
}
