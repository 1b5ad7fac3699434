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
#[doc(hidden)]
pub use read::{Lexeme, lexemes, parse_for_editor, reproducer_footer, reproducer_pipeline};
pub use read::{ParseOptions, parse};
pub use render::render;
#[doc(hidden)]
pub use short_names::expand as expand_short_name;
pub use source::Source;
