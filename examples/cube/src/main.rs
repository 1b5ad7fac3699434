//! `cube-opt`: `oxide-opt`, with the dialect and the passes of a made-up matrix unit.

// A program exports nothing, and the tutorial reads better with plain `pub`.
#![allow(unreachable_pub)]

mod cube;
mod edge;
mod for_tiles;
mod tile_to_cube;
mod to_loops;
mod to_nvvm;

fn main() -> std::process::ExitCode {
    oxide_opt::Opt::default()
        .dialect(&cube::DIALECT)
        .pass(&tile_to_cube::PASS)
        .pass(&to_loops::PASS)
        .pass(&to_nvvm::PASS)
        .main()
}
