//! Runs rustc and cargo on kernels, and installs the MIR driver.
//!
//! Both front ends compile the user's crate for the host, against the `oxide_device` that this
//! crate carries. [`to_mir_text`] hands the crate to the driver; [`to_bitcode`] takes the LLVM
//! bitcode of any stable rustc.

mod device;
mod error;
mod home;
mod options;
mod package;
mod process;
#[doc(hidden)]
pub mod program;
mod rustc;
mod setup;
mod sources;
#[path = "../../device/macros/src/symbol.rs"]
mod symbol;
mod translate;

pub use error::{Error, Result};
pub use home::home;
#[doc(hidden)]
pub use home::{keyed, make_once};
pub use options::{Instance, Options};
pub use rustc::Rustc;
pub use setup::{MirToolchain, setup};
pub use translate::{Bitcode, is_package, to_bitcode, to_mir_text};
