//! What only NVIDIA's assembler knows of a kernel.

use std::process::Command;

#[derive(Clone, Copy)]
pub(super) struct Resources {
    pub(super) registers: u32,
    pub(super) spill_store_bytes: u32,
    pub(super) spill_load_bytes: u32,
}

/// On an H100, if `ptxas` is on `PATH` and takes the module.
pub(super) fn resources(ptx: &str, kernel: &str) -> Option<Resources> {
    let folder = oxide_scratch::Folder::new().ok()?;
    std::fs::write(folder.path().join("kernel.ptx"), ptx).ok()?;
    let arch = if ptx.contains("sm_90a") { "-arch=sm_90a" } else { "-arch=sm_90" };
    let mut ptxas = Command::new("ptxas");
    ptxas.args([arch, "--verbose", &format!("--entry={kernel}"), "kernel.ptx"]);
    let said = ptxas.current_dir(folder.path()).output().ok()?.stderr;
    let said = String::from_utf8_lossy(&said);
    let (_, own) = said.split_once(&format!("Function properties for {kernel}\n"))?;
    let before = |words: &str| own.split_once(words)?.0.rsplit(' ').next()?.parse().ok();
    Some(Resources {
        registers: before(" registers")?,
        spill_store_bytes: before(" bytes spill stores")?,
        spill_load_bytes: before(" bytes spill loads")?,
    })
}
