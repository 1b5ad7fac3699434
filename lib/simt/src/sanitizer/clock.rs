//! A vector clock that costs nothing to copy.
//!
//! It is a persistent Patricia trie. Clocks that descend from each other share most nodes, and a
//! join looks only where they differ. So a million threads that take one lock cost `n log n`.

use std::rc::Rc;

/// Counts a cluster's releases, from 1.
pub(super) type Time = u32;

/// A time for each key, which is 0 for most.
#[derive(Clone, Default)]
pub(super) struct Clock(Option<Rc<Node>>);

enum Node {
    Leaf {
        key: u64,
        time: Time,
    },
    /// Its keys have this `prefix` above the `bit` that tells the two sides apart.
    Branch {
        prefix: u64,
        bit: u64,
        sides: [Rc<Node>; 2],
    },
}

impl Clock {
    #[inline]
    pub(super) fn is_empty(&self) -> bool {
        self.0.is_none()
    }

    /// Whether one is a copy of the other.
    pub(super) fn is(&self, other: &Self) -> bool {
        self.0.as_ref().map(Rc::as_ptr) == other.0.as_ref().map(Rc::as_ptr)
    }

    pub(super) fn get(&self, wanted: u64) -> Time {
        let Some(mut node) = self.0.as_deref() else { return 0 };
        loop {
            match node {
                Node::Leaf { key, time } => return if *key == wanted { *time } else { 0 },
                Node::Branch { bit, sides, .. } => node = &sides[usize::from(wanted & bit != 0)],
            }
        }
    }

    pub(super) fn raise(&mut self, key: u64, time: Time) {
        if self.get(key) < time {
            self.join(&Self(Some(Rc::new(Node::Leaf { key, time }))));
        }
    }

    /// Takes the later time for each key.
    pub(super) fn join(&mut self, other: &Self) {
        let Some(other) = &other.0 else { return };
        self.0 = Some(self.0.as_ref().map_or_else(|| other.clone(), |own| join(own, other)));
    }
}

impl Node {
    fn span(&self) -> (u64, u64) {
        match *self {
            Self::Leaf { key, .. } => (key, 0),
            Self::Branch { prefix, bit, .. } => (prefix, bit),
        }
    }
}

fn above(key: u64, bit: u64) -> u64 {
    key & !(bit | (bit - 1))
}

/// Where the two agree it takes `b`'s nodes, so that the next join finds them the same.
fn join(a: &Rc<Node>, b: &Rc<Node>) -> Rc<Node> {
    if Rc::ptr_eq(a, b) {
        return b.clone();
    }
    let ((a_prefix, a_bit), (b_prefix, b_bit)) = (a.span(), b.span());
    match (&**a, &**b) {
        (Node::Leaf { time: a_time, .. }, Node::Leaf { time, .. }) if a_prefix == b_prefix => {
            if a_time > time {
                a.clone()
            } else {
                b.clone()
            }
        }
        (Node::Branch { sides: own, .. }, Node::Branch { sides, .. }) if a.span() == b.span() => {
            with_sides(&[b, a], [0, 1].map(|at| join(&own[at], &sides[at])))
        }
        (Node::Branch { sides, .. }, _) if a_bit > b_bit && above(b_prefix, a_bit) == a_prefix => {
            let (mut sides, at) = (sides.clone(), usize::from(b_prefix & a_bit != 0));
            sides[at] = join(&sides[at], b);
            with_sides(&[a], sides)
        }
        (_, Node::Branch { sides, .. }) if b_bit > a_bit && above(a_prefix, b_bit) == b_prefix => {
            let (mut sides, at) = (sides.clone(), usize::from(a_prefix & b_bit != 0));
            sides[at] = join(a, &sides[at]);
            with_sides(&[b], sides)
        }
        _ => {
            let bit = 1 << (a_prefix ^ b_prefix).ilog2();
            let sides = if a_prefix & bit == 0 { [a, b] } else { [b, a] };
            Rc::new(Node::Branch { prefix: above(a_prefix, bit), bit, sides: sides.map(Rc::clone) })
        }
    }
}

/// One of these branches if it has those sides, and otherwise a new one in their place.
fn with_sides(branches: &[&Rc<Node>], wanted: [Rc<Node>; 2]) -> Rc<Node> {
    let fits = |branch: &&&Rc<Node>| {
        matches!(&****branch, Node::Branch { sides, .. }
            if sides.iter().zip(&wanted).all(|(a, b)| Rc::ptr_eq(a, b)))
    };
    let (prefix, bit) = branches[0].span();
    match branches.iter().find(fits) {
        Some(&branch) => branch.clone(),
        None => Rc::new(Node::Branch { prefix, bit, sides: wanted }),
    }
}

/// Remembers its last join, which thread after thread repeats at a barrier.
#[derive(Default)]
pub(super) struct Joiner {
    own: Clock,
    other: Clock,
    result: Clock,
}

impl Joiner {
    pub(super) fn join(&mut self, own: &mut Clock, other: &Clock) {
        if other.is_empty() {
            return;
        }
        if other.is(&self.other) && (own.is(&self.own) || own.is(&self.result)) {
            return own.clone_from(&self.result);
        }
        (self.own, self.other) = (own.clone(), other.clone());
        own.join(other);
        self.result = own.clone();
    }
}

#[test]
fn agrees_with_an_array() {
    let mut random = fastrand::Rng::with_seed(1);
    let key = |at: usize| (at as u64 % 3) << 32 | (at as u64 * 37);
    let mut clocks = vec![(Clock::default(), [0; 50]); 6];
    for _ in 0..3000 {
        let (other, times) = clocks[random.usize(..6)].clone();
        let (clock, wanted) = &mut clocks[random.usize(..6)];
        let (at, time) = (random.usize(..50), random.u32(1..1000));
        match random.u8(..20) {
            0 => (*clock, *wanted) = (Clock::default(), [0; 50]),
            1..4 => {
                clock.join(&other);
                *wanted = std::array::from_fn(|at| wanted[at].max(times[at]));
            }
            _ => {
                clock.raise(key(at), time);
                wanted[at] = wanted[at].max(time);
            }
        }
        assert_eq!(std::array::from_fn(|at| clock.get(key(at))), *wanted);
    }
}
