//! Constants: those of constant ops, and those that a global's region computes.

use super::body::{Name, tags};
use super::instruction::write_flags;
use super::{Exporter, Fallible, NOT_LOWERED, identifier, put, quoted, refusal};
use oxide_dialects::interfaces::{Folded, constant_of, fold};
use oxide_dialects::llvm::{self, Index};
use oxide_ir::{Attr, AttrKind, Block, Diagnostic, FloatKind, Op, Type, TypeKind, Value};
use rustc_hash::{FxHashMap, FxHashSet};
use std::rc::Rc;

/// The most members, or bytes of text, that one constant is spelt out to.
const LARGEST: usize = 1 << 28;
const TOO_LARGE: &str = "its constant is too large to write out";
const FILLS: [&str; 3] = ["zeroinitializer", "undef", "poison"];

/// A value in a global's region.
#[derive(Clone)]
enum Constant {
    Text(Rc<str>),
    Members(Rc<Vec<Constant>>),
}

impl Exporter<'_> {
    /// The text of an op's result, if the op is a constant in LLVM rather than an instruction.
    pub(super) fn literal(&mut self, op: Op) -> Fallible<Option<String>> {
        let ir = self.ir;
        Ok(Some(match op.def(ir) {
            def if def == &llvm::CONSTANT => {
                let value = op.attr(ir, "value").ok_or("it has no value")?;
                self.constant(value, op.result_type(ir, 0))?
            }
            def if def == &llvm::UNDEF => "undef".into(),
            def if def == &llvm::POISON => "poison".into(),
            def if def == &llvm::ZERO && op.result_type(ir, 0).is_pointer() => "null".into(),
            def if def == &llvm::ZERO => "zeroinitializer".into(),
            def if def == &llvm::ADDRESSOF => {
                let name = op.attr(ir, "global_name").and_then(Attr::as_symbol);
                identifier('@', name.unwrap_or_default())
            }
            def if def == &llvm::BLOCKADDRESS => {
                self.block_address(op).ok_or("it names no function")?
            }
            _ => return Ok(None),
        }))
    }

    /// As in LLVM, a block that is gone leaves an address that is only not null.
    fn block_address(&mut self, op: Op) -> Option<String> {
        let (ir, (name, tag)) = (self.ir, llvm::addressed_block(self.ir, op)?);
        let function = self.symbols.get(name)?;
        Some(match self.tags.entry(function).or_insert_with(|| tags(ir, function)).get(&tag) {
            Some(&label) => {
                format!("blockaddress({}, {})", identifier('@', name), Name::Tag(label))
            }
            None => "inttoptr (i32 1 to ptr)".into(),
        })
    }

    pub(super) fn constant(&mut self, value: Attr, ty: Type) -> Fallible<String> {
        let misfit = || format!("{value} is not a constant of type '{ty}'");
        match value.kind() {
            AttrKind::String(bytes) if ty == Type::array(bytes.len() as u64, Type::i8()) => {
                Ok(byte_string(bytes))
            }
            AttrKind::Dense(dense) if dense.bytes().iter().all(|&byte| byte == 0) => {
                Ok("zeroinitializer".into())
            }
            AttrKind::Dense(dense) if dense.len() > LARGEST as u64 => Err(TOO_LARGE.into()),
            AttrKind::Dense(dense) => {
                let mut numbers = dense.numbers();
                let text = self.nest(&mut numbers, ty)?;
                numbers.next().map_or(Ok(text), |_| Err(misfit()))
            }
            AttrKind::Array(items) if count_members(ty) == Some(items.len()) => {
                self.aggregate(ty, |this, index, ty| this.constant(items[index], ty))
            }
            AttrKind::Opaque { name: "#llvm.zero", .. } => Ok("zeroinitializer".into()),
            AttrKind::Opaque { name: "#llvm.undef", .. } => Ok("undef".into()),
            AttrKind::Opaque { name: "#llvm.poison", .. } => Ok("poison".into()),
            _ => number(value, ty).ok_or_else(misfit),
        }
    }

    /// Fills `ty` from a run of numbers.
    fn nest(&mut self, numbers: &mut dyn Iterator<Item = Attr>, ty: Type) -> Fallible<String> {
        if count_members(ty).is_some() {
            return self.aggregate(ty, |this, _, ty| this.nest(numbers, ty));
        }
        self.constant(numbers.next().ok_or("its constant has too few elements")?, ty)
    }

    fn aggregate(
        &mut self,
        ty: Type,
        mut member: impl FnMut(&mut Self, usize, Type) -> Fallible<String>,
    ) -> Fallible<String> {
        let (open, close) = match ty.kind() {
            TypeKind::Array { .. } => ("[", "]"),
            TypeKind::Struct(body) if body.packed => ("<{ ", " }>"),
            TypeKind::Struct(_) => ("{ ", " }"),
            _ => ("<", ">"),
        };
        let mut text = open.to_owned();
        for index in 0..count_members(ty).unwrap_or(0) {
            let ty = member_type(ty, index)?;
            let comma = if index > 0 { ", " } else { "" };
            put!(text, "{comma}{} {}", self.types.text(ty)?, member(self, index, ty)?);
            if text.len() > LARGEST {
                return Err(TOO_LARGE.into());
            }
        }
        Ok(text + close)
    }

    /// The text of a value in a function, if constant ops compute it.
    pub(super) fn computed(&mut self, value: Value) -> Fallible<String> {
        let (mut region, mut pending) = (Region::default(), vec![value]);
        let mut entered = FxHashSet::default();
        while let Some(&next) = pending.last() {
            let op = next.op().ok_or("it uses a value that is not a constant")?;
            if entered.insert(op) {
                pending.extend(op.operands(self.ir));
                continue;
            }
            pending.pop();
            if !region.constants.contains_key(&next) {
                let constant = self.evaluate(&mut region, op)?;
                region.constants.insert(next, constant);
            }
        }
        self.operand_text(&region, value)
    }

    /// The value that the block of a global or alias returns.
    pub(super) fn initialiser(&mut self, block: Block) -> Result<String, Diagnostic> {
        let ir = self.ir;
        let mut region = Region::default();
        let mut text = String::new();
        for op in block.ops(ir) {
            let step = match op.is(ir, &llvm::RETURN) {
                true => self.operand_text(&region, op.operand(ir, 0)).map(|all| text = all),
                false => self.evaluate(&mut region, op).map(|constant| {
                    region.constants.insert(op.result(ir, 0), constant);
                }),
            };
            step.map_err(|why| refusal(ir, op, &why))?;
        }
        Ok(text)
    }

    fn evaluate(&mut self, region: &mut Region, op: Op) -> Fallible<Constant> {
        let (ir, def) = (self.ir, op.def(self.ir));
        if def.dialect() != "llvm" || op.num_results(ir) != 1 {
            return Err(NOT_LOWERED.into());
        }
        if let Some(text) = self.literal(op)? {
            return Ok(Constant::Text(text.into()));
        }
        let (operands, ty) = (op.operands(ir), op.result_type(ir, 0));
        if def == &llvm::INSERTVALUE || def == &llvm::INSERTELEMENT {
            let member = region.get(operands[1])?;
            let mut whole = region.get(operands[0])?;
            if operands[0].num_uses(ir) == 1 {
                // Leaves one owner, so that a chain of insertions copies nothing.
                region.constants.remove(&operands[0]);
            }
            let lane = operands.get(2).and_then(|&lane| llvm::integer_constant(ir, lane)?.as_i64());
            let lane = lane.filter(|&lane| (lane as usize) < count_members(ty).unwrap_or(0));
            let position = match &lane {
                Some(lane) => std::slice::from_ref(lane),
                None => op.attr(ir, "position").and_then(Attr::as_ints).ok_or("it has no place")?,
            };
            *whole.member(ty, position)? = member;
            return Ok(whole);
        }
        let known = |&value: &Value| region.folded.get(&value).copied().or(constant_of(ir, value));
        let text = match fold(ir, op, &operands.iter().map(known).collect::<Vec<_>>()) {
            Some(Folded::Value(value)) if region.constants.contains_key(&value) => {
                return region.get(value);
            }
            Some(Folded::Constant(value)) => {
                region.folded.insert(op.result(ir, 0), value);
                self.constant(value, ty)?
            }
            _ => self.expression(region, op)?,
        };
        if text.len() > LARGEST { Err(TOO_LARGE.into()) } else { Ok(Constant::Text(text.into())) }
    }

    /// One of the few ops that LLVM has constant expressions for.
    fn expression(&mut self, region: &Region, op: Op) -> Fallible<String> {
        let ir = self.ir;
        let name = op.name(ir).trim_start_matches("llvm.");
        let mut text = name.to_owned();
        let typed = |this: &mut Self, value: Value| -> Fallible<String> {
            Ok(format!("{} {}", this.types.text(value.ty(ir))?, this.operand_text(region, value)?))
        };
        match name {
            "add" | "sub" | "xor" => {
                write_flags(&mut text, ir, op);
                let (lhs, rhs) = (op.operand(ir, 0), op.operand(ir, 1));
                put!(text, " ({}, {})", typed(self, lhs)?, typed(self, rhs)?);
            }
            "trunc" | "ptrtoint" | "inttoptr" | "bitcast" | "addrspacecast" => {
                let to = self.types.text(op.result_type(ir, 0))?;
                put!(text, " ({} to {to})", typed(self, op.operand(ir, 0))?);
            }
            "getelementptr" => {
                write_flags(&mut text, ir, op);
                let element = self.element_type(op)?;
                put!(text, " ({element}, {}", typed(self, op.operand(ir, 0))?);
                for index in llvm::indices(ir, op) {
                    match index {
                        Index::Constant(index) => put!(text, ", i32 {index}"),
                        Index::Value(index) => put!(text, ", {}", typed(self, index)?),
                    }
                }
                text.push(')');
            }
            _ => return Err("LLVM cannot compute it before the program runs".into()),
        }
        Ok(text)
    }

    fn operand_text(&mut self, region: &Region, value: Value) -> Fallible<String> {
        self.spell(&region.get(value)?, value.ty(self.ir))
    }

    fn spell(&mut self, constant: &Constant, ty: Type) -> Fallible<String> {
        match constant {
            Constant::Text(text) => Ok(text.to_string()),
            Constant::Members(members) => {
                self.aggregate(ty, |this, index, ty| this.spell(&members[index], ty))
            }
        }
    }
}

/// What is known so far of the values in a global's region.
#[derive(Default)]
struct Region {
    constants: FxHashMap<Value, Constant>,
    folded: FxHashMap<Value, Attr>,
}

impl Region {
    fn get(&self, value: Value) -> Fallible<Constant> {
        Ok(self.constants.get(&value).ok_or("it uses a value that is not a constant")?.clone())
    }
}

impl Constant {
    /// The member at `position`, after spelling out the fills on the way to it.
    fn member(&mut self, ty: Type, position: &[i64]) -> Fallible<&mut Self> {
        let Some((&index, rest)) = position.split_first() else { return Ok(self) };
        if matches!(self, Self::Text(text) if FILLS.contains(&&**text)) {
            let count = count_members(ty).filter(|&count| count <= LARGEST / 16);
            *self = Self::Members(vec![self.clone(); count.ok_or(TOO_LARGE)?].into());
        }
        let Self::Members(members) = self else {
            return Err("a global's value can be built only from undef, poison or zero".into());
        };
        Rc::make_mut(members)[index as usize].member(member_type(ty, index as usize)?, rest)
    }
}

fn count_members(ty: Type) -> Option<usize> {
    match ty.kind() {
        TypeKind::Array { len, .. } => usize::try_from(*len).ok(),
        TypeKind::Vector { shape, .. } => usize::try_from(*shape.first()?).ok(),
        _ => llvm::fields(ty).map(<[Type]>::len),
    }
}

fn member_type(ty: Type, index: usize) -> Fallible<Type> {
    let member = ty.element().or_else(|| llvm::fields(ty)?.get(index).copied());
    member.ok_or_else(|| format!("'{ty}' has no member {index}"))
}

fn byte_string(bytes: &[u8]) -> String {
    match bytes.iter().all(|&byte| byte == 0) {
        true => "zeroinitializer".into(),
        false => format!("c{}", quoted(bytes)),
    }
}

/// The exact text of a number in the type `ty`.
pub(super) fn number(value: Attr, ty: Type) -> Option<String> {
    match (value.kind(), ty.as_float()) {
        (AttrKind::Int { ty: own, value }, None) if ty.is_signless() => {
            if *own == Type::i1() && *own != ty {
                return Some(u8::from(value.bit(0)).to_string());
            }
            let value = if *own == ty { value } else { Attr::int(ty, value.clone()).as_int()? };
            Some(if ty == Type::i1() { value.bit(0).to_string() } else { value.to_string() })
        }
        (AttrKind::Float { ty: own, bits }, None) if own.bit_width() == ty.int_width() => {
            Some(bits.to_string())
        }
        (AttrKind::Float { ty: own, bits }, Some(kind)) if *own == ty => Some(match kind {
            FloatKind::F16 => format!("0xH{bits:04X}"),
            FloatKind::BF16 => format!("0xR{bits:04X}"),
            FloatKind::F32 => format!("0x{:016X}", widen(*bits as u32)),
            FloatKind::F64 => format!("0x{bits:016X}"),
            FloatKind::F80 => format!("0xK{bits:020X}"),
            FloatKind::F128 => format!("0xL{:032X}", bits.rotate_left(64)),
            _ => return None,
        }),
        _ => None,
    }
}

/// LLVM writes a `float` as the `double` of equal value. A NaN keeps every bit of its payload.
fn widen(bits: u32) -> u64 {
    let (value, wide) = (f32::from_bits(bits), u64::from(bits));
    match value.is_nan() {
        true => (wide >> 31) << 63 | 0x7ff << 52 | (wide & 0x7f_ffff) << 29,
        false => f64::from(value).to_bits(),
    }
}
