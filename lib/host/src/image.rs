//! What can be told from the bytes of a module: PTX, a cubin or a fatbin.

const ELF_MAGIC: &[u8] = b"\x7fELF";
const FATBIN_MAGIC: &[u8] = &0xba55_ed50_u32.to_le_bytes();
/// Starts a struct that points to a fatbin.
const WRAPPER_MAGIC: &[u8] = &0x4662_43b1_u32.to_le_bytes();

/// Whether a binary image is as long as its header says. The driver is given no length.
pub(crate) fn is_whole(image: &[u8]) -> bool {
    let field = |offset: usize, width: usize| {
        let bytes = image.get(offset..offset + width)?;
        Some(bytes.iter().rev().fold(0, |value, &byte| value << 8 | u128::from(byte)))
    };
    let table_end =
        |start, size, count| Some(field(start, 8)? + field(size, 2)? * field(count, 2)?);
    let end = || match image.get(..4) {
        // The tables of segments and of sections.
        Some(ELF_MAGIC) => Some(table_end(32, 54, 56)?.max(table_end(40, 58, 60)?)),
        Some(FATBIN_MAGIC) => Some(field(6, 2)? + field(8, 8)?),
        Some(WRAPPER_MAGIC) => None,
        _ => Some(0),
    };
    end().is_some_and(|end| end <= image.len() as u128)
}

/// Advice for PTX whose `.target` a GPU of this compute capability cannot run.
pub(crate) fn wrong_target(image: &[u8], (major, minor): (i32, i32)) -> Option<String> {
    let text = String::from_utf8_lossy(image);
    let rest = text.lines().find_map(|line| line.trim_start().strip_prefix(".target"))?;
    let target = rest.trim_start().split(|c: char| c == ',' || c.is_whitespace()).next()?;
    let needed: i32 = target.strip_prefix("sm_")?.trim_end_matches(['a', 'f']).parse().ok()?;
    let actual = major * 10 + minor;
    let runs = match target.chars().last()? {
        'a' => actual == needed,
        'f' => actual >= needed && major == needed / 10,
        _ => actual >= needed,
    };
    let advice = match actual {
        ..75 => "Oxide's kernels need sm_75 or later".into(),
        _ => format!("rebuild with `--arch sm_{actual}`"),
    };
    (!runs).then(|| format!("help: the PTX is for {target}, and this GPU is sm_{actual}: {advice}"))
}
