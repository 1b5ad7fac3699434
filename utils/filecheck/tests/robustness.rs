//! No pattern or input makes the checker panic, hang or overflow its stack.

use oxide_filecheck::{File, Options, Report, Verdict};

fn check(checks: &[u8], input: &[u8], options: &Options) -> Report {
    oxide_filecheck::check(File::new("checks", checks), File::new("input", input), options)
}

fn check_pattern(pattern: &str, input: &str) -> Report {
    check(format!("CHECK: {pattern}").as_bytes(), input.as_bytes(), &Options::default())
}

#[test]
fn patterns_that_make_backtracking_explode_are_answered() {
    let input = "a".repeat(20_000);
    for pattern in ["{{(a*)*b}}", "{{(a|aa)+b}}", "{{.*.*.*.*b}}", "[[X:a*]][[Y:a*]]{{b}}"] {
        assert!(check_pattern(pattern, &input).messages.contains("not found"), "{pattern}");
    }
}

#[test]
fn limits_are_named() {
    let nested = |inner| format!("{}{inner}{}", "(".repeat(50_000), ")".repeat(50_000));
    let cases = [
        (format!("{{{{{}}}}}", nested("a")), "nest too deep"),
        (format!("[[#{}]]", nested("1")), "at most 100 deep"),
        (format!("[[#{}]]", "9".repeat(20_000)), "at most 10000 digits"),
        ("[[#%.4000000000u,1]]".to_owned(), "is not a format"),
        ("{{(((a{255}){255}){255})}}".to_owned(), "too large"),
        ("[[A:a*]][[B:a*]][[C:a*]][[D:a*]][[A]][[B]][[C]][[D]]{{b}}".to_owned(), "too many ways"),
    ];
    for (pattern, limit) in cases {
        let report = check_pattern(&pattern, &"a".repeat(500));
        assert!(
            report.verdict != Verdict::Match && report.messages.contains(limit),
            "{}",
            report.messages
        );
    }
}

#[test]
fn random_directives_get_a_verdict_and_a_reason() {
    let suffixes =
        ["", "", "-NEXT", "-SAME", "-EMPTY", "-NOT", "-DAG", "-LABEL", "-COUNT-2", "{LITERAL}"];
    let tokens = "a|b| |\t|\r|é|{{|}}|[[|]]|[[X:|[[X]]|[[#|[[#N:]]|[[#N+1]]|%x,|@LINE|(|)|*|+|[|]|^|$|.|\\|1|\
        {{.*}}|{{a*}}|[[X:.]]|{{[[:space:]]}}|,|-|:";
    let tokens: Vec<_> = tokens.split('|').collect();
    let mut state = 1_u64;
    let mut below = |bound: usize| {
        state = state.wrapping_mul(6364136223846793005).wrapping_add(1442695040888963407);
        (state >> 33) as usize % bound
    };
    let mut counts = [0; 3];
    for _ in 0..20_000 {
        let mut checks = String::new();
        for _ in 0..=below(3) {
            checks += &format!("\nCHECK{}:", suffixes[below(suffixes.len())]);
            checks.extend((0..=below(3)).map(|_| tokens[below(tokens.len())]));
        }
        let input: Vec<_> = (0..below(16)).map(|_| b"aab1  \t\n\n\r\xC3\xA9"[below(12)]).collect();
        let mut options = Options::default();
        options.allow_empty = true;
        (options.strict_whitespace, options.match_full_lines) = (below(4) == 0, below(4) == 0);
        let report = check(checks.as_bytes(), &input, &options);
        assert_eq!(
            report.verdict != Verdict::Match,
            report.messages.contains("error: "),
            "{checks:?}"
        );
        counts[usize::from(report.verdict.exit_code())] += 1;
    }
    assert!(counts.iter().all(|&count| count > 200), "{counts:?}");
}
