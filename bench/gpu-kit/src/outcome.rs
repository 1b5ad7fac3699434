//! What came of a job.

use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub enum Verdict {
    Passed,
    /// The result is not the recorded one, as the ISA allows.
    Differs,
    Failed,
}

#[derive(Debug, Serialize, Deserialize)]
pub struct Outcome {
    pub verdict: Verdict,
    /// A few words for the table.
    pub summary: String,
    /// Lines for below the table.
    pub details: Vec<String>,
    /// The median milliseconds of Oxide's kernel and of nvcc's.
    pub times: Option<[f64; 2]>,
}

impl Outcome {
    pub fn new(verdict: Verdict, summary: impl Into<String>) -> Self {
        Self { verdict, summary: summary.into(), details: Vec::new(), times: None }
    }

    pub fn with_details(self, details: impl IntoIterator<Item = String>) -> Self {
        Self { details: details.into_iter().collect(), ..self }
    }

    pub fn error(error: impl ToString) -> Self {
        Self::new(Verdict::Failed, "error")
            .with_details(error.to_string().lines().map(str::to_owned))
    }
}
