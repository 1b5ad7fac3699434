//! The `gpu` dialect: kernels, their launches and the device's memory, for any GPU.

mod verify;

pub use verify::{KERNEL, kernel_of};

use crate::declare::{expect_parent, indices, one_word, ops};
use crate::func::{ARG_ATTRS, FUNCTION_TYPE, RES_ATTRS};
use crate::memref::{ANY, RANKED};
use oxide_ir::{
    Attr, Constraint, Count, Dialect, Effects, OpDef, ParamDef, Prop, PropKind, Shape, Slot,
    Traits, Type, TypeKind, ensure,
};

/// The slots of a launch's grid and then its block.
pub const SIZES: [&str; 6] =
    ["gridSizeX", "gridSizeY", "gridSizeZ", "blockSizeX", "blockSizeY", "blockSizeZ"];

/// How `all_reduce` and `subgroup_reduce` may combine values.
const REDUCTIONS: &[&str] = &[
    "add", "mul", "minui", "minsi", "minnumf", "maxui", "maxsi", "maxnumf", "and", "or", "xor",
    "minimumf", "maximumf",
];
const DIMENSIONS: &[&str] = &["x", "y", "z"];
const SHUFFLES: &[&str] = &["xor", "down", "up", "idx"];

ops! {
    Dialect::new("gpu", "Kernels, launches and device memory. Other attributes, such as `#gpu.address_space`, are carried through.", OPS)
        .types(&[&ParamDef::new("gpu.async.token", "Stands for the end of an asynchronous op.", |params| {
            ensure!(params.is_empty(), "expected no parameters");
            Ok(())
        })])
        .attrs(&[
            &ParamDef::new("gpu dim", "One of a launch's three dimensions.", |word| one_word(word, DIMENSIONS)),
            &ParamDef::new("gpu shuffle_mode", "Which lane a shuffle reads.", |word| one_word(word, SHUFFLES)),
            &ParamDef::new("gpu all_reduce_op", "How values are combined.", |word| one_word(word, REDUCTIONS)),
        ])
        .carrying_unknown()
        .implements(&[&crate::arith::CONSTANTS]);

    MODULE = OpDef::new("gpu.module", "Holds the functions and globals of a device.")
        .props(&[
            Prop::required("sym_name", PropKind::SymbolName),
            Prop::optional("targets", PropKind::Other("an array", |targets| targets.as_array().is_some())),
            Prop::optional("offloadingHandler", PropKind::ANY),
        ])
        .regions(Count::Exactly(1))
        .traits(Traits::ISOLATED.and(Traits::SYMBOL_TABLE).and(Traits::GRAPH).and(Traits::SINGLE_BLOCK))
        .format("$sym_name $targets ?{attributes {}} {...}");
    FUNC = OpDef::new("gpu.func", "A kernel or a device function, which may have shared and private buffers.")
        .props(&[
            Prop::required("function_type", FUNCTION_TYPE),
            ARG_ATTRS,
            RES_ATTRS,
            Prop::optional("known_block_size", PropKind::Ints(32)),
            Prop::optional("known_grid_size", PropKind::Ints(32)),
            Prop::optional("known_cluster_size", PropKind::Ints(32)),
        ])
        .regions(Count::Exactly(1))
        .traits(Traits::FUNCTION.and(Traits::ISOLATED))
        .shape(Shape::GpuFunction)
        .verify(verify::function);
    RETURN = terminator("gpu.return", "Gives the function's results.")
        .traits(Traits::RETURN)
        .verify(|ir, op| expect_parent(ir, op, &[&FUNC]));

    LAUNCH = OpDef::new("gpu.launch", "Runs its region once for each thread of a grid.")
        .operands(&[
            DEPENDENCIES,
            index("gridSizeX"), index("gridSizeY"), index("gridSizeZ"),
            index("blockSizeX"), index("blockSizeY"), index("blockSizeZ"),
            index("clusterSizeX").optional(), of_cluster("clusterSizeY"), of_cluster("clusterSizeZ"),
            SHARED_BYTES,
        ])
        .results(&[TOKEN])
        .arguments(&[
            index("bx"), index("by"), index("bz"), index("tx"), index("ty"), index("tz"),
            index("gx"), index("gy"), index("gz"), index("sx"), index("sy"), index("sz"),
            of_cluster("cx"), of_cluster("cy"), of_cluster("cz"), of_cluster("nx"), of_cluster("ny"), of_cluster("nz"),
            Slot::of("workgroup", RANKED).many().per("workgroup_attributions"),
            Slot::of("private", RANKED).many(),
        ])
        .props(&[Prop::optional("module", PropKind::Symbol), Prop::optional("function", PropKind::Symbol)])
        .regions(Count::Exactly(1))
        .format("?{async is_present(%token)} ?{[%dependencies]} \
            ?{clusters(%cx, %cy, %cz) in (%nx = %clusterSizeX, %ny = %clusterSizeY, %nz = %clusterSizeZ)} \
            blocks(%bx, %by, %bz) in (%gx = %gridSizeX, %gy = %gridSizeY, %gz = %gridSizeZ) \
            threads(%tx, %ty, %tz) in (%sx = %blockSizeX, %sy = %blockSizeY, %sz = %blockSizeZ) \
            ?{dynamic_shared_memory_size %sharedBytes} ?{module($module)} ?{function($function)} \
            ?{workgroup(with_types(%workgroup))} ?{private(with_types(%private))} {...} {}")
        .verify(verify::launch);
    TERMINATOR = OpDef::new("gpu.terminator", "Ends a thread of a `gpu.launch`.")
        .traits(Traits::TERMINATOR)
        .format("{}")
        .pure()
        .verify(|ir, op| expect_parent(ir, op, &[&LAUNCH]));
    LAUNCH_FUNC = OpDef::new("gpu.launch_func", "Runs a kernel once for each thread of a grid.")
        .operands(&[
            DEPENDENCIES,
            Slot::of("gridSizeX", SIZE), size("gridSizeY"), size("gridSizeZ"),
            size("blockSizeX"), size("blockSizeY"), size("blockSizeZ"),
            size("clusterSizeX").optional(),
            size("clusterSizeY").optional().per("clusterSizeX"),
            size("clusterSizeZ").optional().per("clusterSizeX"),
            SHARED_BYTES,
            Slot::any("arguments").many(),
            Slot::any("stream").optional(),
        ])
        .results(&[TOKEN])
        .props(&[Prop::required("kernel", PropKind::Other("`@module::@kernel`", |name| verify::path(name).is_some()))])
        .format("?{async is_present(%token)} ?{[%dependencies]} ?{<with_types(%stream)>} $kernel \
            ?{clusters in (%clusterSizeX, %clusterSizeY, %clusterSizeZ)} blocks in (%gridSizeX, %gridSizeY, %gridSizeZ) \
            threads in (%blockSizeX, %blockSizeY, %blockSizeZ) ?{: type(%gridSizeX = index)} \
            ?{dynamic_shared_memory_size %sharedBytes} ?{args(with_types(%arguments))} {}")
        .verify_symbols(verify::launch_func);

    THREAD_ID = register("gpu.thread_id", "The thread's index in its block.");
    BLOCK_ID = register("gpu.block_id", "The block's index in the grid.");
    BLOCK_DIM = register("gpu.block_dim", "The number of threads in a block.");
    GRID_DIM = register("gpu.grid_dim", "The number of blocks in the grid.");
    GLOBAL_ID = register("gpu.global_id", "The thread's index in the grid.");
    LANE_ID = register("gpu.lane_id", "The thread's index in its warp.")
        .props(&[UPPER_BOUND])
        .format("?{upper_bound $upper_bound} {}");

    BARRIER = OpDef::new("gpu.barrier", "Waits for every thread of the block, and makes their writes visible.").format("{}");
    SHUFFLE = OpDef::new("gpu.shuffle", "Another lane's value, and whether that lane is among the first `width`.")
        .operands(&[Slot::of("value", NUMBERS), Slot::fixed("offset", Type::i32), Slot::fixed("width", Type::i32)])
        .results(&[Slot::same("result", "value"), Slot::fixed("valid", Type::i1)])
        .props(&[Prop::required("mode", PropKind::DialectEnum { attr: "gpu shuffle_mode", cases: SHUFFLES })])
        .format("$mode %value, %offset, %width {} : type(%value)")
        .effects(Effects::CONVERGENT);
    ALL_REDUCE = reduction("gpu.all_reduce", "Combines a value of each thread of the block, by name or by its region.")
        .props(&[Prop::optional("op", REDUCTION), UNIFORM])
        .regions(Count::Exactly(1))
        .format("$op %value $uniform {...} {} : signature(operands)")
        .verify(verify::all_reduce);
    SUBGROUP_REDUCE = reduction("gpu.subgroup_reduce", "Combines a value of each lane of the warp, or of a cluster of lanes.")
        .props(&[
            Prop::required("op", REDUCTION),
            UNIFORM,
            Prop::optional("cluster_size", PropKind::Int(32)),
            Prop::defaulted("cluster_stride", PropKind::Int(32), || Attr::i32(1)),
        ])
        .format("$op %value $uniform ?{cluster(size = $cluster_size?{, stride = $cluster_stride})} {} : signature(operands)")
        .verify(verify::subgroup_reduce);
    YIELD = terminator("gpu.yield", "Gives the combination of two values.")
        .verify(|ir, op| expect_parent(ir, op, &[&ALL_REDUCE]));
    PRINTF = OpDef::new("gpu.printf", "Prints numbers by a C format.")
        .operands(&[Slot::of("args", Constraint::new("an integer, an index or a float", |ty| ty.bit_width().is_some())).many()])
        .props(&[Prop::required("format", PropKind::String)])
        .format("$format {} ?{, %args : type(%args)}")
        .effects(Effects::OTHER);

    ALLOC = OpDef::new("gpu.alloc", "Allocates on the device. With `host_shared`, the host can reach the buffer too.")
        .operands(&[DEPENDENCIES, indices("sizes"), indices("symbols")])
        .results(&[Slot::of("result", RANKED), TOKEN])
        .props(&[Prop::optional("hostShared", PropKind::Flag("host_shared"))])
        .format("?{async is_present(%token)} ?{[%dependencies]} $hostShared (%sizes)?{[%symbols]} {} : type(%result)")
        .effects(Effects::ALLOCATE)
        .verify(crate::tensor::verify_sizes);
    DEALLOC = queued("gpu.dealloc", "Frees what `gpu.alloc` gave.")
        .operands(&[DEPENDENCIES, Slot::of("memref", RANKED)])
        .format("?{async is_present(%token)} ?{[%dependencies]} %memref {} : type(%memref)");
    MEMCPY = queued("gpu.memcpy", "Copies the second memref to the first. Each may be on the host or the device.")
        .operands(&[DEPENDENCIES, Slot::of("dst", RANKED), Slot::of("src", RANKED)])
        .format("?{async is_present(%token)} ?{[%dependencies]} %dst, %src : type(%dst), type(%src) {}")
        .verify(|ir, op| crate::tensor::agree(ir, op.slot(ir, "dst")[0], op.slot(ir, "src")[0]));
    MEMSET = queued("gpu.memset", "Writes one value to every element.")
        .operands(&[DEPENDENCIES, Slot::of("memref", RANKED), crate::memref::element("value")])
        .format("?{async is_present(%token)} ?{[%dependencies]} %memref, %value : type(%memref), type(%value) {}");
    WAIT = queued("gpu.wait", "Waits for asynchronous ops, or with `async` gives one token for them all.")
        .operands(&[DEPENDENCIES])
        .format("?{async is_present(%token)} ?{[%dependencies]} {}");
    HOST_REGISTER = OpDef::new("gpu.host_register", "Lets kernels reach a buffer of the host.")
        .operands(&[Slot::of("value", Constraint::new("an unranked memref", |ty| (ANY.accepts)(ty) && ty.shape().is_none()))])
        .format("%value {} : type(%value)");
}

/// `!gpu.async.token`
pub fn token() -> Type {
    Type::dialect("gpu.async.token", [])
}

const DEPENDENCIES: Slot = Slot::fixed("dependencies", token).many();
const TOKEN: Slot = Slot::fixed("token", token).optional();
const SHARED_BYTES: Slot = Slot::fixed("sharedBytes", Type::i32).optional();
const SIZE: Constraint = Constraint::new("an index, an i32 or an i64", |ty| {
    ty.is_index() || ty == Type::i32() || ty == Type::i64()
});
const NUMBERS: Constraint = Constraint::new("an integer, a float or a vector of those", |ty| {
    ty.scalar().bit_width().is_some() && !matches!(ty.scalar().kind(), TypeKind::Index)
});
const UPPER_BOUND: Prop = Prop::optional("upper_bound", PropKind::Index);
const UNIFORM: Prop = Prop::optional("uniform", PropKind::Flag("uniform"));
const REDUCTION: PropKind = PropKind::DialectEnum { attr: "gpu all_reduce_op", cases: REDUCTIONS };

type Text = &'static str;

const fn index(name: Text) -> Slot {
    Slot::fixed(name, Type::index)
}

const fn of_cluster(name: Text) -> Slot {
    index(name).optional().per("clusterSizeX")
}

const fn size(name: Text) -> Slot {
    Slot::same(name, "gridSizeX")
}

const fn terminator(name: Text, summary: Text) -> OpDef {
    OpDef::new(name, summary)
        .operands(const { &[Slot::any("operands").many()] })
        .traits(Traits::TERMINATOR)
        .format("{} ?{%operands : type(%operands)}")
        .pure()
}

const fn register(name: Text, summary: Text) -> OpDef {
    const DIMENSION: Prop =
        Prop::required("dimension", PropKind::DialectEnum { attr: "gpu dim", cases: DIMENSIONS });
    OpDef::new(name, summary)
        .results(const { &[index("result")] })
        .props(&[DIMENSION, UPPER_BOUND])
        .format("$dimension ?{upper_bound $upper_bound} {}")
        // It has no value outside its launch, so no pass may hoist it.
        .effects(Effects::PARTIAL)
}

const fn reduction(name: Text, summary: Text) -> OpDef {
    OpDef::new(name, summary)
        .operands(const { &[Slot::of("value", NUMBERS)] })
        .results(const { &[Slot::same("result", "value")] })
        .effects(Effects::CONVERGENT)
}

const fn queued(name: Text, summary: Text) -> OpDef {
    OpDef::new(name, summary).results(&[TOKEN])
}
