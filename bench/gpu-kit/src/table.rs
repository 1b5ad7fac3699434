//! The report, in Markdown. Each row is printed as it comes, so a run that is cut short keeps them.

use std::time::Duration;

use oxide_cli::{Error, Result, write_stdout};
use oxide_gpu_kit::{Outcome, Verdict};

const WIDTHS: [usize; 4] = [36, 9, 9, 5];

pub(crate) struct Table<'a> {
    name_width: usize,
    rows: Vec<(&'a str, Outcome)>,
}

impl<'a> Table<'a> {
    pub(crate) fn start(heading: &str, names: impl Iterator<Item = &'a str>) -> Result<Self> {
        let table = Self { name_width: names.map(str::len).max().unwrap_or(0), rows: Vec::new() };
        write_stdout(format!("{heading}\n\n"))?;
        table.print("Job", ["Result", "Oxide, ms", "nvcc, ms", "Ratio"].map(String::from))?;
        table.print(&"-".repeat(table.name_width), WIDTHS.map(|width| "-".repeat(width)))?;
        Ok(table)
    }

    pub(crate) fn add(&mut self, name: &'a str, outcome: Outcome) -> Result {
        let verdict = match outcome.verdict {
            Verdict::Passed => "ok",
            Verdict::Differs => "allowed",
            Verdict::Failed => "FAILED",
        };
        let result = match outcome.summary.as_str() {
            "" => verdict.to_owned(),
            summary => format!("{verdict}: {summary}"),
        };
        let [oxide, nvcc, ratio] = outcome.times.map_or(Default::default(), |[oxide, nvcc]| {
            [format!("{oxide:.3}"), format!("{nvcc:.3}"), format!("{:.2}", oxide / nvcc)]
        });
        self.print(name, [result, oxide, nvcc, ratio])?;
        self.rows.push((name, outcome));
        Ok(())
    }

    /// Prints the details and the totals. Fails if any job did.
    pub(crate) fn finish(self, elapsed: Duration) -> Result {
        let mut text = String::new();
        for (name, outcome) in self.rows.iter().filter(|(_, it)| !it.details.is_empty()) {
            text += &format!("\n{name}:\n\n");
            text.extend(outcome.details.iter().map(|line| format!("    {line}\n")));
        }
        let times = self.rows.iter().filter_map(|(_, outcome)| outcome.times);
        let logs: Vec<_> = times.map(|[oxide, nvcc]| (oxide / nvcc).ln()).collect();
        if !logs.is_empty() {
            let mean = (logs.iter().sum::<f64>() / logs.len() as f64).exp();
            text += &format!(
                "\nOxide's time is {mean:.2} of nvcc's (geometric mean of {}).\n",
                logs.len()
            );
        }
        let [passed, differ, failed] = [Verdict::Passed, Verdict::Differs, Verdict::Failed]
            .map(|verdict| self.rows.iter().filter(|(_, it)| it.verdict == verdict).count());
        let seconds = elapsed.as_secs();
        write_stdout(format!(
            "{text}\n{passed} ok, {differ} with allowed differences, {failed} failed, in {seconds} s\n"
        ))?;
        if failed > 0 { Err(Error::reported()) } else { Ok(()) }
    }

    fn print(&self, name: &str, [result, oxide, nvcc, ratio]: [String; 4]) -> Result {
        let (n, [a, b, c, d]) = (self.name_width, WIDTHS);
        write_stdout(format!(
            "| {name:n$} | {result:a$} | {oxide:>b$} | {nvcc:>c$} | {ratio:>d$} |\n"
        ))
    }
}
