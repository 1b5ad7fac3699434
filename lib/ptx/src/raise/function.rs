//! Kernels and functions: their parameters, blocks and results.

use super::operands::UNSET;
use super::scope::{Addressed, Param, Place, RegisterId, Symbol};
use super::signature::{Formal, SLOT_ALIGN, Signature, byval_attrs, slot_type, value_type};
use super::units::Accumulators;
use super::value::Val;
use super::{Raiser, Result};
use crate::declaration::Declared;
use crate::syntax::{self, Error, Function, Labelled, Locate, Operand, Specifier, Statement};
use crate::ty::Ty;
use crate::{Entry, space};
use oxide_dialects::llvm::{self, build};
use oxide_dialects::nvvm;
use oxide_ir::{Attr, Block, NewOp, Type, ensure};
use rustc_hash::{FxHashMap, FxHashSet};

#[derive(Default)]
pub(super) struct Frame<'a> {
    pub(super) name: &'a str,
    pub(super) is_kernel: bool,
    /// The block that returns. Inline PTX has none.
    pub(super) exit: Option<Block>,
    pub(super) slots: FxHashMap<RegisterId, Val<'a>>,
    /// For a register that float arithmetic wrote since the last label, its value from before a
    /// NaN was made canonical. Further arithmetic reads that, which takes the select off its path.
    pub(super) any_nan: FxHashMap<RegisterId, Val<'a>>,
    /// Whether the current instruction has a guard.
    pub(super) is_guarded: bool,
    /// The `i8` that holds the carry flag.
    pub(super) carry: Option<Val<'a>>,
    pub(super) accumulators: Accumulators<'a>,
    /// The module's variables that the function names.
    pub(super) variables: FxHashSet<usize>,
    /// The names that are used for more than to load or store a `.param` at a constant offset.
    escaping: FxHashSet<&'a str>,
}

impl<'a> Raiser<'a> {
    pub(super) fn define_function(&mut self, function: &'a Function<'a>) -> Result<(), Error> {
        let Some((body, end)) = &function.body else { return Ok(()) };
        let Function { name, is_kernel, at, .. } = *function;
        let (escaping, accumulators) = (escaping_names(body), Accumulators::new(body));
        self.frame = Frame { name, is_kernel, escaping, accumulators, ..Frame::default() };
        let signature = self.signatures[name].clone();
        let params = Declared::all(&function.prototype.params)?;
        let results = Declared::all(&function.prototype.results)?;
        let linkage = linkage(function).at(at)?;
        let op = match is_kernel {
            true => self.kernel_op(&Entry::new(function)?, &params).at(at)?,
            false => build::function(name, signature.function_type()).attrs(signature.attrs()),
        };
        self.locate(at);
        let arguments = self.emit.start_function(self.emit.define(op.case("linkage", linkage)));

        self.scopes.push();
        for (param, argument) in params.iter().zip(arguments) {
            self.bind_param(param, argument).at(param.declarator.at)?;
        }
        for result in &results {
            self.declare_result(result).at(result.declarator.at)?;
        }
        let exit = self.emit.new_block(&[]);
        self.frame.exit = Some(exit);
        self.emit.enter(self.emit.new_block(&[]));
        self.block(body)?;
        self.locate(*end);
        self.emit.enter(exit);
        self.return_results(&signature, &results).at(*end)?;
        self.scopes.pop();
        self.lines.current = None;
        self.check_shared_size().at(at)
    }

    fn kernel_op(&self, entry: &Entry, params: &[Declared]) -> Result<NewOp> {
        let limit =
            if self.header.is_some_and(|header| header.version < 81) { 4352 } else { 32764 };
        ensure!(entry.params_size() <= limit, "the parameters take more than {limit} bytes");
        let byval = |param: &Declared| {
            let is_value = param.is_scalar() && param.size <= 8 && !self.escapes(param);
            (!is_value).then(|| (Type::array(param.size as u64, Type::i8()), param.align))
        };
        let input = |param: &Declared| match param.ty {
            _ if byval(param).is_some() => Type::ptr(),
            Ty::F32 => Type::f32(),
            Ty::F64 => Type::f64(),
            ty => ty.ir(),
        };
        let ty = build::function_type(params.iter().map(input).collect::<Vec<_>>(), None);
        let mut attrs = byval_attrs(params.iter().map(byval)).with(nvvm::KERNEL, Attr::unit());
        for (name, sizes) in
            [(nvvm::MAX_THREADS, entry.max_threads), ("nvvm.reqntid", entry.required_threads)]
        {
            if let Some(sizes) = sizes {
                attrs = attrs.with(name, Attr::int_array(Type::i32(), sizes.map(i64::from)));
            }
        }
        Ok(build::function(&entry.name, ty).attrs(attrs))
    }

    fn escapes(&self, param: &Declared) -> bool {
        param.space == "param" && self.frame.escaping.contains(param.name())
    }

    fn bind_param(&mut self, param: &Declared<'a>, argument: Val<'a>) -> Result {
        let (name, is_pointer) = (param.name(), argument.ty().is_pointer());
        if param.space == "reg" {
            self.declare(param)?;
            let value = if is_pointer { argument.load(slot_type(param.size), 0) } else { argument };
            return match name {
                "_" => Ok(()),
                _ => self.write_formal(&Operand::named(name), Formal::new(param)?, value),
            };
        }
        let symbol = if self.frame.is_kernel && is_pointer {
            addressed_param(param, argument.in_space(space::PARAM), space::PARAM)
        } else if param.size == 0 {
            addressed_param(param, argument.pointer(space::LOCAL), space::LOCAL)
        } else if self.escapes(param) {
            let copy = self.local(param.size.next_multiple_of(8), param.align);
            let value = if is_pointer { argument.load(words(param.size), 0) } else { argument };
            copy.address(64).pointer(space::LOCAL).store(value, 1);
            addressed_param(param, copy, space::LOCAL)
        } else if is_pointer {
            let capacity = capacity(param);
            Symbol::Param(Param { slot: argument, size: param.size, capacity, is_input: true })
        } else {
            let copy = self.param(param);
            copy.slot.store(argument.bitcast(value_type(param.size)), 1);
            Symbol::Param(Param { is_input: true, ..copy })
        };
        self.scopes.declare(name, symbol)
    }

    fn declare_result(&mut self, result: &Declared<'a>) -> Result {
        if !self.escapes(result) {
            return self.declare(result);
        }
        let copy = self.local(result.size.next_multiple_of(SLOT_ALIGN), result.align);
        self.scopes.declare(result.name(), addressed_param(result, copy, space::LOCAL))
    }

    /// The slot of a `.param` variable.
    pub(super) fn param(&self, declared: &Declared) -> Param<'a> {
        let (emit, size, capacity) = (self.emit, declared.size, capacity(declared));
        let ty = if size == capacity { value_type(size) } else { slot_type(size) };
        let slot = emit.slot(ty, if ty.int_width().is_some() { 0 } else { SLOT_ALIGN });
        emit.in_entry(|| match ty.int_width() {
            Some(bits) => slot.store(emit.int(bits, UNSET), 0),
            None => {
                let length = emit.int(64, size.next_multiple_of(SLOT_ALIGN) as u64);
                let fill = llvm::MEMSET.with([slot.raw, emit.int(8, UNSET).raw, length.raw]);
                emit.op(fill.attr("isVolatile", Attr::bool(false)));
            }
        });
        Param { slot, size, capacity, is_input: false }
    }

    /// A pointer to new `.local` memory.
    pub(super) fn local(&self, size: usize, align: usize) -> Val<'a> {
        let slot = self.emit.slot(Type::array(size as u64, Type::i8()), align);
        self.emit.in_entry(|| slot.in_space(space::LOCAL))
    }

    fn return_results(&mut self, signature: &Signature, results: &[Declared<'a>]) -> Result {
        if signature.never_returns {
            self.emit.fault("noreturn");
            return Ok(());
        }
        let read = |(result, &formal): (&Declared<'a>, &Formal)| {
            self.read_formal(&Operand::named(result.name()), formal)
        };
        let values =
            results.iter().zip(&signature.results).map(read).collect::<Result<Vec<_>>>()?;
        self.return_values(&values);
        Ok(())
    }

    pub(super) fn return_values(&self, values: &[Val<'a>]) {
        let value = match values {
            [] | [_] => values.first().copied(),
            _ => Some(self.emit.structure(values, false)),
        };
        self.emit.terminate(llvm::RETURN.with(value.map(|value| value.raw)));
    }

    pub(super) fn block(&mut self, statements: &'a [Statement<'a>]) -> Result<(), Error> {
        self.scopes.push();
        for statement in statements {
            if let Statement::Label { at, name, of: Labelled::Code } = *statement {
                self.scopes.declare(name, Symbol::Label(self.emit.new_block(&[]))).at(at)?;
            }
        }
        for statement in statements {
            match statement {
                Statement::Block(inner) => self.block(inner)?,
                Statement::Label { at, name, of } => self.label(*at, name, of)?,
                Statement::Line { own, inlined_at } => self.lines.advance(*own, *inlined_at),
                Statement::Instruction(instruction) => {
                    if instruction.opcode == "trap" {
                        self.lines.forget_guess();
                    }
                    self.locate(instruction.at);
                    self.instruction(instruction).at(instruction.at)?;
                }
                Statement::Variables(declaration) => {
                    for declared in Declared::all(std::slice::from_ref(declaration))? {
                        self.declare(&declared).at(declared.declarator.at)?;
                    }
                    self.mark_accumulators();
                }
            }
        }
        self.scopes.pop();
        Ok(())
    }
}

fn linkage(function: &Function) -> Result<&'static str> {
    ensure!(!function.is_kernel || function.prototype.results.is_empty(), "a kernel has no result");
    match function.linkage[..] {
        [] if !function.is_kernel => Ok("internal"),
        [] | [Specifier::Word("visible" | "weak")] => Ok("external"),
        _ => Err("a function with a body may only be .visible or .weak".into()),
    }
}

fn addressed_param<'a>(param: &Declared, pointer: Val<'a>, space: u32) -> Symbol<'a> {
    let (place, stride) = (Place::Pointer(pointer), param.stride());
    Symbol::Variable(Addressed { place, space, stride, is_param: true })
}

fn capacity(param: &Declared) -> usize {
    param.size.next_multiple_of(param.align.min(SLOT_ALIGN))
}

/// The fewest 64-bit words that hold `size` bytes.
pub(super) fn words(size: usize) -> Type {
    Type::array(size.div_ceil(8) as u64, Type::i64())
}

fn escaping_names<'a>(body: &'a [Statement<'a>]) -> FxHashSet<&'a str> {
    let mut names = FxHashSet::default();
    syntax::for_each_instruction(body, &mut |instruction| {
        let is_access = matches!(instruction.opcode, "ld" | "st");
        let takes_address = matches!(instruction.opcode, "mov" | "cvta");
        for operand in &instruction.operands {
            let base = match operand {
                Operand::Element(name, _) => Some(*name),
                Operand::Address(parts) if !is_access => {
                    parts[0].base_and_offset().map(|b| b.0.text)
                }
                _ if takes_address => operand.base_and_offset().map(|(name, _)| name.text),
                _ => None,
            };
            names.extend(base);
        }
    });
    names
}
