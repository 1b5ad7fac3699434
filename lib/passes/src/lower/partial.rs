//! MLIR's conversions of one dialect each, and `reconcile-unrealized-casts`.
//!
//! They are `lower-to-llvm` inside a fence. The ops that are to stay get a cast on each value that
//! crosses to or from the others, and the lowering then passes them over.
//!
//! ```text
//! %i = "toy.id"() : () -> index               %i = "toy.id"() : () -> index
//! %j = arith.addi %i, %i : index       ──▶    %0 = unrealized_conversion_cast %i : index to i64
//!                                             %1 = llvm.add %0, %0 : i64
//! "toy.use"(%j) : (index) -> ()               %j = unrealized_conversion_cast %1 : i64 to index
//!                                             "toy.use"(%j) : (index) -> ()
//! ```

use super::driver::Driver;
use super::sweep::{ENTER, EXIT, cast_source};
use super::{BUILT_IN, TypeLowerer};
use crate::{Context, Pass, PassOption, PassResult, Preserved};
use oxide_dialects::{cf, llvm, memref};
use oxide_ir::builtin::UNREALIZED_CONVERSION_CAST as CAST;
use oxide_ir::{
    Attr, Block, Builder, Diagnostic, HandleSet, Ir, Op, OpDef, Region, Traits, Type, TypeKind,
    Value,
};

const INDEX_BITS: PassOption = PassOption::choice(
    "index-bitwidth",
    &["64", "0"],
    "The bits in an index: 64, which 0 means too.",
);

/// The dialects of `convert-to-llvm`. As in MLIR, `scf`, `affine` and `linalg` have passes of their own.
const DIALECTS: &str = "arith,cf,func,math,memref,ub";

macro_rules! conversion {
    ($name:literal, $dialect:literal) => {
        Pass::module(
            $name,
            concat!("Lowers ", $dialect, " ops to llvm, with casts to and from other ops."),
            &|ir, module, context| convert(ir, module, context, $dialect),
        )
        .options(&[INDEX_BITS])
    };
}

pub(crate) static ARITH: Pass = conversion!("convert-arith-to-llvm", "arith").within_functions();
pub(crate) static CF: Pass = conversion!("convert-cf-to-llvm", "cf").within_functions();
pub(crate) static FUNC: Pass = conversion!("convert-func-to-llvm", "func");
pub(crate) static MATH: Pass = conversion!("convert-math-to-llvm", "math").within_functions();
pub(crate) static UB: Pass = conversion!("convert-ub-to-llvm", "ub").within_functions();
pub(crate) static MEMREF: Pass = conversion!("finalize-memref-to-llvm", "memref");

pub(crate) static ALL: Pass = Pass::module(
    "convert-to-llvm",
    "Lowers several dialects to llvm, with casts to and from other ops.",
    &|ir, module, context| {
        let dialects = context.text("filter-dialects").to_owned();
        match dialects.split(',').find(|name| DIALECTS.split(',').all(|known| known != *name)) {
            Some(name) => Err(module
                .error(ir, format!("cannot have '{name}' converted; the dialects are {DIALECTS}"))),
            None => convert(ir, module, context, &dialects),
        }
    },
)
.options(&[PassOption::text("filter-dialects", DIALECTS, "The dialects to lower.")]);

pub(crate) static RECONCILE: Pass = Pass::module(
    "reconcile-unrealized-casts",
    "Erases the casts that are unused, or that lead back to the types that they began with.",
    &|ir, module, context| {
        let erased: usize =
            context.chosen(ir, module).into_iter().map(|root| reconcile(ir, root)).sum();
        context.count("casts erased", erased);
        Ok(Preserved::Cfg.if_changed(erased > 0))
    },
)
.within_functions();

/// What a partial conversion leaves as it is.
#[derive(Default)]
pub(super) struct Kept {
    pub ops: HandleSet<Op>,
    /// The blocks whose arguments keep their types.
    pub blocks: HandleSet<Block>,
}

fn convert(ir: &mut Ir, module: Op, context: &mut Context, dialects: &str) -> PassResult {
    let chosen = context.chosen(ir, module);
    let mut driver = Driver::new(BUILT_IN, true);
    let mut tables = module.descendants(ir);
    tables.retain(|op| op.has(ir, Traits::SYMBOL_TABLE));
    for table in tables.into_iter().chain([module]) {
        let mut roots = Vec::new();
        find_roots(ir, table, &mut roots);
        roots.retain(|root| chosen == [module] || chosen.contains(root));
        convert_roots(ir, &mut driver, table, roots, dialects)?;
    }
    chosen.into_iter().for_each(|root| _ = reconcile(ir, root));
    context.count("ops lowered", driver.lowered);
    Ok(Preserved::Nothing)
}

/// The functions and globals in `op`, at any depth, whose nearest symbol table is the one around it.
fn find_roots(ir: &Ir, op: Op, roots: &mut Vec<Op>) {
    for inner in op.children(ir).into_iter().filter(|it| !it.has(ir, Traits::SYMBOL_TABLE)) {
        roots.extend(
            (inner.has(ir, Traits::ISOLATED) || inner.is(ir, &memref::GLOBAL)).then_some(inner),
        );
        find_roots(ir, inner, roots);
    }
}

fn convert_roots(
    ir: &mut Ir,
    driver: &mut Driver,
    table: Op,
    roots: Vec<Op>,
    dialects: &str,
) -> Result<(), Diagnostic> {
    let has_pattern = |def: &OpDef| driver.patterns.contains_key(def);
    let is_chosen = |def: &OpDef| {
        dialects.split(',').any(|name| name == def.dialect())
            && (has_pattern(def) || def.dialect() == "memref")
    };
    let mut fence = Fence {
        types: &mut driver.shared.types,
        is_chosen: &is_chosen,
        kept: Kept::default(),
        values: Vec::new(),
    };
    roots.iter().for_each(|&root| fence.survey(ir, root));
    for value in std::mem::take(&mut fence.values) {
        fence.add_cast(ir, value);
    }
    driver.shared.kept = Some(fence.kept);
    driver.symbols(ir, table, roots)
}

struct Fence<'a> {
    types: &'a mut TypeLowerer,
    is_chosen: &'a dyn Fn(&OpDef) -> bool,
    kept: Kept,
    /// Those whose types the lowering changes.
    values: Vec<Value>,
}

impl Fence<'_> {
    /// Decides on a function or a global, and on all that it holds.
    fn survey(&mut self, ir: &Ir, root: Op) {
        if !self.converts(ir, root) {
            self.kept.ops.insert(root);
        }
        self.survey_regions(ir, root);
    }

    fn survey_regions(&mut self, ir: &Ir, owner: Op) {
        for region in owner.regions(ir) {
            let keeps_branches = self.keeps_branches(ir, region);
            for block in region.blocks(ir) {
                if if block.is_entry(ir) { self.kept.ops.contains(&owner) } else { keeps_branches }
                {
                    self.kept.blocks.insert(block);
                }
                self.note(ir, &block.arguments(ir));
                for op in block.ops(ir).filter(|op| !op.has(ir, Traits::ISOLATED)) {
                    let stays = match op.has(ir, Traits::RETURN) {
                        true => self.kept.ops.contains(&owner),
                        false => {
                            (op.num_successors(ir) > 0 && keeps_branches) || !self.converts(ir, op)
                        }
                    };
                    if stays {
                        self.kept.ops.insert(op);
                    }
                    self.note(ir, &op.results(ir));
                    self.survey_regions(ir, op);
                }
            }
        }
    }

    /// A block's arguments change only if every branch to it does, so a region's branches go together.
    fn keeps_branches(&mut self, ir: &Ir, region: Region) -> bool {
        let mut ends = region.blocks(ir).filter_map(|block| block.last(ir));
        ends.any(|end| end.num_successors(ir) > 0 && !self.converts(ir, end))
    }

    fn converts(&mut self, ir: &Ir, op: Op) -> bool {
        let def = op.def(ir);
        let needs_blocks = def == &cf::ASSERT
            || (def == &memref::ATOMIC_RMW && matches!(op.case(ir, "kind"), Some("mulf" | "muli")));
        let has_room =
            !needs_blocks || op.parent(ir).is_some_and(|it| !it.has(ir, Traits::SINGLE_BLOCK));
        let declared = ["function_type", "type"]
            .into_iter()
            .filter_map(|name| op.attr(ir, name).and_then(Attr::as_type));
        let mut types = op.operand_types(ir).into_iter().chain(op.result_types(ir)).chain(declared);
        def.dialect() == llvm::DIALECT.name
            || ((self.is_chosen)(def) && has_room && types.all(|ty| self.fits(ty)))
    }

    /// Whether LLVM has a type for `ty`, and for each in its signature.
    fn fits(&mut self, ty: Type) -> bool {
        match ty.kind() {
            TypeKind::Function { inputs, results } => {
                inputs.iter().chain(results).all(|&ty| self.fits(ty))
            }
            _ => self.types.lower(ty).is_ok(),
        }
    }

    fn note(&mut self, ir: &Ir, values: &[Value]) {
        for &value in values {
            if self.types.lower(value.ty(ir)).is_ok_and(|lowered| lowered != value.ty(ir)) {
                self.values.push(value);
            }
        }
    }

    /// Puts a cast between `value` and its users on the other side of the fence.
    fn add_cast(&self, ir: &mut Ir, value: Value) {
        let is_kept = match (value.op(), value.argument_of()) {
            (Some(op), _) => self.kept.ops.contains(&op),
            (_, block) => block.is_some_and(|block| self.kept.blocks.contains(&block)),
        };
        let (mut shared, def) = (None, if is_kept { &ENTER } else { &EXIT });
        for used in value.uses(ir) {
            if self.kept.ops.contains(&used.op()) == is_kept {
                continue;
            }
            let first_place =
                value.op().map_or_else(|| value.block(ir)?.first(ir), |op| op.next(ir));
            let cast = shared.unwrap_or_else(|| {
                let cast = def.with([value]).result(value.ty(ir));
                cast.value(&mut Builder::before(ir, first_place.unwrap_or(used.op())))
            });
            shared = first_place.map(|_| cast);
            used.set(ir, cast);
        }
    }
}

/// Returns the number of casts erased.
fn reconcile(ir: &mut Ir, root: Op) -> usize {
    let mut casts = root.descendants(ir);
    casts.retain(|op| op.is(ir, &CAST));
    let count = casts.len();
    for &cast in &casts {
        if let Some(first) =
            cast_source(ir, cast).filter(|it| it.iter().all(|it| it.op() != Some(cast)))
        {
            cast.replace(ir, &first);
        }
    }
    let mut pending = casts.clone();
    while let Some(cast) = pending.pop() {
        if cast.is_live(ir) && cast.is(ir, &CAST) && !cast.is_used(ir) {
            pending.extend(cast.operands(ir).into_iter().filter_map(Value::op));
            cast.erase(ir);
        }
    }
    count - casts.into_iter().filter(|cast| cast.is_live(ir)).count()
}
