//! The syntax of some of MLIR's ops, and of ops that an outsider might declare.

use oxide_ir::{
    Attr, Count, Dialect, OpDef, ParamDef, Prop, PropKind, Registry, Shape, Slot, Traits, Type,
};

pub(crate) fn registry() -> Registry {
    [&AFFINE, &LINALG, &GPU, &SCF, &TOY].into_iter().fold(Registry::default(), Registry::with)
}

const RESULTS: &[Slot] = &[Slot::any("results").many()];

const fn index(name: &'static str) -> Slot {
    Slot::fixed(name, Type::index)
}

const fn holder(name: &'static str) -> OpDef {
    OpDef::new(name, "").results(RESULTS).regions(Count::Exactly(1))
}

const fn terminator(name: &'static str) -> OpDef {
    OpDef::new(name, "")
        .operands(const { &[Slot::any("values").many()] })
        .traits(Traits::TERMINATOR)
        .format("{} ?{%values : type(%values)}")
}

static AFFINE: Dialect = Dialect::new("affine", "", &[&AFFINE_FOR, &AFFINE_YIELD]);
static AFFINE_YIELD: OpDef = terminator("affine.yield");
static AFFINE_FOR: OpDef = holder("affine.for")
    .operands(&[index("lower").many(), index("upper").many(), Slot::like("inits", "results")])
    .arguments(&[index("counter"), Slot::like("carried", "inits")])
    .props(&[
        Prop::required("lowerBoundMap", PropKind::Map),
        Prop::required("upperBoundMap", PropKind::Map),
        Prop::defaulted("step", PropKind::Index, || Attr::int(Type::index(), 1)),
    ])
    .format(
        "%counter = affine_bound(max, %lower, $lowerBoundMap) \
         to affine_bound(min, %upper, $upperBoundMap) ?{step $step} \
         ?{iter_args(assignments(%carried, %inits)) -> paren_types(%results)} {...} {}",
    )
    .implicit_terminator(&AFFINE_YIELD);

static LINALG: Dialect = Dialect::new("linalg", "", &[&GENERIC, &LINALG_YIELD])
    .attrs(&[&ParamDef::new("linalg.iterator_type", "", |_| Ok(()))]);
static LINALG_YIELD: OpDef = terminator("linalg.yield");
static GENERIC: OpDef = holder("linalg.generic")
    .operands(&[Slot::any("inputs").many(), Slot::any("outputs").many()])
    .props(&[
        Prop::required("indexing_maps", PropKind::ANY),
        Prop::required(
            "iterator_types",
            PropKind::DialectEnums {
                attr: "linalg.iterator_type",
                cases: &["parallel", "reduction"],
            },
        ),
        Prop::optional("doc", PropKind::String),
        Prop::optional("library_call", PropKind::String),
    ])
    .format(
        "prop_dict($doc, $indexing_maps, $iterator_types, $library_call) \
         ?{ins(%inputs : type(%inputs))} ?{outs(%outputs : type(%outputs))} \
         ?{attrs = {}} {...} ?{-> arrow_types(%results)}",
    );

fn token() -> Type {
    Type::dialect("gpu.async.token", [])
}

const fn of_cluster(name: &'static str) -> Slot {
    index(name).optional().per("clusterSizeX")
}

static GPU: Dialect = Dialect::new("gpu", "", &[&LAUNCH, &GPU_TERMINATOR, &ALL_REDUCE])
    .types(&[&ParamDef::new("gpu.async.token", "", |_| Ok(()))]);
static GPU_TERMINATOR: OpDef = terminator("gpu.terminator");
#[rustfmt::skip]
static LAUNCH: OpDef = holder("gpu.launch")
    .operands(&[
        Slot::fixed("dependencies", token).many(),
        index("gridSizeX"), index("gridSizeY"), index("gridSizeZ"),
        index("blockSizeX"), index("blockSizeY"), index("blockSizeZ"),
        index("clusterSizeX").optional(), of_cluster("clusterSizeY"), of_cluster("clusterSizeZ"),
        Slot::fixed("sharedBytes", Type::i32).optional(),
    ])
    .results(&[Slot::fixed("token", token).optional()])
    .arguments(&[
        index("bx"), index("by"), index("bz"), index("tx"), index("ty"), index("tz"),
        index("gx"), index("gy"), index("gz"), index("sx"), index("sy"), index("sz"),
        of_cluster("cx"), of_cluster("cy"), of_cluster("cz"),
        of_cluster("nx"), of_cluster("ny"), of_cluster("nz"),
        Slot::any("workgroup").many().per("workgroup_attributions"),
        Slot::any("private").many(),
    ])
    .props(&[Prop::optional("module", PropKind::Symbol), Prop::optional("function", PropKind::Symbol)])
    .format(
        "?{async is_present(%token)} ?{[%dependencies]} \
         ?{clusters(%cx, %cy, %cz) in (%nx = %clusterSizeX, %ny = %clusterSizeY, %nz = %clusterSizeZ)} \
         blocks(%bx, %by, %bz) in (%gx = %gridSizeX, %gy = %gridSizeY, %gz = %gridSizeZ) \
         threads(%tx, %ty, %tz) in (%sx = %blockSizeX, %sy = %blockSizeY, %sz = %blockSizeZ) \
         ?{dynamic_shared_memory_size %sharedBytes} ?{module($module)} ?{function($function)} \
         ?{workgroup(with_types(%workgroup))} ?{private(with_types(%private))} {...} {}",
    );
static ALL_REDUCE: OpDef = holder("gpu.all_reduce")
    .operands(&[Slot::any("value")])
    .props(&[Prop::optional("uniform", PropKind::Flag("uniform"))])
    .format("%value $uniform {...} {} : signature(operands)");

static SCF: Dialect = Dialect::new("scf", "", &[&PARALLEL, &REDUCE, &REDUCE_RETURN]);
static REDUCE_RETURN: OpDef = terminator("scf.reduce.return");
static PARALLEL: OpDef = holder("scf.parallel")
    .operands(&[
        index("lower").many(),
        index("upper").many().per("lower"),
        index("step").many().per("lower"),
        Slot::like("inits", "results"),
    ])
    .arguments(&[Slot::like("counters", "lower")])
    .format(
        " (%counters) = (%lower) to (%upper) step (%step) \
         ?{init (%inits) -> arrow_types(%results)} {...} {}",
    )
    .implicit_terminator(&REDUCE);
static REDUCE: OpDef = terminator("scf.reduce")
    .regions(Count::AtLeast(0))
    .format("?{(%values : type(%values))} {...}* {}");

static TOY: Dialect = Dialect::new(
    "toy",
    "",
    &[&YIELD, &FOR, &IF, &WHILE, &ONCE, &ISOLATED, &LATE_TYPE, &LATE_NAME, &TOO_FEW],
);
static YIELD: OpDef = terminator("toy.yield");

/// The shapes that stand for formats, on an op whose slots have other names than theirs.
const fn shaped(name: &'static str, regions: usize, shape: Shape) -> OpDef {
    holder(name)
        .operands(const { &[Slot::any("all").many()] })
        .regions(Count::Exactly(regions))
        .shape(shape)
        .implicit_terminator(&YIELD)
}

static FOR: OpDef = shaped("toy.for", 1, Shape::For);
static IF: OpDef = shaped("toy.if", 2, Shape::If);
static WHILE: OpDef = shaped("toy.while", 2, Shape::While);
static ONCE: OpDef = shaped("toy.once", 1, Shape::Region("$cold"))
    .props(&[Prop::optional("cold", PropKind::Flag("cold"))]);

const CAPTURING: OpDef = holder("")
    .operands(&[Slot::any("captured").many()])
    .arguments(&[Slot::like("inner", "captured")])
    .implicit_terminator(&YIELD);

const fn capturing(name: &'static str, format: &'static str) -> OpDef {
    let mut def = CAPTURING.format(format);
    def.name = name;
    def
}

static ISOLATED: OpDef =
    capturing("toy.isolated", "{} with assignments(%inner, %captured) : type(%captured) {...}")
        .traits(Traits::ISOLATED);
static LATE_TYPE: OpDef =
    capturing("toy.late_type", "(assignments(%inner, %captured)) {...} : type(%captured)");
static LATE_NAME: OpDef = capturing("toy.late_name", "{...} %inner");
static TOO_FEW: OpDef = capturing("toy.too_few", "{...}").regions(Count::Exactly(2));
