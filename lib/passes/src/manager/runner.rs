//! Running a pipeline, and keeping each function's analyses for as long as they hold.

use super::pass::Run;
use super::pipeline::{Configured, Step};
use crate::analysis::Analyses;
use crate::{Context, Pass, Pipeline, Preserved, Report, Scope, passes};
use oxide_ir::{Diagnostic, Ir, Loc, Module, Op, Registry, Traits};
use rustc_hash::FxHashMap;
use std::fmt::Display;

/// Runs a pipeline of Oxide's own passes on a verified module, and returns their remarks and warnings.
pub fn run(module: &mut Module, pipeline: &str) -> Result<Vec<Diagnostic>, Diagnostic> {
    let pipeline = Pipeline::parse(pipeline, passes())
        .map_err(|error| Diagnostic::error(Loc::UNKNOWN, error.to_string()))?;
    let mut reports: Vec<Report> = Vec::new();
    Runner::new(&oxide_dialects::registry(), &mut reports).run(&pipeline, module)?;
    let diagnostic = |report| match report {
        Report::Diagnostic(diagnostic) => Some(diagnostic),
        _ => None,
    };
    Ok(reports.into_iter().filter_map(diagnostic).collect())
}

/// Watches a pipeline run. `op` is the module, or one function for a pass inside `func(…)`.
#[allow(unused_variables)]
pub trait Observer {
    /// Called ahead of each pass on the module, and of each `func(…)`. `step` is that as a pipeline.
    #[doc(hidden)]
    fn before_step(&mut self, step: &dyn Display, module: &Module) {}

    /// Called after the same, unless it panicked.
    #[doc(hidden)]
    fn after_step(&mut self, error: Option<&Diagnostic>) {}

    fn before(&mut self, pass: &'static Pass, ir: &mut Ir, op: Op) {}

    /// Called unless the pass failed. An error stops the pipeline.
    fn after(&mut self, pass: &'static Pass, ir: &mut Ir, op: Op) -> Result<(), Diagnostic> {
        Ok(())
    }

    fn report(&mut self, pass: &'static Pass, report: Report) {}
}

/// Gathers the reports.
impl Observer for Vec<Report> {
    fn report(&mut self, _: &'static Pass, report: Report) {
        self.push(report);
    }
}

/// The pass manager.
pub struct Runner<'a> {
    registry: &'a Registry,
    observer: &'a mut dyn Observer,
    verifies_analyses: bool,
    of_functions: FxHashMap<Op, Analyses>,
    /// Lent to a module pass, and dropped after it.
    of_module: Analyses,
}

impl<'a> Runner<'a> {
    pub fn new(registry: &'a Registry, observer: &'a mut dyn Observer) -> Self {
        let (of_functions, of_module) = Default::default();
        Self { registry, observer, verifies_analyses: false, of_functions, of_module }
    }

    /// Recomputes the analyses after each pass, and fails if one that it claimed to preserve changed.
    #[must_use]
    pub fn verify_analyses(self, verifies_analyses: bool) -> Self {
        Self { verifies_analyses, ..self }
    }

    /// Runs the passes on a verified module. After an error the module may be invalid.
    pub fn run(mut self, pipeline: &Pipeline, module: &mut Module) -> Result<(), Diagnostic> {
        for step in &pipeline.steps {
            self.observer.before_step(step, module);
            let outcome = match step {
                Step::Whole(only) => self.run_on_module(only, module),
                Step::EachFunction(group) => self.run_on_each_function(group, module),
            };
            self.observer.after_step(outcome.as_ref().err());
            outcome?;
        }
        Ok(())
    }

    fn run_on_module(&mut self, step: &Configured, module: &mut Module) -> Result<(), Diagnostic> {
        log::info!("running {}", step.pass.name);
        self.observer.before(step.pass, &mut module.ir, module.root);
        match (step.pass.run, step.pass.scope) {
            (Run::External(run), _) => {
                let reports = run(module, &step.for_plugin())?;
                reports.into_iter().for_each(|report| self.observer.report(step.pass, report));
                self.keep_in_module(Preserved::Nothing);
            }
            (Run::Replacing(run), _) => {
                run(module, &step.options)?;
                self.of_functions.clear();
            }
            (_, Scope::Module) => {
                for root in step.roots(module) {
                    self.run_on(step, &mut module.ir, root)?;
                }
            }
            (_, Scope::Function) => {
                for function in functions(&module.ir, module.root) {
                    if step.applies_to(&module.ir, function) {
                        self.run_on(step, &mut module.ir, function)?;
                    }
                }
            }
        }
        self.observer.after(step.pass, &mut module.ir, module.root)
    }

    fn run_on_each_function(
        &mut self,
        group: &[Configured],
        module: &mut Module,
    ) -> Result<(), Diagnostic> {
        let names: Vec<&str> = group.iter().map(|step| step.pass.name).collect();
        log::info!("running func({})", names.join(","));
        let ir = &mut module.ir;
        for function in functions(ir, module.root) {
            for step in group {
                if step.applies_to(ir, function) {
                    self.observer.before(step.pass, ir, function);
                    self.run_on(step, ir, function)?;
                    self.observer.after(step.pass, ir, function)?;
                }
            }
        }
        Ok(())
    }

    fn run_on(&mut self, step: &Configured, ir: &mut Ir, op: Op) -> Result<(), Diagnostic> {
        let (pass, registry) = (step.pass, self.registry);
        let Run::InPlace(run) = pass.run else { unreachable!("other passes take the module") };
        let analyses = match pass.scope {
            Scope::Function => self.of_functions.entry(op).or_default(),
            Scope::Module => &mut self.of_module,
        };
        if pass.is_idempotent && analyses.settled_by == Some(pass.name) {
            return Ok(());
        }
        if self.verifies_analyses {
            analyses.fill(ir, op);
        }
        let (options, within) = (&step.options, step.only.as_deref());
        let mut context = Context { analyses, registry, options, reports: Vec::new(), within };
        let result = run(ir, op, &mut context);
        let computed = std::mem::take(&mut context.analyses.computed);
        context.count("dominator trees computed", computed);
        context.reports.into_iter().for_each(|report| self.observer.report(pass, report));
        let preserved = result?;
        analyses.keep(preserved);
        if pass.is_idempotent {
            analyses.settled_by = Some(pass.name);
        }
        if self.verifies_analyses
            && let Some(stale) = analyses.first_stale(ir, op)
        {
            let place = op.symbol_name(ir).map(|name| format!(" of '@{name}'")).unwrap_or_default();
            let message =
                format!("'{}' claimed to preserve the {stale}{place}, but did not", pass.name);
            return Err(Diagnostic::error(op.loc(ir), message));
        }
        if pass.scope == Scope::Module {
            self.keep_in_module(preserved);
        }
        Ok(())
    }

    fn keep_in_module(&mut self, preserved: Preserved) {
        self.of_functions.values_mut().for_each(|analyses| analyses.keep(preserved));
        self.of_module = Analyses::default();
    }
}

impl Configured {
    fn applies_to(&self, ir: &Ir, function: Op) -> bool {
        let is_inside = |name: &String| function.ancestors(ir).any(|outer| outer.name(ir) == name);
        self.only.as_ref().is_none_or(|name| name == function.name(ir))
            && self.inside.as_ref().is_none_or(is_inside)
    }

    /// The modules that a module pass runs on.
    fn roots(&self, Module { ir, root }: &Module) -> Vec<Op> {
        let Some(name) = &self.inside else { return vec![*root] };
        let is_chosen = |op: &Op| op.name(ir) == name;
        let is_outermost =
            |op: &Op| is_chosen(op) && !op.ancestors(ir).any(|outer| is_chosen(&outer));
        root.descendants(ir).into_iter().filter(is_outermost).collect()
    }
}

/// The functions with bodies in `module` and in the modules inside it.
pub(super) fn functions(ir: &Ir, module: Op) -> Vec<Op> {
    let within = |op: Op| match op.has(ir, Traits::FUNCTION) {
        true => Vec::from_iter(op.region(ir, 0).entry(ir).map(|_| op)),
        false if op.has(ir, Traits::SYMBOL_TABLE) => functions(ir, op),
        false => Vec::new(),
    };
    module.children(ir).into_iter().flat_map(within).collect()
}
