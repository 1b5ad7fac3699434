//! `gpu_printf!`: turns a format in Rust's or C's style into a C template and packs its arguments.

use crate::tokens::{Error, List, Result, fill, split_list, stream, string_value};
use proc_macro::{Ident, Literal, Span, TokenStream, TokenTree};

/// CUDA's limit.
const MOST_ARGUMENTS: usize = 32;

pub(crate) fn expand(input: TokenStream) -> Result<TokenStream> {
    let items = split_list(input, List::Expressions);
    let [device, format, given @ ..] = &items[..] else {
        return Err(Error::new(Span::call_site(), "gpu_printf! needs a format"));
    };
    let (text, span) = string_value(format)
        .ok_or_else(|| Error::at(format, "the format must be a string literal"))?;
    let template =
        Template::parse(&text, !given.is_empty()).map_err(|why| Error::new(span, why))?;

    let mut values = given.iter().map(|value| argument(value)).collect::<Result<Vec<_>>>()?;
    let mut unused = vec![true; given.len()];
    let mut order = Vec::new();
    for source in &template.sources {
        match source {
            Source::Position(at) if *at >= given.len() => {
                return Err(Error::new(span, "the format asks for more arguments than it has"));
            }
            Source::Position(at) => {
                unused[*at] = false;
                order.push(*at);
            }
            Source::Variable(name) => {
                order.push(values.len());
                values.push(TokenTree::from(Ident::new(name, span)).into());
            }
        }
    }
    if let Some(at) = unused.iter().position(|&unused| unused) {
        return Err(Error::at(&given[at], "the format does not use this argument"));
    }
    if order.len() > MOST_ARGUMENTS {
        return Err(Error::new(
            span,
            format!("gpu_printf! takes up to {MOST_ARGUMENTS} arguments"),
        ));
    }
    Ok(call(stream(device), &template.text, values, &order))
}

/// A string literal becomes a C string, since `vprintf` takes no lengths.
fn argument(value: &[TokenTree]) -> Result<TokenStream> {
    let Some((text, span)) = string_value(value) else { return Ok(stream(value)) };
    let text = std::ffi::CString::new(text).map_err(|_| Error::new(span, "cannot print a zero"))?;
    Ok(TokenTree::from(Literal::c_string(&text)).into())
}

/// Prints `values[order[0]]`, `values[order[1]]` and so on.
fn call(device: TokenStream, text: &str, values: Vec<TokenStream>, order: &[usize]) -> TokenStream {
    let given = |form: fn(usize) -> String| String::from_iter((0..values.len()).map(form));
    let printed = |form: fn(&usize) -> String| String::from_iter(order.iter().map(form));
    let generics = given(|n| format!("A{n}: $0::__private::Argument + ?Sized,"));
    let parameters = given(|n| format!("__oxide_{n}: &A{n},"));
    let borrowed = given(|n| format!("&(${}),", n + 2));
    let types = given(|n| format!("A{n},"));
    let fields = printed(|n| format!("A{n}::Promoted,"));
    let promoted = printed(|n| format!("__oxide_{n}.promote(),"));
    let conversions = printed(|n| format!("A{n}::CONVERSIONS,"));
    let size = text.len() + order.len() + 1;
    // The function has a block of its own, so that its names cannot hide the arguments'.
    let template = format!(
        "({{
            #[repr(C)]
            struct Packed<{generics}>({fields});
            #[inline(always)]
            fn print<{generics}>({parameters}) -> i32 {{
                let __oxide_format: &[u8; {size}] =
                    const {{ &$0::__private::complete_format($1, &[{conversions}]) }};
                let __oxide_packed = Packed::<{types}>({promoted});
                unsafe {{
                    $0::__private::vprintf(__oxide_format.as_ptr(), (&raw const __oxide_packed).cast())
                }}
            }}
            print
        }})({borrowed})"
    );
    let text = TokenTree::from(Literal::byte_string(text.as_bytes())).into();
    fill(&template, &[vec![device, text], values].concat())
}

enum Source {
    Position(usize),
    Variable(String),
}

/// A C format in which each conversion ends in a zero and its letter, or `?` to go by the type.
#[derive(Default)]
struct Template {
    text: String,
    sources: Vec<Source>,
}

type Parsed = std::result::Result<Template, String>;

impl Template {
    fn parse(format: &str, has_arguments: bool) -> Parsed {
        if format.contains('\0') {
            return Err("the format cannot hold a zero".into());
        }
        match Self::parse_rust(format) {
            Ok(template) if !has_arguments || !template.sources.is_empty() => Ok(template),
            _ if has_arguments && format.contains('%') && !format.contains("{:") => {
                Self::parse_c(format)
            }
            other => other,
        }
    }

    fn push(&mut self, modifiers: &str, letter: char, source: Source) {
        self.text += &format!("%{modifiers}\0{letter}");
        self.sources.push(source);
    }

    fn parse_c(mut format: &str) -> Parsed {
        let mut template = Self::default();
        while let Some((plain, conversion)) = format.split_once('%') {
            template.text += plain;
            let (modifiers, rest) = split_while(conversion, |c| "-+ #.0123456789".contains(c));
            let mut rest = rest.trim_start_matches(['h', 'l', 'z', 'j', 't']).chars();
            match rest.next() {
                Some('%') => template.text += "%%",
                Some(letter) if "cdiouxXpeEfgGaAs".contains(letter) => {
                    template.push(modifiers, letter, Source::Position(template.sources.len()))
                }
                _ => return Err("a `%` of the format starts no conversion that CUDA has".into()),
            }
            format = rest.as_str();
        }
        template.text += format;
        Ok(template)
    }

    fn parse_rust(mut format: &str) -> Parsed {
        let mut template = Self::default();
        let mut positions = 0..;
        while let Some(at) = format.find(['{', '}']) {
            template.text += &format[..at].replace('%', "%%");
            let (brace, rest) = format[at..].split_at(1);
            if let Some(rest) = rest.strip_prefix(brace) {
                template.text += brace;
                format = rest;
                continue;
            }
            let (placeholder, rest) = (rest.split_once('}').filter(|_| brace == "{"))
                .ok_or("the format has an unmatched brace: write `{{` or `}}` to print one")?;
            let (name, spec) = placeholder.split_once(':').unwrap_or((placeholder, ""));
            let unknown = || format!("gpu_printf! has no format `{{{placeholder}}}`");
            let source =
                match name.parse().ok().or_else(|| name.is_empty().then(|| positions.next())?) {
                    Some(position) => Source::Position(position),
                    None if is_identifier(name) => Source::Variable(name.to_owned()),
                    None => return Err(unknown()),
                };
            let (modifiers, letter) = c_conversion(spec).ok_or_else(unknown)?;
            template.push(&modifiers, letter, source);
            format = rest;
        }
        template.text += &format.replace('%', "%%");
        Ok(template)
    }
}

/// The modifiers and the letter for what follows the colon of a placeholder.
fn c_conversion(spec: &str) -> Option<(String, char)> {
    let (flags, rest) = split_while(spec, |c| "<>-+ #".contains(c));
    let (width, rest) = split_while(rest, |c| c.is_ascii_digit());
    let (precision, rest) = split_while(rest, |c| c == '.' || c.is_ascii_digit());
    let letter = match rest {
        "" | "?" => '?',
        _ => rest.parse().ok().filter(|&letter| "cdiouxXpeEfgGaAs".contains(letter))?,
    };
    let flags = flags.replace('<', "-").replace('>', "");
    (precision.matches('.').count() <= 1).then(|| (flags + width + precision, letter))
}

fn split_while(text: &str, belongs: impl Fn(char) -> bool) -> (&str, &str) {
    text.split_at(text.find(|c| !belongs(c)).unwrap_or(text.len()))
}

fn is_identifier(name: &str) -> bool {
    name.starts_with(|c: char| c.is_alphabetic() || c == '_')
        && name.chars().all(|c| c.is_alphanumeric() || c == '_')
}
