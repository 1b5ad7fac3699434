//! The sweep's part in `memref`: ops on ranked memrefs, in terms of their descriptors.

use super::descriptor::{Descriptor, Descriptors, add, compute, gep_index, multiply};
use super::{ADDRESS, Outcome};
use crate::lower::{Lowerer, TypeLowerer, kernel};
use oxide_dialects::affine::Index;
use oxide_dialects::llvm::{self, build, layout};
use oxide_dialects::memref::{self, Indices, Slice};
use oxide_ir::{Attr, Dict, Op, Type, Value, ensure};

/// What `malloc` promises on every target.
const MALLOC_ALIGNMENT: u64 = 16;

/// Lowers one op: replaces it, morphs it into an LLVM op, or gives its result a descriptor.
pub(in crate::lower) fn lower(lower: &mut Lowerer, known: &mut Descriptors, op: Op) -> Outcome {
    let operands = op.operands(lower.ir);
    let operand = |index: usize| {
        known.get(operands[index]).ok_or_else(|| "it is given an unranked memref".to_owned())
    };
    let def = op.def(lower.ir);
    if def == &memref::LOAD || def == &memref::STORE {
        let stored = &operands[..usize::from(def == &memref::STORE)];
        let address = operand(stored.len())?.address(lower, &operands[stored.len() + 1..])?;
        return access(lower, op, stored, address);
    }
    let value = match def {
        _ if def == &ADDRESS => operand(0)?.address(lower, &operands[1..])?,
        _ if def == &memref::DIM => dim(lower, operand(0)?.sizes(), operands[1]),
        _ if def == &memref::EXTRACT_ALIGNED_POINTER_AS_INDEX => {
            to_integer(lower, operand(0)?.aligned)
        }
        _ if def == &memref::DEALLOC => {
            free(lower, operand(0)?.allocated)?;
            return lower.replace(op, &[]);
        }
        _ if def == &memref::COPY => return copy(lower, op, operand(0)?, operand(1)?),
        _ => {
            let source = operands.first().and_then(|&source| known.get(source));
            let descriptor = define(lower, op, source)?;
            known.insert(op.result(lower.ir, 0), descriptor);
            known.retire(lower.ir, op);
            return Ok(());
        }
    };
    lower.replace(op, &[value])
}

/// The descriptor of the memref that `op` gives.
fn define(lower: &mut Lowerer, op: Op, source: Option<&Descriptor>) -> Result<Descriptor, String> {
    let ty = op.result_types(lower.ir).first().copied().ok_or("it is not in a module")?;
    lower.ty(ty)?;
    let (shape, pointer) = (ty.shape().unwrap_or_default(), TypeLowerer::pointer_into(ty)?);
    let (def, operands) = (op.def(lower.ir), op.operands(lower.ir));
    let Some(source) = source else {
        let (numbers, count) = row_major(lower, shape, &operands);
        let pointers = match op.attr(lower.ir, "name").and_then(Attr::as_symbol) {
            Some(global) if def == &memref::GET_GLOBAL => [lower.address_of(global, pointer); 2],
            _ => allocate(lower, op, ty, count)?,
        };
        return Ok(Descriptor::new(ty, pointers, &numbers));
    };
    let (mut pointers, mut numbers) = (source.pointers(), source.numbers.clone());
    match def {
        _ if def == &memref::CAST => {
            return Ok(Descriptor {
                packed: source.packed,
                ..Descriptor::new(ty, pointers, &numbers)
            });
        }
        _ if def == &memref::ASSUME_ALIGNMENT => assume_alignment(lower, op, source)?,
        _ if def == &memref::MEMORY_SPACE_CAST => {
            pointers = pointers.map(|own| in_space(lower, own, pointer))
        }
        _ if def == &memref::REINTERPRET_CAST => {
            let Slice { offsets, sizes, strides } = Slice::of(lower.ir, op);
            numbers =
                [offsets, sizes, strides].into_iter().flatten().map(|n| fold(lower, n)).collect();
        }
        _ if def == &memref::VIEW => {
            let shift = Index::of(lower.ir, operands[1]);
            let shift = gep_index(lower, shift);
            pointers[1] = build::gep(lower, source.aligned, Type::i8(), &[shift], 0);
            numbers = row_major(lower, shape, &operands[2..]).0;
        }
        _ if def == &memref::EXTRACT_STRIDED_METADATA => {
            for (&result, &number) in op.results(lower.ir)[1..].iter().zip(&source.numbers) {
                if result.is_used(lower.ir) {
                    let number = lower.index(number);
                    result.replace_uses(lower.ir, number);
                }
            }
        }
        _ => return Err("there is no pattern for it".into()),
    }
    Ok(Descriptor::new(ty, pointers, &numbers))
}

fn fold(lower: &Lowerer, index: Index) -> Index {
    if let Index::Dynamic(value) = index { Index::of(lower.ir, value) } else { index }
}

/// The numbers of a contiguous memref, and how many elements it has.
fn row_major(lower: &mut Lowerer, shape: &[i64], dynamic: &[Value]) -> (Vec<Index>, Index) {
    let sizes = memref::merge(shape, dynamic.iter().copied());
    let sizes: Indices = sizes.into_iter().map(|size| fold(lower, size)).collect();
    let (mut strides, mut count) = (Indices::new(), Index::Static(1));
    for &size in sizes.iter().rev() {
        strides.push(count);
        count = multiply(lower, count, size);
    }
    let numbers = [Index::Static(0)].into_iter().chain(sizes).chain(strides.into_iter().rev());
    (numbers.collect(), count)
}

/// The allocated and the aligned pointer of an `alloc` or an `alloca`.
fn allocate(lower: &mut Lowerer, op: Op, ty: Type, count: Index) -> Result<[Value; 2], String> {
    let pointer = TypeLowerer::pointer_into(ty)?;
    let is_in_kernel = || op.parent(lower.ir).is_some_and(|f| kernel::is_kernel(lower.ir, f));
    ensure!(
        pointer != Type::pointer(3) || !is_in_kernel(),
        "a kernel's shared memory must be a 'memref.global'"
    );
    let element = lower.ty(ty.element().unwrap_or(ty))?;
    let asked = op.attr(lower.ir, "alignment");
    if op.is(lower.ir, &memref::ALLOCA) {
        let attrs = Dict::from_iter(asked.map(|alignment| ("alignment", alignment)));
        let slot = llvm::ALLOCA.with([lower.index(count)]).attrs(attrs).attr("elem_type", element);
        let slot = slot.result(Type::ptr()).value(lower);
        return Ok([in_space(lower, slot, pointer); 2]);
    }
    let alignment = asked.and_then(Attr::as_u64).max(layout::align_of(element)).unwrap_or(1);
    let slack = Index::Static(if alignment > MALLOC_ALIGNMENT { alignment as i64 - 1 } else { 0 });
    let bytes = bytes_in(lower, element, count)?;
    let bytes = add(lower, bytes, slack);
    let bytes = lower.index(bytes);
    let allocated = lower.call("malloc", &[bytes], Some(Type::ptr()))?.result(lower.ir, 0);
    if slack == Index::Static(0) {
        return Ok([in_space(lower, allocated, pointer); 2]);
    }
    let address = to_integer(lower, allocated);
    let negated = compute(lower, &llvm::SUB, Index::Static(0), address.into());
    let padding = compute(lower, &llvm::AND, negated, slack);
    let padding = gep_index(lower, padding);
    let aligned = build::gep(lower, allocated, Type::i8(), &[padding], 0);
    Ok([allocated, aligned].map(|own| in_space(lower, own, pointer)))
}

pub(super) fn free(lower: &mut Lowerer, pointer: Value) -> Outcome {
    let generic = in_space(lower, pointer, Type::ptr());
    lower.call("free", &[generic], None).map(drop)
}

pub(super) fn in_space(lower: &mut Lowerer, pointer: Value, ty: Type) -> Value {
    if pointer.ty(lower.ir) == ty {
        return pointer;
    }
    llvm::ADDRSPACECAST.with([pointer]).result(ty).value(lower)
}

pub(super) fn to_integer(lower: &mut Lowerer, pointer: Value) -> Value {
    llvm::PTRTOINT.with([pointer]).result(Type::i64()).value(lower)
}

fn bytes_in(lower: &mut Lowerer, element: Type, count: Index) -> Result<Index, String> {
    let size = layout::size_of(element).and_then(|size| i64::try_from(size).ok());
    let size = size.ok_or_else(|| format!("'{element}' has no size"))?;
    Ok(multiply(lower, count, Index::Static(size)))
}

/// Makes a load, or a store of the one value in `stored`, into LLVM's.
fn access(lower: &mut Lowerer, op: Op, stored: &[Value], address: Value) -> Outcome {
    let translate = |(name, value): (&'static str, Attr)| match name {
        "nontemporal" => value.as_bool()?.then(|| (name, Attr::unit())),
        _ => Some((name, value)),
    };
    let attrs = op.attrs(lower.ir).iter().filter_map(translate).collect();
    op.set_operands(lower.ir, &[stored, &[address]].concat());
    lower.morph(op, if stored.is_empty() { &llvm::LOAD } else { &llvm::STORE }, attrs)
}

fn dim(lower: &mut Lowerer, sizes: &[Index], index: Value) -> Value {
    let known = usize::try_from(Index::of(lower.ir, index).known()).ok();
    if let Some(&size) = known.and_then(|dim| sizes.get(dim)) {
        return lower.index(size);
    }
    let first = lower.index(sizes[0]);
    sizes.iter().zip(0..).skip(1).fold(first, |otherwise, (&size, dim)| {
        let (dim, size) = (lower.i64(dim), lower.index(size));
        let is_this = build::icmp(lower, "eq", index, dim);
        llvm::SELECT.with([is_this, size, otherwise]).value(lower)
    })
}

/// Copies between contiguous memrefs, which may overlap.
fn copy(lower: &mut Lowerer, op: Op, source: &Descriptor, target: &Descriptor) -> Outcome {
    let sizes = source.sizes().iter().zip(target.sizes());
    let sizes = sizes.map(|(&own, &other)| if let Index::Static(_) = other { other } else { own });
    let count = sizes.fold(Index::Static(1), |count, size| multiply(lower, count, size));
    let element = lower.ty(source.memref().element)?;
    let bytes = bytes_in(lower, element, count)?;
    if bytes != Index::Static(0) {
        let operands =
            [target.address(lower, &[])?, source.address(lower, &[])?, lower.index(bytes)];
        let align = Attr::int(Type::i64(), layout::align_of(element).unwrap_or(1));
        let aligned = Dict::default().with("llvm.align", align);
        (llvm::MEMMOVE.with(operands).attr("isVolatile", Attr::bool(false)))
            .attr("arg_attrs", Attr::array([aligned, aligned, Dict::default()].map(Attr::from)))
            .build(lower);
    }
    lower.replace(op, &[])
}

fn assume_alignment(lower: &mut Lowerer, op: Op, memref: &Descriptor) -> Outcome {
    let alignment = op.attr(lower.ir, "alignment").and_then(Attr::as_i64).unwrap_or(1);
    let bundle = [memref.address(lower, &[])?, lower.i64(alignment)];
    (llvm::ASSUME.with_slots(&[&[lower.constant(Attr::bool(true))], &bundle]))
        .attr("op_bundle_sizes", Attr::int_array(Type::i32(), [2]))
        .attr("op_bundle_tags", Attr::array([Attr::string("align")]))
        .build(lower);
    Ok(())
}
