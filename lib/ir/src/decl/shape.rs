//! The custom syntax that an op may have. The lexer maps an op's name to its shape's token, so a
//! new op needs no change to the grammar.

/// An op's custom syntax. Any op can also be written in the generic form.
///
/// Most ops give a format, which both the parser and the printer follow. Its spaces are the printed
/// ones, and all text not listed here stands for itself. One that starts with `(` touches the op's name.
///
/// | In a format | Stands for |
/// |---|---|
/// | `%lhs` | the operands or block arguments in that slot, between commas |
/// | `$predicate` | that property, spelt as its [`PropKind`](crate::PropKind) says; nothing if it is absent |
/// | `{}` | the attributes not spelt elsewhere, if there are any |
/// | `prop_dict($a, $b)` | those properties, as a dictionary |
/// | `?{…}` | an optional part, printed when a slot or property in it is not empty |
/// | `?{attributes {}}` | words that come only with a dictionary |
/// | `?{…}else{…}` | an optional part, and what stands in its place when it is absent |
/// | `?{async is_present(%token)}` | words that say whether there is that optional result, whose type is fixed |
/// | `type(%lhs)` | the types in that slot |
/// | `?{: type(%lhs = index)}` | the same, but left out if it is this scalar type |
/// | `with_types(%args)` | `%a : i32, %b : f32` |
/// | `one_type(%args)` | the one type of all the operands in that slot |
/// | `arrow_types(%results)` | the types in that result slot, as after a function's `->`: `i32`, `(i32, f32)` or `()` |
/// | `paren_types(%results)` | the same, but printed in parentheses even if there is one |
/// | `mask(%condition)` | that operand's type and a comma, unless it is `i1` |
/// | `types(operands)`, `types(results)` | the types of all operands, or of all results |
/// | `signature(operands)`, `signature(%args)` | `(those types) -> results` |
/// | `callee(%args)` | `@f(%a, %b)` with the property `callee`, or else `%f(%a, %b)` |
/// | `call_signature(%args)` | a signature with `arg_attrs` and `res_attrs` beside the types, after the type of any `%f` |
/// | `bundles(%args)` | `["tag"(%a : i32)]`, with `op_bundle_tags` and `op_bundle_sizes`, if there are any |
/// | `^(%args)` | the next successor, `^bb1(%a : i32)`, with that slot's operands; plain `^` has none |
/// | `cases(%args)` | the other successors, `1: ^bb1(%a : i32), 2: ^bb2`, with `case_values` and `case_operand_segments` |
/// | `successors(%args)` | the other successors, `^bb1(%a : i32), ^bb2`, with the op's `…_operand_segments` |
/// | `clauses(%args)` | `(catch %a : !llvm.ptr) (filter %b : !llvm.array<1 x ptr>)` |
/// | `mixed(%sizes, $static_sizes)` | `[4, %n]`, where the property's least integer marks an operand |
/// | `paren_mixed(%steps, $static_steps = 1)` | `(4, %n)`, which makes an optional part present only if there is a number here and an entry differs from it |
/// | `paren_list($steps = 1)` | `(4, 2)`, an array, which makes an optional part present if an entry differs from any number here |
/// | `affine(%operands, $map)` | `(%dims)[%symbols]`, printed as that map splits them and read however they are split |
/// | `exact_affine(%operands, $map)` | the same, but no other split is read |
/// | `affine_bound(max, %operands, $map)` | `4`, `%n` or `#map(%i)[%n]`, which follows the word if the map has several results |
/// | `subscripts(%operands, $map)` | `[%i + 1, symbol(%n)]`: the map's results, over its operands |
/// | `bound_groups(max, %operands, $map, $groups)` | `(0, max(%i, 4))`: the same in groups, whose sizes `$groups` holds; the next one takes the slot's next operands |
/// | `payload` | `{ arith.addf {…} }`, read as the attribute `payload`, a name and a dictionary, for [`complete`](crate::OpDef::complete) to remove; it must come first |
/// | `{...}` | the next region |
/// | `{...}*` | all the other regions, between commas |
/// | `assignments(%arguments, %inits)` | `%a = %x, %b = %y`: block arguments, each with an operand |
///
/// A type that the format leaves out must follow from a slot's [`Rule`](crate::Rule).
///
/// A format names all of the op's [block arguments](crate::OpDef::arguments) or none. If it does,
/// their names and types come before the first region. Other blocks have labels, `^bb0(%a: i32):`.
/// A format without `{...}` leaves the regions to [`complete`](crate::OpDef::complete).
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Shape {
    /// No custom form.
    Generic,
    /// A format, such as `"%lhs, %rhs {} : type(%result)"`.
    Format(&'static str),
    /// `42 : i32`, the property `value`, whose type is the result's.
    Constant,
    /// `(42 : i32) : i32`, the property `value` and then the result's type.
    TypedConstant,
    /// `@name attributes {…} {…}`
    Module,
    /// `private @f(%a: i32) -> i32 attributes {…} {…}`. The format covers the words before the
    /// name. The properties are `sym_name`, `function_type`, `arg_attrs` and `res_attrs`.
    Function(&'static str),
    /// As `Function`, but `function_type` is an LLVM function type, which may end in `...`.
    LlvmFunction(&'static str),
    /// As `Function` with no words before the name, and after the results `workgroup(%a : T) private(%b : T) kernel`.
    /// Those values are further arguments of the entry block, and `workgroup_attributions` counts the first kind.
    GpuFunction,
    /// `internal constant @g(42 : i32) {…} : i32 {…}`, with `sym_name`, `value`, `global_type`
    /// and a region that may be empty. The format covers the words before the name.
    Global(&'static str),
    /// `"private" constant @g : memref<2xi32> = dense<1> {…}`, with `sym_name`, `type` and
    /// `initial_value`. The format covers the words before the name.
    MemRefGlobal(&'static str),
    /// `%m (i, j) -> (j, i) : memref<…> to memref<…>`, with `permutation`.
    Transpose,
    /// The format of `scf.for`: `unsigned %i = %lb to %ub step %s iter_args(%a = %x) -> (i32) : i64 {…}`, with `unsignedCmp`.
    For,
    /// The format of `scf.if`: `%condition -> (i32) {…} else {…}`
    If,
    /// The format of `scf.while`: `(%a = %x) : (i32) -> i32 {…} do {…}`
    While,
    /// `-> i32 no_inline {…}`: no operands and one region. The format covers the words before it.
    Region(&'static str),
    /// `%index -> i32 case 1 {…} default {…}`, with `cases`. The default is the first region.
    IndexSwitch,
}
