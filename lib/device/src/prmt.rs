//! Permutations of bytes. Bytes 0 to 3 are those of `a`, from the lowest, and 4 to 7 those of `b`.

crate::instruction::instructions! { safe
    /// Each of the four low nibbles of `selector` picks a byte, or with 8 added that byte's sign.
    pub fn prmt(a: u32, b: u32, selector: u32) -> u32 = pure "prmt.b32 $0, $1, $2, $3;";
    /// Four bytes, counting up from byte `start % 4`.
    pub fn prmt_f4e(a: u32, b: u32, start: u32) -> u32 = pure "prmt.b32.f4e $0, $1, $2, $3;";
    /// Four bytes, counting down from byte `start % 4` and going on from 0 to 7.
    pub fn prmt_b4e(a: u32, b: u32, start: u32) -> u32 = pure "prmt.b32.b4e $0, $1, $2, $3;";
    /// Byte `index % 4`, four times.
    pub fn prmt_rc8(a: u32, index: u32) -> u32 = pure "prmt.b32.rc8 $0, $1, 0, $2;";
    /// Half `index % 2` of `a`, twice.
    pub fn prmt_rc16(a: u32, index: u32) -> u32 = pure "prmt.b32.rc16 $0, $1, 0, $2;";
    /// `a`, with byte `edge % 4` copied over those below it.
    pub fn prmt_ecl(a: u32, edge: u32) -> u32 = pure "prmt.b32.ecl $0, $1, 0, $2;";
    /// `a`, with byte `edge % 4` copied over those above it.
    pub fn prmt_ecr(a: u32, edge: u32) -> u32 = pure "prmt.b32.ecr $0, $1, 0, $2;";
}
