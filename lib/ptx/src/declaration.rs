//! What a declaration says of each name: its space, type and layout.

use crate::syntax::{Declaration, Declarator, Error, Locate, Operand, Specifier};
use crate::ty::Ty;
use oxide_ir::ensure;

const LINKAGES: &[&str] = &["extern", "visible", "weak", "common"];
const SPACES: &[&str] = &["reg", "param", "global", "const", "shared", "local"];
/// More than any device holds, and little enough that sums of sizes do not overflow.
const MAX_SIZE: usize = 1 << 40;
const MAX_ALIGN: u64 = 1 << 30;

#[derive(Clone)]
pub(crate) struct Declared<'s> {
    pub(crate) declarator: &'s Declarator<'s>,
    pub(crate) is_extern: bool,
    pub(crate) space: &'s str,
    pub(crate) ty: Ty,
    /// 1, or the length of a vector.
    pub(crate) lanes: usize,
    /// An initialiser gives a missing first dimension. Without one, that is 0.
    pub(crate) dimensions: Vec<usize>,
    pub(crate) size: usize,
    pub(crate) align: usize,
    pub(crate) is_pointer: bool,
    pub(crate) is_managed: bool,
}

impl<'s> Declared<'s> {
    pub(crate) fn all(declarations: &'s [Declaration<'s>]) -> Result<Vec<Self>, Error> {
        let each = |Declaration { specifiers, declarators }: &'s Declaration<'s>| {
            declarators.iter().map(|one| Self::new(specifiers, one).at(one.at))
        };
        declarations.iter().flat_map(each).collect()
    }

    fn new(specifiers: &[Specifier<'s>], declarator: &'s Declarator<'s>) -> Result<Self, String> {
        let (mut linkage, mut space, mut ty, mut lanes, mut align) = (None, None, None, None, None);
        let (mut is_pointer, mut is_managed) = (false, false);
        for specifier in specifiers {
            match *specifier {
                Specifier::Align(bytes) => {
                    ensure!(
                        bytes.is_power_of_two() && bytes <= MAX_ALIGN,
                        "an alignment must be a power of 2, at most {MAX_ALIGN}"
                    );
                    // After `.ptr`, an alignment and a space are those of what is pointed to.
                    if !is_pointer {
                        align = align.max(Some(bytes as usize));
                    }
                }
                Specifier::Word("global" | "const" | "shared" | "local") if is_pointer => {}
                Specifier::Word("ptr") if space == Some("param") => is_pointer = true,
                Specifier::Word(word @ ("tex" | "texref" | "samplerref" | "surfref")) => {
                    return Err(format!(
                        "'.{word}' is not supported: it is for textures and surfaces"
                    ));
                }
                Specifier::Word(word) => {
                    let is_first = match (word, Ty::from_name(word)) {
                        (_, Some(named)) if named.is_fundamental() => ty.replace(named).is_none(),
                        ("v2", _) => lanes.replace(2).is_none(),
                        ("v4", _) => lanes.replace(4).is_none(),
                        _ if SPACES.contains(&word) => space.replace(word).is_none(),
                        _ if LINKAGES.contains(&word) => linkage.replace(word).is_none(),
                        _ => false,
                    };
                    ensure!(is_first, "unexpected '.{word}' in a declaration");
                }
                Specifier::Attributes(ref names) => {
                    for &name in names {
                        ensure!(
                            matches!(name, "managed" | "unified"),
                            "unknown attribute '.{name}'"
                        );
                        is_managed |= name == "managed";
                    }
                }
            }
        }
        let space = space.ok_or("a declaration needs a state space")?;
        let (ty, lanes) = (ty.ok_or("a declaration needs a type")?, lanes.unwrap_or(1));
        let (is_extern, element) = (linkage == Some("extern"), ty.size() * lanes);
        ensure!(element <= 16, "a vector holds at most 128 bits");
        ensure!(
            ty != Ty::Pred || space == "reg" && lanes == 1,
            "a .pred must be a scalar register"
        );
        ensure!(!is_managed || space == "global", "only a .global variable can be managed");
        let (is_array, is_initialized) =
            (!declarator.dimensions.is_empty(), declarator.initializer.is_some());
        ensure!(!is_array || space != "reg", "a register cannot be an array");
        ensure!(
            !is_initialized || matches!(space, "global" | "const") && !is_extern,
            "only the definition of a .global or .const variable can have an initialiser"
        );
        ensure!(
            declarator.count.is_none() || !is_array && !is_initialized,
            "a parameterised name cannot be an array or have an initialiser"
        );
        let dimensions = dimensions(declarator)?;
        let grow = |size: usize, &count| size.checked_mul(count).filter(|&size| size <= MAX_SIZE);
        let size =
            dimensions.iter().rev().try_fold(element, grow).ok_or("the array is too large")?;
        let align = align.unwrap_or(1).max(element);
        Ok(Self {
            declarator,
            is_extern,
            space,
            ty,
            lanes,
            dimensions,
            size,
            align,
            is_pointer,
            is_managed,
        })
    }

    pub(crate) fn name(&self) -> &'s str {
        self.declarator.name
    }

    pub(crate) fn is_scalar(&self) -> bool {
        self.dimensions.is_empty() && self.lanes == 1
    }

    /// The bytes from one element of an array to the next.
    pub(crate) fn stride(&self) -> usize {
        self.ty.size() * self.lanes
    }
}

fn dimensions(declarator: &Declarator) -> Result<Vec<usize>, String> {
    let dimension = |(position, size): (usize, &Option<u64>)| match (
        size.unwrap_or(0),
        &declarator.initializer,
    ) {
        (0, _) if position > 0 => Err("only an array's first dimension may be left out".into()),
        (0, Some(Operand::Vector(items))) => Ok(items.len()),
        (size, _) => Ok(size as usize),
    };
    declarator.dimensions.iter().enumerate().map(dimension).collect()
}
