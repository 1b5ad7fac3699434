//! Oxide's pass manager, analyses, transforms and lowerings.
