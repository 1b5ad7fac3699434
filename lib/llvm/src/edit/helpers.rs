//! Replaces instructions with calls of helper functions written as `.ll` text.
//!
//! Text is several times shorter than calls of LLVM's builder, and the inliner removes the calls.

use std::fmt::Write;

use rustc_hash::FxHashMap;

use super::{Builder, Type, Value};
use crate::{Module, Result};

/// The helpers that one rewrite of a module has asked for.
pub(crate) struct Helpers<'m> {
    module: &'m Module,
    text: String,
    declared: FxHashMap<(String, Type), Value>,
}

impl<'m> Helpers<'m> {
    /// `prelude` declares or defines what the helpers' bodies refer to, but for intrinsics.
    pub(crate) fn new(module: &'m Module, prelude: &str) -> Self {
        Self { module, text: prelude.to_owned(), declared: FxHashMap::default() }
    }

    /// Replaces `instruction` with a call of `body`, in which `args` are `%a0`, `%a1` and so on.
    pub(crate) fn replace(&mut self, instruction: Value, args: &[Value], body: String) {
        let call = self.call_before(instruction, instruction.ty(), args, body);
        if instruction.is_used() {
            instruction.replace_uses(call);
        }
        instruction.erase();
    }

    /// Inserts a call of `body`, which returns `result`, ahead of `instruction`.
    pub(crate) fn call_before(
        &mut self,
        instruction: Value,
        result: Type,
        args: &[Value],
        body: String,
    ) -> Value {
        let params: Vec<_> = args.iter().map(|arg| arg.ty()).collect();
        let ty = result.function_of(&params);
        let mut number = self.declared.len();
        let helper = *self.declared.entry((body, ty)).or_insert_with_key(|(body, _)| {
            while self.module.function(&format!("__oxide_helper{number}")).is_some() {
                number += 1;
            }
            let params: Vec<_> =
                params.iter().enumerate().map(|(at, ty)| format!("{ty} %a{at}")).collect();
            let params = params.join(", ");
            let head = format!("define {result} @__oxide_helper{number}({params}) alwaysinline");
            let _ = writeln!(self.text, "{head} {{\n{body}\n}}");
            self.module.declare_function(&format!("__oxide_helper{number}"), ty)
        });
        Builder::before(instruction).call(helper, args)
    }

    /// Adds whole declarations or definitions.
    pub(crate) fn add_text(&mut self, text: &str) {
        self.text.push_str(text);
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.declared.is_empty()
    }

    /// The module to link in.
    pub(crate) fn finish(self) -> Result<Module> {
        let helpers = self.module.context().parse(self.text.as_bytes(), "<helpers>")?;
        helpers.take_target_of(self.module);
        Ok(helpers)
    }
}

/// A helper's body that returns a `result`, scalar or vector. `compute` gets a lane's number and its
/// typed operands, and returns instructions that leave the lane's value in `%r{lane}`.
pub(crate) fn for_each_lane(
    result: Type,
    args: &[Value],
    compute: impl Fn(u32, &[String]) -> String,
) -> String {
    let mut text = String::new();
    let mut whole = "poison".to_owned();
    for lane in 0..result.lanes().unwrap_or(1) {
        let mut operands = Vec::new();
        for (at, ty) in args.iter().map(|arg| arg.ty()).enumerate() {
            if ty.lanes().is_some() {
                let _ = writeln!(text, "%e{lane}.{at} = extractelement {ty} %a{at}, i32 {lane}");
                operands.push(format!("{} %e{lane}.{at}", ty.element()));
            } else {
                operands.push(format!("{ty} %a{at}"));
            }
        }
        text += &compute(lane, &operands);
        whole = match result.lanes() {
            Some(_) => {
                let element = result.element();
                let _ = writeln!(
                    text,
                    "%v{lane} = insertelement {result} {whole}, {element} %r{lane}, i32 {lane}"
                );
                format!("%v{lane}")
            }
            None => format!("%r{lane}"),
        };
    }
    text + &format!("ret {result} {whole}")
}
