//! Linear constraints on integers, and a test that they have no solution.
//!
//! Equalities are solved exactly. Inequalities go through Fourier-Motzkin elimination, with each bound
//! rounded to an integer. That may find a solution where only fractions have one, which is the safe answer.

/// Elimination gives up at this many inequalities.
const MAX_ROWS: usize = 512;

/// A constant, and then a coefficient for each variable. Missing ones are zero.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Linear(Vec<i64>);

impl Linear {
    pub(super) fn constant(value: i64) -> Self {
        Self(vec![value])
    }

    pub(super) fn as_constant(&self) -> Option<i64> {
        self.0[1..].iter().all(|&coefficient| coefficient == 0).then_some(self.0[0])
    }

    /// `self + scale * other`; `None` if that overflows.
    pub(super) fn plus(&self, scale: i64, other: &Self) -> Option<Self> {
        let at = |row: &Self, column: usize| row.0.get(column).copied().unwrap_or(0);
        let sum = |column| {
            at(self, column)
                .checked_add(at(other, column).checked_mul(scale)?)
                .filter(|&sum| sum != i64::MIN)
        };
        (0..self.0.len().max(other.0.len())).map(sum).collect::<Option<_>>().map(Self)
    }

    pub(super) fn times(&self, scale: i64) -> Option<Self> {
        Self::constant(0).plus(scale, self)
    }

    /// Divides by the coefficients' greatest common divisor, rounding the constant down. Says whether that was exact.
    fn reduce(&mut self) -> bool {
        let divisor = self.0[1..]
            .iter()
            .fold(0, |divisor, &coefficient| gcd(divisor, coefficient.abs()))
            .max(1);
        let is_exact = self.0[0] % divisor == 0;
        self.0.iter_mut().for_each(|number| *number = number.div_euclid(divisor));
        is_exact
    }
}

fn gcd(a: i64, b: i64) -> i64 {
    if b == 0 { a } else { gcd(b, a % b) }
}

#[derive(Clone, Default)]
pub(super) struct System {
    variables: usize,
    zero: Vec<Linear>,
    not_negative: Vec<Linear>,
}

impl System {
    pub(super) fn variable(&mut self) -> Linear {
        self.variables += 1;
        Linear((0..=self.variables).map(|column| i64::from(column == self.variables)).collect())
    }

    /// This and the next two leave out a constraint that overflows.
    pub(super) fn equal(&mut self, lhs: &Linear, rhs: &Linear) {
        self.zero.extend(lhs.plus(-1, rhs));
    }

    pub(super) fn at_most(&mut self, lhs: &Linear, rhs: &Linear) {
        self.not_negative.extend(rhs.plus(-1, lhs));
    }

    pub(super) fn below(&mut self, lhs: &Linear, rhs: &Linear) {
        lhs.plus(1, &Linear::constant(1)).inspect(|next| self.at_most(next, rhs));
    }

    /// True only if there is certainly no solution.
    pub(super) fn has_no_solution(mut self) -> bool {
        self.zero
            .iter_mut()
            .chain(&mut self.not_negative)
            .for_each(|row| row.0.resize(self.variables + 1, 0));
        self.solve_equalities()
            .and_then(|is_empty| if is_empty { Some(true) } else { self.eliminate() })
            == Some(true)
    }

    /// Euclid's algorithm on the columns, until an equality has one variable, which then is known.
    fn solve_equalities(&mut self) -> Option<bool> {
        while let Some(mut row) = self.zero.pop() {
            if !row.reduce() || row.as_constant().is_some_and(|constant| constant != 0) {
                return Some(true);
            }
            let columns = (1..=self.variables).filter(|&column| row.0[column] != 0);
            let Some(pivot) = columns.min_by_key(|&column| row.0[column].abs()) else { continue };
            // The pivot's variable becomes itself less these multiples of the others, or goes if it has a unit coefficient.
            let mut step = Linear(row.0.iter().map(|number| number / row.0[pivot]).collect());
            if row.0[pivot].abs() != 1 {
                (step.0[0], step.0[pivot]) = (0, 0);
                self.zero.push(row);
            }
            for other in self.zero.iter_mut().chain(&mut self.not_negative) {
                *other = other.plus(-other.0[pivot], &step)?;
            }
        }
        Some(false)
    }

    fn eliminate(self) -> Option<bool> {
        let mut rows = self.not_negative;
        loop {
            rows.iter_mut().for_each(|row| _ = row.reduce());
            if rows.iter().any(|row| row.as_constant().is_some_and(|constant| constant < 0)) {
                return Some(true);
            }
            // Of rows that differ only in their constants, the least implies the rest.
            rows.sort_by(|left, right| {
                left.0[1..].cmp(&right.0[1..]).then(left.0[0].cmp(&right.0[0]))
            });
            rows.dedup_by(|later, earlier| later.0[1..] == earlier.0[1..]);
            let count = |column: usize, sign| {
                rows.iter().filter(|row| row.0[column].signum() == sign).count()
            };
            let columns = (1..=self.variables).filter(|&column| count(column, 0) < rows.len());
            let Some(column) = columns.min_by_key(|&column| count(column, 1) * count(column, -1))
            else {
                return Some(false);
            };
            if count(column, 1) * count(column, -1) + rows.len() > MAX_ROWS {
                return None;
            }
            let (bounds, mut rest): (Vec<_>, Vec<_>) =
                rows.into_iter().partition(|row| row.0[column] != 0);
            for lower in bounds.iter().filter(|row| row.0[column] > 0) {
                for upper in bounds.iter().filter(|row| row.0[column] < 0) {
                    rest.push(lower.times(-upper.0[column])?.plus(lower.0[column], upper)?);
                }
            }
            rows = rest;
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Every system of an equality and an inequality with small coefficients, in a box, against a search of that box.
    #[test]
    fn no_system_with_a_solution_is_called_empty() {
        let (numbers, mut proved) = ([-3, -2, 0, 1, 2], 0);
        for code in 0..numbers.len().pow(6) {
            let [a, b, c, d, e, f] = [0, 1, 2, 3, 4, 5]
                .map(|digit| numbers[code / numbers.len().pow(digit) % numbers.len()]);
            let (mut system, zero) = (System::default(), Linear::constant(0));
            for variable in [system.variable(), system.variable()] {
                system.at_most(&zero, &variable);
                system.below(&variable, &Linear::constant(4));
            }
            system.equal(&Linear(vec![a, b, c]), &zero);
            system.at_most(&zero, &Linear(vec![d, e, f]));
            let has_solution = (0..16)
                .map(|at| (at / 4, at % 4))
                .any(|(x, y)| a + b * x + c * y == 0 && d + e * x + f * y >= 0);
            let is_empty = system.has_no_solution();
            assert!(!(is_empty && has_solution), "{:?}", [a, b, c, d, e, f]);
            proved += usize::from(is_empty || has_solution);
        }
        assert!(proved * 100 > numbers.len().pow(6) * 99);
    }
}
