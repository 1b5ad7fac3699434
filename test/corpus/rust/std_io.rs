// ARGS: --kernel std_io --grid 1 --block 1 --arg u64[4]=3,200,70000,18364758544493064720 --arg u64[8]
// IMPORT-FOR-PTX: --drop-panic-messages
// EXPECT: 1 7791349879832326194 1118298616439349644 8141474638627876772 1 4430679843615568506 1 70001
// The parts of `std` that need neither a heap nor an operating system: I/O on slices, its errors, paths and `catch_unwind`.

use oxide_device::kernel;
use std::fmt::Arguments;
use std::hint::black_box;
use std::io::{Cursor, Error, ErrorKind, Read, Write};
use std::path::Path;

fn hash_of(text: Arguments) -> u64 {
    let mut bytes = [0; 100];
    (&mut bytes[..]).write_fmt(text).unwrap();
    bytes.iter().fold(0, |hash: u64, &byte| hash.wrapping_mul(31).wrapping_add(byte.into()))
}

#[kernel]
pub fn std_io(input: &[u64], out: &mut [u64]) {
    let mut bytes = [0; 8];
    let mut cursor = Cursor::new(&mut bytes[..]);
    write!(cursor, "{}", input[1]).unwrap();
    let error = cursor.write_all(b"too long").unwrap_err();
    out[0] = u64::from(error.kind() == ErrorKind::WriteZero);
    let mut word = [0; 8];
    (&bytes[..]).read_exact(&mut word).expect("eight bytes");
    out[1] = u64::from_le_bytes(word);

    out[2] = hash_of(format_args!("{error}: {error:?}"));
    out[3] = hash_of(format_args!("{0}: {0:?}", Error::from(black_box(ErrorKind::NotFound))));
    out[4] = u64::from(Error::from_raw_os_error(input[0] as i32 - 1).kind() == ErrorKind::NotFound);
    let path = Path::new(black_box("/a/./b/c.tar.gz"));
    out[5] = hash_of(format_args!("{} {}", path.display(), path.components().count()));
    out[6] = u64::from(path.is_absolute());
    out[7] = std::panic::catch_unwind(|| input[2] + 1).unwrap_or(0);
}
