//! Oxide's IR on pliron: types, attributes, ops, their declarations and the verifier.
