// ARGS: --kernel std_io --grid 1 --block 1 --arg u64[4]=3,200,70000,18364758544493064720 --arg u64[2]
// EXPECT: 23 7791349879832326194
// std::io on slices, which needs no heap.

use oxide_device::kernel;
use std::io::{Cursor, Read, Write};

#[kernel]
pub fn std_io(input: &[u64], out: &mut [u64]) {
    let mut bytes = [0; 8];
    let mut cursor = Cursor::new(&mut bytes[..]);
    write!(cursor, "{}", input[1]).unwrap();
    out[0] = cursor.write_all(b"too long").map_or_else(|error| error.kind() as u64, |()| 0);
    let mut word = [0; 8];
    (&bytes[..]).read_exact(&mut word).expect("eight bytes");
    out[1] = u64::from_le_bytes(word);
}
