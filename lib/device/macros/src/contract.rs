//! `#[launch_contract]`: what a kernel needs of its launch, so that its launcher can check that.

use crate::crates::device_crate;
use crate::function::Parameter;
use crate::item::Attribute;
use crate::relation::Relation;
use crate::tokens::{
    Error, List, Result, as_group, commas, fill, is_punct, is_word, split_list, stream, ungrouped,
};
use proc_macro::{Delimiter, TokenStream, TokenTree};

#[derive(Default)]
pub(crate) struct Contract {
    /// The number of axes along which the launch may extend.
    pub(crate) domain: u8,
    pub(crate) has_u32_coordinates: bool,
    pub(crate) block: Option<Vec<TokenStream>>,
    /// The least and the most bytes of dynamic shared memory.
    shared: Option<Vec<TokenStream>>,
    pub(crate) shared_alignment: Option<TokenStream>,
    capability: Option<Vec<TokenStream>>,
    /// Comparisons of the arguments' sizes.
    relations: Vec<Relation>,
}

const KEYS: &str = "expected `domain`, `coordinates`, `block`, `dynamic_shared`, `dynamic_shared_range`, \
                    `dynamic_shared_alignment`, `min_compute_capability` or `requires`, and its value";

impl Contract {
    pub(crate) fn parse(attribute: &Attribute) -> Result<Self> {
        let (mut contract, mut seen) = (Self::default(), Vec::new());
        for entry in split_list(attribute.arguments(), List::Expressions) {
            let (key, value) = match &entry[..] {
                [key, sign, value @ ..] if is_punct(sign, '=') && !value.is_empty() => {
                    (key.to_string(), value)
                }
                _ => return Err(Error::at(&entry, KEYS)),
            };
            let numbers = |count: usize| {
                let items = tuple(value).filter(|items| items.len() == count);
                let items = items.ok_or_else(|| {
                    Error::at(value, format!("expected {count} numbers in parentheses"))
                });
                items.map(|items| Some(Vec::from_iter(items.iter().map(|item| stream(item)))))
            };
            match &*key {
                "domain" => match stream(value).to_string().parse() {
                    Ok(domain @ 1..=3) => contract.domain = domain,
                    _ => return Err(Error::at(value, "the domain is 1, 2 or 3 axes")),
                },
                "coordinates" if is_word(&value[0], "u32") => contract.has_u32_coordinates = true,
                "coordinates" => return Err(Error::at(value, "expected `u32`")),
                "block" => contract.block = numbers(3)?,
                "dynamic_shared" => contract.shared = Some(vec![stream(value); 2]),
                "dynamic_shared_range" => contract.shared = numbers(2)?,
                "dynamic_shared_alignment" => contract.shared_alignment = Some(stream(value)),
                "min_compute_capability" => contract.capability = numbers(2)?,
                "requires" => {
                    let relations = tuple(value).unwrap_or_else(|| vec![value.to_vec()]);
                    contract.relations =
                        relations.into_iter().map(Relation::parse).collect::<Result<_>>()?;
                }
                _ => return Err(Error::at(&entry, KEYS)),
            }
            let key = key.replace("_range", "");
            if seen.contains(&key) {
                return Err(Error::at(&entry, format!("`{key}` is given twice")));
            }
            seen.push(key);
        }
        match contract.domain {
            0 => Err(Error::at(
                &attribute.tokens,
                "a contract needs its number of axes, as in `domain = 1`",
            )),
            _ => Ok(contract),
        }
    }

    /// The calls that add its terms to a `LaunchContractSpec`, but for the block.
    pub(crate) fn terms(&self, is_cooperative: bool) -> TokenStream {
        let call = |name: &str, numbers: &Vec<TokenStream>| {
            fill(&format!(".{name}($0)"), &[commas(numbers.clone())])
        };
        let calls = [
            self.shared.as_ref().map(|range| call("with_dynamic_shared", range)),
            self.capability.as_ref().map(|least| call("with_min_compute_capability", least)),
            is_cooperative.then(|| call("with_cooperative", &Vec::new())),
            self.has_u32_coordinates.then(|| call("with_u32_coordinates", &Vec::new())),
        ];
        calls.into_iter().flatten().collect()
    }

    /// Statements that return an error for a relation which does not hold.
    pub(crate) fn checks(&self, host: &TokenStream, kernel: &TokenStream) -> TokenStream {
        let check = |relation: &Relation| {
            let parts = [host.clone(), kernel.clone(), relation.text(), relation.arguments(host)];
            fill("$0::require($1, $2, $3)?;", &parts)
        };
        self.relations.iter().map(check).collect()
    }

    /// Statements for a kernel that panic unless each relation holds, or else that take it on trust.
    pub(crate) fn facts(&self, parameters: &[Parameter], is_trusted: bool) -> TokenStream {
        let device = fill("$0::__private", &[device_crate()]);
        let template = match is_trusted {
            true => "$0::Size::assume($2);",
            false => {
                "if !$0::Size::holds($2) {
                ::core::panic!(\"{}\", ::core::concat!(\"the launch contract requires \", $1));
            }"
            }
        };
        let known = self.relations.iter().filter(|it| it.means_the_same_in_kernel(parameters));
        known
            .map(|it| fill(template, &[device.clone(), it.text(), it.arguments(&device)]))
            .collect()
    }
}

fn tuple(value: &[TokenTree]) -> Option<Vec<Vec<TokenTree>>> {
    let [group] = &ungrouped(stream(value))[..] else { return None };
    Some(split_list(as_group(group, Delimiter::Parenthesis)?.stream(), List::Expressions))
}
