//! The forms of `cp.async.bulk`, `cp.reduce.async.bulk`, `st.async` and `red.async`, and the
//! transfers that they start.

use UnitSpace::{Cluster, Global, Shared};

use super::reduction::{Operator, Reduction};
use super::tensor::{TensorBox, TensorForm};
use super::transfer::{Run, Transfer};
use crate::failure::{Caller, FaultKind, Violation};
use crate::memory::Memory;
use crate::units::{Modifiers, UnitOperand, UnitSpace, check_alignment, illegal, own_shared};

const COMPLETE_TX: &str = "mbarrier::complete_tx::bytes";

#[derive(Clone, Copy, Debug, PartialEq)]
pub(in crate::units) struct BulkCopy {
    /// `None` for a prefetch.
    destination: Option<UnitSpace>,
    source: UnitSpace,
    data: Data,
    multicast: bool,
    cache_hint: bool,
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum Data {
    Bytes(Option<Reduction>),
    /// The map gives a reduction its type.
    Tensor(TensorForm, Option<Operator>),
}

impl BulkCopy {
    pub(super) fn parse(m: &mut Modifiers) -> Result<Self, String> {
        let (prefetch, tensor) = (m.flag("prefetch"), m.flag("tensor"));
        let operator =
            (!prefetch && m.flag("reduce")).then(|| m.one_of(&Operator::NAMES)).transpose()?;
        if m.flag("shared") {
            return Err("needs .shared::cta or .shared::cluster, not .shared".into());
        }
        let destination = (!prefetch).then(|| m.space(&[Global, Shared, Cluster]));
        let source = m.space(&[Global, Shared]);
        match (destination, source) {
            (None, Global) => m.require(&["L2"])?,
            (Some(Shared | Cluster), Global) if operator.is_none() => m.require(&[COMPLETE_TX])?,
            (Some(Cluster), Shared) if !tensor => m.require(&[COMPLETE_TX])?,
            (Some(Global), Shared) => m.require(&["bulk_group"])?,
            _ => {
                return Err(
                    "the state spaces are not a destination and a source of this kind of copy"
                        .into(),
                );
            }
        }
        let store = destination == Some(Global);
        let data = match operator {
            _ if tensor => Data::Tensor(TensorForm::parse(m, store)?, operator),
            None => Data::Bytes(None),
            Some(operator) => {
                let ty = m.name(operator.types(store))?;
                if operator == Operator::Add && ty.ends_with("f16") {
                    m.require(&["noftz"])?;
                }
                Data::Bytes(Some(Reduction::new(operator, ty, true)))
            }
        };
        let multicast =
            (destination, source) == (Some(Cluster), Global) && m.flag("multicast::cluster");
        let cache_hint = (store || source == Global) && m.flag("L2::cache_hint");
        Ok(Self { destination, source, data, multicast, cache_hint })
    }

    pub(super) fn operands(self) -> Vec<UnitOperand> {
        use UnitOperand::*;
        let place = |space| match self.data {
            Data::Tensor(form, _) if space == Global => Tensor(form.rank),
            _ => Address(space),
        };
        let (size, offsets) = match self.data {
            Data::Bytes(_) => (Some(In(32)), None),
            Data::Tensor(form, _) => {
                (None, (form.offsets > 0).then_some(VectorIn { bits: 16, len: form.offsets }))
            }
        };
        let mbarrier = self.destination.filter(|&space| space != Global).map(Address);
        let (mask, policy) =
            (self.multicast.then_some(In(16)), self.cache_hint.then_some(Hint(64)));
        let operands = [
            self.destination.map(place),
            Some(place(self.source)),
            size,
            mbarrier,
            offsets,
            mask,
            policy,
        ];
        operands.into_iter().flatten().collect()
    }

    /// One transfer for each destination, with the mbarrier that it signals if it is not part of a
    /// group.
    pub(super) fn transfers(
        self,
        caller: Caller,
        memory: &Memory,
        words: &[u64],
    ) -> Result<Vec<(Transfer, Option<u64>)>, Violation> {
        let Some(destination) = self.destination else {
            // A prefetch touches no memory.
            if let Data::Bytes(_) = self.data {
                check_size(words[1])?;
                check_alignment("the source", words[0], 16)?;
            }
            return Ok(vec![]);
        };
        let (transfer, rest) = match self.data {
            Data::Bytes(reduction) => {
                (Transfer { reduction, ..self.bytes(caller, memory, words)? }, &words[3..])
            }
            Data::Tensor(form, operator) if destination == Global => {
                let tensor = TensorBox::new(form, memory, words, &[])?;
                (tensor.store(caller, memory, words[1 + form.rank], operator)?, &[][..])
            }
            Data::Tensor(form, _) => {
                let rest = &words[2 + form.rank..];
                (
                    TensorBox::new(form, memory, &words[1..], &rest[1..])?
                        .load(caller, memory, words[0])?,
                    rest,
                )
            }
        };
        if destination == Global {
            return Ok(vec![(transfer, None)]);
        }
        let (address, mbarrier) = (words[0], rest[0]);
        if destination == Shared {
            own_shared(memory, caller, address, 0, 1)?;
        }
        if !self.multicast {
            check_same_block(memory, address, mbarrier)?;
            return Ok(vec![(transfer, Some(mbarrier))]);
        }
        let mask = rest[if let Data::Tensor(form, _) = self.data { 1 + form.offsets } else { 1 }];
        let in_block = |rank| {
            let (mut transfer, shift) =
                (transfer.clone(), memory.in_block(address, rank)?.wrapping_sub(address));
            transfer
                .destination
                .iter_mut()
                .for_each(|run| run.address = run.address.wrapping_add(shift));
            Ok((transfer, Some(memory.in_block(mbarrier, rank)?)))
        };
        (0..16).filter(|rank| mask >> rank & 1 == 1).map(in_block).collect()
    }

    fn bytes(self, caller: Caller, memory: &Memory, words: &[u64]) -> Result<Transfer, Violation> {
        let (destination, source, len) = (words[0], words[1], check_size(words[2])?);
        match self.source {
            Global => check_alignment("the source", source, 16)?,
            _ => _ = own_shared(memory, caller, source, len, 16)?,
        }
        match self.destination {
            Some(Global) => check_alignment("the destination", destination, 16)?,
            _ => _ = memory.shared(destination, len, 16)?,
        }
        Ok(Transfer::new(
            caller,
            Run::whole(source, len),
            vec![0; len],
            Run::whole(destination, len),
        ))
    }
}

fn check_size(size: u64) -> Result<usize, Violation> {
    if size.is_multiple_of(16) {
        return Ok(size as usize);
    }
    Err(illegal(format!("the size of a bulk copy must be a multiple of 16, and is {size}")))
}

fn check_same_block(memory: &Memory, destination: u64, mbarrier: u64) -> Result<(), Violation> {
    memory.shared(mbarrier, 8, 8)?;
    if memory.rank_of(destination) == memory.rank_of(mbarrier) {
        return Ok(());
    }
    Err(Violation::new(
        FaultKind::IllegalAddress,
        "the destination and its mbarrier are in different blocks",
    ))
}

/// `st.async` or `red.async`.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(in crate::units) struct RemoteStore {
    space: UnitSpace,
    /// The bytes of an element.
    size: usize,
    len: usize,
    reduction: Option<Reduction>,
}

impl RemoteStore {
    pub(super) fn parse(reduce: bool, m: &mut Modifiers) -> Result<Self, String> {
        if m.flag("release") {
            return Err("is not supported: .release is for sm_100 and later".into());
        }
        let space = m.space(&[Cluster, Shared]);
        if reduce {
            m.require(&["relaxed", "cluster"])?;
            m.flag(COMPLETE_TX);
            let operator = m.one_of(&Operator::NAMES)?;
            let reduction = Reduction::new(operator, m.name(operator.types(false))?, false);
            return Ok(Self { space, size: reduction.size, len: 1, reduction: Some(reduction) });
        }
        m.any(&["weak", "cluster"]);
        m.require(&[COMPLETE_TX])?;
        let size =
            if m.name(&["b32", "u32", "s32", "f32", "b64", "u64", "s64", "f64"])?.ends_with("32") {
                4
            } else {
                8
            };
        let len = m.one_of(&[("v2", 2), ("v4", 4)][..8 / size]).unwrap_or(1);
        Ok(Self { space, size, len, reduction: None })
    }

    pub(super) fn operands(self) -> Vec<UnitOperand> {
        use UnitOperand::*;
        let (bits, len) = (8 * self.size as u32, self.len);
        vec![
            Address(self.space),
            if len == 1 { In(bits) } else { VectorIn { bits, len } },
            Address(self.space),
        ]
    }

    /// The transfer, and the mbarrier that it signals.
    pub(super) fn transfer(
        self,
        caller: Caller,
        memory: &Memory,
        words: &[u64],
    ) -> Result<(Transfer, u64), Violation> {
        let (address, mbarrier, len) = (words[0], words[1 + self.len], self.size * self.len);
        memory.shared(address, len, len)?;
        check_same_block(memory, address, mbarrier)?;
        let bytes = words[1..=self.len]
            .iter()
            .flat_map(|word| word.to_le_bytes().into_iter().take(self.size));
        let transfer = Transfer::new(caller, vec![], bytes.collect(), Run::whole(address, len));
        Ok((Transfer { reduction: self.reduction, ..transfer }, mbarrier))
    }
}
