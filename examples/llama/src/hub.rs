//! A model's files, from a folder or from Hugging Face.

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::{env, fs, io};

use anyhow::{Context, Result, ensure};
use ureq::Agent;
use ureq::tls::{RootCerts, TlsConfig};

const FILES: [&str; 3] = ["config.json", "tokenizer.json", "model.safetensors"];

/// The folder with the model's files. One that is not a folder is downloaded into the user's cache.
pub fn folder_of(model: &str) -> Result<PathBuf> {
    if Path::new(model).is_dir() {
        return Ok(model.into());
    }
    let is_plain = |part: &str| !part.is_empty() && !part.starts_with('.');
    ensure!(
        model.split('/').count() == 2 && model.split('/').all(is_plain),
        "{model:?} is neither a folder nor a name like HuggingFaceTB/SmolLM2-135M-Instruct"
    );
    let cache = env::var_os("XDG_CACHE_HOME").map(PathBuf::from);
    let cache = cache.or_else(|| Some(env::home_dir()?.join(".cache")));
    let folder = cache
        .context("there is no home folder")?
        .join("rocm-llama")
        .join(model);
    fs::create_dir_all(&folder)?;
    let hub = env::var("HF_ENDPOINT").unwrap_or("https://huggingface.co".into());
    for file in FILES.into_iter().filter(|file| !folder.join(file).exists()) {
        eprintln!("downloading {file} to {}", folder.display());
        download(
            &format!("{hub}/{model}/resolve/main/{file}"),
            &folder.join(file),
        )
        .with_context(|| format!("cannot download {file} of {model}"))?;
    }
    Ok(folder)
}

fn download(url: &str, path: &Path) -> Result<()> {
    // rustls prefers aws-lc, but that is a far longer build.
    #[allow(deprecated)]
    let cryptography = Arc::new(rustls::crypto::ring::default_provider());
    let tls = TlsConfig::builder().root_certs(RootCerts::PlatformVerifier);
    let tls = tls.unversioned_rustls_crypto_provider(cryptography).build();
    let agent: Agent = Agent::config_builder().tls_config(tls).build().into();
    let mut body = agent.get(url).call()?.into_body().into_reader();
    let part = path.with_extension(format!("part-{}", std::process::id()));
    io::copy(&mut body, &mut fs::File::create(&part)?)?;
    Ok(fs::rename(part, path)?)
}
