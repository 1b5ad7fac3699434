//! Reads the descriptors that `#[kernel]` leaves, and gives each kernel an entry with the GPU's ABI.
//!
//! Rust's own ABI is unspecified, so the entry never calls the kernel itself. It puts each argument
//! in memory and calls the macro's shim, and both are then inlined into it.

use oxide_runtime::Location;
use rustc_hash::FxHashMap;

use super::debug_types::Node;
use super::host_rules::{self, Refusal};
use super::markers::{self, Shape};
use super::{ParameterKind, RustParameter, instances};
use crate::edit::{Kind, Linkage, Value};
use crate::export::quoted;
use crate::{Error, Module, Result};

/// Starts an entry's name until the libraries are linked, lest it stand in for a C function.
const UNNAMED: &str = "__oxide.entry.";

/// A kernel of a Rust crate.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct RustKernel {
    /// Its symbol in the module.
    pub name: String,
    pub location: Location,
    pub parameters: Vec<RustParameter>,
}

/// What the macro says of one kernel.
struct Descriptor {
    kernel: RustKernel,
    function: Value,
    shim: Value,
    shape: Shape,
}

/// Returns the kernels in the order of the source.
pub(super) fn add_entries(module: &mut Module) -> Result<Vec<RustKernel>> {
    let marker = |it: Value| Some((it.name().strip_prefix(markers::STATIC_PREFIX)?.to_owned(), it));
    let (names, statics): (Vec<_>, Vec<_>) =
        module.variables().into_iter().filter_map(marker).unzip();
    let named = markers::kernel_names(&names).into_iter().zip(statics.iter().copied());
    let mut descriptors = Vec::new();
    for (name, variable) in named.chain(instances::find(module)?) {
        let unreadable =
            || Error::Parse(format!("cannot read the kernel `{name}` in rustc's output"));
        descriptors.push(Descriptor::read(&name, variable).ok_or_else(unreadable)?);
    }
    statics.into_iter().for_each(Value::erase_variable);
    descriptors.sort_by_key(|it| (it.kernel.location.clone(), it.kernel.name.clone()));

    let mut text = String::new();
    for descriptor in &descriptors {
        descriptor.function.inline_always();
        descriptor.shim.inline_always();
        descriptor.shim.set_linkage(Linkage::External);
        text += &descriptor.entry();
    }
    let entries = module.context().parse(text.as_bytes(), "<entries>")?;
    entries.take_target_of(module);
    module.link(entries)?;
    Ok(descriptors.into_iter().map(|descriptor| descriptor.kernel).collect())
}

/// Gives each entry its kernel's name, and another to a C function or `#[no_mangle]` item that has it.
pub(super) fn name_entries(module: &Module, kernels: &[RustKernel]) -> Result<()> {
    let symbols = FxHashMap::from_iter(module.symbols().into_iter().map(|it| (it.name(), it)));
    for RustKernel { name, location, .. } in kernels {
        match symbols.get(name) {
            Some(import) if import.is_declaration() => {
                let refuse = |Refusal { what, help }| Error::Unsupported {
                    location: Some(location.clone()),
                    message: format!("a kernel cannot {what}: {help}"),
                };
                let other = host_rules::other_name(name).map_err(refuse)?;
                import.replace_uses(module.declare_function(&other, import.value_type()));
                import.set_name("");
            }
            Some(item) => item.set_name(&format!("{name}.rust")),
            None => {}
        }
        symbols[&format!("{UNNAMED}{name}")].set_name(name);
    }
    Ok(())
}

impl Descriptor {
    fn read(name: &str, variable: Value) -> Option<Self> {
        let [function, shape, shim, names] = variable.initialiser().operands()[..] else {
            return None;
        };
        let source = Node::of_function(Some(function).filter(|it| it.is(Kind::Function))?)?;
        let names = String::from_utf8(names.initialiser().bytes()?).ok()?;
        let parameters = names.split(',').zip(source.parameter_types()?);
        let parameters: Vec<_> =
            parameters.map(|(name, ty)| RustParameter::new(name, ty)).collect();
        let shape = if shape.is_zero() { vec![0; size_of::<Shape>()] } else { shape.bytes()? };
        let shape: [[u8; 4]; _] = shape.as_chunks().0.try_into().ok()?;
        (parameters.len() == shim.params().len()).then(|| Self {
            kernel: RustKernel { name: name.to_owned(), location: source.location(), parameters },
            function,
            shim,
            shape: shape.map(u32::from_le_bytes),
        })
    }

    /// The entry, as `.ll` text.
    fn entry(&self) -> String {
        let (mut parameters, mut body) = (Vec::new(), String::new());
        for (at, parameter) in self.kernel.parameters.iter().enumerate() {
            let RustParameter { kind, size, align, offsets: [pointer_at, len_at], .. } = *parameter;
            let (slot, value) = (format!("%slot{at}"), format!("%p{at}"));
            match kind {
                ParameterKind::Empty => body += &format!("{slot} = alloca i8, align {align}\n"),
                ParameterKind::Value => {
                    parameters.push(format!("ptr byval([{size} x i8]) align {align} {slot}"))
                }
                ParameterKind::Scalar => {
                    let ty = match parameter.element.as_deref() {
                        Some("f16") => "half".to_owned(),
                        Some("f32") => "float".to_owned(),
                        Some("f64") => "double".to_owned(),
                        _ => format!("i{}", size * 8),
                    };
                    parameters.push(format!("{ty} noundef {value}"));
                    body += &format!(
                        "{slot} = alloca {ty}, align {align}\nstore {ty} {value}, ptr {slot}, align {align}\n"
                    );
                }
                ParameterKind::Pointer => {
                    parameters.push(format!("ptr {} {value}", pointer_attributes(parameter)));
                    body += &format!("{slot} = alloca ptr\nstore ptr {value}, ptr {slot}\n");
                }
                ParameterKind::Slice => {
                    parameters.push(format!("ptr {} {value}", pointer_attributes(parameter)));
                    // No slice has more than `isize::MAX` bytes.
                    let most =
                        (i64::MAX as u64).checked_div(size).filter(|_| !parameter.is_raw_pointer);
                    let range = most.map(|most| format!("range(i64 0, {})", (most + 1) as i64));
                    parameters
                        .push(format!("i64 noundef {} {value}.len", range.unwrap_or_default()));
                    let slot_size = parameter.own_size;
                    body += &format!(
                        "{slot} = alloca [{slot_size} x i8], align 8\n\
                         {slot}.ptr = getelementptr inbounds i8, ptr {slot}, i64 {pointer_at}\n\
                         store ptr {value}, ptr {slot}.ptr\n\
                         {slot}.len = getelementptr inbounds i8, ptr {slot}, i64 {len_at}\n\
                         store i64 {value}.len, ptr {slot}.len, align 8\n"
                    );
                    if parameter.has_row_width {
                        parameters.push(format!("i32 noundef {value}.width"));
                        body += &format!(
                            "{slot}.width = getelementptr inbounds i8, ptr {slot}, i64 16\n\
                             store i32 {value}.width, ptr {slot}.width\n"
                        );
                    }
                }
            }
        }

        let bounds = markers::shape_attributes(&self.shape).map(|(key, numbers)| {
            format!(
                " \"{key}\"=\"{}\"",
                Vec::from_iter(numbers.iter().map(u32::to_string)).join(",")
            )
        });
        let slots =
            Vec::from_iter((0..self.kernel.parameters.len()).map(|at| format!("ptr %slot{at}")));
        format!(
            "declare void @{shim}({slots})\n\
             define ptx_kernel void @{name}({parameters}) nounwind{bounds} {{\n\
             {body}call void @{shim}({slots})\nret void\n}}\n",
            shim = quoted(self.shim.name().as_bytes()),
            name = quoted(format!("{UNNAMED}{}", self.kernel.name).as_bytes()),
            slots = slots.join(", "),
            parameters = parameters.join(", "),
            bounds = String::from_iter(bounds),
        )
    }
}

/// What Rust's types promise of a pointer.
fn pointer_attributes(parameter: &RustParameter) -> String {
    if parameter.is_raw_pointer {
        return "noundef".into();
    }
    let noalias = if parameter.is_unique { " noalias" } else { "" };
    let readonly = if parameter.writable { "" } else { " readonly" };
    format!("noundef nonnull align {}{noalias}{readonly}", parameter.align)
}
