//! Runs a kernel and its nvcc twin on the same inputs, compares their results, and times them.

use std::path::Path;
use std::time::{Duration, Instant};

use oxide_cli::{Error, Result};
use oxide_runtime::{Argument, Buffer, Element, Gpu, Kernel, Launch};

use crate::tensor_map::TensorMap;
use crate::workloads::{Data, Sizes, Workload};
use crate::{Entry, Outcome, Verdict};

const MIN_ROUNDS: usize = 3;
const MAX_ROUNDS: usize = 9;
/// Rounds beyond the least stop after this long. Nearly all of it goes to copies.
const TIME_FOR_ROUNDS: Duration = Duration::from_secs(2);

/// The compilers fuse different multiplies and adds, and may have different math libraries.
const FLOAT_TOLERANCE: f64 = 1e-3;

/// One of the two kernels, with its own copy of each buffer that it writes.
struct Side<'a> {
    entry: &'a Entry,
    kernel: Kernel,
    launch: Launch,
    data: Vec<&'a Data>,
    outputs: Vec<Buffer>,
    maps: Vec<TensorMap>,
}

/// Fails unless there is an argument for each parameter of both kernels.
pub fn check_workload(entries: &[Entry; 2]) -> Result {
    let workload = Workload::of(&entries[0].name, Sizes::Small)?;
    let mut params = entries.iter().flat_map(|entry| &entry.params);
    params.try_for_each(|param| workload.get(&param.name).map(drop))
}

pub(crate) fn run(entries: &[Entry; 2], gpu: &Gpu, folder: &Path, sizes: Sizes) -> Result<Outcome> {
    let workload = Workload::of(&entries[0].name, sizes)?;
    let grids = [workload.grid, workload.twin_grid.unwrap_or(workload.grid)];
    let [oxide, nvcc] = [0, 1].map(|at| Side::new(&entries[at], grids[at], gpu, folder, &workload));
    let mut sides = [oxide?, nvcc?];

    // This round is also the warm-up.
    for side in &mut sides {
        side.launch()?;
    }
    let [oxide, nvcc] = sides.each_ref().map(|side| side.outputs.iter().map(numbers));
    for (oxide, nvcc) in oxide.zip(nvcc) {
        if let Some(why) = disagreement(oxide?, nvcc?, workload.may_differ) {
            return Ok(Outcome::new(Verdict::Failed, "results differ").with_details([why]));
        }
    }

    // The two take turns, so that a change of clock speed meets both.
    let (start, mut times) = (Instant::now(), [Vec::new(), Vec::new()]);
    for round in 1..=MAX_ROUNDS {
        for (side, times) in sides.iter_mut().zip(&mut times) {
            times.push(side.launch()?);
        }
        let has_median = round >= MIN_ROUNDS && round % 2 == 1;
        if has_median && (sizes == Sizes::Small || start.elapsed() > TIME_FOR_ROUNDS) {
            break;
        }
    }
    let summary = format!("{} rounds", times[0].len());
    Ok(Outcome {
        times: Some(times.map(median_milliseconds)),
        ..Outcome::new(Verdict::Passed, summary)
    })
}

impl<'a> Side<'a> {
    fn new(
        entry: &'a Entry,
        grid: [u32; 3],
        gpu: &Gpu,
        folder: &Path,
        workload: &'a Workload,
    ) -> Result<Self> {
        let launch = Launch::new(grid, workload.block)?.with_shared_bytes(workload.shared_bytes)?;
        let (mut data, mut outputs, mut maps) = (Vec::new(), Vec::new(), Vec::new());
        for param in &entry.params {
            let value = workload.get(&param.name)?;
            match value {
                &Data::Output(element, len) => outputs.push(Buffer::zeros(element, &[len])?),
                Data::Mapped(matrix) => maps.push(TensorMap::new(matrix).map_err(Error::input)?),
                _ => {}
            }
            data.push(value);
        }
        Ok(Self { entry, kernel: entry.load(gpu, folder)?, launch, data, outputs, maps })
    }

    fn launch(&mut self) -> Result<Duration> {
        let (mut outputs, mut maps) = (self.outputs.iter_mut(), self.maps.iter());
        let arguments = self.entry.params.iter().zip(&self.data).filter_map(|(param, data)| {
            Some(match data {
                Data::Integer(value) if param.size == 8 => Argument::from(u64::from(*value)),
                Data::Integer(value) => Argument::from(*value),
                Data::Float(value) => Argument::from(*value),
                Data::Input(buffer) => Argument::from(buffer),
                Data::Mapped(_) => Argument::from(maps.next()?.address()),
                Data::Output(..) => Argument::from(outputs.next()?),
            })
        });
        let failed = |error| Error::input(format!("{}: {error}", self.entry.file));
        Ok(self.kernel.launch(&self.launch, arguments).map_err(failed)?.elapsed)
    }
}

fn median_milliseconds(mut times: Vec<Duration>) -> f64 {
    times.sort();
    times[times.len() / 2].as_secs_f64() * 1e3
}

struct Numbers {
    values: Vec<f64>,
    tolerance: f64,
}

fn numbers(buffer: &Buffer) -> Result<Numbers> {
    fn widen<T: Copy + Into<f64>>(values: &[T], tolerance: f64) -> Numbers {
        Numbers { values: values.iter().map(|&value| value.into()).collect(), tolerance }
    }
    Ok(match buffer.element() {
        Element::U8 => widen(buffer.as_slice::<u8>()?, 0.0),
        Element::U32 => widen(buffer.as_slice::<u32>()?, 0.0),
        _ => widen(buffer.as_slice::<f32>()?, FLOAT_TOLERANCE),
    })
}

/// `may_differ` is the share of elements that may be past the tolerance.
fn disagreement(oxide: Numbers, nvcc: Numbers, may_differ: f64) -> Option<String> {
    let len = nvcc.values.len();
    // A sum that cancels has an error the size of its terms', for which the mean stands.
    let mean = nvcc.values.iter().map(|value| value.abs()).sum::<f64>() / len as f64;
    if !mean.is_normal() {
        return Some(format!("nvcc's results show nothing: their mean magnitude is {mean}"));
    }
    let agree = |a: f64, b: f64| (a - b).abs() <= nvcc.tolerance * b.abs().max(mean);
    let pairs = oxide.values.iter().zip(&nvcc.values).enumerate();
    let mut differing = pairs.filter(|&(_, (&a, &b))| !agree(a, b));
    let (at, (a, b)) = differing.next()?;
    let count = 1 + differing.count();
    (count as f64 > may_differ * len as f64).then(|| {
        format!(
            "{count} of {len} elements differ; element {at} is {a} from Oxide and {b} from nvcc"
        )
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    fn agree<T: oxide_runtime::Primitive>(oxide: &[T], nvcc: &[T], may_differ: f64) -> bool {
        let [oxide, nvcc] = [oxide, nvcc].map(|it| numbers(&Buffer::from_slice(it).unwrap()));
        disagreement(oxide.unwrap(), nvcc.unwrap(), may_differ).is_none()
    }

    #[test]
    fn floats_agree_within_rounding() {
        assert!(agree(&[1.0001f32, 1e-7], &[1.0, -1e-7], 0.0));
        assert!(!agree(&[1.01f32, 2.0], &[1.0, 2.0], 0.0));
        assert!(!agree(&[f32::NAN, 2.0], &[1.0, 2.0], 0.0));
    }

    #[test]
    fn integers_agree_exactly_but_for_the_allowed_share() {
        assert!(!agree(&[100_001u32, 2], &[100_000, 2], 0.0));
        assert!(agree(&[100_001u32, 2], &[100_000, 2], 0.5));
    }

    #[test]
    fn empty_results_prove_nothing() {
        assert!(!agree(&[0.0f32; 2], &[0.0; 2], 0.0));
        assert!(!agree(&[f32::INFINITY], &[f32::INFINITY], 0.0));
    }
}
