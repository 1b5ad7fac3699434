//! Reading a pass's options, such as `arch=sm_90 pipeline=sroa,function(gvn,dce) keep="a b"`.
//!
//! A space, comma or semicolon ends a setting, unless it is in brackets or quotes. A text value also
//! runs on over commas until the next option's name, so that it can be a list.

use super::pass::OptionKind;
use super::pipeline::suggestion;
use crate::Pass;

/// The value of each option that a pass declares.
#[derive(Clone, Default)]
pub struct Options(Vec<(&'static str, String)>);

impl Options {
    /// The option `name`, which the pass must declare.
    pub fn text(&self, name: &str) -> &str {
        let option = self.0.iter().find(|option| option.0 == name);
        &option.expect("the pass declares this option").1
    }

    pub fn flag(&self, name: &str) -> bool {
        self.text(name) == "true"
    }

    pub(super) fn read(pass: &Pass, written: &str) -> Result<Self, String> {
        let position = |setting: &str| {
            let key = setting.split('=').next().unwrap_or_default();
            pass.options.iter().position(|option| option.name == key)
        };
        let mut values: Vec<_> = pass.options.iter().map(|o| (o.name, o.default.into())).collect();
        let mut open_list: Option<usize> = None;
        for (after_comma, setting) in settings(written) {
            let Some(index) = position(setting) else {
                if let Some(list) = open_list.filter(|_| after_comma) {
                    values[list].1 = format!("{},{setting}", values[list].1);
                    continue;
                }
                let key = setting.split('=').next().unwrap_or_default();
                let hint = suggestion(key, pass.options.iter().map(|option| option.name));
                return Err(format!("'{}' has no option '{key}'{hint}", pass.name));
            };
            let (option, value) = (pass.options[index], setting.split_once('=').map(|it| it.1));
            let (value, wanted) = match option.kind {
                OptionKind::Number => {
                    (value.filter(|v| v.parse::<usize>().is_ok()), "a whole number".into())
                }
                OptionKind::Limit => (
                    value.filter(|&v| v == "-1" || v.parse::<usize>().is_ok()),
                    "a whole number, or -1".into(),
                ),
                OptionKind::Text => (value, "a value".into()),
                OptionKind::Choice(words) => {
                    let shown = words.iter().map(|&word| if word.is_empty() { "''" } else { word });
                    let value = value.map(|v| v.trim_matches(['"', '\'']));
                    (value.filter(|v| words.contains(v)), Vec::from_iter(shown).join(" or "))
                }
                OptionKind::Flag => {
                    let flag = match value {
                        None | Some("true" | "1") => Some("true"),
                        Some("false" | "0") => Some("false"),
                        Some(_) => None,
                    };
                    (flag, "true or false".into())
                }
            };
            let unfit =
                || format!("the option '{}' of '{}' takes {wanted}", option.name, pass.name);
            values[index].1 = unquoted(value.ok_or_else(unfit)?);
            open_list = (option.kind == OptionKind::Text).then_some(index);
        }
        Ok(Self(values))
    }
}

/// Any text as an option's value.
pub fn quoted(text: &str) -> String {
    format!("\"{}\"", text.replace('\\', "\\\\").replace('"', "\\\""))
}

fn unquoted(value: &str) -> String {
    let Some(inside) = value.strip_prefix('"').and_then(|rest| rest.strip_suffix('"')) else {
        return value.to_owned();
    };
    let mut chars = inside.chars();
    std::iter::from_fn(|| chars.next().and_then(|c| if c == '\\' { chars.next() } else { Some(c) }))
        .collect()
}

/// Each character that is outside quotes, with its position.
fn marks(text: &str) -> impl Iterator<Item = (usize, char)> {
    let (mut is_quoted, mut is_escaped) = (false, false);
    text.char_indices().filter(move |&(_, c)| {
        is_quoted ^= c == '"' && !is_escaped;
        is_escaped = is_quoted && c == '\\' && !is_escaped;
        !is_quoted
    })
}

/// Where the options end that `text` starts with.
pub(super) fn closing_brace(text: &str) -> Option<usize> {
    marks(text).find(|mark| mark.1 == '}').map(|mark| mark.0)
}

/// Each setting, and whether a comma stands directly before it.
fn settings(text: &str) -> Vec<(bool, &str)> {
    let (mut found, mut start, mut depth) = (Vec::new(), 0, 0usize);
    for (at, mark) in marks(text).chain([(text.len(), ' ')]) {
        match mark {
            '(' | '<' => depth += 1,
            ')' | '>' => depth = depth.saturating_sub(1),
            _ if depth > 0 && at < text.len() => {}
            _ if mark.is_ascii_whitespace() || ",;".contains(mark) => {
                found
                    .extend((at > start).then(|| (text[..start].ends_with(','), &text[start..at])));
                start = at + 1;
            }
            _ => {}
        }
    }
    found
}
