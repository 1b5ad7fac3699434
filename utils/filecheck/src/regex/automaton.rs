//! Thompson's construction, for the parts of a regex that can match in more than one way.

use super::parse::{Anchor, ByteSet, Node};

/// For all the automata of a pattern. Nested counts multiply.
const MAX_STATES: usize = 100_000;

pub(super) const NESTED_REFERENCE: &str =
    "a back-reference and its group must both be outside every repetition and alternation";

pub(super) enum State {
    Byte(ByteSet, usize),
    Anchor(Anchor, usize),
    Split(usize, usize),
    Accept,
}

pub(super) struct Automaton {
    pub(super) states: Vec<State>,
    pub(super) start: usize,
}

impl Automaton {
    /// `size` counts the work on the whole pattern so far.
    pub(super) fn new(
        node: &Node,
        ignore_case: bool,
        size: &mut usize,
    ) -> Result<Self, &'static str> {
        let mut builder = Builder { states: vec![State::Accept], ignore_case, size };
        let start = builder.build(node, 0)?;
        Ok(Self { states: builder.states, start })
    }

    pub(super) fn can_match(&self, byte: u8) -> bool {
        self.states.iter().any(|state| matches!(state, State::Byte(set, _) if set.contains(byte)))
    }
}

struct Builder<'a> {
    states: Vec<State>,
    ignore_case: bool,
    size: &'a mut usize,
}

impl Builder<'_> {
    fn add(&mut self, state: State) -> usize {
        self.states.push(state);
        self.states.len() - 1
    }

    /// Returns the state from which `node` is matched, with `next` to follow.
    fn build(&mut self, node: &Node, next: usize) -> Result<usize, &'static str> {
        *self.size += 1;
        if *self.size > MAX_STATES {
            return Err("the regex is too large once its counts are multiplied out");
        }
        match node {
            Node::Byte(class) => Ok(self.add(State::Byte(class.bytes(self.ignore_case), next))),
            Node::Anchor(anchor) => Ok(self.add(State::Anchor(*anchor, next))),
            Node::Group(_, inner) => self.build(inner, next),
            Node::Sequence(nodes) => {
                nodes.iter().try_rfold(next, |next, node| self.build(node, next))
            }
            Node::Either(nodes) => {
                let first = self.build(&nodes[0], next)?;
                nodes[1..].iter().try_fold(first, |others, node| {
                    let this = self.build(node, next)?;
                    Ok(self.add(State::Split(others, this)))
                })
            }
            Node::Repeat(inner, least, Some(most)) => {
                let optional = (*least..*most).try_fold(next, |rest, _| {
                    let once_more = self.build(inner, rest)?;
                    Ok(self.add(State::Split(once_more, next)))
                })?;
                (0..*least).try_fold(optional, |rest, _| self.build(inner, rest))
            }
            Node::Repeat(inner, least, None) => {
                let choice = self.add(State::Accept);
                let body = self.build(inner, choice)?;
                self.states[choice] = State::Split(body, next);
                let start = if *least == 0 { choice } else { body };
                (1..*least).try_fold(start, |rest, _| self.build(inner, rest))
            }
            Node::BackReference(_) => Err(NESTED_REFERENCE),
        }
    }
}
