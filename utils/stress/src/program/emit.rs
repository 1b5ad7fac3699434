//! Writes a program as MLIR. Even variables are memref slots, and odd ones elements of an LLVM array.

use super::{Expr, Program, SIDE, Statement, Style, VARIABLES, View};

const VIEW: &str = "memref<?x?xi32, strided<[?, ?], offset: ?>>";

struct Writer<'a> {
    program: &'a Program,
    text: String,
    names: usize,
    bound: Vec<String>,
    /// Whether the current region may have more blocks.
    may_branch: bool,
}

macro_rules! line {
    ($writer:expr, $($format:tt)+) => {{
        let line = format!($($format)+);
        $writer.text += &line;
        $writer.text.push('\n');
    }};
}

/// Writes an op with one result, and gives that result's name.
macro_rules! op {
    ($writer:expr, $($format:tt)+) => {{
        let op = format!($($format)+);
        let name = $writer.name('%');
        line!($writer, "{name} = {op}");
        name
    }};
}

impl Program {
    pub fn to_mlir(&self) -> String {
        let mut writer = Writer {
            program: self,
            text: String::new(),
            names: 0,
            bound: Vec::new(),
            may_branch: true,
        };
        for (number, body) in self.helpers.iter().enumerate() {
            line!(writer, "func.func private @helper{number}(%a: i32, %b: i32) -> i32 {{");
            writer.bound = vec!["%a".into(), "%b".into()];
            let result = writer.value(body);
            line!(writer, "return {result} : i32\n}}");
        }
        writer.bound.clear();
        line!(writer, "func.func @main() -> i32 {{");
        writer.declare_memory();
        writer.statements(&self.body);
        writer.return_hash();
        writer.text
    }
}

impl Writer<'_> {
    fn name(&mut self, sigil: char) -> String {
        self.names += 1;
        format!("{sigil}n{}", self.names)
    }

    fn constant(&mut self, value: impl std::fmt::Display, ty: &str) -> String {
        op!(self, "arith.constant {value} : {ty}")
    }

    fn apply(&mut self, op: &str, value: &str, constant: usize, ty: &str) -> String {
        let constant = self.constant(constant, ty);
        op!(self, "arith.{op} {value}, {constant} : {ty}")
    }

    fn declare_memory(&mut self) {
        let (flat, square) =
            (format!("memref<{}xi32>", SIDE * SIDE), format!("memref<{SIDE}x{SIDE}xi32>"));
        line!(self, "%zero = arith.constant 0 : index\n%one = arith.constant 1 : index");
        line!(
            self,
            "%cells = arith.constant {} : index\n%flat = memref.alloca() : {flat}",
            SIDE * SIDE
        );
        line!(
            self,
            "scf.for %i = %zero to %cells step %one {{\n%v = arith.index_cast %i : index to i32"
        );
        line!(self, "memref.store %v, %flat[%i] : {flat}\n}}");
        line!(
            self,
            "%square = memref.expand_shape %flat [[0, 1]] output_shape [{SIDE}, {SIDE}] : {flat} into {square}"
        );
        line!(self, "%view0 = memref.cast %square : {square} to {VIEW}");
        for (number, view) in (1..).zip(&self.program.views) {
            self.declare_view(number, view);
        }
        let one = self.constant(1, "i32");
        line!(
            self,
            "%array = llvm.alloca {one} x !llvm.array<{VARIABLES} x i32> : (i32) -> !llvm.ptr"
        );
        for number in 0..VARIABLES {
            if number % 2 == 0 {
                line!(self, "%slot{number} = memref.alloca() : memref<i32>");
            }
            let initial = self.constant(number, "i32");
            self.assign(number, &initial);
        }
    }

    fn declare_view(&mut self, number: usize, view: &View) {
        let [offsets, sizes, steps] =
            [view.offsets, view.sizes, view.steps].map(|pair| {
                pair.map(|entry| {
                    if view.is_static { entry.to_string() } else { self.constant(entry, "index") }
                })
                .join(", ")
            });
        let [rows, columns] = view.sizes;
        let ty = if view.is_static {
            VIEW.replace("?x?", &format!("{rows}x{columns}"))
        } else {
            VIEW.to_owned()
        };
        let mut value = op!(
            self,
            "memref.subview %view{}[{offsets}] [{sizes}] [{steps}] : {VIEW} to {ty}",
            view.source
        );
        value = op!(self, "memref.cast {value} : {ty} to {VIEW}");
        let order = if view.is_transposed { "j, i" } else { "i, j" };
        line!(
            self,
            "%view{number} = memref.transpose {value} (i, j) -> ({order}) : {VIEW} to {VIEW}"
        );
    }

    fn return_hash(&mut self) {
        let start = self.constant(0, "i32");
        let mut hash = op!(
            self,
            "scf.for %i = %zero to %cells step %one iter_args(%hash = {start}) -> i32 {{"
        );
        let cell = op!(self, "memref.load %flat[%i] : memref<{}xi32>", SIDE * SIDE);
        let next = self.mix("%hash", &cell);
        line!(self, "scf.yield {next} : i32\n}}");
        for number in 0..VARIABLES {
            let value = self.value(&Expr::Variable(number));
            hash = self.mix(&hash, &value);
        }
        line!(self, "return {hash} : i32\n}}");
    }

    fn mix(&mut self, hash: &str, value: &str) -> String {
        let scaled = self.apply("muli", hash, 31, "i32");
        op!(self, "arith.addi {scaled}, {value} : i32")
    }

    fn array_element(&mut self, number: usize) -> String {
        op!(
            self,
            "llvm.getelementptr %array[0, {number}] : (!llvm.ptr) -> !llvm.ptr, !llvm.array<{VARIABLES} x i32>"
        )
    }

    fn assign(&mut self, number: usize, value: &str) {
        match number % 2 {
            0 => line!(self, "memref.store {value}, %slot{number}[] : memref<i32>"),
            _ => line!(self, "llvm.store {value}, {} : i32, !llvm.ptr", self.array_element(number)),
        }
    }

    /// `%viewN[row, column] : type`
    fn element(&mut self, view: usize, indices: [&Expr; 2]) -> String {
        let [row, column] = [0, 1].map(|dim| {
            let value = self.value(indices[dim]);
            let index = op!(self, "arith.index_castui {value} : i32 to index");
            let size = op!(self, "memref.dim %view{view}, {} : {VIEW}", ["%zero", "%one"][dim]);
            op!(self, "arith.remui {index}, {size} : index")
        });
        format!("%view{view}[{row}, {column}] : {VIEW}")
    }
}

/// Expressions.
impl Writer<'_> {
    fn value(&mut self, expr: &Expr) -> String {
        match expr {
            Expr::Constant(value) => self.constant(value, "i32"),
            Expr::Variable(number) if number % 2 == 0 => {
                op!(self, "memref.load %slot{number}[] : memref<i32>")
            }
            Expr::Variable(number) => {
                op!(self, "llvm.load {} : !llvm.ptr -> i32", self.array_element(*number))
            }
            Expr::Bound(number) => self.bound[*number].clone(),
            Expr::Element(view, indices) => {
                op!(self, "memref.load {}", self.element(*view, indices.each_ref()))
            }
            Expr::Binary { op, width, is_signed, operands } => {
                self.binary(op, *width, *is_signed, operands)
            }
            Expr::Choice { predicate, is_lazy, operands } => {
                let [a, b, then, otherwise] = &**operands;
                let holds =
                    op!(self, "arith.cmpi {predicate}, {}, {} : i32", self.value(a), self.value(b));
                if !is_lazy {
                    return op!(
                        self,
                        "arith.select {holds}, {}, {} : i32",
                        self.value(then),
                        self.value(otherwise)
                    );
                }
                let result = op!(self, "scf.if {holds} -> i32 {{");
                line!(self, "scf.yield {} : i32\n}} else {{", self.value(then));
                line!(self, "scf.yield {} : i32\n}}", self.value(otherwise));
                result
            }
            Expr::Fold(count, parts) => {
                let [start, end, step] = [0, *count, 1].map(|bound| self.constant(bound, "i32"));
                let (initial, counter, so_far) =
                    (self.value(&parts[0]), self.name('%'), self.name('%'));
                let range = format!("{counter} = {start} to {end} step {step}");
                let result =
                    op!(self, "scf.for {range} iter_args({so_far} = {initial}) -> i32 : i32 {{");
                self.bound.extend([counter, so_far]);
                line!(self, "scf.yield {} : i32\n}}", self.value(&parts[1]));
                self.bound.truncate(self.bound.len() - 2);
                result
            }
            Expr::Call(helper, arguments) => {
                let [a, b] = arguments.each_ref().map(|argument| self.value(argument));
                op!(self, "func.call @helper{helper}({a}, {b}) : (i32, i32) -> i32")
            }
        }
    }

    fn resize(&mut self, value: String, from: u32, to: u32, is_signed: bool) -> String {
        let cast = if to < from { "trunci" } else { ["extui", "extsi"][usize::from(is_signed)] };
        if from == to { value } else { op!(self, "arith.{cast} {value} : i{from} to i{to}") }
    }

    fn binary(&mut self, op: &str, width: u32, is_signed: bool, operands: &[Expr; 2]) -> String {
        let [a, mut b] = operands.each_ref().map(|operand| {
            let value = self.value(operand);
            self.resize(value, 32, width, is_signed)
        });
        let ty = format!("i{width}");
        if op.starts_with("sh") {
            b = self.apply("andi", &b, 3, &ty);
        } else if op.contains("div") || op.starts_with("rem") {
            b = self.apply("andi", &b, 14, &ty);
            b = self.apply("ori", &b, 1, &ty);
        }
        let result = op!(self, "arith.{op} {a}, {b} : {ty}");
        self.resize(result, width, 32, is_signed)
    }
}

/// Statements.
impl Writer<'_> {
    fn statements(&mut self, statements: &[Statement]) {
        statements.iter().for_each(|statement| self.statement(statement));
    }

    fn one_block(&mut self, statements: &[Statement]) {
        let outer = std::mem::replace(&mut self.may_branch, false);
        self.statements(statements);
        self.may_branch = outer;
    }

    fn statement(&mut self, statement: &Statement) {
        match statement {
            Statement::Assign(number, value) => {
                let value = self.value(value);
                self.assign(*number, &value);
            }
            Statement::Store(view, [row, column, value]) => {
                line!(
                    self,
                    "memref.store {}, {}",
                    self.value(value),
                    self.element(*view, [row, column])
                );
            }
            Statement::Switch(Style::Branches, ..) | Statement::Repeat(Style::Branches, ..)
                if !self.may_branch =>
            {
                line!(self, "scf.execute_region {{");
                self.may_branch = true;
                self.statement(statement);
                self.may_branch = false;
                line!(self, "scf.yield\n}}");
            }
            Statement::Switch(style, value, arms) => {
                let value = self.value(value);
                let arm = self.apply("remui", &value, arms.len(), "i32");
                if *style == Style::Branches {
                    self.branch(&arm, arms)
                } else {
                    self.switch(&arm, arms)
                }
            }
            Statement::Repeat(style, count, body) => {
                let count = self.value(count);
                let count = self.apply("andi", &count, 3, "i32");
                self.repeat(*style, &count, body);
            }
        }
    }

    fn switch(&mut self, arm: &str, arms: &[Vec<Statement>]) {
        if let [otherwise, then] = arms {
            line!(self, "scf.if {} {{", op!(self, "arith.trunci {arm} : i32 to i1"));
            self.one_block(then);
            line!(self, "}} else {{");
            self.one_block(otherwise);
            return line!(self, "}}");
        }
        line!(self, "scf.index_switch {}", op!(self, "arith.index_cast {arm} : i32 to index"));
        for (case, body) in arms.iter().enumerate().rev() {
            line!(
                self,
                "{} {{",
                if case == 0 { "default".to_owned() } else { format!("case {case}") }
            );
            self.one_block(body);
            line!(self, "scf.yield\n}}");
        }
    }

    fn branch(&mut self, arm: &str, arms: &[Vec<Statement>]) {
        let (label, join) = (self.name('^'), self.name('^'));
        match arms.len() {
            2 => line!(
                self,
                "cf.cond_br {}, {label}_1, {label}_0",
                op!(self, "arith.trunci {arm} : i32 to i1")
            ),
            _ => line!(
                self,
                "cf.switch {arm} : i32, [default: {label}_0, 1: {label}_1, 2: {label}_2]"
            ),
        }
        for (case, body) in arms.iter().enumerate() {
            line!(self, "{label}_{case}:");
            self.statements(body);
            line!(self, "cf.br {join}");
        }
        line!(self, "{join}:");
    }

    fn repeat(&mut self, style: Style, count: &str, body: &[Statement]) {
        let (zero, one) = (self.constant(0, "i32"), self.constant(1, "i32"));
        let (counter, label) = (self.name('%'), self.name('^'));
        let test = format!("arith.cmpi slt, {counter}, {count} : i32");
        self.bound.push(counter.clone());
        match style {
            Style::Structured => {
                line!(self, "scf.for {counter} = {zero} to {count} step {one} : i32 {{");
                self.one_block(body);
                line!(self, "}}");
            }
            Style::OtherStructured => {
                line!(self, "scf.while ({counter} = {zero}) : (i32) -> i32 {{");
                line!(
                    self,
                    "scf.condition({}) {counter} : i32\n}} do {{\n{label}({counter}: i32):",
                    op!(self, "{test}")
                );
                self.one_block(body);
                line!(
                    self,
                    "scf.yield {} : i32\n}}",
                    op!(self, "arith.addi {counter}, {one} : i32")
                );
            }
            Style::Branches => {
                line!(self, "cf.br {label}({zero} : i32)\n{label}({counter}: i32):");
                line!(
                    self,
                    "cf.cond_br {}, {label}_body, {label}_end\n{label}_body:",
                    op!(self, "{test}")
                );
                self.statements(body);
                line!(
                    self,
                    "cf.br {label}({} : i32)\n{label}_end:",
                    op!(self, "arith.addi {counter}, {one} : i32")
                );
            }
        }
        self.bound.pop();
    }
}
