//! Downloads a model's files from the Hugging Face hub, once.

use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;
use std::{env, io, process};

use anyhow::{Context, Result, ensure};
use ureq::Agent;
use ureq::tls::{RootCerts, TlsConfig};

/// The folder in the user's cache that has these files of `repo`.
pub fn fetch(repo: &str, files: &[&str]) -> Result<PathBuf> {
    let is_word = |word: &str| {
        word.starts_with(char::is_alphanumeric)
            && word.chars().all(|it| it.is_ascii_alphanumeric() || "-_.".contains(it))
    };
    ensure!(
        repo.split('/').all(is_word),
        "`{repo}` is not a model's name; for a path, use --folder"
    );
    let cache = env::var_os("XDG_CACHE_HOME").filter(|it| !it.is_empty()).map(PathBuf::from);
    let cache = cache.or_else(|| Some(env::home_dir()?.join(".cache")));
    let folder = cache.context("there is no home folder")?.join("oxide-gpt2").join(repo);
    let hub = env::var("HF_ENDPOINT").unwrap_or_else(|_| "https://huggingface.co".into());

    for file in files.iter().filter(|file| !folder.join(file).exists()) {
        let url = format!("{hub}/{repo}/resolve/main/{file}");
        eprintln!("downloading {url} to {}", folder.display());
        download(&url, &folder, file).with_context(|| format!("cannot download {url}"))?;
    }
    Ok(folder)
}

fn download(url: &str, folder: &Path, file: &str) -> Result<()> {
    #[allow(deprecated, reason = "ring has no post-quantum key exchange, but it builds quickly")]
    let cryptography = Arc::new(rustls::crypto::ring::default_provider());
    let tls = TlsConfig::builder()
        .root_certs(RootCerts::PlatformVerifier)
        .unversioned_rustls_crypto_provider(cryptography);
    let config = Agent::config_builder().timeout_connect(Some(Duration::from_secs(30)));
    let response = config.tls_config(tls.build()).build().new_agent().get(url).call()?;

    // A file gets its name only when it is whole, so a broken download is tried again.
    fs::create_dir_all(folder)?;
    let partial = folder.join(format!("{file}.{}.part", process::id()));
    if let Err(error) =
        io::copy(&mut response.into_body().as_reader(), &mut File::create(&partial)?)
    {
        fs::remove_file(&partial)?;
        return Err(error.into());
    }
    Ok(fs::rename(partial, folder.join(file))?)
}
