//! Oxide's dialects: ops, types, attributes, verifiers and interfaces.
