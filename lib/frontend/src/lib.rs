//! Runs rustc and cargo on kernels, and installs the MIR driver.
