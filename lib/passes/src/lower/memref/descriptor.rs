//! MLIR's descriptor of a ranked memref, kept as separate values and numbers.

use crate::lower::{Lowerer, TypeLowerer};
use oxide_dialects::affine::Index;
use oxide_dialects::llvm::{self, build};
use oxide_dialects::memref::{Indices, Layout};
use oxide_ir::{DYNAMIC, Ir, MemRefType, Op, OpDef, Type, TypeKind, Value, Values};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

/// A stride below this may be the length of an array type in a `getelementptr`.
const MAX_ARRAY_STRIDE: i64 = 1 << 31;

#[derive(Clone)]
pub(in crate::lower) struct Descriptor {
    pub ty: Type,
    /// What `free` takes.
    pub allocated: Value,
    pub aligned: Value,
    /// The offset, then the sizes, then the strides.
    pub numbers: Vec<Index>,
    /// The struct that the fields came from, if any.
    pub packed: Option<Value>,
}

/// The descriptors of one function's memrefs.
#[derive(Default)]
pub(in crate::lower) struct Descriptors {
    known: FxHashMap<Value, Descriptor>,
    /// Lowered ops that stay, without operands, for as long as their results stand for descriptors.
    views: Vec<Op>,
}

impl Descriptors {
    pub(crate) fn get(&self, memref: Value) -> Option<&Descriptor> {
        self.known.get(&memref)
    }

    pub(crate) fn insert(&mut self, memref: Value, descriptor: Descriptor) {
        self.known.insert(memref, descriptor);
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.known.is_empty()
    }

    /// Sets aside an op whose results have been replaced or given descriptors.
    pub(crate) fn retire(&mut self, ir: &mut Ir, op: Op) {
        op.set_operands(ir, &[]);
        self.views.push(op);
    }

    /// Forgets a memref whose last user has been lowered, which keeps a long function's peak memory low.
    pub(crate) fn release(&mut self, ir: &mut Ir, memref: Value) {
        if self.known.contains_key(&memref) && !memref.is_used(ir) {
            self.known.remove(&memref);
            let view = memref.op().filter(|op| op.def(ir).dialect() == "memref" && !op.is_used(ir));
            view.into_iter().for_each(|view| view.erase(ir));
        }
    }

    pub(crate) fn erase_views(self, ir: &mut Ir) {
        for view in self.views {
            if view.is_live(ir) {
                view.erase(ir);
            }
        }
    }
}

/// The LLVM parameters that stand for one of type `ty`, whose one LLVM type is `lowered`.
pub(in crate::lower) fn field_types(ty: Type, lowered: Type) -> Vec<Type> {
    match ty.kind() {
        TypeKind::MemRef(memref) => {
            let pointers = [llvm::member(lowered, &[0]).unwrap_or(lowered); 2];
            pointers.into_iter().chain(vec![Type::i64(); 1 + 2 * memref.shape.len()]).collect()
        }
        TypeKind::UnrankedMemRef { .. } => vec![Type::i64(), Type::ptr()],
        _ => vec![lowered],
    }
}

/// What a type states of the offset, the sizes and the strides.
fn stated(ty: Type) -> impl Iterator<Item = i64> {
    let memref = ty.as_memref().expect("the type is a ranked memref");
    let Layout { offset, strides } = Layout::of(memref).expect("the type has been lowered");
    [offset].into_iter().chain(memref.shape.iter().copied()).chain(strides)
}

/// Where a field lies in the struct, given its place among all of them.
fn position(field: usize, rank: usize) -> SmallVec<[i64; 2]> {
    match field.checked_sub(3) {
        None => [field as i64][..].into(),
        Some(entry) => [(3 + entry / rank) as i64, (entry % rank) as i64].into(),
    }
}

impl Descriptor {
    /// Takes from `ty` each number that it states, and the others from `numbers`.
    pub(crate) fn new(ty: Type, [allocated, aligned]: [Value; 2], numbers: &[Index]) -> Self {
        let best = |(stated, &given)| if stated == DYNAMIC { given } else { Index::Static(stated) };
        let numbers = stated(ty).zip(numbers).map(best).collect();
        Self { ty, allocated, aligned, numbers, packed: None }
    }

    /// Asks `field` for each field by its place and type. Without `with_static`, it is not asked
    /// for those that `ty` states.
    pub(crate) fn assemble(
        ty: Type,
        with_static: bool,
        mut field: impl FnMut(usize, Type) -> Value,
    ) -> Result<Self, String> {
        let pointer = TypeLowerer::pointer_into(ty)?;
        let pointers = [0, 1].map(|place| field(place, pointer));
        let number = |(stated, place)| match with_static || stated == DYNAMIC {
            true => Index::Dynamic(field(place, Type::i64())),
            false => Index::Static(stated),
        };
        Ok(Self::new(ty, pointers, &stated(ty).zip(2..).map(number).collect::<Indices>()))
    }

    /// The reverse of [`Descriptor::assemble`].
    pub(crate) fn fields(&self, lower: &mut Lowerer, with_static: bool) -> Values {
        let numbers = self.numbers.iter().zip(stated(self.ty));
        let passed = numbers.filter(|&(_, stated)| with_static || stated == DYNAMIC);
        let numbers = passed.map(|(&number, _)| lower.index(number));
        [self.allocated, self.aligned].into_iter().chain(numbers).collect()
    }

    pub(crate) fn unpack(lower: &mut Lowerer, ty: Type, packed: Value) -> Result<Self, String> {
        let rank = ty.shape().unwrap_or_default().len();
        let extract = |field, _| build::extract(lower, packed, &position(field, rank));
        Ok(Self { packed: Some(packed), ..Self::assemble(ty, false, extract)? })
    }

    pub(crate) fn pack(&self, lower: &mut Lowerer) -> Result<Value, String> {
        if let Some(packed) = self.packed {
            return Ok(packed);
        }
        let empty = llvm::POISON.with([]).result(lower.ty(self.ty)?).value(lower);
        let fields = self.fields(lower, true).into_iter().enumerate();
        Ok(fields.fold(empty, |whole, (field, value)| {
            build::insert(lower, whole, value, &position(field, self.sizes().len()))
        }))
    }

    pub(crate) fn memref(&self) -> &'static MemRefType {
        self.ty.as_memref().expect("the type is a ranked memref")
    }

    pub(crate) fn pointers(&self) -> [Value; 2] {
        [self.allocated, self.aligned]
    }

    pub(crate) fn sizes(&self) -> &[Index] {
        &self.numbers[1..=self.numbers.len() / 2]
    }

    pub(crate) fn strides(&self) -> &[Index] {
        &self.numbers[1 + self.numbers.len() / 2..]
    }

    /// The address of the element at `indices`, or with none of the first element.
    ///
    /// It takes one `getelementptr`, whose array types multiply by the known strides that divide each
    /// other, and whose indices add up. So the usual access needs no arithmetic.
    pub(crate) fn address(&self, lower: &mut Lowerer, indices: &[Value]) -> Result<Value, String> {
        let mut steps = SmallVec::<[(Index, i64); 4]>::new();
        let mut skipped = Indices::from_slice(&self.numbers[..1]);
        for (&index, &stride) in indices.iter().zip(self.strides()) {
            let outer = steps.last().map_or(0, |outer| outer.1);
            match (Index::of(lower.ir, index), stride) {
                (index @ Index::Dynamic(_), Index::Static(stride @ 1..MAX_ARRAY_STRIDE))
                    if outer % stride == 0 =>
                {
                    steps.push((index, stride));
                }
                (index, stride) => skipped.push(multiply(lower, index, stride)),
            }
        }
        for is_known in [false, true] {
            let terms = skipped.iter().filter(|term| matches!(term, Index::Static(_)) == is_known);
            let sum = terms.fold(Index::Static(0), |sum, &term| add(lower, sum, term));
            steps.extend((sum != Index::Static(0)).then_some((sum, 1)));
        }
        let Some(&(_, innermost)) = steps.last() else { return Ok(self.aligned) };
        let mut ty = lower.ty(self.memref().element)?;
        if innermost > 1 {
            ty = Type::array(innermost as u64, ty);
        }
        for pair in steps.windows(2).rev() {
            ty = Type::array((pair[0].1 / pair[1].1) as u64, ty);
        }
        // With an offset, an address on the way to the element may lie outside the buffer.
        let stays_inside = steps.len() == 1 || self.numbers[0] == Index::Static(0);
        let indices: SmallVec<[_; 4]> = steps.iter().map(|step| gep_index(lower, step.0)).collect();
        let flags = if stays_inside { llvm::INBOUNDS } else { 0 };
        Ok(build::gep(lower, self.aligned, ty, &indices, flags))
    }
}

pub(super) fn gep_index(lower: &mut Lowerer, index: Index) -> llvm::Index {
    match i32::try_from(index.known()) {
        Ok(small) if small != i32::MIN => llvm::Index::Constant(small),
        _ => llvm::Index::Value(lower.index(index)),
    }
}

pub(super) fn add(lower: &mut Lowerer, lhs: Index, rhs: Index) -> Index {
    match (lhs, rhs) {
        (Index::Static(lhs), Index::Static(rhs)) => Index::Static(lhs.wrapping_add(rhs)),
        (Index::Static(0), other) | (other, Index::Static(0)) => other,
        _ => compute(lower, &llvm::ADD, lhs, rhs),
    }
}

pub(super) fn multiply(lower: &mut Lowerer, lhs: Index, rhs: Index) -> Index {
    match (lhs, rhs) {
        (Index::Static(lhs), Index::Static(rhs)) => Index::Static(lhs.wrapping_mul(rhs)),
        (Index::Static(0), _) | (_, Index::Static(0)) => Index::Static(0),
        (Index::Static(1), other) | (other, Index::Static(1)) => other,
        _ => compute(lower, &llvm::MUL, lhs, rhs),
    }
}

pub(super) fn compute(lower: &mut Lowerer, def: &'static OpDef, lhs: Index, rhs: Index) -> Index {
    def.with([lower.index(lhs), lower.index(rhs)]).result(Type::i64()).value(lower).into()
}
