//! The jobs that Oxide compiles: the benchmarks with their twins, and the corpus.

use std::path::Path;
use std::process::Command;

use oxide_cli::{Error, Result, read_text, write_output, write_stderr};
use oxide_compiler::{Compilation, Frontend, InputOptions, Program, PtxOptions};
use oxide_frontend::MirToolchain;
use oxide_gpu_kit::{Entry, Param, Passing, Sizes, Task, check_workload};
use oxide_runtime::ParamKind;

use crate::kit::{Kit, output_of};
use crate::launches::LaunchFlags;

pub(crate) fn add_benchmarks(kit: &mut Kit) -> Result {
    for folder in ["bench/kernels", "bench/kernels/more", "bench/kernels/tiled"] {
        for (kernel, path) in kit.sources(folder, "rs")? {
            add_benchmark(kit, &kernel, [&path, &path.with_extension("cu")], "sm_90")?;
        }
    }
    let package = kit.root.join("examples/gemm");
    for (kernel, twin) in kit.sources("bench/kernels/gemm", "cu")? {
        add_benchmark(kit, &kernel, [&package, &twin], "sm_90a")?;
    }
    add_offloaded_matmul(kit)
}

fn add_offloaded_matmul(kit: &mut Kit) -> Result {
    let (job, folder) = ("bench/offloaded_matmul", kit.root.join("bench/kernels"));
    kit.add(job, |kit| {
        let twin = folder.join("tiled/sgemm_8x8.cu");
        let twin = compile_twin(kit, &format!("{job}.nvcc"), &twin, "sgemm_8x8", "sm_90")?;
        let template = read_text(&folder.join("offload/matmul.mlir.in"))?.content;
        let [full, small] = [Sizes::Full, Sizes::Small].map(|sizes| {
            let side = sizes.matmul_side() as usize;
            let ptx = offload(&template.replace("SIDE", &side.to_string()))?;
            let entry = kit.add_ptx(&format!("{job}.{side}"), &ptx, "matmul_kernel")?;
            let passing = Passing::Matrix(side);
            let params = ["a", "b", "c"].map(|it| Param {
                name: it.into(),
                passing,
                size: 4,
                writable: it == "c",
            });
            Ok::<_, Error>([Entry { params: params.into(), ..entry }, twin.clone()])
        });
        Ok(Task::Offloaded { full: full?, small: small? })
    })
}

/// The PTX of a program that has no kernels yet.
fn offload(text: &str) -> Result<String> {
    let file = tempfile::Builder::new().suffix(".mlir").tempfile()?;
    write_output(file.path(), text)?;
    let mut options = PtxOptions::default();
    options.arch = "sm_90".parse().map_err(Error::input)?;
    let (mut input, mut reports) =
        (oxide_compiler::load(file.path(), &InputOptions::default())?, Vec::new());
    let mut compilation = Compilation::new(&mut input, &mut reports);
    compilation.offload_if_needed(options.arch)?;
    compilation.lower()?;
    compilation.finish_gpu_pipeline(&options, None)?;
    compilation.emit_ptx(options.arch)
}

fn add_benchmark(kit: &mut Kit, kernel: &str, [rust, twin]: [&Path; 2], arch: &str) -> Result {
    let job = format!("bench/{kernel}");
    kit.add(&job, |kit| {
        let mut options = PtxOptions::default();
        options.arch = arch.parse().map_err(Error::input)?;
        let entries = [
            compile(kit, &job, rust, kernel, Frontend::Auto, &options)?,
            compile_twin(kit, &format!("{job}.nvcc"), twin, kernel, arch)?,
        ];
        check_workload(&entries)?;
        Ok(Task::Benchmark(entries))
    })
}

pub(crate) fn add_corpus(kit: &mut Kit) -> Result {
    let mut frontends = vec![("llvm", Frontend::Llvm)];
    match MirToolchain::find() {
        Some(_) => frontends.push(("mir", Frontend::Mir)),
        None => {
            write_stderr("note: the MIR front end is not installed, so the kit lacks its PTX\n")
        }
    }
    let programs =
        [kit.sources("test/corpus/rust", "rs")?, kit.sources("test/corpus/faults", "rs")?];
    for (stem, path) in programs.concat() {
        let text = read_text(&path)?.content;
        let header = |key: &str| {
            let values =
                text.lines().filter_map(|line| line.strip_prefix("// ")?.strip_prefix(key));
            values.map(|value| value.trim().to_owned()).collect::<Vec<_>>()
        };
        if header("ARGS:").is_empty() {
            continue;
        }
        for &(name, frontend) in &frontends {
            let job = format!("corpus/{stem}.{name}");
            kit.add(&job, |kit| {
                let flags = LaunchFlags::read(&header("ARGS:").join(" "))?;
                let options = PtxOptions::default();
                let call =
                    flags.call(compile(kit, &job, &path, &flags.kernel, frontend, &options)?);
                Ok(match header("EXPECT-TRAP:").is_empty() {
                    true => Task::Output { call, expected: header("EXPECT:"), is_open: false },
                    false => Task::Trap(call),
                })
            })?;
        }
    }
    Ok(())
}

fn compile(
    kit: &mut Kit,
    job: &str,
    path: &Path,
    kernel: &str,
    frontend: Frontend,
    ptx_options: &PtxOptions,
) -> Result<Entry> {
    let mut options = InputOptions::default();
    (options.frontend, options.drop_panic_messages) = (frontend, true);
    let program = Program::load(path, &options)?;
    let entry = kit.add_ptx(job, &program.to_ptx(ptx_options)?, kernel)?;

    let signature = program.kernels()?.into_iter().find(|signature| signature.name == kernel);
    let signature = signature
        .filter(|it| it.machine_sizes().into_iter().eq(entry.params.iter().map(|it| it.size)));
    let signature =
        signature.ok_or(Error::input("the kernel's parameters are not those in its PTX"))?;
    let params = signature.passed_params().map(|param| {
        let passing = match param.kind {
            ParamKind::Slice => Passing::Slice,
            ParamKind::Pointer => Passing::Word,
            _ => Passing::Value,
        };
        let size = if passing == Passing::Word { 8 } else { param.size };
        Param { name: param.name.clone(), passing, size, writable: param.writable }
    });
    Ok(Entry { params: params.collect(), ..entry })
}

/// The twin goes as PTX too, so that the driver's one assembler compiles both kernels.
fn compile_twin(kit: &mut Kit, job: &str, path: &Path, kernel: &str, arch: &str) -> Result<Entry> {
    let ptx = tempfile::Builder::new().suffix(".ptx").tempfile()?;
    output_of(Command::new("nvcc").args(["-ptx", "-arch", arch, "-o"]).args([ptx.path(), path]))?;
    let mut entry = kit.add_ptx(job, &read_text(ptx.path())?.content, kernel)?;

    // PTX keeps neither the names of parameters nor `const`.
    let source = read_text(path)?.content;
    let list =
        source.split_once(&format!("void {kernel}(")).and_then(|(_, rest)| rest.split_once(')'));
    let declarations: Vec<_> = list.unwrap_or_default().0.split(',').map(str::trim).collect();
    if declarations.len() != entry.params.len() {
        return Err(Error::input(format!("cannot read the parameters in {}", path.display())));
    }
    for (param, declaration) in entry.params.iter_mut().zip(declarations) {
        param.name = declaration.rsplit([' ', '*']).next().unwrap_or_default().to_owned();
        param.writable = declaration.contains('*') && !declaration.starts_with("const ");
    }
    Ok(entry)
}
