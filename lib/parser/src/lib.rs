//! Reads and prints Oxide's IR in MLIR's syntax, custom and generic, and renders diagnostics.
//!
//! ```
//! use oxide_parser::{ParseOptions, PrintOptions, Source, parse, print};
//!
//! let source = Source::new("in.mir", "module @empty {}");
//! let module = parse(&source, &Default::default(), ParseOptions::default()).unwrap();
//! let text = print(&module.ir, module.root, PrintOptions::default());
//! assert_eq!(text, "module @empty {\n}\n");
//! ```

mod format;
mod print;
mod read;
mod render;
mod short_names;
mod source;

#[doc(hidden)]
pub use print::print_op_line;
pub use print::{PrintOptions, print};
pub use read::{ParseOptions, parse};
pub use render::render;
pub use source::Source;
