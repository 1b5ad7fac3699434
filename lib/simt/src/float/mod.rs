#[derive(Clone, Copy, Debug, PartialEq)]
pub enum FloatOp {}
impl std::str::FromStr for FloatOp {
    type Err = String;
    fn from_str(name: &str) -> Result<Self, String> {
        Err(name.into())
    }
}
impl FloatOp {
    pub(crate) fn compute(self, _: [u64; 3]) -> u64 {
        match self {}
    }
}
