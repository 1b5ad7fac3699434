//! `--stats` and `--timing`: totals over all functions and inputs, in the order first seen.

use std::ops::AddAssign;
use std::time::Duration;

#[derive(Default)]
pub(super) struct Summary {
    counts: Vec<((&'static str, &'static str), usize)>,
    times: Vec<(&'static str, Duration)>,
}

impl Summary {
    pub(crate) fn add_count(&mut self, pass: &'static str, what: &'static str, amount: usize) {
        add(&mut self.counts, (pass, what), amount);
    }

    pub(crate) fn add_time(&mut self, phase: &'static str, time: Duration) {
        add(&mut self.times, phase, time);
    }

    pub(crate) fn stats(&self) -> String {
        let line = |((pass, what), amount): &(_, usize)| format!("{amount:>10}  {pass}: {what}\n");
        "// *** Statistics ***\n".to_owned() + &self.counts.iter().map(line).collect::<String>()
    }

    pub(crate) fn timing(&self) -> String {
        let total: Duration = self.times.iter().map(|entry| entry.1).sum();
        let line = |&(phase, time): &(&str, Duration)| {
            let share = 100.0 * time.div_duration_f64(total.max(Duration::from_nanos(1)));
            format!("{:>10.3} ms {share:>5.1}%  {phase}\n", 1000.0 * time.as_secs_f64())
        };
        let lines: String = self.times.iter().chain(&[("total", total)]).map(line).collect();
        "// *** Timing ***\n".to_owned() + &lines
    }
}

fn add<Key: PartialEq, Amount: AddAssign>(
    totals: &mut Vec<(Key, Amount)>,
    key: Key,
    amount: Amount,
) {
    match totals.iter_mut().find(|entry| entry.0 == key) {
        Some(entry) => entry.1 += amount,
        None => totals.push((key, amount)),
    }
}
