//! Which function of a module is a kernel, or an instance of a generic one.
//!
//! The front ends read [`__oxide_instance`] and the start of [`Kernel`], also in crates from earlier
//! releases, so neither may change.

use std::any::TypeId;
use std::collections::BTreeMap;
use std::marker::PhantomData;
use std::sync::{Arc, Mutex, PoisonError};
use std::{mem, ptr};

use super::Result;
use crate::CudaModule;
use crate::function::FunctionHandle;

/// A module's kernels that have been launched, by the address of their [`Kernel`].
pub(crate) type Functions = Mutex<BTreeMap<usize, FunctionHandle>>;

#[repr(C)]
pub struct Kernel {
    descriptor: *const (),
    id: TypeId,
    /// An instance's name is this and then its id.
    name: &'static str,
    /// The name that a kernel has if another in the program has the same. An instance has none.
    unique_name: &'static str,
}

/// A type that stands for an instance of a generic kernel.
pub trait Instance {
    const PREFIX: &'static str;
    /// Null, but for the device.
    const DESCRIPTOR: *const ();
}

impl Kernel {
    pub const fn named(name: &'static str, unique_name: &'static str) -> Self {
        Self { descriptor: ptr::null(), id: TypeId::of::<()>(), name, unique_name }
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
            format!("{}{id:032x}", self.name).leak()
        })
    }

    pub(crate) fn function_in(&'static self, module: &Arc<CudaModule>) -> Result<FunctionHandle> {
        let mut functions = module.functions.lock().unwrap_or_else(PoisonError::into_inner);
        let key = ptr::from_ref(self).addr();
        if let Some(known) = functions.get(&key) {
            return Ok(known.clone());
        }
        let found = match self.unique_name {
            "" => module.load_function(self.symbol()),
            // The error should name the kernel as its source does, so that name is tried last too.
            unique => (module.load_function(self.name))
                .or_else(|_| module.load_function(unique))
                .or_else(|_| module.load_function(self.name)),
        };
        let help = "help: the module must be compiled from this program, by the same build";
        let function = found.map_err(|error| error.note(help))?.handle;
        Ok(functions.entry(key).or_insert(function).clone())
    }
}

/// Each instance of this function in a program makes the front ends compile one of a kernel.
#[inline(never)]
fn __oxide_instance<I: Instance + 'static>() -> &'static Kernel {
    const {
        &Kernel {
            descriptor: I::DESCRIPTOR,
            id: TypeId::of::<I>(),
            name: I::PREFIX,
            unique_name: "",
        }
    }
}
