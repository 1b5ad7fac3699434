//! Runs a program's tree.

use super::{Expr, Program, SIDE, Statement, VARIABLES, View};

struct Machine<'a> {
    program: &'a Program,
    variables: [i32; VARIABLES],
    matrix: Vec<i32>,
    bound: Vec<i32>,
}

impl Program {
    /// What `@main` must return: a hash of the matrix and the variables.
    pub fn result(&self) -> i32 {
        let variables = std::array::from_fn(|number| number as i32);
        let matrix = (0..(SIDE * SIDE) as i32).collect();
        let mut machine = Machine { program: self, variables, matrix, bound: Vec::new() };
        machine.run(&self.body);
        let state = machine.matrix.iter().chain(&machine.variables);
        state.fold(0, |hash: i32, &value| hash.wrapping_mul(31).wrapping_add(value))
    }
}

impl Machine<'_> {
    fn run(&mut self, statements: &[Statement]) {
        for statement in statements {
            match statement {
                Statement::Assign(variable, value) => self.variables[*variable] = self.value(value),
                Statement::Store(view, [row, column, value]) => {
                    let address = self.address(*view, [row, column]);
                    self.matrix[address] = self.value(value);
                }
                Statement::Switch(_, value, arms) => {
                    let arm = self.value(value) as u32 as usize % arms.len();
                    self.run(&arms[arm]);
                }
                Statement::Repeat(_, count, body) => {
                    for counter in 0..self.value(count) & 3 {
                        self.bound.push(counter);
                        self.run(body);
                        self.bound.pop();
                    }
                }
            }
        }
    }

    fn address(&mut self, mut number: usize, indices: [&Expr; 2]) -> usize {
        let shape = View::shape(&self.program.views, number);
        let mut at = [0, 1].map(|dim| self.value(indices[dim]) as u32 as usize % shape[dim]);
        while let Some(view) = number.checked_sub(1).map(|position| &self.program.views[position]) {
            if view.is_transposed {
                at.reverse();
            }
            at = [0, 1].map(|dim| view.offsets[dim] + at[dim] * view.steps[dim]);
            number = view.source;
        }
        at[0] * SIDE + at[1]
    }

    fn value(&mut self, expr: &Expr) -> i32 {
        match expr {
            Expr::Constant(value) => *value,
            Expr::Variable(number) => self.variables[*number],
            Expr::Bound(number) => self.bound[*number],
            Expr::Element(view, indices) => {
                let address = self.address(*view, indices.each_ref());
                self.matrix[address]
            }
            Expr::Binary { op, width, is_signed, operands } => {
                let [a, b] = operands
                    .each_ref()
                    .map(|operand| resize(self.value(operand).into(), 32, *is_signed));
                resize(binary(op, *width, a, b), *width, *is_signed) as i32
            }
            Expr::Choice { predicate, operands, .. } => {
                let [a, b, then, otherwise] =
                    operands.each_ref().map(|operand| self.value(operand));
                let [a, b] =
                    [a, b].map(|value| resize(value.into(), 32, predicate.starts_with('s')));
                let holds = match predicate.trim_start_matches(['s', 'u']) {
                    "eq" => a == b,
                    "ne" => a != b,
                    "lt" => a < b,
                    "le" => a <= b,
                    "gt" => a > b,
                    _ => a >= b,
                };
                if holds { then } else { otherwise }
            }
            Expr::Fold(count, parts) => {
                (0..*count as i32).fold(self.value(&parts[0]), |so_far, counter| {
                    self.bound.extend([counter, so_far]);
                    let next = self.value(&parts[1]);
                    self.bound.truncate(self.bound.len() - 2);
                    next
                })
            }
            Expr::Call(helper, arguments) => {
                let arguments = arguments.iter().map(|argument| self.value(argument)).collect();
                let outer = std::mem::replace(&mut self.bound, arguments);
                let result = self.value(&self.program.helpers[*helper]);
                self.bound = outer;
                result
            }
        }
    }
}

/// The number that the low `width` bits of `value` stand for.
fn resize(value: i128, width: u32, is_signed: bool) -> i128 {
    let shifted = value << (128 - width);
    if is_signed { shifted >> (128 - width) } else { (shifted as u128 >> (128 - width)) as i128 }
}

/// A shift takes its count's low two bits, and a division the divisor `b & 14 | 1`.
fn binary(op: &str, width: u32, a: i128, b: i128) -> i128 {
    let [a, b] = [a, b].map(|value| resize(value, width, op.ends_with("si")));
    let (count, divisor) = (b & 3, b & 14 | 1);
    match op {
        "addi" => a + b,
        "subi" => a - b,
        "muli" => a.wrapping_mul(b),
        "andi" => a & b,
        "ori" => a | b,
        "xori" => a ^ b,
        "minsi" | "minui" => a.min(b),
        "maxsi" | "maxui" => a.max(b),
        "shli" => a << count,
        "shrsi" | "shrui" => a >> count,
        "divsi" | "divui" => a / divisor,
        "remsi" | "remui" => a % divisor,
        "floordivsi" => a.div_euclid(divisor),
        _ => -(-a).div_euclid(divisor),
    }
}
