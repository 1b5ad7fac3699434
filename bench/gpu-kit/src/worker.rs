//! The child process that holds the GPU, so that a fault, a crash or a hang costs only one job.
//!
//! Its stdin is a socket. It reads a job's number from that, and answers with a line of JSON.

use std::io::{self, BufRead, BufReader, ErrorKind, Write};
use std::os::fd::{AsFd, OwnedFd};
use std::os::unix::net::UnixStream;
use std::path::Path;
use std::process::{Child, Command};
use std::time::{Duration, Instant};
use std::{env, fs, thread};

use oxide_cli::{Error, Result};
use oxide_gpu_kit::{Manifest, Outcome, Sizes};
use oxide_runtime::Gpu;
use serde::de::DeserializeOwned;

/// How long a killed worker may take to give its GPU back. A stuck driver can keep it for ever.
const EXIT_LIMIT: Duration = Duration::from_secs(4);

/// The GPU's description, or why there is none.
type Greeting = std::result::Result<String, String>;

pub(crate) struct Worker {
    child: Child,
    socket: BufReader<UnixStream>,
}

impl Worker {
    /// Also describes the GPU.
    pub(crate) fn start(deadline: Instant) -> Result<(Self, String)> {
        let (ours, theirs) = UnixStream::pair()?;
        let child = Command::new(env::current_exe()?)
            .arg("--worker")
            .args(env::args_os().skip(1))
            .stdin(OwnedFd::from(theirs))
            // What kernels print must stay out of the table.
            .stdout(io::stderr())
            .spawn()?;
        let mut worker = Self { child, socket: BufReader::new(ours) };
        let device = worker.receive::<Greeting>(deadline)?.map_err(Error::input)?;
        Ok((worker, device))
    }

    pub(crate) fn run(&mut self, job: usize, deadline: Instant) -> Result<Outcome> {
        writeln!(self.socket.get_mut(), "{job}")?;
        self.receive(deadline)
    }

    fn receive<T: DeserializeOwned>(&mut self, deadline: Instant) -> Result<T> {
        let limit = deadline.saturating_duration_since(Instant::now());
        self.socket.get_ref().set_read_timeout(Some(limit.max(Duration::from_millis(1))))?;
        let mut line = String::new();
        match self.socket.read_line(&mut line) {
            Ok(_) if line.ends_with('\n') => Ok(serde_json::from_str(&line)?),
            Err(error) if error.kind() == ErrorKind::WouldBlock => {
                Err(Error::input("no answer in the time allowed"))
            }
            _ => Err(Error::input(format!("the process ended with {}", self.wait_for_exit()))),
        }
    }

    fn wait_for_exit(&mut self) -> String {
        let start = Instant::now();
        while start.elapsed() < EXIT_LIMIT {
            if let Ok(Some(status)) = self.child.try_wait() {
                return status.to_string();
            }
            thread::sleep(Duration::from_millis(5));
        }
        "no status".into()
    }
}

impl Drop for Worker {
    /// Waits, since a GPU in exclusive mode takes one process at a time.
    fn drop(&mut self) {
        let _ = self.child.kill();
        self.wait_for_exit();
    }
}

/// The worker's side.
pub(crate) fn serve(manifest: &Manifest, folder: &Path, sizes: Sizes) -> Result {
    let socket = UnixStream::from(io::stdin().as_fd().try_clone_to_owned()?);
    let send = |json: String| (&socket).write_all((json + "\n").as_bytes());
    let opened = Gpu::open(0).and_then(|gpu| Ok((describe(&gpu)?, gpu)));
    let greeting: Greeting = opened.as_ref().map(|it| it.0.clone()).map_err(ToString::to_string);
    send(serde_json::to_string(&greeting)?)?;
    let (_, gpu) = opened.map_err(|_| Error::reported())?;
    for line in BufReader::new(&socket).lines() {
        let job = manifest.jobs.get(line?.parse::<usize>()?).ok_or(Error::input("no such job"))?;
        let outcome = job.task.run(&gpu, folder, sizes).unwrap_or_else(Outcome::error);
        send(serde_json::to_string(&outcome)?)?;
    }
    Ok(())
}

fn describe(gpu: &Gpu) -> oxide_runtime::Result<String> {
    let (major, minor) = gpu.compute_capability()?;
    let driver = fs::read_to_string("/sys/module/nvidia/version");
    let driver = driver.map_or(String::new(), |version| format!(", driver {}", version.trim()));
    Ok(format!("{}, compute capability {major}.{minor}{driver}", gpu.name()?))
}
