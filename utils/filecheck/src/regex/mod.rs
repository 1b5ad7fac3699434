//! POSIX extended regular expressions, on bytes.
//!
//! FileCheck takes the longest of the leftmost matches, and a pattern may refer back to a variable that it
//! defines. The `regex` crate does neither, so tests written for FileCheck would capture other text.
//!
//! A regex here is a flat sequence of elements. Only a repetition or an alternation needs an automaton.

mod automaton;
mod parse;
mod search;

use std::ops::Range;

use automaton::Automaton;
pub(crate) use parse::Fragment;
use parse::{Anchor, ByteSet, Node};

/// The text to search.
pub(crate) struct Haystack<'a> {
    pub(crate) bytes: &'a [u8],
    /// In lower case, if case is ignored.
    folded: Option<Vec<u8>>,
}

impl<'a> Haystack<'a> {
    pub(crate) fn new(bytes: &'a [u8], ignore_case: bool) -> Self {
        Self { bytes, folded: ignore_case.then(|| bytes.to_ascii_lowercase()) }
    }
}

enum Element {
    Text(Vec<u8>),
    Byte(ByteSet),
    Anchor(Anchor),
    Automaton(Automaton),
    /// What these earlier elements matched.
    SameAs(Range<usize>),
}

/// A regex that is put together from pieces. A match tells where each piece fell.
pub(crate) struct Regex<'a> {
    haystack: &'a Haystack<'a>,
    elements: Vec<Element>,
    /// The first element of each piece, and then the number of elements.
    piece_bounds: Vec<usize>,
    state_count: usize,
}

impl<'a> Regex<'a> {
    pub(crate) fn new(haystack: &'a Haystack) -> Self {
        Self { haystack, elements: Vec::new(), piece_bounds: vec![0], state_count: 0 }
    }

    pub(crate) fn push_text(&mut self, text: &[u8]) {
        let text = if self.ignores_case() { text.to_ascii_lowercase() } else { text.to_vec() };
        self.elements.push(Element::Text(text));
        self.end_piece();
    }

    /// Adds a piece that matches the same text as an earlier one did.
    pub(crate) fn push_same_as(&mut self, piece: usize) {
        self.elements.push(Element::SameAs(self.piece_bounds[piece]..self.piece_bounds[piece + 1]));
        self.end_piece();
    }

    pub(crate) fn push_fragment(&mut self, fragment: &Fragment) -> Result<(), String> {
        self.flatten(&fragment.0, &mut Vec::new())?;
        self.end_piece();
        Ok(())
    }

    /// The bounds of the pieces in the first match within `range`, whose ends count as those of lines.
    pub(crate) fn find(&self, range: Range<usize>) -> Result<Option<Vec<usize>>, String> {
        let Haystack { bytes, folded } = self.haystack;
        let (exact, text) =
            (&bytes[range.clone()], &folded.as_deref().unwrap_or(bytes)[range.clone()]);
        let found = search::find(&self.elements, text, exact).map_err(|search::TooCostly| {
            "the pattern can match in too many ways to try them all; make its regexes narrower"
        })?;
        Ok(found.map(|bounds| {
            self.piece_bounds.iter().map(|&index| range.start + bounds[index]).collect()
        }))
    }

    fn ignores_case(&self) -> bool {
        self.haystack.folded.is_some()
    }

    fn end_piece(&mut self) {
        self.piece_bounds.push(self.elements.len());
    }

    /// `groups` gathers the numbered groups that have ended, with their elements.
    fn flatten(
        &mut self,
        node: &Node,
        groups: &mut Vec<(usize, Range<usize>)>,
    ) -> Result<(), String> {
        let element = match node {
            Node::Sequence(nodes) => {
                return nodes.iter().try_for_each(|node| self.flatten(node, groups));
            }
            Node::Group(number, inner) => {
                let start = self.elements.len();
                self.flatten(inner, groups)?;
                groups.push((*number, start..self.elements.len()));
                return Ok(());
            }
            Node::Byte(class) => Element::Byte(class.bytes(self.ignores_case())),
            Node::Anchor(anchor) => Element::Anchor(*anchor),
            Node::BackReference(wanted) => {
                let group = groups.iter().find(|(number, _)| number == wanted);
                Element::SameAs(group.ok_or(automaton::NESTED_REFERENCE)?.1.clone())
            }
            Node::Either(_) | Node::Repeat(..) => Element::Automaton(Automaton::new(
                node,
                self.ignores_case(),
                &mut self.state_count,
            )?),
        };
        self.elements.push(element);
        Ok(())
    }
}
