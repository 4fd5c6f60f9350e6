//! Downloads from Hugging Face, into the cache that its own clients use.

use std::io::{self, Read, Write};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;
use std::{env, fs};

use anyhow::{Context, Result, bail, ensure};
use tempfile::NamedTempFile;
use ureq::http::{Method, Request, Response};
use ureq::tls::{RootCerts, TlsConfig};
use ureq::{Agent, Body};

/// A model's files at one commit, so that they belong together.
#[derive(Debug)]
pub(crate) struct Snapshot {
    name: String,
    commit: String,
    folder: PathBuf,
}

impl Snapshot {
    /// The commit that is cached as the main branch, or else the one that the hub has now.
    pub(crate) fn of(name: &str) -> Result<Self> {
        ensure!(
            is_model_name(name),
            "{name:?} is not a name like distilbert/distilgpt2; for a folder, use --folder"
        );
        let root = cache()?.join(format!("models--{}", name.replace('/', "--")));
        let branch = root.join("refs/main");
        let commit = match fs::read_to_string(&branch) {
            Ok(commit) if is_commit(commit.trim()) => commit.trim().to_owned(),
            _ => {
                let commit =
                    newest_commit(name).with_context(|| format!("cannot look up {name}"))?;
                store(&branch, commit.as_bytes())
                    .with_context(|| format!("cannot write {}", branch.display()))?;
                commit
            }
        };
        Ok(Self {
            name: name.to_owned(),
            folder: root.join("snapshots").join(&commit),
            commit,
        })
    }

    pub(crate) fn file(&self, file: &str) -> Result<PathBuf> {
        let (name, path) = (&self.name, self.folder.join(file));
        if !path.exists() {
            self.download(file, &path).with_context(|| {
                format!("cannot download {file} of {name} to {}", path.display())
            })?;
        }
        Ok(path)
    }

    fn download(&self, file: &str, path: &Path) -> Result<()> {
        let place = format!("{}/resolve/{}/{file}", self.name, self.commit);
        let body = request(Method::GET, &place, "HF_HUB_DOWNLOAD_TIMEOUT")?.into_body();
        let size = body
            .content_length()
            .map(|bytes| format!(" ({} kB)", bytes.div_ceil(1000)));
        let _ = writeln!(
            io::stderr(),
            "downloading {file}{}",
            size.unwrap_or_default()
        );
        store(path, body.into_reader())
    }
}

fn newest_commit(name: &str) -> Result<String> {
    let place = format!("{name}/resolve/main/config.json");
    let response = request(Method::HEAD, &place, "HF_HUB_ETAG_TIMEOUT")?;
    let commit = response.headers().get("x-repo-commit");
    let commit = commit.and_then(|value| value.to_str().ok());
    let commit = commit.filter(|text| is_commit(text));
    Ok(commit
        .context("the hub's answer names no commit")?
        .to_owned())
}

/// `patience` names the variable with the seconds that the hub may stay silent.
fn request(method: Method, place: &str, patience: &str) -> Result<Response<Body>> {
    let offline = variable("HF_HUB_OFFLINE")
        .unwrap_or_default()
        .to_lowercase();
    ensure!(
        !["1", "true", "yes", "on"].contains(&&*offline),
        "it is not in the cache, and HF_HUB_OFFLINE is set"
    );
    let seconds: u32 = variable(patience)
        .map_or(Ok(10), |text| text.parse())
        .with_context(|| format!("{patience} is not a number of seconds"))?;
    let timeout = Some(Duration::from_secs(seconds.into()));
    // rustls prefers aws-lc for its post-quantum key exchange, but that is a far longer build.
    #[allow(deprecated)]
    let cryptography = Arc::new(rustls::crypto::ring::default_provider());
    let tls = TlsConfig::builder()
        .root_certs(RootCerts::PlatformVerifier)
        .unversioned_rustls_crypto_provider(cryptography);
    let settings = Agent::config_builder()
        .tls_config(tls.build())
        .timeout_connect(timeout)
        .timeout_per_read(timeout)
        .redirect_auth_headers(ureq::config::RedirectAuthHeaders::SameHost)
        .http_status_as_error(false);

    let endpoint = variable("HF_ENDPOINT").unwrap_or_else(|| "https://huggingface.co".to_owned());
    let url = format!("{}/{place}", endpoint.trim_end_matches('/'));
    let mut request = Request::builder().method(method).uri(&url);
    if let Some(token) = variable("HF_TOKEN") {
        request = request.header("authorization", format!("Bearer {}", token.trim()));
    }
    let send = || anyhow::Ok(Agent::from(settings.build()).run(request.body(())?)?);
    let response = send().context(url.clone())?;
    match response.status().as_u16() {
        200 => Ok(response),
        401 | 403 => bail!(
            "{url}: {}: there is no such model, or it needs HF_TOKEN",
            response.status()
        ),
        _ => bail!("{url}: {}", response.status()),
    }
}

/// The file appears only once it is whole.
fn store(path: &Path, mut contents: impl Read) -> Result<()> {
    let folder = path.parent().context("it has no folder")?;
    fs::create_dir_all(folder)?;
    let mut file = NamedTempFile::new_in(folder)?;
    io::copy(&mut contents, &mut file)?;
    file.persist(path)?;
    Ok(())
}

fn cache() -> Result<PathBuf> {
    let under = |name, rest| {
        let folder = env::var_os(name).filter(|folder| !folder.is_empty())?;
        Some(Path::new(&folder).join(rest))
    };
    under("HF_HUB_CACHE", "")
        .or_else(|| under("HF_HOME", "hub"))
        .or_else(|| under("XDG_CACHE_HOME", "huggingface/hub"))
        .or_else(|| Some(env::home_dir()?.join(".cache/huggingface/hub")))
        .context("there is no home folder to download to: set HF_HOME")
}

fn variable(name: &str) -> Option<String> {
    env::var(name).ok().filter(|value| !value.is_empty())
}

/// A name becomes part of an address and of a path.
fn is_model_name(name: &str) -> bool {
    let is_allowed = |c: char| c.is_ascii_alphanumeric() || "-_.".contains(c);
    let is_part =
        |part: &str| !part.is_empty() && !part.starts_with('.') && part.chars().all(is_allowed);
    name.split('/').count() <= 2 && name.split('/').all(is_part)
}

fn is_commit(text: &str) -> bool {
    text.len() == 40 && text.bytes().all(|byte| byte.is_ascii_hexdigit())
}
