//! Looks for wrong PTX, by executing it on the virtual GPU and comparing with another result.
//!
//! Both tests drive the built tools, so `OXIDE_BIN` can point them at any build.

mod edges;
mod kernels;
mod sweep;
mod tools;
