//! Runs the table's cases of one instruction, and compares them with the virtual GPU's results.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::path::Path;

use oxide_cli::{Error, Result};
use oxide_instructions::{BLOCK, Form, Latitude, ROW_WORDS};
use oxide_runtime::{Buffer, Gpu, Launch};
use serde::{Deserialize, Serialize};

use crate::accuracy::{Difference, judge_approximation};
use crate::{Entry, Outcome, Verdict};

/// The kit's copy of the table.
pub const INSTRUCTIONS: &str = "instructions.txt";

/// The forms of the table that start with one opcode, and the kernel made of them.
#[derive(Serialize, Deserialize)]
pub struct Instruction {
    pub opcode: String,
    pub entry: Entry,
}

/// Reads a table, and groups its forms by their opcodes.
pub fn read_forms(path: &Path) -> Result<BTreeMap<String, Vec<Form>>> {
    let table = oxide_cli::read_text(path)?;
    let forms = oxide_instructions::parse(&table.content);
    let mut groups = BTreeMap::<_, Vec<_>>::new();
    for form in forms.map_err(|error| Error::input(format!("{}: {error}", table.name)))? {
        let opcode = form.mnemonic().split('.').next().unwrap_or_default();
        groups.entry(opcode.to_owned()).or_default().push(form);
    }
    Ok(groups)
}

impl Instruction {
    /// The result of each case.
    pub fn results(&self, forms: &[Form], gpu: &Gpu, folder: &Path) -> Result<Vec<u64>> {
        let mut rows = Buffer::from_slice(&oxide_instructions::rows(forms))?;
        let count = rows.len() / ROW_WORDS;
        let launch = Launch::covering(count, BLOCK as u32)?;
        self.entry
            .load(gpu, folder)?
            .launch(&launch, [(&mut rows).into(), (count as u32).into()])?;
        Ok(oxide_instructions::results(forms, rows.as_slice()?)
            .map(|(.., result)| result)
            .collect())
    }

    pub(crate) fn check(&self, recorded: &[u64], gpu: &Gpu, folder: &Path) -> Result<Outcome> {
        let forms =
            read_forms(&folder.join(INSTRUCTIONS))?.remove(&self.opcode).unwrap_or_default();
        let cases: Vec<_> =
            forms.iter().flat_map(|form| form.cases.iter().map(move |case| (form, case))).collect();
        if cases.len() != recorded.len() {
            return Err(Error::input(format!("{INSTRUCTIONS} is not the table that was recorded")));
        }
        let results = recorded.iter().copied().zip(self.results(&forms, gpu, folder)?);
        let mut differences = Vec::new();
        for ((form, case), (recorded, found)) in
            cases.into_iter().zip(results).filter(|(_, (a, b))| a != b)
        {
            let difference = match case.latitude {
                Latitude::Exact => Difference::Wrong,
                Latitude::Open => Difference::Open,
                Latitude::Approximate => {
                    let input = case.inputs.first().copied().unwrap_or(0);
                    judge_approximation(form.mnemonic(), input, [recorded, found])
                }
            };
            let inputs: Vec<_> = case.inputs.iter().map(|input| format!("{input:#x}")).collect();
            let (text, inputs) = (&form.text, inputs.join(", "));
            let line = format!("`{text}` of {inputs}: recorded {recorded:#x}, found {found:#x}");
            differences.push((difference, line));
        }

        differences.sort_by_key(|&(difference, _)| Reverse(difference));
        let verdict = match differences.first() {
            None => return Ok(Outcome::new(Verdict::Passed, format!("{} cases", recorded.len()))),
            Some((Difference::Wrong, _)) => Verdict::Failed,
            Some(_) => Verdict::Differs,
        };
        let summary = format!("{} of {} differ", differences.len(), recorded.len());
        let details =
            differences.iter().map(|(difference, line)| format!("{}: {line}", difference.label()));
        Ok(Outcome::new(verdict, summary).with_details(details))
    }
}
