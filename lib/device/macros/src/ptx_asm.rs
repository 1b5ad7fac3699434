//! `ptx_asm!`: stable Rust has no assembly for another target, so the instructions travel in the
//! name of a foreign function, `__oxide.asm.EFFECTS.CONSTRAINTS.TEMPLATE`.
//!
//! The last two are LLVM's, in hexadecimal. EFFECTS is `volatile`, `convergent` or `pure`. The
//! function takes the address of each output, and then the value of each input.

use crate::tokens::{
    Error, List, Result, as_group, fill, split_list, stream, string, string_value,
};
use proc_macro::{Delimiter, Span, TokenStream, TokenTree};

pub(crate) fn expand(input: TokenStream) -> Result<TokenStream> {
    let items = split_list(input, List::Expressions);
    let (device, mut items) = items.split_first().expect("the wrapping macro passes its crate");
    let mut lines = Vec::new();
    while let Some((line, _)) = items.first().and_then(|item| string_value(item)) {
        lines.push(line);
        items = &items[1..];
    }
    if lines.is_empty() {
        return Err(Error::new(Span::call_site(), "ptx_asm! starts with a string literal"));
    }
    let mut asm = Asm::default();
    items.iter().try_for_each(|item| asm.read(item))?;
    asm.call(stream(device), &lines.join("\n"))
}

#[derive(Default)]
struct Asm {
    operands: Vec<Operand>,
    clobbers_memory: bool,
    register_only: bool,
    may_diverge: bool,
}

struct Operand {
    is_input: bool,
    is_output: bool,
    constraint: char,
    register: &'static str,
    expression: TokenStream,
}

impl Operand {
    /// What stands for the expression of operand `at` in the expansion. An `inout` is evaluated once.
    fn place(&self, at: usize) -> String {
        match self.is_input && self.is_output {
            true => format!("*__oxide_place_{at}"),
            false => format!("${}", at + 2),
        }
    }
}

impl Asm {
    fn read(&mut self, item: &[TokenTree]) -> Result<()> {
        let unknown = || Error::at(item, "expected `in`, `out`, `inout`, `clobber` or `options`");
        let [word, arguments, expression @ ..] = item else { return Err(unknown()) };
        let arguments = as_group(arguments, Delimiter::Parenthesis).ok_or_else(unknown)?.stream();
        let text = string_value(&Vec::from_iter(arguments.clone())).map(|(text, _)| text);
        let (prefix, is_input, is_output) = match (&*word.to_string(), expression) {
            ("in", [_, ..]) => ("", true, false),
            ("out", [_, ..]) => ("=", false, true),
            ("inout", [_, ..]) => ("+", true, true),
            ("clobber", []) if matches!(text.as_deref(), Some("memory" | "~{memory}")) => {
                self.clobbers_memory = true;
                return Ok(());
            }
            // PTX has no fixed registers, so LLVM's other clobbers say nothing.
            ("clobber", []) if text.as_deref().is_some_and(|it| it.starts_with("~{")) => {
                return Ok(());
            }
            ("options", []) => return self.read_options(arguments),
            _ => return Err(unknown()),
        };
        let (constraint, register) = match text.as_deref().and_then(|it| it.strip_prefix(prefix)) {
            Some("h") => ('h', "u16"),
            Some("r") => ('r', "u32"),
            Some("l") => ('l', "u64"),
            Some("q") => ('q', "u128"),
            Some("f") => ('f', "f32"),
            Some("d") => ('d', "f64"),
            Some("n") if !is_output => ('n', "i64"),
            Some("C") if !is_output => ('C', "*const u8"),
            _ => {
                let forms =
                    ["h", "r", "l", "q", "f", "d"].map(|letter| format!("\"{prefix}{letter}\""));
                return Err(Error::at(item, format!("expected one of {}", forms.join(", "))));
            }
        };
        let expression = stream(expression);
        self.operands.push(Operand { is_input, is_output, constraint, register, expression });
        Ok(())
    }

    fn read_options(&mut self, options: TokenStream) -> Result<()> {
        for option in split_list(options, List::Expressions) {
            match &*stream(&option).to_string() {
                "register_only" => self.register_only = true,
                "may_diverge" => self.may_diverge = true,
                _ => return Err(Error::at(&option, "expected `register_only` or `may_diverge`")),
            }
        }
        Ok(())
    }

    fn effects(&self, has_outputs: bool) -> Result<&'static str> {
        let refuse = |message| Err(Error::new(Span::call_site(), message));
        match (self.register_only, self.may_diverge) {
            (false, false) => Ok("volatile"),
            (false, true) => refuse("`may_diverge` needs `register_only`"),
            _ if self.clobbers_memory || !has_outputs => {
                refuse("`register_only` needs an output, and cannot clobber memory")
            }
            (true, false) => Ok("convergent"),
            (true, true) => Ok("pure"),
        }
    }

    fn call(&self, device: TokenStream, text: &str) -> Result<TokenStream> {
        // LLVM numbers the outputs first, and then the inputs.
        let mut numbers = vec![0; self.operands.len()];
        let mut constraints = Vec::new();
        let [mut parameters, mut slots, mut arguments, mut results] = [const { String::new() }; 4];
        let operands = || self.operands.iter().enumerate();
        for (at, operand) in operands().filter(|it| it.1.is_output) {
            let Operand { constraint, register, .. } = operand;
            numbers[at] = constraints.len();
            constraints.push(format!("={constraint}"));
            parameters += &format!("output{at}: *mut {register},");
            slots += &format!("let mut __oxide_{at} = 0 as {register};");
            arguments += &format!("&raw mut __oxide_{at},");
            if operand.is_input {
                slots += &format!("let __oxide_place_{at} = &raw mut ${};", at + 2);
            }
            let place = operand.place(at);
            results += &format!("{place} = $0::__private::Operand::from_register(__oxide_{at});");
        }
        let effects = self.effects(!constraints.is_empty())?;
        for (at, operand) in operands().filter(|it| it.1.is_input) {
            if operand.is_output {
                constraints.push(numbers[at].to_string());
            } else {
                numbers[at] = constraints.len();
                constraints.push(operand.constraint.to_string());
            }
            parameters += &format!("input{at}: {},", operand.register);
            arguments += &match operand.constraint {
                'n' => format!("const {{ (${}) as i64 }},", at + 2),
                'C' => format!("const {{ $0::__private::c_string(${}) }},", at + 2),
                _ => format!(
                    "$0::__private::Operand::<{}>::into_register({}),",
                    operand.register,
                    operand.place(at)
                ),
            };
        }
        constraints.extend(self.clobbers_memory.then(|| "~{memory}".to_owned()));

        let hex = |text: &str| String::from_iter(text.bytes().map(|byte| format!("{byte:02x}")));
        let (constraints, text) =
            (hex(&constraints.join(",")), hex(&llvm_template(text, &numbers)?));
        let parameters = parameters.trim_end_matches(',');
        let template = format!(
            "{{
                $0::__foreign! {{ unsafe
                    #[allow(clippy::too_many_arguments)] fn __oxide_asm({parameters}) = $1;
                }}
                {slots} __oxide_asm({arguments}); {results}
            }}"
        );
        let mut parts = vec![device, string(&format!("asm.{effects}.{constraints}.{text}"))];
        parts.extend(self.operands.iter().map(|operand| operand.expression.clone()));
        Ok(fill(&template, &parts))
    }
}

/// Rewrites CUDA's `%0` and `%%` for LLVM, in which operand `n` is `numbers[n]`.
fn llvm_template(text: &str, numbers: &[usize]) -> Result<String> {
    let escaped = text.replace('$', "$$");
    let mut rest = &*escaped;
    let mut template = String::new();
    while let Some((plain, after)) = rest.split_once('%') {
        template += plain;
        rest = after.trim_start_matches(|c: char| c.is_ascii_digit());
        let digits = &after[..after.len() - rest.len()];
        if digits.is_empty() {
            template.push('%');
            rest = after.strip_prefix('%').unwrap_or(after);
            continue;
        }
        let number = digits.parse().ok().and_then(|at: usize| numbers.get(at));
        let missing = || Error::new(Span::call_site(), format!("there is no operand %{digits}"));
        template += &format!("${{{}}}", number.ok_or_else(missing)?);
    }
    Ok(template + rest)
}
