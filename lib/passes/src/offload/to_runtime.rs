//! `gpu-to-llvm`: leaves only the host's side of a program, with calls of `oxide-run`'s runtime for its `gpu` ops.
//!
//! Each call takes the address of a list of 64-bit words, and gives zero if it succeeds. Every one finishes before
//! it returns, so tokens mean nothing. lib/runtime/src/host_program.rs has the other end.

use super::extract::merged_names;
use super::{byte_size, is_argument};
use crate::loops::body_of;
use crate::loops::build::product;
use crate::{Context, Pass, PassResult, Preserved};
use oxide_dialects::affine::Index;
use oxide_dialects::llvm::{self, build};
use oxide_dialects::{arith, cf, func, gpu, memref, tensor, ub};
use oxide_ir::{Attr, Builder, Diagnostic, Ir, Op, SymbolTable, Type, Value, Values, ensure};
use rustc_hash::FxHashMap;

pub(crate) static PASS: Pass = Pass::module(
    "gpu-to-llvm",
    "Rewrites the host's gpu ops as calls of oxide-run's runtime, and drops the gpu.modules.",
    &run,
);

/// The module's attribute that lists the kernels, by their names after `gpu-extract-kernels`. A launch gives a place in it.
pub const LAUNCHED: &str = "oxide.launched";

fn run(ir: &mut Ir, module: Op, _: &mut Context) -> PassResult {
    let (names, mut runtime) = (merged_names(ir, module), Runtime::new(ir, module));
    let (mut launched, mut numbers) = (Vec::new(), FxHashMap::default());
    for function in module.children(ir) {
        if function.is(ir, &gpu::MODULE) {
            function.erase(ir);
            continue;
        }
        for op in function.descendants(ir) {
            let number =
                op.is(ir, &gpu::LAUNCH_FUNC).then(|| names[&gpu::kernel_of(ir, op)]).map(|name| {
                    *numbers.entry(name).or_insert_with(|| {
                        launched.push(Attr::string(name));
                        launched.len() as i64 - 1
                    })
                });
            let (name, loc) = (op.name(ir), op.loc(ir));
            let converted = runtime.convert(&mut Builder::before(ir, op), op, number);
            converted.map_err(|why| {
                Diagnostic::error(loc, format!("'{name}' op cannot be lowered: {why}"))
            })?;
        }
    }
    module.set_attr(ir, LAUNCHED, Attr::array(launched));
    Ok(Preserved::Nothing)
}

/// Builds calls of the runtime, and declares its functions.
pub(super) struct Runtime {
    module: Op,
    symbols: SymbolTable,
}

impl Runtime {
    pub(super) fn new(ir: &Ir, module: Op) -> Self {
        Self { module, symbols: SymbolTable::new(ir, module) }
    }

    /// Calls `__oxide_host_{name}` on these numbers, and gives the address of their list, which it may have changed.
    pub(super) fn call(&mut self, b: &mut Builder, name: &str, words: &[Value]) -> Value {
        let (name, loc) = (format!("__oxide_host_{name}"), b.loc);
        if self.symbols.get(&name).is_none() {
            let new =
                build::function(&name, build::function_type([Type::ptr()], Some(Type::i32())));
            let declaration =
                new.build(&mut Builder::at_start(b.ir, body_of(b.ir, self.module), loc));
            self.symbols.insert(b.ir, declaration);
        }
        let place = b.block().parent(b.ir).expect("the block is in a function");
        let function = [place]
            .into_iter()
            .chain(place.ancestors(b.ir))
            .find(|op| op.is(b.ir, &func::FUNC))
            .unwrap_or(place);
        let list = build::alloca(
            &mut Builder::at_start(b.ir, body_of(b.ir, function), loc),
            Type::array(words.len() as u64, Type::i64()),
            8,
        );
        for (&word, at) in words.iter().zip(0..) {
            build::store(as_word(b, word), build::byte_offset(b, list, 8 * at, 0), 8).build(b);
        }
        let (status, zero) = (
            build::call(&name, &[list], Some(Type::i32())).value(b),
            arith::constant(b, Attr::i32(0)),
        );
        let is_done = arith::compare(b, "eq", status, zero);
        cf::ASSERT.with([is_done]).attr("msg", Attr::string("the runtime has failed")).build(b);
        list
    }

    fn convert(&mut self, b: &mut Builder, op: Op, kernel: Option<i64>) -> Result<(), String> {
        let (def, mut results) = (op.def(b.ir), Values::new());
        let first = |b: &Builder, slot| op.slot(b.ir, slot)[0];
        if let Some(kernel) = kernel {
            let words = launch_words(b, op, kernel)?;
            self.call(b, "launch", &words);
        } else if def == &gpu::ALLOC {
            results.push(self.allocate(b, op)?);
        } else if def == &gpu::DEALLOC {
            let address = aligned(b, first(b, "memref"));
            self.call(b, "free", &[address]);
        } else if def == &gpu::MEMCPY {
            let ([to, count, size], [from, ..]) =
                (extent(b, first(b, "dst"))?, extent(b, first(b, "src"))?);
            self.call(b, "copy", &[to, from, count, size]);
        } else if def == &gpu::MEMSET {
            let (value, [to, count, size]) = (first(b, "value"), extent(b, first(b, "memref"))?);
            ensure!(is_argument(value.ty(b.ir)), "it can write only a number of up to 64 bits");
            self.call(b, "fill", &[to, value, count, size]);
        } else if def != &gpu::WAIT && def != &gpu::HOST_REGISTER {
            return Ok(());
        }
        results.extend(
            (results.len() < op.num_results(b.ir))
                .then(|| ub::POISON.with([]).result(gpu::token()).value(b)),
        );
        op.replace(b.ir, &results);
        Ok(())
    }

    fn allocate(&mut self, b: &mut Builder, op: Op) -> Result<Value, String> {
        let (ty, sizes) = (memref::type_of(b.ir, op.result(b.ir, 0)), op.slot(b.ir, "sizes"));
        ensure!(ty.layout.is_none(), "its memref has a layout");
        let mut factors = memref::merge(&ty.shape, sizes.clone());
        factors.push(element_size(ty.element)?.into());
        let bytes = product(b, &factors).to_value(b);
        let is_shared = arith::index(b, op.attr(b.ir, "hostShared").is_some().into());
        let list = self.call(b, "alloc", &[bytes, is_shared]);
        // A descriptor of the bytes, which the memref is a view of.
        let address = build::load(Type::ptr(), list, 8).value(b);
        let (zero, one, length) =
            (build::int(b, Type::i64(), 0), build::int(b, Type::i64(), 1), as_word(b, bytes));
        let [length, stride] =
            [length, one].map(|it| build::aggregate(b, Type::array(1, Type::i64()), &[it]));
        let fields = [address, address, zero, length, stride];
        let descriptor =
            build::aggregate(b, Type::structure(fields.map(|it| it.ty(b.ir)), false), &fields);
        let cast = oxide_ir::builtin::UNREALIZED_CONVERSION_CAST.with([descriptor]);
        let raw = cast.result(Type::memref([oxide_ir::DYNAMIC], Type::i8())).value(b);
        let view = memref::VIEW.with([raw, arith::index(b, 0)].into_iter().chain(sizes));
        let view = view.result(Type::memref(&ty.shape[..], ty.element)).value(b);
        Ok(if ty.space.is_none() {
            view
        } else {
            memref::MEMORY_SPACE_CAST.with([view]).result(op.result_type(b.ir, 0)).value(b)
        })
    }
}

fn element_size(element: Type) -> Result<i64, String> {
    byte_size(element).ok_or_else(|| format!("a device's buffer cannot hold a '{element}'"))
}

/// A number's bits, in the low part of an `i64`.
fn as_word(b: &mut Builder, value: Value) -> Value {
    let ty = value.ty(b.ir);
    let bits = match ty.bit_width() {
        _ if ty.is_index() => return arith::INDEX_CAST.with([value]).result(Type::i64()).value(b),
        _ if ty == Type::ptr() => return llvm::PTRTOINT.with([value]).result(Type::i64()).value(b),
        Some(width) if ty.is_float() => {
            llvm::BITCAST.with([value]).result(Type::int(width)).value(b)
        }
        _ => value,
    };
    build::resize(b, bits, Type::i64(), false)
}

fn aligned(b: &mut Builder, memref: Value) -> Value {
    memref::EXTRACT_ALIGNED_POINTER_AS_INDEX.with([memref]).value(b)
}

/// The address of a contiguous memref's first element, their number, and the size of one.
pub(super) fn extent(b: &mut Builder, buffer: Value) -> Result<[Value; 3], String> {
    let ty = memref::type_of(b.ir, buffer);
    let dense = memref::Layout::row_major(&ty.shape).strides;
    let is_dense =
        |layout: memref::Layout| layout.strides == dense && !dense.contains(&oxide_ir::DYNAMIC);
    ensure!(
        ty.layout.is_none() || memref::Layout::of(ty).is_some_and(is_dense),
        "'{}' is not known to be contiguous",
        buffer.ty(b.ir)
    );
    let (size, sizes) = (element_size(ty.element)?, tensor::sizes(b, buffer));
    let offset = memref::extract_metadata(b, buffer).result(b.ir, 1);
    let start = aligned(b, buffer);
    Ok([
        super::launch::scaled(b, offset, size, start),
        product(b, &sizes).to_value(b),
        Index::Static(size).to_value(b),
    ])
}

/// The kernel's number, the sizes of the grid, the block and the cluster, the shared bytes, and each parameter.
fn launch_words(b: &mut Builder, op: Op, kernel: i64) -> Result<Values, String> {
    let mut words = Values::from_elem(arith::index(b, kernel), 1);
    for slot in gpu::SIZES.into_iter().chain([
        "clusterSizeX",
        "clusterSizeY",
        "clusterSizeZ",
        "sharedBytes",
    ]) {
        words.push(op.slot(b.ir, slot).pop().unwrap_or_else(|| arith::index(b, 0)));
    }
    for argument in op.slot(b.ir, "arguments") {
        match argument.ty(b.ir).as_memref() {
            Some(ty) => {
                ensure!(
                    memref::Layout::of(ty).is_some(),
                    "the layout of '{}' is not strided",
                    argument.ty(b.ir)
                );
                words.extend([aligned(b, argument); 2]);
                words.extend(
                    memref::extract_metadata(b, argument).results(b.ir).into_iter().skip(1),
                );
            }
            None => {
                ensure!(
                    is_argument(argument.ty(b.ir)) || argument.ty(b.ir) == Type::ptr(),
                    "a kernel cannot take a '{}' from the host",
                    argument.ty(b.ir)
                );
                words.push(argument);
            }
        }
    }
    Ok(words)
}
