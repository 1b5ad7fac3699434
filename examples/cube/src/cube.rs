//! The `cube` dialect: a unit that multiplies 16x16 tiles, held in registers of its own.

use oxide_opt::ir::{
    Attr, AttrKind, Constraint, Count, Dialect, Effects, Ir, Op, OpDef, ParamDef, Slot, Traits,
    Type, ensure,
};

/// The rows and the columns of the tiles that the unit takes.
pub const SIDE: i64 = 16;

/// On an `scf.for`: each trip works on another tile of the output, so trips may run at once.
pub const OVER_TILES: &str = "cube.over_tiles";

pub static DIALECT: Dialect =
    Dialect::new("cube", "A matrix unit.", &[&LOAD, &STORE, &MATMUL, &FOR_TILES, &END])
        .types(&[&TILE])
        .implements(&[&crate::to_loops::LOWERING]);

/// `!cube.tile<16x16xf16, lhs>`. Its role is `lhs`, `rhs` or `acc`, as each has its own registers.
#[derive(Clone, Copy)]
pub struct Tile {
    pub rows: i64,
    pub columns: i64,
    pub element: Type,
    pub role: &'static str,
}

static TILE: ParamDef = ParamDef::new("cube.tile", "A matrix in the unit's registers.", |params| {
    ensure!(Tile::read(params).is_some(), "expected ROWSxCOLUMNSxTYPE, then lhs, rhs or acc");
    Ok(())
});

impl Tile {
    pub fn of(ty: Type) -> Option<Self> {
        Self::read(ty.params_of(TILE.name)?)
    }

    /// The type of a tile of the unit's size.
    pub fn ty(element: Type, role: &str) -> Type {
        let shaped = Attr::new(AttrKind::Shaped { shape: vec![SIDE, SIDE], element });
        Type::dialect(TILE.name, [shaped, Attr::keyword(role)])
    }

    fn read(params: &[Attr]) -> Option<Self> {
        let [shaped, role] = params else { return None };
        let &AttrKind::Shaped { ref shape, element } = shaped.kind() else { return None };
        let &[rows @ (0..), columns @ (0..)] = shape.as_slice() else { return None };
        let role = role.as_keyword().filter(|role| ["lhs", "rhs", "acc"].contains(role))?;
        Some(Self { rows, columns, element, role })
    }
}

/// Whether the unit multiplies `factor`s into a `sum`.
pub fn takes(factor: Type, sum: Type) -> bool {
    let floats = [Type::f16(), Type::bf16(), Type::f32()];
    let integers = [Type::i8(), Type::i16(), Type::i32()];
    (floats.contains(&factor) && [factor, Type::f32()].contains(&sum))
        || (integers.contains(&factor) && [factor, Type::i32()].contains(&sum))
}

const A_TILE: Constraint = Constraint::new("a !cube.tile", |ty| Tile::of(ty).is_some());
const A_MATRIX: Constraint = Constraint::new("a memref of rank 2", |ty| {
    ty.as_memref().is_some_and(|memref| memref.shape.len() == 2)
});

pub static LOAD: OpDef =
    OpDef::new("cube.load", "Reads a matrix's first tile, padding a small one.")
        .operands(&[
            Slot::of("matrix", A_MATRIX),
            Slot::derived("padding", |op| op.ty("matrix")?.element()),
        ])
        .results(&[Slot::of("tile", A_TILE)])
        .format("%matrix pad %padding {} : type(%matrix) -> type(%tile)")
        .effects(Effects::READ)
        .verify(|ir, op| verify_transfer(op.result_type(ir, 0), op.operand(ir, 0).ty(ir)));

pub static STORE: OpDef = OpDef::new("cube.store", "Writes as much of a tile as the matrix holds.")
    .operands(&[Slot::of("tile", A_TILE), Slot::of("matrix", A_MATRIX)])
    .format("%tile, %matrix {} : type(%tile), type(%matrix)")
    .effects(Effects::WRITE)
    .verify(|ir, op| verify_transfer(op.operand(ir, 0).ty(ir), op.operand(ir, 1).ty(ir)));

pub static MATMUL: OpDef = OpDef::new("cube.matmul", "Gives `acc + lhs * rhs`.")
    .operands(&[Slot::of("lhs", A_TILE), Slot::of("rhs", A_TILE), Slot::of("acc", A_TILE)])
    .results(&[Slot::same("result", "acc")])
    .format("%lhs, %rhs, %acc {} : type(%lhs), type(%rhs), type(%acc)")
    .pure()
    .verify(verify_matmul);

fn verify_matmul(ir: &Ir, op: Op) -> Result<(), String> {
    let [a, b, c] = [0, 1, 2].map(|at| tile(op.operand(ir, at).ty(ir)));
    ensure!([a.role, b.role, c.role] == ["lhs", "rhs", "acc"], "needs an lhs, an rhs and an acc");
    ensure!(a.columns == b.rows, "inner sizes disagree: {} and {}", a.columns, b.rows);
    [a, b, c].into_iter().try_for_each(verify_size)?;
    let [lhs, rhs, sum] = [a, b, c].map(|tile| tile.element);
    ensure!(lhs == rhs && takes(lhs, sum), "the unit cannot multiply {lhs} by {rhs} into {sum}");
    Ok(())
}

pub static FOR_TILES: OpDef =
    OpDef::new("cube.for_tiles", "Runs its region for each tile of a matrix, in any order.")
        .operands(&[Slot::of("matrix", A_MATRIX)])
        .regions(Count::Exactly(1))
        .arguments(&[Slot::fixed("row", Type::index), Slot::fixed("column", Type::index)])
        .traits(Traits::SINGLE_BLOCK)
        .format(" (%row, %column) in %matrix : type(%matrix) {...} {}")
        .implicit_terminator(&END)
        .effects(Effects::NESTED)
        .verify(|ir, op| {
            let last = op.region(ir, 0).entry(ir).and_then(|body| body.last(ir));
            ensure!(last.is_some_and(|last| last.is(ir, &END)), "must end with 'cube.end'");
            Ok(())
        });

pub static END: OpDef = OpDef::new("cube.end", "Ends the region of a `cube.for_tiles`.")
    .traits(Traits::TERMINATOR)
    .format("{}")
    .pure();

fn verify_size(Tile { rows, columns, .. }: Tile) -> Result<(), String> {
    ensure!([rows, columns] == [SIDE; 2], "a tile must be {SIDE}x{SIDE}, not {rows}x{columns}");
    Ok(())
}

fn verify_transfer(tile_type: Type, matrix: Type) -> Result<(), String> {
    let tile @ Tile { element, .. } = tile(tile_type);
    verify_size(tile)?;
    ensure!(takes(element, element), "the unit has no registers for {element}");
    ensure!(matrix.element() == Some(element), "a tile of {element} does not fit '{matrix}'");
    Ok(())
}

/// The parts of a type that the declaration has checked to be a tile.
pub fn tile(ty: Type) -> Tile {
    Tile::of(ty).expect("the type is a tile")
}
