//! `cpu-raise-inline-ptx`: gives inline PTX the meaning that the PTX reader has for it.
//!
//! ```text
//! llvm.inline_asm "dp4a.u32.u32 $0, $1, $2, $3;" …    ──▶    llvm.call @__oxide_ptx0(…)
//! ```
//!
//! The same goes for each `llvm.nvvm` intrinsic that the scheduler does not know, after NVPTX has
//! said which instructions it stands for. What the reader refuses becomes an error for the thread
//! that reaches it.

use crate::{hooks, words};
use oxide_dialects::llvm::{self, build};
use oxide_dialects::nvvm;
use oxide_ir::{Attr, Builder, Ir, Module, Op, Type, Value, Values};
use oxide_passes::llvm_ir::*;
use rustc_hash::FxHashMap;

/// A module that defines a function in a call's place, or why there is none.
type Translation = Result<Module, String>;

/// What decides the meaning of one use.
#[derive(Clone, PartialEq, Eq, Hash)]
struct Use {
    /// The template and constraints, or the intrinsic's name and nothing.
    code: (Attr, Option<Attr>),
    inputs: Vec<Type>,
    constants: Vec<Option<i64>>,
    result: Option<Type>,
}

/// `to_ptx` compiles a module with NVPTX, if it can.
pub fn raise_inline_ptx(ir: &mut Ir, module: Op, to_ptx: &dyn Fn(&Module) -> Option<String>) {
    // Outside a kernel, inline assembly is the host's.
    let has_kernel = module.children(ir).into_iter().any(|op| nvvm::is_kernel(ir, op));
    let (mut callees, mut raised) = (FxHashMap::<Use, String>::default(), Vec::new());
    for op in module.descendants(ir) {
        let Some(usage) = Use::of(ir, op, has_kernel) else { continue };
        let name = format!("__oxide_ptx{}", callees.len());
        let callee = callees.entry(usage).or_insert_with_key(|usage| {
            let translation = match usage.code {
                (template, Some(constraints)) => usage.raise_assembly(&name, template, constraints),
                (intrinsic, None) => {
                    usage.raise_intrinsic(&name, intrinsic.as_str().unwrap_or_default(), to_ptx)
                }
            };
            raised.push(translation.unwrap_or_else(|why| usage.refuse(&name, &why)));
            name
        });
        let (arguments, result) = (call_arguments(ir, op), op.result_types(ir).first().copied());
        let call = build::call(callee, &arguments, result).build(&mut Builder::before(ir, op));
        op.replace(ir, &call.results(ir));
    }
    for mut library in raised {
        // Each op takes the line of the call that it is inlined into.
        for op in library.root.descendants(&library.ir) {
            op.set_loc(&mut library.ir, Default::default());
        }
        for function in functions_of(&library.ir, library.root) {
            inline_always(&mut library.ir, function, &[]);
            set_linkage(&mut library.ir, function, "internal");
        }
        link(ir, module, library);
    }
}

impl Use {
    fn of(ir: &Ir, op: Op, has_kernel: bool) -> Option<Self> {
        let code = if op.is(ir, &llvm::INLINE_ASM) && has_kernel {
            (op.attr(ir, "asm_string")?, op.attr(ir, "constraints"))
        } else {
            let name = callee_name(ir, op)?;
            hooks::intrinsic(name.strip_prefix("llvm.nvvm.")?)
                .is_none()
                .then(|| (Attr::string(&*name), None))?
        };
        let arguments = call_arguments(ir, op);
        let constant = |&it: &Value| llvm::integer_constant(ir, it)?.as_i64();
        Some(Self {
            code,
            inputs: arguments.iter().map(|it| it.ty(ir)).collect(),
            constants: arguments.iter().map(constant).collect(),
            result: op.result_types(ir).first().copied(),
        })
    }

    /// Adds a function of this use's type to `module`. `body` gives its result.
    fn define(
        &self,
        module: &mut Module,
        name: &str,
        body: impl FnOnce(&mut Builder, &[Value]) -> Option<Value>,
    ) {
        define(module, name, &self.inputs, self.result, body);
    }

    fn refuse(&self, name: &str, why: &str) -> Module {
        let (mut module, refusal) = (Module::default(), hooks::refusal(why));
        Symbols::new(&module.ir, module.root).declare(
            &mut module.ir,
            &refusal,
            build::function_type([], None),
        );
        self.define(&mut module, name, |b, _| {
            build::call(&refusal, &[], None).build(b);
            self.result.map(|ty| b.poison(ty))
        });
        module
    }

    fn raise_assembly(&self, name: &str, template: Attr, constraints: Attr) -> Translation {
        let [template, constraints] = [template, constraints]
            .map(|it| String::from_utf8_lossy(it.as_bytes().unwrap_or_default()));
        // An empty template, as in `black_box`, does nothing, whatever its constraints are.
        if template.trim().is_empty() && self.result.is_none() {
            let mut module = Module::default();
            self.define(&mut module, name, |_, _| None);
            return Ok(module);
        }
        let first_line = template.trim().lines().next().unwrap_or_default().escape_debug();
        let refuse =
            |why: &str| format!("inline PTX (`{first_line}`) cannot run on the CPU: {why}");
        let mut types = self.inputs.iter().copied().chain(words::parts(self.result));
        if let Some(ty) = types.find(|&ty| bit_size(ty).is_none()) {
            return Err(refuse(&format!("no register holds a `{ty}`")));
        }
        oxide_ptx::read_inline(
            name,
            &template,
            &constraints,
            &self.inputs,
            &self.constants,
            self.result,
        )
        .map_err(|error| refuse(&error.message))
    }

    /// The intrinsic is compiled in a function from words to words, and the PTX of that is read back.
    fn raise_intrinsic(
        &self,
        name: &str,
        intrinsic: &str,
        to_ptx: &dyn Fn(&Module) -> Option<String>,
    ) -> Translation {
        let refusal = format!("`{}` cannot run on the CPU", intrinsic.escape_debug());
        let (inner, outputs) = (format!("{name}_words"), words::parts(self.result));
        if !self.inputs.iter().chain(&outputs).copied().all(words::fits) {
            return Err(refusal);
        }
        let mut source = Module::default();
        define(&mut source, &inner, &[Type::ptr()], None, |b, address| {
            let loaded = words::load(b, address[0], &self.inputs).into_iter().zip(&self.constants);
            let argument = |(value, constant): (Value, &Option<i64>)| {
                constant.map_or(value, |it| b.int(value.ty(b.ir), it))
            };
            let arguments: Values = loaded.map(argument).collect();
            for result in
                build::call_intrinsic(intrinsic, &arguments, self.result).build(b).results(b.ir)
            {
                let parts = words::split(b, result);
                words::store(b, address[0], &parts);
            }
            None
        });
        let ptx = to_ptx(&source).ok_or_else(|| refusal.clone())?;
        let raised =
            oxide_ptx::read("<PTX>", &ptx).map_err(|error| format!("{refusal}: {}", error.message));
        let mut module = raised?.module;
        self.define(&mut module, name, |b, arguments| {
            let len = arguments.len().max(outputs.len()) as u64;
            let slot = build::alloca(b, Type::array(len, Type::i64()), 8);
            words::store(b, slot, arguments);
            let address = b.bits_of(slot);
            build::call(&inner, &[address], None).build(b);
            let parts = words::load(b, slot, &outputs);
            words::join(b, self.result, &parts)
        });
        Ok(module)
    }
}

fn define(
    module: &mut Module,
    name: &str,
    inputs: &[Type],
    result: Option<Type>,
    body: impl FnOnce(&mut Builder, &[Value]) -> Option<Value>,
) {
    let b = &mut at_end_of(&mut module.ir, module.root);
    let function = build::function(name, build::function_type(inputs, result)).build(b);
    let entry = function.region(b.ir, 0).add_block(b.ir, inputs);
    b.set_at_end(entry);
    let result = body(b, &entry.arguments(b.ir));
    b.ret(result);
}
