//! What a test needs in order to run, as lit spells it: `ptxas, clang-22 || clang, !gpu`.

use crate::Result;

#[derive(Clone, Debug)]
pub(crate) enum Condition {
    Feature(String),
    Not(Box<Condition>),
    All(Vec<Condition>),
    Any(Vec<Condition>),
}

impl Condition {
    pub(crate) const ALWAYS: Self = Self::All(Vec::new());

    pub(crate) fn features(names: &[&str]) -> Self {
        Self::All(names.iter().map(|&name| Self::Feature(name.to_owned())).collect())
    }

    /// Reads conditions separated by commas.
    pub(crate) fn parse_list(text: &str) -> Result<Vec<Self>> {
        let parse = |item: &str| {
            let mut rest = Cursor(item);
            let condition = rest.any().filter(|_| rest.0.trim().is_empty());
            condition
                .ok_or_else(|| format!("`{}` is not a condition on features", item.trim()).into())
        };
        text.split(',').filter(|item| !item.trim().is_empty()).map(parse).collect()
    }

    /// Asks only about the features that decide the answer.
    pub(crate) fn holds(&self, has: &mut impl FnMut(&str) -> bool) -> bool {
        match self {
            Self::Feature(name) => has(name),
            Self::Not(inner) => !inner.holds(has),
            Self::All(parts) => parts.iter().all(|part| part.holds(has)),
            Self::Any(parts) => parts.iter().any(|part| part.holds(has)),
        }
    }
}

struct Cursor<'a>(&'a str);

impl Cursor<'_> {
    fn eat(&mut self, token: &str) -> bool {
        self.0.trim_start().strip_prefix(token).inspect(|rest| self.0 = rest).is_some()
    }

    fn separated(
        &mut self,
        by: &str,
        part: fn(&mut Self) -> Option<Condition>,
    ) -> Option<Vec<Condition>> {
        let mut parts = vec![part(self)?];
        while self.eat(by) {
            parts.push(part(self)?);
        }
        Some(parts)
    }

    fn any(&mut self) -> Option<Condition> {
        self.separated("||", |rest| rest.separated("&&", Self::operand).map(Condition::All))
            .map(Condition::Any)
    }

    fn operand(&mut self) -> Option<Condition> {
        if self.eat("!") {
            return Some(Condition::Not(Box::new(self.operand()?)));
        }
        if self.eat("(") {
            return self.any().filter(|_| self.eat(")"));
        }
        let text = self.0.trim_start();
        self.0 =
            text.trim_start_matches(|c: char| c.is_ascii_alphanumeric() || "-+=._".contains(c));
        let name = &text[..text.len() - self.0.len()];
        (!name.is_empty()).then(|| Condition::Feature(name.to_owned()))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn operators_bind_as_in_c() {
        let holds =
            |text| Condition::All(Condition::parse_list(text).unwrap()).holds(&mut |f| f == "y-1");
        assert!(holds("y-1, !n") && holds("y-1 || n && n") && holds("!(n || n)") && holds(""));
        assert!(!holds("y-1, n") && !holds("(y-1 || n) && n"));
    }

    #[test]
    fn malformed_conditions_are_refused() {
        for text in ["a b", "a &&", "(a", "a | b"] {
            assert!(Condition::parse_list(text).is_err(), "{text}");
        }
    }
}
