//! What Oxide's tools share: flags, input, output and exit codes.
