//! The programs of test/corpus. Each records in its header what it must give, and is taken along every
//! route through the tools, one test a route.

use std::sync::Arc;

use crate::condition::Condition;
use crate::sandbox::{Finished, Sandbox};
use crate::{Result, SUITE, Test};

const LOWER: &str = "mem2reg,expand-strided-metadata,lower-to-llvm";
const SIMPLIFY: &str = "inline,canonicalize,sroa,mem2reg,sccp,simplify-cfg,cse,dce";
const TRANSFORM: &str = "inline,linalg-fuse-elementwise-ops,linalg-tile{tile-size=4},one-shot-bufferize,\
    convert-linalg-to-affine-loops,affine-loop-fusion,affine-loop-tile{tile-size=3},loop-invariant-code-motion";
const MLIR_RUNNER: &str = "mlir-runner-22 -e main --entry-point-result=i32";

pub(crate) fn tests() -> Vec<Test> {
    let mut tests = Vec::new();
    for file in SUITE.test_files("test/corpus") {
        match SUITE.read(&file) {
            Ok(text) => {
                tests.extend(routes(&file, &text).into_iter().map(|route| route.into_test(&file)))
            }
            Err(fault) => tests.push(Test::malformed(file, fault)),
        }
    }
    tests
}

/// Commands that read `$FILE`, and what the last of them must give.
struct Route {
    name: String,
    requires: Vec<&'static str>,
    commands: Vec<String>,
    expected: Arc<Expected>,
}

enum Expected {
    Success,
    Output(String),
    /// The exit code, and the line of the file that the first location on stderr names.
    Failure(i32, String),
    /// A trap in PTX, which knows no line of the source.
    Trap,
    /// The sanitiser's report, which holds all of these.
    Report(Vec<String>),
    /// A line of JSON that holds all of these.
    Counts(Vec<String>),
}

fn routes(file: &str, text: &str) -> Vec<Route> {
    let header = |key: &str| {
        let values = text.lines().filter_map(|line| {
            line.strip_prefix("// ").or(line.strip_prefix("; "))?.strip_prefix(key)
        });
        values.map(str::trim).collect::<Vec<_>>()
    };
    let expected = match (header("ERROR-LINE:").first(), header("EXPECT-TRAP:").first()) {
        (Some(&line), _) => Expected::Failure(1, line.to_owned()),
        (_, Some(&line)) => Expected::Failure(101, line.to_owned()),
        _ if let [kind] = header("EXPECT-REPORT:")[..] => {
            let marked = (1..).zip(text.lines()).filter(|(_, line)| line.ends_with("// HERE"));
            let lines = marked.map(|(number, _)| format!("{file}:{number}:"));
            Expected::Report(lines.chain([format!("error: {kind}")]).collect())
        }
        _ if let counts @ [_, ..] = &header("EXPECT-COUNT:")[..] => {
            let pairs = counts.iter().map(|pair| format!("\"{}", pair.replace(' ', "\":")));
            Expected::Counts(pairs.collect())
        }
        _ if header("EXPECT:").is_empty() => Expected::Success,
        _ => Expected::Output(header("EXPECT:").join("\n")),
    };
    let expected = Arc::new(expected);
    if file.ends_with(".rs") {
        let (launch, import) = (header("ARGS:").join(" "), header("IMPORT-FOR-PTX:").join(" "));
        ["mir", "llvm"]
            .iter()
            .flat_map(|frontend| rust_routes(frontend, &launch, &import, &expected))
            .collect()
    } else if let [launch] = header("ARGS:")[..] {
        kernel_routes(launch, &expected)
    } else if file.starts_with("test/corpus/loops/") {
        loop_routes(text, &expected)
    } else {
        ir_routes(&expected)
    }
}

/// For a kernel in MLIR or LLVM IR.
fn kernel_routes(launch: &str, expected: &Arc<Expected>) -> Vec<Route> {
    let run = |name, flags| Route::new(name, &[&format!("oxide-run \"$FILE\" {launch} {flags}")]);
    let assemble = [r#"oxide-ptxgen "$FILE" -o kernel.ptx"#, "ptxas -arch=sm_90 kernel.ptx"];
    vec![
        run("run", "").expecting(expected),
        run("virtual", "--device=virtual --no-fma").expecting(expected),
        Route::new("ptx", &assemble).requiring("ptxas"),
    ]
}

fn rust_routes(frontend: &str, launch: &str, import: &str, expected: &Arc<Expected>) -> Vec<Route> {
    let route = |name: &str, commands: &[&str]| {
        let route = Route::new(&format!("{frontend}-{name}"), commands);
        if frontend == "mir" { route.requiring("mir-frontend") } else { route }
    };
    let input = format!("\"$FILE\" --frontend={frontend}");
    let run = |name: &str, flags: &str| {
        route(name, &[&format!("oxide-run {input} {launch} {flags}")]).expecting(expected)
    };
    let sanitized = || {
        [
            run("sanitize", "--sanitize"),
            run("sanitize-virtual", "--sanitize --device=virtual --no-fma"),
        ]
    };
    match **expected {
        Expected::Report(_) => return sanitized().into(),
        Expected::Counts(_) => return vec![run("profile", "--quiet --profile=-")],
        _ => {}
    }
    let must_hold = match **expected {
        Expected::Failure(..) => r"grep -Eq 'trap;|__assertfail' kernel.ptx",
        _ => r"grep -q '\.entry' kernel.ptx",
    };
    let compile = format!("oxide-ptxgen {input} --arch=sm_90 -o kernel.ptx");
    let in_stages = format!(
        "oxide-translate --from-rustc {input} {import} | oxide-opt -passes=gpu-pipeline | oxide-ptxgen -passes= | diff -u kernel.ptx -"
    );
    let assemble = "ptxas -arch=sm_90 kernel.ptx";
    let mut routes =
        vec![route("ptx", &[&compile, must_hold, &in_stages, assemble]).requiring("ptxas")];
    if !launch.is_empty() {
        let import = format!("oxide-translate --from-rustc {input} -o imported.mir");
        let lower = format!(
            "oxide-opt -passes=mem2reg imported.mir | oxide-opt -passes={LOWER} -o low.mir"
        );
        let of_ptx = match **expected {
            Expected::Failure(..) => Arc::new(Expected::Trap),
            _ => expected.clone(),
        };
        routes.extend([
            run("run", ""),
            route("virtual", &[&format!("oxide-run {input} {launch} --device=virtual --no-fma")])
                .expecting(&of_ptx),
            route("staged", &[&import, &lower, &format!("oxide-run low.mir {launch}")])
                .expecting(expected),
        ]);
        // The sanitiser has a panic in PTX name its line.
        routes.extend(sanitized());
    }
    routes
}

/// For a program on tensors, affine loops or the `gpu` dialect.
fn loop_routes(text: &str, expected: &Arc<Expected>) -> Vec<Route> {
    let offload = r#"oxide-opt "$FILE" -passes=offload -o gpu.mlir"#;
    let mut routes = text_routes();
    routes.extend([
        Route::new("run", &[r#"oxide-run "$FILE""#]).expecting(expected),
        Route::new("virtual", &[offload, "oxide-run gpu.mlir --device=virtual --no-fma"])
            .expecting(expected),
        Route::new("offload-mlir-opt", &[offload, "mlir-opt-22 gpu.mlir"]).requiring("mlir-opt-22"),
        Route::new(
            "ptx",
            &[r#"oxide-ptxgen "$FILE" -o kernel.ptx"#, "ptxas -arch=sm_90 kernel.ptx"],
        )
        .requiring("ptxas"),
    ]);
    if !text.contains("gpu.launch") {
        let lower = format!("oxide-opt \"$FILE\" -passes='{TRANSFORM},cpu-pipeline' -o low.mlir");
        let route =
            Route::new("transformed-mlir-runner", &[&lower, &format!("{MLIR_RUNNER} low.mlir")]);
        routes.push(route.requiring("mlir-runner-22").expecting(expected));
    }
    routes
}

fn text_routes() -> Vec<Route> {
    let same_to_mlir = [
        r#"mlir-opt-22 "$FILE" -o original.mlir"#,
        r#"oxide-opt "$FILE" | mlir-opt-22 | diff -u original.mlir -"#,
        "mlir-opt-22 original.mlir --mlir-print-op-generic | oxide-opt --print-op-generic -o generic.mlir",
        "mlir-opt-22 generic.mlir | diff -u original.mlir -",
    ];
    vec![
        Route::new("roundtrip", &[r#"roundtrip "$FILE""#]),
        Route::new("mlir-opt", &same_to_mlir).requiring("mlir-opt-22"),
    ]
}

fn ir_routes(expected: &Arc<Expected>) -> Vec<Route> {
    if let Expected::Failure(1, _) = **expected {
        return vec![Route::new("reject", &[r#"oxide-opt "$FILE""#]).expecting(expected)];
    }
    let mut routes = text_routes();
    if let Expected::Success = **expected {
        return routes;
    }
    routes.push(Route::new("run", &[r#"oxide-run "$FILE""#]).expecting(expected));
    for (name, passes) in [("lowered", LOWER), ("optimised", &format!("{SIMPLIFY},{LOWER}"))] {
        let lower = format!("oxide-opt \"$FILE\" -passes={passes} -o low.mlir");
        let run = |name: &str, runner| Route::new(name, &[&lower, &format!("{runner} low.mlir")]);
        routes.push(run(name, "oxide-run").expecting(expected));
        let by_mlir = run(&format!("{name}-mlir-runner"), MLIR_RUNNER);
        routes.push(by_mlir.requiring("mlir-runner-22").expecting(expected));
    }
    routes
}

impl Route {
    fn new(name: &str, commands: &[&str]) -> Self {
        let commands = commands.iter().map(|&command| command.to_owned()).collect();
        Self {
            name: name.to_owned(),
            requires: Vec::new(),
            commands,
            expected: Arc::new(Expected::Success),
        }
    }

    fn requiring(mut self, feature: &'static str) -> Self {
        self.requires.push(feature);
        self
    }

    fn expecting(self, expected: &Arc<Expected>) -> Self {
        Self { expected: expected.clone(), ..self }
    }

    fn into_test(self, file: &str) -> Test {
        let (name, file) = (format!("{file}::{}", self.name), file.to_owned());
        Test::new(name, Condition::features(&self.requires), move |sandbox| {
            self.run(&file, sandbox)
        })
    }

    fn run(&self, file: &str, sandbox: &Sandbox) -> Result {
        let path = format!("{}/{file}", sandbox.plain_name(&SUITE.root, "checkout")?);
        // `set -f`, because `u32[4]` is no file pattern.
        let run = |command: &String| {
            sandbox
                .run(&format!("set -f; FILE='{path}'; {command}"), command.replace("$FILE", &path))
        };
        let (last, preparations) = self.commands.split_last().ok_or("a route without commands")?;
        for command in preparations {
            run(command)?.expect_exit(0)?;
        }
        self.expected.judge(run(last)?, file)
    }
}

impl Expected {
    fn judge(&self, finished: Finished, file: &str) -> Result {
        match self {
            Self::Success => finished.expect_exit(0).map(drop),
            Self::Trap => finished.expect_exit(101).map(drop),
            Self::Report(parts) => {
                let finished = finished.expect_exit(101)?;
                match parts.iter().find(|part| !finished.stderr.contains(*part)) {
                    Some(part) => Err(format!("{finished}the report should say `{part}`").into()),
                    None => Ok(()),
                }
            }
            Self::Counts(pairs) => {
                let finished = finished.expect_exit(0)?;
                // The counts by line are in the last list.
                let (before, rest) = finished.stdout.split_once("\"lines\":").unwrap_or_default();
                let totals = format!("{before}{}", rest.rsplit(']').next().unwrap_or_default());
                match pairs.iter().find(|pair| !totals.split([',', '{', '}']).any(|it| it == *pair))
                {
                    Some(pair) => Err(format!("{finished}the profile should have `{pair}`").into()),
                    None => Ok(()),
                }
            }
            Self::Output(wanted) => {
                let Finished { stdout, label, .. } = finished.expect_exit(0)?;
                let lines = |text: &str| format!("{}\n", text.trim());
                match oxide_cli::diff(&lines(wanted), &lines(&stdout), false).as_str() {
                    "" => Ok(()),
                    diff => {
                        Err(format!("{label}\nits output (+) is not the EXPECT (-):\n{diff}")
                            .into())
                    }
                }
            }
            Self::Failure(code, line) => {
                let finished = finished.expect_exit(*code)?;
                if first_line_named(&finished.stderr, file) == Some(line) {
                    return Ok(());
                }
                Err(format!("{finished}the first location should be on line {line}").into())
            }
        }
    }
}

/// The line in the first `FILE:LINE:COLUMN` of a message.
fn first_line_named<'a>(message: &'a str, file: &str) -> Option<&'a str> {
    let name = file.rsplit('/').next()?;
    message.split(name).skip(1).find_map(|after| {
        let (line, column) = after.strip_prefix(':')?.split_once(':')?;
        (line.parse::<u32>().is_ok() && column.starts_with(|c: char| c.is_ascii_digit()))
            .then_some(line)
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_first_full_location_counts() {
        let message = "reading a.rs: slow\n/x/a.rs:12:5: panic\na.rs:3:1";
        assert_eq!(first_line_named(message, "test/a.rs"), Some("12"));
        assert_eq!(first_line_named("b.rs:1:1", "test/a.rs"), None);
    }

    #[test]
    fn the_header_picks_the_routes() {
        let names =
            |file, text| routes(file, text).into_iter().map(|route| route.name).collect::<Vec<_>>();
        assert_eq!(names("a.mlir", "// ERROR-LINE: 3"), ["reject"]);
        assert_eq!(names("a.rs", ""), ["mir-ptx", "llvm-ptx"]);
        assert!(
            names("a.rs", "// ARGS: --kernel k\n// EXPECT: 1").contains(&"llvm-staged".to_owned())
        );
    }

    #[test]
    fn only_the_recorded_result_passes() {
        let passes = |command, expected| {
            let route = Route::new("", &[command]).expecting(&Arc::new(expected));
            route.run("a.rs", &Sandbox::new().unwrap()).is_ok()
        };
        let (output, trap) =
            (|| Expected::Output("1 2".into()), || Expected::Failure(101, "3".into()));
        assert!(passes("echo 1 2", output()) && passes("echo $FILE:3:1 >&2; exit 101", trap()));
        assert!(!passes("echo 1 3", output()) && !passes("echo 1 2; false", output()));
        assert!(
            !passes("echo $FILE:4:1 >&2; exit 101", trap())
                && !passes("echo $FILE:3:1 >&2", trap())
        );
    }
}
