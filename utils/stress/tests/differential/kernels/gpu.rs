//! Launches the kernels of a PTX file on the virtual GPU that was built with the tools.

use std::collections::HashMap;
use std::env::consts::DLL_SUFFIX;
use std::ffi::c_void;
use std::fs::File;
use std::io::{Read, Seek, stderr};
use std::os::fd::{AsFd, AsRawFd};
use std::sync::LazyLock;

use libloading::Library;
use oxide_runtime::{Buffer, Error, Gpu, Kernel, Launch, Param, ParamKind, Signature};

use super::native::Cells;
use super::reference::{Inputs, Outcome};
use crate::tools::Result;

/// A module for each kernel, with only what that kernel reaches. A trap unloads a module, and a whole
/// file takes long to load again.
pub(super) fn split(ptx: &str) -> HashMap<&str, String> {
    const OPENERS: [&str; 7] = ["visible", "weak", "extern", "func", "global", "const", "shared"];
    let opens = |at: &usize| OPENERS.iter().any(|word| ptx[at + 2..].starts_with(word));
    let starts: Vec<_> =
        ptx.match_indices("\n.").map(|(at, _)| at).filter(opens).chain([ptx.len()]).collect();
    let items =
        starts.windows(2).map(|span| &ptx[span[0]..span[1]]).map(|item| (name_of(item), item));
    let (entries, others): (Vec<_>, Vec<_>) =
        items.partition(|(_, item)| item.starts_with("\n.visible .entry"));
    let module = |entry: &str| {
        let (mut is_reached, mut pending) = (vec![false; others.len()], vec![entry]);
        while let Some(user) = pending.pop() {
            for (is_reached, (name, item)) in is_reached.iter_mut().zip(&others) {
                if !*is_reached && user.contains(name) {
                    *is_reached = true;
                    pending.push(item);
                }
            }
        }
        let reached = others.iter().zip(is_reached).filter(|(_, is_reached)| *is_reached);
        format!(
            "{}{}{entry}",
            &ptx[..starts[0]],
            String::from_iter(reached.map(|((_, item), _)| *item))
        )
    };
    entries.into_iter().map(|(name, entry)| (name, module(entry))).collect()
}

/// The name that a PTX declaration declares.
fn name_of(item: &str) -> &str {
    let is_name = |word: &&str| {
        word.starts_with(|c: char| c == '_' || c.is_alphabetic()) && *word != "func_retval0"
    };
    item.split([' ', '\t', '\n', '(', ')', '[', ';']).find(is_name).expect("a name")
}

/// A kernel in a context of its own.
pub(super) struct Loaded(Kernel);

impl Loaded {
    pub(super) fn new(ptx: &str, name: &str) -> Result<Self> {
        let (pointer, slice) = ((ParamKind::Pointer, 0), |size| (ParamKind::Slice, size));
        let scalars = [8, 4, 1, 4].map(|size| (ParamKind::Scalar, size));
        let params =
            [pointer.clone(), slice(4), slice(1)].into_iter().chain(scalars).chain([pointer]);
        let mut params: Vec<_> =
            params.map(|(kind, size)| Param::new("", "", kind, size)).collect();
        params.last_mut().unwrap().writable = true;
        // SAFETY: the library is a driver, and every generated kernel has these parameters.
        let kernel = unsafe {
            Gpu::open_virtual(symbol)
                .and_then(|gpu| gpu.load(ptx, name, Signature::new(name, params)))
        };
        kernel.map(Self).map_err(|error| error.to_string())
    }

    pub(super) fn launch(&self, inputs: &Inputs) -> Result<Outcome> {
        let Inputs { ref rows, words, bytes, p, q, r, s } = *inputs;
        let words = Buffer::from_slice(&Vec::from_iter((0..words).map(|at| at as u32))).unwrap();
        let bytes = Buffer::from_slice(&Vec::from_iter((0..bytes).map(|at| at as u8))).unwrap();
        let mut out =
            Buffer::from_slice(vec![Cells::default(); rows.len()].as_flattened()).unwrap();
        let launch = Launch::new(1, rows.len() as u32).unwrap();
        let rows = Buffer::from_slice(rows.as_flattened()).unwrap();
        let slices = [&rows, &words, &bytes].map(Into::into);
        let arguments =
            slices.into_iter().chain([p.into(), q.into(), r.into(), s.into(), (&mut out).into()]);
        match with_stderr(|| self.0.launch(&launch, arguments)) {
            (Ok(_), _) => Ok(Some(out.as_slice().unwrap().as_chunks().0.to_vec())),
            (Err(Error::Panic(_)), _) => Ok(None),
            (Err(error), report) => Err(format!("{error}\n{}", report.trim_end())),
        }
    }
}

fn symbol(name: &str) -> Option<*const c_void> {
    static DRIVER: LazyLock<Library> = LazyLock::new(|| {
        // SAFETY: the library has no initialisers with conditions.
        unsafe { Library::new(oxide_lit::tools().join(format!("liboxide_cuda{DLL_SUFFIX}"))) }
            .unwrap()
    });
    // SAFETY: only the symbol's address is taken.
    unsafe { DRIVER.get(name).ok().map(|symbol| *symbol) }
}

/// Also returns what `work` wrote to stderr, where the virtual GPU reports every trap.
fn with_stderr<T>(work: impl FnOnce() -> T) -> (T, String) {
    static REPORTS: LazyLock<File> = LazyLock::new(|| tempfile::tempfile().unwrap());
    // SAFETY: both descriptors are open, and stderr stays so.
    let redirect =
        |to: &dyn AsRawFd| assert!(unsafe { libc::dup2(to.as_raw_fd(), libc::STDERR_FILENO) } >= 0);
    let (mut file, original, mut text) =
        (&*REPORTS, stderr().as_fd().try_clone_to_owned().unwrap(), String::new());
    redirect(file);
    let result = work();
    redirect(&original);
    if file.stream_position().unwrap() > 0 {
        file.rewind().and_then(|()| file.read_to_string(&mut text)).unwrap();
        file.set_len(0).and_then(|()| file.rewind()).unwrap();
    }
    (result, text)
}
