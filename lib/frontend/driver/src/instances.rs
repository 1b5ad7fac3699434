//! The instances of generic kernels that host code asks for, in any crate.
//!
//! The host knows an instance by a `TypeId`. Those differ here, since the standard library is another
//! build. So the driver also runs on each crate with the host's own libraries, to [`list`] the host's ids under keys
//! that are the same for both, and `OXIDE_HOST_IDS` then names that list.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt::Write;
use std::{env, fs};

use rustc_const_eval::util::type_name;
use rustc_middle::mono::MonoItem;
use rustc_middle::ty::print::{with_no_trimmed_paths, with_no_visible_paths};
use rustc_middle::ty::{
    self, Instance, Ty, TyCtxt, TypeSuperVisitable, TypeVisitable, TypeVisitor,
};
use rustc_public::mir::alloc::GlobalAlloc;
use rustc_public::mir::{MirVisitor, visit::Location};
use rustc_public::rustc_internal::stable;
use rustc_public::ty::{Allocation, ConstantKind, MirConst};

use crate::instance_name::instance_name;
use crate::markers::INSTANCE_FUNCTION;

/// A line for each instance, with the end of its name and its key.
pub fn list(tcx: TyCtxt<'_>) -> String {
    let mut lines = String::new();
    for (key, instance) in requests(tcx) {
        let ty = instance.args.type_at(0);
        let id = instance_name("", tcx.type_id_hash(ty).as_u128(), &type_name(tcx, ty));
        writeln!(lines, "{id} {key}").unwrap();
    }
    lines
}

/// The name and the descriptor of each instance that is in the host's list.
pub fn find(tcx: TyCtxt<'_>) -> Vec<(String, Allocation)> {
    let list = env::var_os("OXIDE_HOST_IDS").and_then(|file| fs::read_to_string(file).ok());
    let Some(list) = list.filter(|list| !list.is_empty()) else { return Vec::new() };
    let requests = requests(tcx);
    let read = |line: &str| {
        let (id, key) = line.split_once(' ')?;
        let mut constants = Constants(Vec::new());
        constants.visit_body(&stable(*requests.get(key)?).body()?);
        // The constant is a reference, which may be behind another.
        let mut kernel = constants.0.pop()?;
        while kernel.bytes.len() == 8 {
            kernel = pointee(&kernel, 0)?;
        }
        let prefix = String::from_utf8(pointee(&kernel, 32)?.raw_bytes().ok()?).ok()?;
        Some((prefix + id, pointee(&kernel, 0)?))
    };
    BTreeSet::from_iter(list.lines()).into_iter().filter_map(read).collect()
}

/// The instances of [`INSTANCE_FUNCTION`], by their keys. rustc looks for them in the libraries too,
/// where those have only metadata.
fn requests(tcx: TyCtxt<'_>) -> BTreeMap<String, Instance<'_>> {
    let units = tcx.collect_and_partition_mono_items(()).codegen_units;
    let own = units.iter().flat_map(|unit| unit.items().keys()).filter_map(|item| match item {
        MonoItem::Fn(instance) => Some(*instance),
        _ => None,
    });
    let [krate, name] = INSTANCE_FUNCTION;
    let is_request = |instance: &Instance| {
        let id = instance.def_id();
        tcx.crate_name(id.krate).as_str() == krate
            && tcx.opt_item_name(id).is_some_and(|it| it.as_str() == name)
    };
    own.filter(is_request).map(|it| (key(tcx, it.args.type_at(0)), it)).collect()
}

/// The type's text, and the identity of each definition in it: text alone confuses closures, types
/// in different blocks, and versions of a crate.
fn key<'tcx>(tcx: TyCtxt<'tcx>, ty: Ty<'tcx>) -> String {
    let mut key = Key { tcx, text: type_name(tcx, ty) };
    ty.visit_with(&mut key);
    key.text.replace('\n', " ")
}

struct Key<'tcx> {
    tcx: TyCtxt<'tcx>,
    text: String,
}

impl<'tcx> TypeVisitor<TyCtxt<'tcx>> for Key<'tcx> {
    fn visit_ty(&mut self, ty: Ty<'tcx>) {
        let definition = match *ty.kind() {
            ty::Adt(adt, _) => Some(adt.did()),
            ty::Closure(id, _) | ty::FnDef(id, _) | ty::Coroutine(id, _) => Some(id),
            ty::CoroutineClosure(id, _) | ty::Foreign(id) => Some(id),
            ty::Dynamic(traits, _) => traits.principal_def_id(),
            _ => None,
        };
        if let Some(id) = definition {
            let is_standard = crate::foreign::is_standard(self.tcx, id.krate);
            let krate = if is_standard { 0 } else { self.tcx.stable_crate_id(id.krate).as_u64() };
            let path = self.tcx.def_path(id).to_string_no_crate_verbose();
            write!(self.text, "{krate:x} {}{path}", self.tcx.crate_name(id.krate)).unwrap();
        } else {
            self.text += &with_no_visible_paths!(with_no_trimmed_paths!(ty.to_string()));
        }
        self.text.push('<');
        ty.super_visit_with(self);
        self.text.push('>');
    }

    fn visit_const(&mut self, constant: ty::Const<'tcx>) {
        self.text += &with_no_trimmed_paths!(format!("{constant},"));
    }
}

fn pointee(memory: &Allocation, offset: usize) -> Option<Allocation> {
    let (_, target) = memory.provenance.ptrs.iter().find(|pointer| pointer.0 == offset)?;
    if let GlobalAlloc::Memory(pointee) = target.0.into() { Some(pointee) } else { None }
}

/// The constants of a body that hold an address.
struct Constants(Vec<Allocation>);

impl MirVisitor for Constants {
    fn visit_mir_const(&mut self, constant: &MirConst, _: Location) {
        if let ConstantKind::Allocated(memory) = constant.kind()
            && !memory.provenance.ptrs.is_empty()
        {
            self.0.push(memory.clone());
        }
    }
}
