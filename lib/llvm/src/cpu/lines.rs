//! From the address of an instruction in loaded code to its line, for a fault or an interruption.

use std::ops::Range;

use gimli::{DebugLine, DebugLineOffset, LittleEndian};
use object::{Object, ObjectSection, ObjectSymbol};
use oxide_simt::Location;
use oxide_simt::abi::MachineCode;

use super::jit::Jit;

/// Loaded code whose functions are all in one section.
pub(super) struct Loaded {
    _jit: Jit,
    text: Range<usize>,
    /// DWARF's line table, with addresses that count from the section's start.
    table: Vec<u8>,
}

impl Loaded {
    /// `entry` is where the function of this name has been loaded.
    pub(super) fn new(jit: Jit, object: &[u8], name: &str, entry: usize) -> Self {
        let read = || {
            let file = object::File::parse(object).ok()?;
            let symbol = file.symbol_by_name(name)?;
            let start = entry - symbol.address() as usize;
            let len = file.section_by_index(symbol.section_index()?).ok()?.size() as usize;
            Some((start..start + len, line_table(&file).unwrap_or_default()))
        };
        let (text, table) = read().unwrap_or_default();
        Self { _jit: jit, text, table }
    }
}

fn line_table(file: &object::File) -> Option<Vec<u8>> {
    let section = file.section_by_name(".debug_line")?;
    let mut table = section.data().ok()?.to_vec();
    for (at, relocation) in section.relocations().filter(|it| it.1.size() == 64) {
        table
            .get_mut(at as usize..at as usize + 8)?
            .copy_from_slice(&relocation.addend().to_le_bytes());
    }
    Some(table)
}

impl MachineCode for Loaded {
    fn contains(&self, address: usize) -> bool {
        self.text.contains(&address)
    }

    fn locate(&self, address: usize) -> Option<Location> {
        let offset = self.contains(address).then(|| (address - self.text.start) as u64)?;
        let table = DebugLine::new(&self.table, LittleEndian);
        let mut rows = table.program(DebugLineOffset(0), 8, None, None).ok()?.rows();
        // An instruction that has no line takes that of the nearest one before it.
        let mut found = None;
        while let Some((_, row)) = rows.next_row().ok()? {
            if row.address() <= offset && row.line().is_some() && !row.end_sequence() {
                found = Some(*row);
            }
        }
        let (row, header) = (found?, rows.header());
        let text = |value| match value {
            gimli::AttributeValue::String(text) => Some(gimli::EndianSlice::to_string_lossy(&text)),
            _ => None,
        };
        let file = row.file(header)?;
        let folder = file.directory(header).and_then(text).unwrap_or_default();
        let path = std::path::Path::new(&*folder).join(&*text(file.path_name())?);
        let column = match row.column() {
            gimli::ColumnType::Column(column) => column.get() as u32,
            gimli::ColumnType::LeftEdge => 1,
        };
        Some(Location { file: path.display().to_string(), line: row.line()?.get() as u32, column })
    }
}
