//! The queue behind each kind of `commit_group` and `wait_group`.

use std::collections::VecDeque;

/// Pending operations, oldest first, each with the number of its group.
pub(super) struct Groups<T> {
    pending: VecDeque<(u64, T)>,
    committed: u64,
}

impl<T> Default for Groups<T> {
    fn default() -> Self {
        Self { pending: VecDeque::new(), committed: 0 }
    }
}

impl<T> Groups<T> {
    pub(super) fn push(&mut self, operation: T) {
        self.pending.push_back((self.committed, operation));
    }

    pub(super) fn commit(&mut self) {
        self.committed += 1;
    }

    /// The number of pending operations, committed or not.
    pub(super) fn len(&self) -> usize {
        self.pending.len()
    }

    /// The number of operations that `wait_group newest` waits for.
    pub(super) fn covered(&self, newest: u64) -> usize {
        self.pending.partition_point(|(group, _)| group + newest < self.committed)
    }

    pub(super) fn oldest(&mut self, count: usize) -> impl Iterator<Item = &mut T> {
        self.pending.range_mut(..count).map(|(_, operation)| operation)
    }

    pub(super) fn take(&mut self, count: usize) -> impl Iterator<Item = T> {
        self.pending.drain(..count).map(|(_, operation)| operation)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn counts_empty_groups_and_leaves_what_is_uncommitted() {
        let mut groups = Groups::default();
        groups.push('a');
        groups.commit();
        groups.push('b');
        groups.push('c');
        groups.commit();
        groups.commit();
        groups.push('d');
        assert_eq!([0, 1, 2, 3].map(|newest| groups.covered(newest)), [3, 3, 1, 0]);
        assert_eq!(groups.take(3).collect::<String>(), "abc");
        assert_eq!((groups.len(), groups.covered(0)), (1, 0));
    }
}
