//! Which of a kernel's parameters point to memory that the launch never writes.
//!
//! A front end says so of every `&T`, but programs update a `&[u32]` through atomics. So the claim
//! is put aside, and is made again after inlining wherever it can be proved.

pub(super) mod defer;
pub(super) mod loads;
pub(super) mod prove;

use oxide_ir::Attr;

/// The parameter attribute that holds LLVM's string attributes, which its optimiser leaves alone.
const STRING_ATTRIBUTES: &str = "llvm.passthrough";

/// The string attribute of a parameter whose claim has been put aside.
fn deferred_claim() -> Attr {
    Attr::array([Attr::string("oxide-read-only")])
}
