//! `oxide-opt`, with the cube dialect and its passes.

fn main() -> std::process::ExitCode {
    oxide_opt::Opt::default()
        .dialect(&cube::DIALECT)
        .pass(&cube::TILE_TO_CUBE)
        .pass(&cube::TO_LOOPS)
        .pass(&cube::TO_NVVM)
        .main()
}
