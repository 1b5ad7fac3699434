//! A global's initial value as it lies in memory: bytes, and the addresses among them.

use crate::llvm_ir::{Emit, bit_size, global_type, reference};
use oxide_dialects::interfaces::{Folded, constant_of, fold};
use oxide_dialects::llvm::{self, build, layout};
use oxide_ir::{Attr, AttrKind, BigInt, Block, Builder, Ir, Op, Type, Value};
use rustc_hash::FxHashMap;
use std::collections::BTreeMap;

const POINTER_BYTES: usize = 8;

/// An error's text completes "the initial value of `name` …".
type Fallible<T = ()> = Result<T, &'static str>;
const NOT_CONSTANT: &str = "is no constant that a GPU's loader can compute";

#[derive(Clone, Default)]
pub(super) struct Image {
    /// It may be shorter than the type: the rest is zero.
    pub bytes: Vec<u8>,
    /// By their offsets.
    pub addresses: BTreeMap<usize, Address>,
}

#[derive(Clone, Copy)]
pub(super) struct Address {
    pub symbol: &'static str,
    /// The symbol's own address space, and the one that its address is converted to.
    pub spaces: [u32; 2],
    pub addend: i64,
}

impl Address {
    pub(super) fn build(self, b: &mut Builder) -> Value {
        let own = build::address_of(b, self.symbol, self.spaces[0]);
        let converted = b.cast(&llvm::ADDRSPACECAST, own, Type::pointer(self.spaces[1]));
        build::byte_offset(b, converted, self.addend, 0)
    }
}

impl Image {
    pub(super) fn of(ir: &Ir, global: Op) -> Fallible<Self> {
        match (global.attr(ir, "value"), global.region(ir, 0).entry(ir)) {
            (Some(value), _) => Self::of_constant(value, global_type(ir, global)),
            (_, Some(block)) => Self::of_block(ir, block),
            _ => Ok(Self::default()),
        }
    }

    pub(super) fn is_zero(&self) -> bool {
        self.addresses.is_empty() && self.bytes.iter().all(|&byte| byte == 0)
    }

    fn of_constant(value: Attr, ty: Type) -> Fallible<Self> {
        let mut image = Self::default();
        match value.kind() {
            AttrKind::String(bytes) => image.bytes.clone_from(bytes),
            AttrKind::Dense(dense) if dense.bytes().iter().all(|&byte| byte == 0) => {}
            AttrKind::Dense(dense) => image.fill(0, ty, &mut dense.numbers())?,
            AttrKind::Array(items) => {
                for (&item, index) in items.iter().zip(0..) {
                    let (offset, member) = layout::member_at(ty, index).ok_or(NOT_CONSTANT)?;
                    image.insert(offset as usize, member, &Self::of_constant(item, member)?);
                }
            }
            AttrKind::Opaque { name: "#llvm.zero" | "#llvm.undef" | "#llvm.poison", .. } => {}
            _ => image.fill(0, ty, &mut std::iter::once(value))?,
        }
        Ok(image)
    }

    /// Lays out a run of numbers as nested arrays and vectors.
    fn fill(
        &mut self,
        offset: usize,
        ty: Type,
        numbers: &mut dyn Iterator<Item = Attr>,
    ) -> Fallible {
        if let oxide_ir::TypeKind::Array { len, element } = *ty.kind() {
            let stride = size_of(element);
            return (0..len as usize)
                .try_for_each(|at| self.fill(offset + at * stride, element, numbers));
        }
        let width = ty.scalar().bit_width().ok_or(NOT_CONSTANT)? as usize;
        for lane in 0..ty.shape().map_or(1, |shape| shape[0] as usize) {
            let number = match numbers.next().ok_or(NOT_CONSTANT)?.kind() {
                AttrKind::Int { ty, value } if *ty == Type::i1() => BigInt::from(value.bit(0)),
                AttrKind::Int { value, .. } => value.clone(),
                AttrKind::Float { bits, .. } => BigInt::from(*bits),
                _ => return Err(NOT_CONSTANT),
            };
            self.write_bits(8 * offset + lane * width, width, &number.to_signed_bytes_le());
        }
        Ok(())
    }

    /// A vector's lanes lie bit by bit, with no padding between them. `number` is sign-extended.
    fn write_bits(&mut self, first: usize, count: usize, number: &[u8]) {
        self.bytes.resize(self.bytes.len().max((first + count).div_ceil(8)), 0);
        let sign = if number.last().is_some_and(|&top| top >= 0x80) { 0xff } else { 0 };
        let byte = |at: usize| number.get(at).copied().unwrap_or(sign);
        let whole = if first.is_multiple_of(8) { count / 8 } else { 0 };
        (0..whole).for_each(|at| self.bytes[first / 8 + at] = byte(at));
        for bit in 8 * whole..count {
            let (target, shift) = (&mut self.bytes[(first + bit) / 8], (first + bit) % 8);
            *target = *target & !(1 << shift) | (byte(bit / 8) >> (bit % 8) & 1) << shift;
        }
    }

    fn insert(&mut self, offset: usize, ty: Type, member: &Self) {
        let end = offset + size_of(ty);
        let replaced: Vec<usize> =
            self.addresses.range(offset..end).map(|entry| *entry.0).collect();
        for at in replaced {
            self.addresses.remove(&at);
        }
        self.addresses.extend(member.addresses.iter().map(|(at, &address)| (offset + at, address)));
        self.bytes.iter_mut().take(end).skip(offset).for_each(|byte| *byte = 0);
        if !member.bytes.is_empty() {
            self.bytes.resize(self.bytes.len().max(offset + member.bytes.len()), 0);
            self.bytes[offset..][..member.bytes.len()].copy_from_slice(&member.bytes);
        }
    }

    fn of_block(ir: &Ir, block: Block) -> Fallible<Self> {
        let mut values = Values { ir, images: FxHashMap::default(), numbers: FxHashMap::default() };
        for op in block.ops(ir) {
            if op.is(ir, &llvm::RETURN) {
                return values.take(op.operand(ir, 0));
            }
            let &[result] = &op.results(ir)[..] else { return Err(NOT_CONSTANT) };
            let image = values.evaluate(op, result)?;
            values.images.insert(result, image);
        }
        Err(NOT_CONSTANT)
    }

    /// The address that a pointer or a 64-bit integer is, if it is no plain number.
    fn address(&mut self) -> Option<&mut Address> {
        self.addresses.get_mut(&0)
    }

    fn as_i64(&self) -> i64 {
        i64::from_le_bytes(std::array::from_fn(|at| self.bytes.get(at).copied().unwrap_or(0)))
    }

    fn plus(mut self, addend: i64) -> Self {
        match self.address() {
            Some(address) => address.addend = address.addend.wrapping_add(addend),
            None => self.bytes = self.as_i64().wrapping_add(addend).to_le_bytes().into(),
        }
        self
    }

    /// Runs of bytes and addresses in turn, which together take `size` bytes.
    pub(super) fn parts(&self, size: usize) -> Vec<(usize, Part)> {
        let (mut parts, mut start) = (Vec::new(), 0);
        let addresses = self.addresses.iter().map(|(&at, &address)| (at, Some(address)));
        for (end, address) in addresses.chain([(size, None)]) {
            let run: Vec<u8> =
                (start..end).map(|at| self.bytes.get(at).copied().unwrap_or(0)).collect();
            parts.extend((!run.is_empty()).then_some((start, Part::Bytes(run))));
            parts.extend(address.map(|address| (end, Part::Address(address))));
            start = end + POINTER_BYTES;
        }
        parts
    }
}

pub(super) enum Part {
    Bytes(Vec<u8>),
    Address(Address),
}

impl Part {
    pub(super) fn build(self, b: &mut Builder) -> Value {
        match self {
            Self::Address(address) => address.build(b),
            Self::Bytes(run) => {
                let ty = Type::array(run.len() as u64, Type::i8());
                build::constant(b, Attr::string(run), ty)
            }
        }
    }
}

pub(super) fn size_of(ty: Type) -> usize {
    layout::size_of(ty).unwrap_or(0) as usize
}

/// What is known so far of the values in a global's region.
struct Values<'a> {
    ir: &'a Ir,
    images: FxHashMap<Value, Image>,
    numbers: FxHashMap<Value, Attr>,
}

impl Values<'_> {
    /// A value with one use is moved, so that a chain of insertions copies nothing.
    fn take(&mut self, value: Value) -> Fallible<Image> {
        let image = match value.num_uses(self.ir) {
            1 => self.images.remove(&value),
            _ => self.images.get(&value).cloned(),
        };
        image.ok_or(NOT_CONSTANT)
    }

    fn evaluate(&mut self, op: Op, result: Value) -> Fallible<Image> {
        let (ir, def, ty) = (self.ir, op.def(self.ir), result.ty(self.ir));
        let known = |value: &Value| self.numbers.get(value).copied().or(constant_of(ir, *value));
        if let Some(Folded::Constant(number)) =
            fold(ir, op, &op.operands(ir).iter().map(known).collect::<Vec<_>>())
        {
            self.numbers.insert(result, number);
            return Image::of_constant(number, ty);
        }
        if op.num_operands(ir) == 0 {
            let mut image = op
                .attr(ir, "value")
                .map_or(Ok(Image::default()), |it| Image::of_constant(it, ty))?;
            if let Some((_, symbol)) = reference(ir, op) {
                let spaces = [crate::llvm_ir::pointer_space(ty).unwrap_or(0); 2];
                image.addresses.insert(0, Address { symbol, spaces, addend: 0 });
            }
            return Ok(image);
        }
        let (from, mut image) = (op.operand(ir, 0).ty(ir), self.take(op.operand(ir, 0))?);
        let is_word = bit_size(ty) == Some(64) && ty.shape().is_none();
        match def {
            _ if def == &llvm::INSERTVALUE => {
                let position = op.attr(ir, "position").and_then(Attr::as_ints).unwrap_or_default();
                let step = |(offset, ty), &index: &i64| {
                    layout::member_at(ty, index).map(|(at, member)| (offset + at, member))
                };
                let (offset, member) =
                    position.iter().try_fold((0, ty), step).ok_or(NOT_CONSTANT)?;
                image.insert(offset as usize, member, &self.take(op.operand(ir, 1))?);
            }
            _ if def == &llvm::INSERTELEMENT => {
                let (mut element, lane) =
                    (self.take(op.operand(ir, 1))?, self.take(op.operand(ir, 2))?.as_i64());
                let width = bit_size(ty.scalar())
                    .filter(|_| (0..ty.shape().map_or(0, |it| it[0])).contains(&lane));
                let width = width.ok_or(NOT_CONSTANT)? as usize;
                if width == 64 {
                    image.insert(8 * lane as usize, ty.scalar(), &element);
                } else {
                    element.bytes.push(0);
                    image.write_bits(lane as usize * width, width, &element.bytes);
                }
            }
            _ if def == &llvm::GETELEMENTPTR && is_word => {
                image = image.plus(layout::constant_offset(ir, op).ok_or(NOT_CONSTANT)?);
            }
            _ if (def == &llvm::ADD || def == &llvm::SUB) && is_word => {
                let mut other = self.take(op.operand(ir, 1))?;
                image =
                    match (def == &llvm::ADD, image.address().is_some(), other.address().is_some())
                    {
                        (true, false, true) => other.plus(image.as_i64()),
                        (true, _, false) => image.plus(other.as_i64()),
                        (false, _, false) => image.plus(other.as_i64().wrapping_neg()),
                        _ => return Err(NOT_CONSTANT),
                    };
            }
            _ if def == &llvm::ADDRSPACECAST && is_word => {
                let space = crate::llvm_ir::pointer_space(ty).unwrap_or(0);
                image.address().into_iter().for_each(|address| address.spaces[1] = space);
            }
            _ if [&llvm::PTRTOINT, &llvm::INTTOPTR, &llvm::BITCAST, &llvm::TRUNC]
                .contains(&def) =>
            {
                let bits = bit_size(ty)
                    .filter(|_| def == &llvm::BITCAST || from.shape().is_none())
                    .ok_or(NOT_CONSTANT)?;
                if !image.addresses.is_empty() && bits < bit_size(from).unwrap_or(0) {
                    return Err("holds part of an address, which LLVM cannot write to PTX");
                }
                let mut bytes = std::mem::take(&mut image.bytes);
                bytes.push(0);
                image.write_bits(0, bits as usize, &bytes);
            }
            _ => return Err(NOT_CONSTANT),
        }
        Ok(image)
    }
}
