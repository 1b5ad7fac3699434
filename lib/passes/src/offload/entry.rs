//! `add-entry-point`: wraps a function on memrefs in one that `oxide-run --call` can pass buffers to and get results from.

use super::to_runtime::{Runtime, extent};
use super::{is_argument, uses_gpu};
use crate::lower::kernel::{TAKES_BUFFERS, element_name};
use crate::{Context, Pass, PassOption, PassResult, Preserved};
use oxide_dialects::memref::is_memref;
use oxide_dialects::{func, gpu, memref, tensor};
use oxide_ir::{Attr, Builder, Diagnostic, Ir, Op, SymbolTable, Type, Value, Values};

pub(crate) static PASS: Pass = Pass::module(
    "add-entry-point",
    "Wraps a function on memrefs in one that hands its results to oxide-run's runtime.",
    &run,
)
.options(&[PassOption::text("function", "main", "The function to wrap.")]);

/// The wrapper's name.
pub const ENTRY: &str = "oxide.entry";
/// The module's attribute that names the element type of each result.
pub const RESULTS: &str = "oxide.results";

/// Whether `name` is a `func.func` that takes or gives an array, or gives several results.
pub fn needs_entry(ir: &Ir, module: Op, name: &str) -> bool {
    let function = SymbolTable::new(ir, module)
        .get(name)
        .filter(|it| it.is(ir, &func::FUNC) && !crate::lower::is_kernel(ir, *it));
    function.and_then(|it| it.signature(ir)).is_some_and(|(inputs, results)| {
        results.len() > 1 || inputs.iter().chain(results).any(|&ty| ty.is_tensor() || is_memref(ty))
    })
}

fn run(ir: &mut Ir, module: Op, context: &mut Context) -> PassResult {
    let name = context.text("function");
    let function = SymbolTable::new(ir, module).get(name).filter(|it| it.is(ir, &func::FUNC));
    let function = function.ok_or_else(|| {
        Diagnostic::error(module.loc(ir), format!("there is no func.func '{name}'"))
    })?;
    if module.attr(ir, RESULTS).is_some() {
        return Err(Diagnostic::error(module.loc(ir), "the module has an entry point already"));
    }
    let (inputs, results) = function.signature(ir).unwrap_or_default();
    let element = |&ty: &Type| {
        let found =
            element_name(ty.element().unwrap_or(ty)).filter(|_| is_argument(ty)).map(Attr::string);
        found.ok_or_else(|| {
            function.error(ir, format!("gives a '{ty}', which cannot be printed or saved"))
        })
    };
    let elements =
        Attr::array(results.iter().map(element).collect::<Result<Vec<Attr>, Diagnostic>>()?);
    module.set_attr(ir, RESULTS, elements);

    let (is_offloaded, mut runtime) = (uses_gpu(ir, module), Runtime::new(ir, module));
    let new = func::FUNC
        .with([])
        .attr("sym_name", Attr::string(ENTRY))
        .attr("function_type", Type::function(inputs, []));
    let entry = new.attr(TAKES_BUFFERS, Attr::unit()).build(&mut Builder::after(ir, function));
    let (body, loc) = (entry.region(ir, 0).add_block(ir, inputs), function.loc(ir));
    let (given, b) = (body.arguments(ir), &mut Builder::at_end(ir, body, loc));
    // Each argument goes to the device once, and not for each launch.
    let is_moved = |ty: Type| {
        is_offloaded && is_argument(ty) && ty.as_memref().is_some_and(|it| it.layout.is_none())
    };
    let passed: Values = given
        .iter()
        .map(|&it| if is_moved(it.ty(b.ir)) { duplicate(b, it, true) } else { it })
        .collect();
    let call = func::CALL
        .with(passed.clone())
        .attr("callee", Attr::symbol(name))
        .results(results.iter().copied())
        .build(b);
    for result in call.results(b.ir) {
        let buffer = match is_memref(result.ty(b.ir)) {
            true if memref::type_of(b.ir, result).layout.is_none() => result,
            true => duplicate(b, result, false),
            false => {
                let slot =
                    memref::ALLOCA.with([]).result(Type::memref([], result.ty(b.ir))).value(b);
                memref::STORE.with([result, slot]).build(b);
                slot
            }
        };
        let ([start, ..], sizes) =
            (extent(b, buffer).map_err(|why| function.error(b.ir, why))?, tensor::sizes(b, buffer));
        let words = [start.into(), (sizes.len() as i64).into()].into_iter().chain(sizes);
        let words: Values = words.map(|word| word.to_value(b)).collect();
        runtime.call(b, "result", &words);
    }
    for (passed, given) in passed.into_iter().zip(given).filter(|(passed, given)| passed != given) {
        memref::COPY.with([passed, given]).build(b);
    }
    func::RETURN.with([]).build(b);
    Ok(Preserved::Nothing)
}

/// A contiguous copy, which lasts as long as the program.
fn duplicate(b: &mut Builder, source: Value, is_for_kernels: bool) -> Value {
    let (ty, sizes) = (memref::type_of(b.ir, source), memref::dynamic(&tensor::sizes(b, source)));
    let new = match is_for_kernels {
        true => gpu::ALLOC.with_slots(&[&[], &sizes, &[]]).attr("hostShared", Attr::unit()),
        false => memref::ALLOC.with(sizes),
    };
    let copy = new.result(memref::contiguous(&ty.shape, ty)).value(b);
    memref::COPY.with([source, copy]).build(b);
    copy
}
