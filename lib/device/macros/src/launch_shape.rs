//! The attributes beside `#[kernel]` that say how it must be launched. `#[kernel]` reads them all.

use crate::contract::Contract;
use crate::item::Attribute;
use crate::tokens::{Error, List, Result, commas, fill, split_list, stream};
use proc_macro::{Span, TokenStream, TokenTree};

/// Replaces the arguments of an attribute that `#[kernel]` has read.
const WAS_READ: &str = "__read_by_kernel";

pub(crate) struct LaunchShape {
    /// The most threads in a block, and the fewest blocks on a multiprocessor.
    bounds: Option<Vec<TokenStream>>,
    cluster: Option<Vec<TokenStream>>,
    pub(crate) is_cooperative: bool,
    pub(crate) contract: Option<Contract>,
}

impl LaunchShape {
    /// Reads the item's attributes, and marks them as read.
    pub(crate) fn take(item: &mut Vec<TokenTree>) -> Result<Self> {
        let usage =
            "write #[launch_bounds(max_threads)] or #[launch_bounds(max_threads, min_blocks)]";
        let bounds = take_numbers(item, "launch_bounds", &[None, Some("0")], usage)?;
        let usage =
            "write #[cluster_launch(x, y, z)], with the blocks of a cluster along each axis";
        let cluster = take_numbers(item, "cluster_launch", &[None, Some("1"), Some("1")], usage)?;
        let usage = "#[cooperative_launch] takes no arguments";
        let is_cooperative = take_numbers(item, "cooperative_launch", &[], usage)?.is_some();
        let contract = take(item, "launch_contract").as_ref().map(Contract::parse).transpose()?;
        Ok(Self { bounds, cluster, is_cooperative, contract })
    }

    /// The array that the front ends read: the bounds, the cluster and the block, with 0 for none.
    pub(crate) fn numbers(&self) -> TokenStream {
        let or_zeros = |numbers: &Option<Vec<TokenStream>>, count| {
            commas(numbers.clone().unwrap_or_else(|| vec![fill("0", &[]); count]))
        };
        let block = self.contract.as_ref().and_then(|contract| contract.block.clone());
        fill(
            "[$0 $1 $2]",
            &[or_zeros(&self.bounds, 2), or_zeros(&self.cluster, 3), or_zeros(&block, 3)],
        )
    }

    /// The `BlockRequirement` of its contract, without that type's name.
    pub(crate) fn block_requirement(&self) -> TokenStream {
        let most = self.bounds.as_ref().map_or(fill("1024", &[]), |bounds| bounds[0].clone());
        match self.contract.as_ref().and_then(|contract| contract.block.clone()) {
            Some(block) => fill("exact_within(($0), $1)", &[commas(block), most]),
            None => fill("MaxThreads($0)", &[most]),
        }
    }
}

/// Moves an attribute that is above `#[kernel]` below it, where `#[kernel]` sees it.
pub(crate) fn defer(name: &str, arguments: TokenStream, item: TokenStream) -> Result<TokenStream> {
    if arguments.to_string() == WAS_READ {
        return Ok(item);
    }
    let item = Vec::from_iter(item);
    let Some(Attribute { at, .. }) = Attribute::find(&item, "kernel") else {
        return Err(Error::new(Span::call_site(), format!("#[{name}] is only for a #[kernel]")));
    };
    // It needs no path that resolves, since `#[kernel]` removes it.
    let parts = [stream(&item[..=at]), arguments, stream(&item[at + 1..])];
    Ok(fill(&format!("$0 #[__{name}($1)] $2"), &parts))
}

fn take(item: &mut Vec<TokenTree>, name: &str) -> Option<Attribute> {
    if let Some(deferred) = Attribute::find(item, &format!("__{name}")) {
        item.drain(deferred.at - 1..=deferred.at);
        return Some(deferred);
    }
    let attribute = Attribute::find(item, name)?;
    // It stays, so that its import counts as used.
    let marked = fill(&format!("[$0({WAS_READ})]"), &[stream(attribute.path())]);
    item.splice(attribute.at..=attribute.at, marked);
    Some(attribute)
}

/// The attribute's arguments, of which those with a default may be left out.
fn take_numbers(
    item: &mut Vec<TokenTree>,
    name: &str,
    defaults: &[Option<&str>],
    usage: &str,
) -> Result<Option<Vec<TokenStream>>> {
    let Some(attribute) = take(item, name) else { return Ok(None) };
    let mut given = split_list(attribute.arguments(), List::Expressions).into_iter();
    let next = |default: &Option<&str>| {
        given.next().map(|it| stream(&it)).or(default.map(|it| fill(it, &[])))
    };
    let numbers: Option<Vec<_>> = defaults.iter().map(next).collect();
    numbers
        .filter(|_| given.next().is_none())
        .map(Some)
        .ok_or_else(|| Error::at(&attribute.tokens, usage))
}
