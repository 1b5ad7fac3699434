//! The search for the longest of the leftmost matches, in which each element in turn is as long as it can be.
//!
//! It backtracks over the elements, trying each one's ends from the last to the first. An automaton never
//! enters a state twice at one position, since the second time could find nothing new. That makes the time
//! linear in the text. Back-references spoil this, because what was seen holds only while the text referred
//! to stays the same; so the work has a limit.

use std::collections::VecDeque;
use std::ops::Range;

use memchr::{memchr, memmem, memrchr};

use super::Element;
use super::automaton::{Automaton, State};

/// The steps that any search may take, and those that each byte of the text adds.
const BASE_STEPS: usize = 20_000_000;
const STEPS_PER_BYTE: usize = 500;

/// For one automaton's record of where it has been: 128 MiB.
const MAX_VISITED_WORDS: usize = 1 << 24;

pub(super) struct TooCostly;

/// Returns where each element starts, and then where the last one ends.
/// `exact` is `text` before its case was folded.
pub(super) fn find(
    elements: &[Element],
    text: &[u8],
    exact: &[u8],
) -> Result<Option<Vec<usize>>, TooCostly> {
    let mut search = Search::new(elements, text, exact);
    let starts = Starts::new(elements);
    let mut from = 0;
    while let Some(candidates) = starts.next(text, from) {
        from = candidates.end;
        for start in candidates {
            if let Some(bounds) = search.longest_from(start)? {
                return Ok(Some(bounds));
            }
        }
    }
    Ok(None)
}

/// Where a match may start, judged by a run of text that every match holds.
enum Starts<'a> {
    Anywhere,
    At(&'a [u8]),
    OnLinesWith(&'a [u8]),
}

impl<'a> Starts<'a> {
    fn new(elements: &'a [Element]) -> Self {
        let text_of = |element: &'a Element| match element {
            Element::Text(text) if !text.is_empty() => Some(text.as_slice()),
            _ => None,
        };
        let spans_lines = |element: &Element| match element {
            Element::Text(text) => text.contains(&b'\n'),
            Element::Byte(set) => set.contains(b'\n'),
            Element::Automaton(automaton) => automaton.can_match(b'\n'),
            Element::Anchor(_) | Element::SameAs(_) => false,
        };
        let first = elements.first().and_then(text_of);
        let longest = elements.iter().filter_map(text_of).max_by_key(|text| text.len());
        match (first, longest) {
            (Some(first), _) => Self::At(first),
            (None, Some(longest)) if !elements.iter().any(spans_lines) => {
                Self::OnLinesWith(longest)
            }
            _ => Self::Anywhere,
        }
    }

    fn next(&self, text: &[u8], from: usize) -> Option<Range<usize>> {
        let rest = text.get(from..)?;
        let candidates = match self {
            Self::Anywhere => 0..rest.len() + 1,
            Self::At(first) => memmem::find(rest, first).map(|start| start..start + 1)?,
            Self::OnLinesWith(needed) => {
                let found = memmem::find(rest, needed)?;
                let line_start = memrchr(b'\n', &rest[..found]).map_or(0, |newline| newline + 1);
                line_start
                    ..memchr(b'\n', &rest[found..]).map_or(rest.len(), |newline| found + newline)
            }
        };
        Some(from + candidates.start..from + candidates.end)
    }
}

struct Search<'a> {
    elements: &'a [Element],
    text: &'a [u8],
    exact: &'a [u8],
    /// Where each element starts on the path being tried.
    bounds: Vec<usize>,
    /// The elements still to try, each with its position.
    pending: Vec<(usize, usize)>,
    visited: Vec<Visited>,
    /// Trying element `i` anew makes what `i..stale_until[i]` have visited stale, if a back-reference's
    /// group starts or ends there.
    stale_until: Vec<usize>,
    steps_left: usize,
}

impl<'a> Search<'a> {
    fn new(elements: &'a [Element], text: &'a [u8], exact: &'a [u8]) -> Self {
        let mut stale_until: Vec<_> = (0..=elements.len()).collect();
        for (index, element) in elements.iter().enumerate() {
            if let Element::SameAs(group) = element {
                (stale_until[group.start], stale_until[group.end]) = (index, index);
            }
        }
        Self {
            elements,
            text,
            exact,
            bounds: vec![0; elements.len() + 1],
            pending: Vec::new(),
            visited: elements.iter().map(|_| Visited::default()).collect(),
            stale_until,
            steps_left: text.len().saturating_mul(STEPS_PER_BYTE).saturating_add(BASE_STEPS),
        }
    }

    fn spend(&mut self, steps: usize) -> Result<(), TooCostly> {
        self.steps_left = self.steps_left.checked_sub(steps).ok_or(TooCostly)?;
        Ok(())
    }

    fn longest_from(&mut self, start: usize) -> Result<Option<Vec<usize>>, TooCostly> {
        let mut longest: Option<Vec<usize>> = None;
        self.pending.push((0, start));
        while let Some((index, position)) = self.pending.pop() {
            self.bounds[index] = position;
            let Some(element) = self.elements.get(index) else {
                if longest.as_ref().is_none_or(|bounds| bounds[index] < position) {
                    longest = Some(self.bounds.clone());
                    self.spend(index)?;
                }
                continue;
            };
            let stale = index..self.stale_until[index];
            self.spend(1 + stale.len())?;
            self.visited[stale].iter_mut().for_each(|visited| visited.words.clear());
            let length = match element {
                Element::Text(text) => self.length_if_at(text, self.text, position)?,
                Element::SameAs(group) => {
                    let text = &self.exact[self.bounds[group.start]..self.bounds[group.end]];
                    self.length_if_at(text, self.exact, position)?
                }
                Element::Byte(set) => {
                    self.text.get(position).filter(|&&byte| set.contains(byte)).map(|_| 1)
                }
                Element::Anchor(anchor) => anchor.holds(self.text, position).then_some(0),
                Element::Automaton(automaton) => {
                    self.run(automaton, index, position)?;
                    continue;
                }
            };
            self.pending.extend(length.map(|length| (index + 1, position + length)));
        }
        Ok(longest)
    }

    fn length_if_at(
        &mut self,
        wanted: &[u8],
        text: &[u8],
        position: usize,
    ) -> Result<Option<usize>, TooCostly> {
        self.spend(wanted.len() / 64)?;
        Ok(text[position..].starts_with(wanted).then_some(wanted.len()))
    }

    /// Makes the next element pending at each new end of this one, the furthest on top.
    fn run(
        &mut self,
        automaton: &Automaton,
        index: usize,
        mut position: usize,
    ) -> Result<(), TooCostly> {
        let width = automaton.states.len();
        self.visited[index].forget_before(self.bounds[0], width);
        let (mut here, mut next) = (vec![automaton.start], Vec::new());
        while !here.is_empty() {
            let mut steps = self.visited[index].extend_to(position, width)?;
            while let Some(state) = here.pop() {
                steps += 1;
                if !self.visited[index].insert(state, position, width) {
                    continue;
                }
                match automaton.states[state] {
                    State::Byte(set, then) => {
                        next.extend(
                            self.text
                                .get(position)
                                .filter(|&&byte| set.contains(byte))
                                .map(|_| then),
                        );
                    }
                    State::Anchor(anchor, then) => {
                        here.extend(anchor.holds(self.text, position).then_some(then))
                    }
                    State::Split(one, other) => here.extend([one, other]),
                    State::Accept => self.pending.push((index + 1, position)),
                }
            }
            self.spend(steps)?;
            (here, next, position) = (next, here, position + 1);
        }
        Ok(())
    }
}

/// A bit for each state of an automaton at each position. A row has a word for each of `width` states,
/// and covers 64 positions.
#[derive(Default)]
struct Visited {
    words: VecDeque<u64>,
    first_row: usize,
}

impl Visited {
    fn forget_before(&mut self, position: usize, width: usize) {
        let rows = position / 64 - self.first_row;
        self.words.drain(..self.words.len().min(rows.saturating_mul(width)));
        self.first_row += rows;
    }

    /// Returns how many words that took.
    fn extend_to(&mut self, position: usize, width: usize) -> Result<usize, TooCostly> {
        let needed = (position / 64 - self.first_row + 1).saturating_mul(width);
        if needed > MAX_VISITED_WORDS {
            return Err(TooCostly);
        }
        let added = needed.saturating_sub(self.words.len());
        self.words.resize(self.words.len() + added, 0);
        Ok(added)
    }

    /// Returns whether the pair is new.
    fn insert(&mut self, state: usize, position: usize, width: usize) -> bool {
        let word = &mut self.words[(position / 64 - self.first_row) * width + state];
        let bit = 1 << (position % 64);
        let is_new = *word & bit == 0;
        *word |= bit;
        is_new
    }
}
