//! The portable SIMD intrinsics, lane by lane. A GPU's threads are its vectors, so nothing is lost.

use rustc_abi::Align;
use rustc_public::mir::BinOp;

use super::Translator;
use super::operand::{Form, Operand};
use super::place::Place;
use crate::text::Value;
use crate::types::Layout;

fn operator(name: &str) -> Option<BinOp> {
    Some(match name {
        "add" => BinOp::Add,
        "sub" => BinOp::Sub,
        "mul" => BinOp::Mul,
        "div" => BinOp::Div,
        "rem" => BinOp::Rem,
        "shl" => BinOp::Shl,
        "shr" => BinOp::Shr,
        "and" => BinOp::BitAnd,
        "or" => BinOp::BitOr,
        "xor" => BinOp::BitXor,
        _ => return None,
    })
}

impl<'tcx> Translator<'_, 'tcx> {
    pub(super) fn simd(
        &mut self,
        name: &str,
        arguments: &[Operand<'tcx>],
        result: Layout<'tcx>,
    ) -> Option<Operand<'tcx>> {
        let lanes: Vec<Vec<Operand<'tcx>>> = arguments.iter().map(|it| self.lanes(it)).collect();
        let value = match name {
            "extract" | "extract_dyn" => self.pick(&lanes[0], arguments[1].value()),
            "bitmask" => return Some(self.bitmask(&lanes[0], result)),
            "scatter" | "masked_store" => {
                for index in 0..lanes[0].len() {
                    let (place, value) = self.masked_place(name, &lanes, index);
                    self.write(&place, &value);
                }
                return Some(Form::Empty.typed(result));
            }
            _ if name.starts_with("reduce_") => {
                self.reduce(&name["reduce_".len()..], &lanes, result)?
            }
            _ if result.ty.is_simd() => return self.lanewise(name, &lanes, result),
            _ => return None,
        };
        Some(Form::Value(value).typed(result))
    }

    /// A vector's elements. Anything else is its own only lane.
    fn lanes(&mut self, operand: &Operand<'tcx>) -> Vec<Operand<'tcx>> {
        if !operand.layout.ty.is_simd() {
            return vec![operand.clone()];
        }
        let vector = self.spill(operand);
        let array = self.field(&vector, 0);
        let read = |index| {
            let lane = self.constant_element(&array, index as u64);
            self.read(&lane)
        };
        (0..array.layout.fields.count()).map(read).collect()
    }

    fn lanewise(
        &mut self,
        name: &str,
        lanes: &[Vec<Operand<'tcx>>],
        result: Layout<'tcx>,
    ) -> Option<Operand<'tcx>> {
        let vector = self.temporary(result);
        let array = self.field(&vector, 0);
        for index in 0..array.layout.fields.count() {
            let place = self.constant_element(&array, index as u64);
            let inputs: Vec<_> =
                lanes.iter().map(|lanes| lanes[index % lanes.len()].clone()).collect();
            let value = match name {
                "shuffle" => self.pick(&lanes[..2].concat(), inputs[2].value()),
                "insert" | "insert_dyn" => {
                    let here = self.ops.constant(index as u128, "ui32");
                    let is_here = self.ops.compare("eq", inputs[1].value(), &here);
                    self.ops.select(&is_here, inputs[2].value(), inputs[0].value())
                }
                "gather" | "masked_load" => {
                    let (source, _) = self.masked_place(name, lanes, index);
                    self.load(&source, "")
                }
                "select_bitmask" => {
                    let is_set = self.bit(&inputs[0], index);
                    self.ops.select(&is_set, inputs[1].value(), inputs[2].value())
                }
                _ => self.lane(name, &inputs, place.layout)?,
            };
            self.write(&place, &Form::Value(value).typed(place.layout));
        }
        Some(self.read(&vector))
    }

    /// Where one lane of a masked access goes, and that lane of the vector given. A lane that is
    /// off goes to a new slot that holds the same value.
    fn masked_place(
        &mut self,
        name: &str,
        lanes: &[Vec<Operand<'tcx>>],
        index: usize,
    ) -> (Place<'tcx>, Operand<'tcx>) {
        let (mask, value, address) = if name.starts_with("masked") {
            let count = self.ops.usize(index as u64);
            (&lanes[0][index], &lanes[2][index], self.offset(&lanes[1][0], &count, "wrapping"))
        } else {
            (&lanes[2][index], &lanes[0][index], lanes[1][index].value().clone())
        };
        let spare = self.spill_copy(value);
        let spare = self.address(&spare);
        let (is_on, address) =
            (self.is_set(mask.value()), self.ops.cast(&address, spare.ty.clone()));
        let mut place = Place::at(self.ops.select(&is_on, &address, &spare), value.layout);
        place.align = Align::ONE;
        (place, value.clone())
    }

    /// One lane of a result that depends on the same lane of each argument.
    fn lane(
        &mut self,
        name: &str,
        inputs: &[Operand<'tcx>],
        result: Layout<'tcx>,
    ) -> Option<Value> {
        let (ty, first) = (self.ty(result), inputs[0].value());
        if let Some(op) = operator(name) {
            return Some(self.binary(op, &inputs[0], &inputs[1], result).value().clone());
        }
        let scalar = match name {
            "splat"
            | "as"
            | "cast"
            | "cast_ptr"
            | "expose_provenance"
            | "with_exposed_provenance" => {
                return Some(self.ops.cast(first, ty));
            }
            "neg" => return Some(self.ops.op("neg", &[first], "", ty)),
            "eq" | "ne" | "lt" | "le" | "gt" | "ge" => {
                let holds = self.ops.compare(name, first, inputs[1].value());
                let [ones, zeros] = [u128::MAX, 0].map(|bits| self.ops.constant(bits, &ty));
                return Some(self.ops.select(&holds, &ones, &zeros));
            }
            "select" => {
                let is_set = self.is_set(first);
                return Some(self.ops.select(&is_set, inputs[1].value(), inputs[2].value()));
            }
            "funnel_shl" => "unchecked_funnel_shl",
            "funnel_shr" => "unchecked_funnel_shr",
            "relaxed_fma" => "fmuladd",
            "fsqrt" | "fsin" | "fcos" | "fexp" | "fexp2" | "flog" | "flog2" | "flog10" => {
                &name[1..]
            }
            _ => name,
        };
        self.pure_intrinsic(scalar, inputs, result)
    }

    fn reduce(
        &mut self,
        name: &str,
        lanes: &[Vec<Operand<'tcx>>],
        result: Layout<'tcx>,
    ) -> Option<Value> {
        // An ordered reduction's second argument is where it starts.
        let mut lanes = lanes.iter().rev().flatten();
        let first = lanes.next()?;
        let total = lanes.try_fold(first.value().clone(), |total, lane| {
            let lane = lane.value();
            Some(match name.split('_').next()? {
                "all" => self.ops.binary("and", &total, lane, ""),
                "any" => self.ops.binary("or", &total, lane, ""),
                name @ ("min" | "max") if result.ty.is_floating_point() => {
                    self.ops.intrinsic(name, &[&total, lane])
                }
                name @ ("min" | "max") => {
                    let is_better =
                        self.ops.compare(if name == "min" { "lt" } else { "gt" }, lane, &total);
                    self.ops.select(&is_better, lane, &total)
                }
                name => self.ops.binary(name, &total, lane, ""),
            })
        })?;
        Some(if result.ty.is_bool() { self.is_set(&total) } else { total })
    }

    /// The lane whose number is `index`.
    fn pick(&mut self, lanes: &[Operand<'tcx>], index: &Value) -> Value {
        let others = lanes.iter().enumerate().skip(1);
        others.fold(lanes[0].value().clone(), |picked, (number, lane)| {
            let number = self.ops.constant(number as u128, &index.ty);
            let is_picked = self.ops.compare("eq", index, &number);
            self.ops.select(&is_picked, lane.value(), &picked)
        })
    }

    fn is_set(&mut self, mask: &Value) -> Value {
        let zero = self.ops.constant(0, &mask.ty);
        self.ops.compare("ne", mask, &zero)
    }

    /// One bit of an integer or an array of bytes.
    fn bit(&mut self, bits: &Operand<'tcx>, index: usize) -> Value {
        let ty = format!("ui{}", bits.layout.size.bits());
        let (bits, bit) =
            (self.ops.transmute(bits.value(), &*ty), self.ops.constant(1 << index, &ty));
        let masked = self.ops.binary("and", &bits, &bit, "");
        self.is_set(&masked)
    }

    fn bitmask(&mut self, lanes: &[Operand<'tcx>], result: Layout<'tcx>) -> Operand<'tcx> {
        let ty = format!("ui{}", result.size.bits());
        let zero = self.ops.constant(0, &ty);
        let bits = lanes.iter().enumerate().fold(zero.clone(), |bits, (index, lane)| {
            let (is_set, bit) = (self.is_set(lane.value()), self.ops.constant(1 << index, &ty));
            let bit = self.ops.select(&is_set, &bit, &zero);
            self.ops.binary("or", &bits, &bit, "")
        });
        self.transmute_value(&bits, result)
    }
}
