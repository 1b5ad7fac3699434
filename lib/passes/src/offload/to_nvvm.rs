//! `convert-gpu-to-nvvm`: rewrites what kernels use of the `gpu` dialect, so that `lower-to-llvm` can take them.
//!
//! A `gpu.func` becomes a `func.func`, its shared buffers become globals, and its private ones `memref.alloca`.

use super::launch::{WARP, shared_type};
use super::warp::{Lanes, Place};
use crate::loops::body_of;
use crate::loops::build::inline_block;
use crate::loops::combiner::COMBINERS;
use crate::{Context, Pass, PassResult, Preserved};
use oxide_dialects::llvm::{self, build};
use oxide_dialects::{arith, func, gpu, memref, nvvm};
use oxide_ir::{
    Attr, Builder, DYNAMIC, Diagnostic, Dict, Ir, Op, OpDef, SymbolTable, Traits, Type, Value,
    Values, ensure,
};

pub(crate) static PASS: Pass = Pass::module(
    "convert-gpu-to-nvvm",
    "Rewrites gpu.func and the gpu ops of kernels as func and nvvm ops.",
    &run,
);

fn run(ir: &mut Ir, module: Op, context: &mut Context) -> PassResult {
    let count = convert_module(ir, module)?;
    context.count("ops lowered", count);
    Ok(Preserved::Nothing.if_changed(count > 0))
}

fn convert_module(ir: &mut Ir, module: Op) -> Result<usize, Diagnostic> {
    let (mut symbols, mut count) = (None, 0);
    for function in module.children(ir) {
        if function.has(ir, Traits::SYMBOL_TABLE) {
            count += convert_module(ir, function)?;
        } else if function.is(ir, &gpu::FUNC) || function.is(ir, &func::FUNC) {
            let mut ops = function.descendants(ir);
            ops.push(function);
            ops.retain(|op| {
                op.def(ir).dialect() == gpu::DIALECT.name
                    && !op.ancestors(ir).any(|it| it.is(ir, &gpu::LAUNCH))
            });
            for op in ops {
                if op.is_live(ir) {
                    let (name, loc) = (op.name(ir), op.loc(ir));
                    let mut kernel = Kernel {
                        function,
                        symbols: symbols.get_or_insert_with(|| SymbolTable::new(ir, module)),
                    };
                    let converted = kernel.convert(&mut Builder::before(ir, op), op);
                    count += usize::from(converted.map_err(|why| {
                        Diagnostic::error(loc, format!("'{name}' op cannot be lowered: {why}"))
                    })?);
                }
            }
        }
    }
    Ok(count)
}

struct Kernel<'a> {
    function: Op,
    symbols: &'a mut SymbolTable,
}

impl Kernel<'_> {
    /// Says whether the op is one for a device.
    fn convert(&mut self, b: &mut Builder, op: Op) -> Result<bool, String> {
        let (def, operands) = (op.def(b.ir), op.operands(b.ir));
        let results = match def {
            _ if def == &gpu::FUNC => return self.convert_function(b.ir).map(|()| true),
            _ if def == &gpu::RETURN => {
                op.morph(b.ir, &func::RETURN, Dict::default());
                return Ok(true);
            }
            _ if def == &gpu::BARRIER => nvvm::BARRIER0.with([]).build(b).results(b.ir),
            _ if def == &gpu::PRINTF => self.print(b, op)?,
            _ if def == &gpu::LANE_ID => [read(b, &nvvm::LANEID)][..].into(),
            _ if def.prop("dimension").is_some() => [register(b, op)][..].into(),
            _ if def == &gpu::SHUFFLE => {
                ensure!(
                    operands[0].ty(b.ir).shape().is_none_or(|shape| shape.len() == 1),
                    "its vector has not one dimension"
                );
                let mode = op.case(b.ir, "mode").unwrap_or_default();
                Lanes::new(b, operands[2]).shuffle(b, operands[0], mode, operands[1])[..].into()
            }
            _ if def == &gpu::ALL_REDUCE || def == &gpu::SUBGROUP_REDUCE => {
                [self.reduce(b, op)?][..].into()
            }
            _ => return Ok(false),
        };
        op.replace(b.ir, &results);
        Ok(true)
    }

    fn block_size(&self, ir: &Ir) -> Option<Attr> {
        self.function.attr(ir, "known_block_size")
    }

    fn convert_function(&mut self, ir: &mut Ir) -> Result<(), String> {
        let (function, entry) = (self.function, body_of(ir, self.function));
        let parameters = function.signature(ir).unwrap_or_default().0.len();
        let shared = function.attr(ir, "workgroup_attributions").and_then(Attr::as_u64).unwrap_or(0)
            as usize;
        for at in (parameters..entry.num_arguments(ir)).rev() {
            let (argument, loc) = (entry.argument(ir, at), function.loc(ir));
            let ty = memref::type_of(ir, argument);
            ensure!(
                ty.layout.is_none() && !ty.shape.contains(&DYNAMIC),
                "its buffer '{}' needs a static shape and no layout",
                argument.ty(ir)
            );
            let b = &mut Builder::at_start(ir, entry, loc);
            let mut buffer = match at < parameters + shared {
                true => self.shared(b, &ty.shape, ty.element),
                false => {
                    memref::ALLOCA.with([]).result(Type::memref(&ty.shape[..], ty.element)).value(b)
                }
            };
            if buffer.ty(b.ir) != argument.ty(b.ir) {
                buffer =
                    memref::MEMORY_SPACE_CAST.with([buffer]).result(argument.ty(b.ir)).value(b);
            }
            argument.replace_uses(ir, buffer);
            entry.remove_argument(ir, at);
        }
        let is_kept = |name: &str| !name.starts_with("known_") && name != "workgroup_attributions";
        let bounds = self.block_size(ir).map(|size| (nvvm::MAX_THREADS, size));
        function.morph(
            ir,
            &func::FUNC,
            function.attrs(ir).iter().filter(|entry| is_kept(entry.0)).chain(bounds).collect(),
        );
        Ok(())
    }

    /// Adds a global before the function, and gives its name.
    fn add_global(
        &mut self,
        ir: &mut Ir,
        what: &str,
        make: impl FnOnce(&mut Builder, &'static str) -> Op,
    ) -> &'static str {
        let name = self
            .symbols
            .fresh_name(&format!("{}_{what}", self.function.symbol_name(ir).unwrap_or_default()));
        let global = make(&mut Builder::before(ir, self.function), name);
        self.symbols.insert(ir, global);
        name
    }

    fn shared(&mut self, b: &mut Builder, shape: &[i64], element: Type) -> Value {
        let ty = shared_type(shape, element);
        let name = self.add_global(b.ir, "shared", |b, name| {
            let global = memref::GLOBAL
                .with([])
                .attr("sym_name", Attr::string(name))
                .attr("sym_visibility", Attr::string("private"));
            global
                .attr("type", ty)
                .attr("initial_value", Attr::unit())
                .attr("alignment", Attr::i64(16))
                .build(b)
        });
        memref::GET_GLOBAL.with([]).attr("name", Attr::symbol(name)).result(ty).value(b)
    }

    fn reduce(&mut self, b: &mut Builder, op: Op) -> Result<Value, String> {
        let (value, ty, region) =
            (op.operand(b.ir, 0), op.result_type(b.ir, 0), op.regions(b.ir).pop());
        ensure!(
            ty.shape().is_none_or(|shape| shape.len() == 1),
            "its vector has not one dimension"
        );
        let body = region.and_then(|region| region.entry(b.ir));
        ensure!(body.is_none_or(|body| body.next(b.ir).is_none()), "its region has several blocks");
        let name = op.case(b.ir, "op");
        let named = COMBINERS
            .iter()
            .find(|it| Some(it.gpu_name) == name && it.is_for_floats() == ty.scalar().is_float());
        let combine = |b: &mut Builder, pair: [Value; 2]| match (named, body) {
            (Some(combiner), _) => combiner.op.with(pair).value(b),
            (_, body) => inline_block(b, body.expect("the op is verified"), &pair)[0],
        };
        let place = Place::new(
            b,
            self.block_size(b.ir).and_then(Attr::as_ints).map(|sizes| sizes.iter().product()),
        );
        if op.is(b.ir, &gpu::ALL_REDUCE) {
            let partial = self.shared(b, &[WARP], ty);
            return Ok(place.reduce(b, value, partial, &combine));
        }
        let [size, stride] = [("cluster_size", WARP), ("cluster_stride", 1)]
            .map(|(name, usual)| op.attr(b.ir, name).and_then(Attr::as_i64).unwrap_or(usual));
        ensure!((1..=WARP).contains(&(size * stride)), "its cluster is wider than a warp");
        Ok(place.lanes.reduce(b, value, [size, stride], &combine))
    }

    /// As C does, it widens each float to `f64` and each small integer to `i32`.
    fn print(&mut self, b: &mut Builder, op: Op) -> Result<Values, String> {
        let text =
            [op.attr(b.ir, "format").and_then(Attr::as_bytes).unwrap_or_default(), &[0]].concat();
        let name = self.add_global(b.ir, "format", |b, name| {
            let global =
                build::global(name, Type::array(text.len() as u64, Type::i8()), "internal", 1);
            global.attr("constant", Attr::unit()).attr("value", Attr::string(text)).build(b)
        });
        let mut values = op.operands(b.ir);
        for value in &mut values {
            let ty = value.ty(b.ir);
            ensure!(ty.bit_width() <= Some(64), "C cannot print a '{ty}'");
            *value = match ty.int_width() {
                Some(width) => {
                    build::resize(b, *value, Type::int(width.next_multiple_of(32)), width > 1)
                }
                None if ty.is_index() => {
                    arith::INDEX_CAST.with([*value]).result(Type::i64()).value(b)
                }
                None if ty == Type::f64() => *value,
                None => arith::EXTF.with([*value]).result(Type::f64()).value(b),
            };
        }
        let ty = Type::structure(Vec::from_iter(values.iter().map(|value| value.ty(b.ir))), false);
        let (entry, loc) = (body_of(b.ir, self.function), b.loc);
        let slot = match values.is_empty() {
            true => llvm::ZERO.with([]).result(Type::ptr()).value(b),
            false => {
                let (slot, all) = (
                    build::alloca(&mut Builder::at_start(b.ir, entry, loc), ty, 8),
                    build::aggregate(b, ty, &values),
                );
                build::store(all, slot, 8).build(b);
                slot
            }
        };
        nvvm::VPRINTF.with([build::address_of(b, name, 0), slot]).build(b);
        Ok(Values::new())
    }
}

fn read(b: &mut Builder, register: &'static OpDef) -> Value {
    arith::INDEX_CASTUI.with([register.with([]).value(b)]).result(Type::index()).value(b)
}

fn register(b: &mut Builder, op: Op) -> Value {
    let at = ["x", "y", "z"]
        .iter()
        .position(|&dim| Some(dim) == op.case(b.ir, "dimension"))
        .unwrap_or_default();
    let thread = [&nvvm::TID_X, &nvvm::TID_Y, &nvvm::TID_Z][at];
    let block = [&nvvm::CTAID_X, &nvvm::CTAID_Y, &nvvm::CTAID_Z][at];
    let threads = [&nvvm::NTID_X, &nvvm::NTID_Y, &nvvm::NTID_Z][at];
    match op.def(b.ir) {
        def if def == &gpu::THREAD_ID => read(b, thread),
        def if def == &gpu::BLOCK_ID => read(b, block),
        def if def == &gpu::BLOCK_DIM => read(b, threads),
        def if def == &gpu::GRID_DIM => {
            read(b, [&nvvm::NCTAID_X, &nvvm::NCTAID_Y, &nvvm::NCTAID_Z][at])
        }
        _ => {
            let start = arith::MULI.with([read(b, block), read(b, threads)]).value(b);
            arith::ADDI.with([start, read(b, thread)]).value(b)
        }
    }
}
