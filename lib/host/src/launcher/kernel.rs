//! Which function of a module is a kernel, or an instance of a generic one.
//!
//! The front ends read [`__oxide_instance`] and the start of [`Kernel`], also in crates from earlier
//! releases, so neither may change.

use std::any::{self, TypeId};
use std::collections::BTreeMap;
use std::marker::PhantomData;
use std::sync::{Arc, Mutex, PoisonError};
use std::{mem, ptr};

use super::Result;
use super::instance_name::instance_name;
use super::ptx_name::kernel_symbol;
use crate::CudaModule;
use crate::function::FunctionHandle;

const OTHER_BUILD: &str = "help: the module must be compiled from this program, by the same build";
const DIFFERENT_SIDES: &str = "help: the module must be compiled from this program, by the same build, and \
    `cfg(oxide)` must not add or remove an `impl` or a closure ahead of a closure that a kernel takes";

/// A module's kernels that have been launched, by the address of their [`Kernel`].
pub(crate) type Functions = Mutex<BTreeMap<usize, FunctionHandle>>;

#[repr(C)]
pub struct Kernel {
    descriptor: *const (),
    id: TypeId,
    /// An instance's type, as text.
    type_name: fn() -> &'static str,
    /// An instance's name starts with this.
    name: &'static str,
    /// What follows a kernel's name if another in the program has the same. An instance has none.
    origin: &'static str,
}

/// A type that stands for an instance of a generic kernel.
pub trait Instance {
    const PREFIX: &'static str;
    /// Null, but for the device.
    const DESCRIPTOR: *const ();
}

impl Kernel {
    pub const fn named(name: &'static str, origin: &'static str) -> Self {
        Self { descriptor: ptr::null(), id: TypeId::of::<()>(), type_name: || "", name, origin }
    }

    /// A closure may borrow, but only a `'static` type has an id. Lifetimes make no other instance.
    #[inline]
    pub fn of<I: Instance>() -> &'static Self {
        trait WithoutLifetimes {
            fn kernel(&self) -> &'static Kernel
            where
                Self: 'static;
        }

        impl<I: Instance> WithoutLifetimes for PhantomData<I> {
            fn kernel(&self) -> &'static Kernel
            where
                Self: 'static,
            {
                __oxide_instance::<I>()
            }
        }

        let marker: &dyn WithoutLifetimes = &PhantomData::<I>;
        // SAFETY: the marker holds no value that could outlive a borrow.
        unsafe {
            mem::transmute::<&dyn WithoutLifetimes, &(dyn WithoutLifetimes + 'static)>(marker)
        }
        .kernel()
    }

    /// An instance's name in PTX.
    pub fn symbol(&self) -> &'static str {
        static SYMBOLS: Mutex<BTreeMap<TypeId, &str>> = Mutex::new(BTreeMap::new());
        let mut symbols = SYMBOLS.lock().unwrap_or_else(PoisonError::into_inner);
        symbols.entry(self.id).or_insert_with(|| {
            // SAFETY: at run time a `TypeId` is only its hash.
            let id = unsafe { mem::transmute::<TypeId, u128>(self.id) };
            kernel_symbol(&instance_name(self.name, id, (self.type_name)())).leak()
        })
    }

    pub(crate) fn function_in(&'static self, module: &Arc<CudaModule>) -> Result<FunctionHandle> {
        let mut functions = module.functions.lock().unwrap_or_else(PoisonError::into_inner);
        let key = ptr::from_ref(self).addr();
        if let Some(known) = functions.get(&key) {
            return Ok(known.clone());
        }
        let found = match self.origin {
            "" => module.load_function(self.symbol()).map_err(|error| error.note(DIFFERENT_SIDES)),
            origin => find(self.name, origin, |symbol| module.load_function(symbol)),
        };
        let function = found?.handle;
        Ok(functions.entry(key).or_insert(function).clone())
    }
}

/// Looks up a kernel or a static, which has its origin in its name only if others share that name.
pub(super) fn find<T>(name: &str, origin: &str, look_up: impl Fn(&str) -> Result<T>) -> Result<T> {
    let found = look_up(&kernel_symbol(&format!("{name}.{origin}")));
    found.or_else(|_| look_up(&kernel_symbol(name))).map_err(|error| error.note(OTHER_BUILD))
}

/// Each instance of this function in a program makes the front ends compile one of a kernel.
#[inline(never)]
fn __oxide_instance<I: Instance + 'static>() -> &'static Kernel {
    const {
        &Kernel {
            descriptor: I::DESCRIPTOR,
            id: TypeId::of::<I>(),
            type_name: any::type_name::<I>,
            name: I::PREFIX,
            origin: "",
        }
    }
}
