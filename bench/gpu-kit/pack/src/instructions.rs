//! A job for each opcode in the table of scalar instruction cases.

use oxide_cli::Result;
use oxide_gpu_kit::{INSTRUCTIONS, Instruction, Task, read_forms};
use oxide_runtime::Gpu;

use crate::kit::Kit;

pub(crate) fn add_recorded(kit: &mut Kit, gpu: &Gpu) -> Result {
    let table = kit.root.join("test/lit/ptx-reader/Inputs/instructions.txt");
    kit.add_copy(&table, INSTRUCTIONS)?;
    for (opcode, forms) in read_forms(&table)? {
        let job = format!("instruction/{opcode}");
        kit.add(&job, |kit| {
            let entry = kit.add_ptx(&job, &oxide_instructions::kernel(&forms), "cases")?;
            let instruction = Instruction { opcode, entry };
            let recorded = instruction.results(&forms, gpu, &kit.folder)?;
            Ok(Task::Instruction { instruction, recorded })
        })?;
    }
    Ok(())
}
