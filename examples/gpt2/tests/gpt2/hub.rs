//! Downloads, from a hub of the test's own on the loopback interface.

use std::fs;
use std::io::{BufRead, BufReader, Write};
use std::net::TcpListener;
use std::process::Command;
use std::thread;

use tempfile::TempDir;

use crate::support::{Tiny, assert_refused, gpt2};

const COMMIT: &str = "0123456789abcdef0123456789abcdef01234567";

/// Serves the tiny model as `tiny/whole`, as `tiny/cut` without each file's last byte, and as
/// `tiny/secret` for a token. Of `tiny/stalled`, the last byte never comes.
fn serve() -> String {
    let (tiny, listener) = (Tiny::new(), TcpListener::bind("127.0.0.1:0").unwrap());
    let endpoint = format!("http://{}", listener.local_addr().unwrap());
    let read = |file| (file, fs::read(tiny.path(file)).unwrap());
    let files = ["config.json", "tokenizer.json"].map(read);
    thread::spawn(move || {
        let mut stalled = Vec::new();
        for mut client in listener.incoming().map(Result::unwrap) {
            let lines = BufReader::new(&client).lines().map(Result::unwrap);
            let request: String = lines.take_while(|line| !line.is_empty()).collect();
            let has = |text: &str| request.contains(text);
            let (_, body) = files.iter().find(|(file, _)| has(file)).unwrap();
            let status = match () {
                () if has("/absent/") => 404,
                () if has("/secret/") && !has("Bearer sesame") => 401,
                () => 200,
            };
            let len = body.len();
            let head = format!(
                "HTTP/1.1 {status} -\r\nx-repo-commit: {COMMIT}\r\ncontent-length: {len}\r\n\r\n"
            );
            client.write_all(head.as_bytes()).unwrap();
            if has("GET") && has(COMMIT) {
                let missing = usize::from(has("/cut/") || has("/stalled/"));
                client.write_all(&body[..len - missing]).unwrap();
            }
            stalled.extend(has("/stalled/").then_some(client));
        }
    });
    endpoint
}

/// It asks for too many tokens, so it ends with [`READ`] before it needs a GPU.
fn fetch(endpoint: &str, home: &TempDir, model: &str) -> Command {
    let mut command = gpt2();
    command
        .env_clear()
        .env("HF_ENDPOINT", endpoint)
        .env("HF_HOME", home.path());
    command.args(["--prompt= the", "--tokens=300", "--model", model]);
    command
}

const READ: &str = "room for 299";

#[test]
fn files_are_downloaded_once_into_the_hubs_cache() {
    let (hub, home) = (serve(), TempDir::new().unwrap());
    let offline = || {
        let mut command = fetch(&hub, &home, "tiny/whole");
        command.env("HF_HUB_OFFLINE", "1");
        command
    };
    assert_refused(
        &mut offline(),
        "not in the cache, and HF_HUB_OFFLINE is set",
    );
    assert_refused(&mut fetch(&hub, &home, "tiny/whole"), READ);
    assert_refused(&mut offline(), READ);
    let root = home.path().join("hub/models--tiny--whole");
    assert_eq!(fs::read_to_string(root.join("refs/main")).unwrap(), COMMIT);
    assert!(
        root.join("snapshots")
            .join(COMMIT)
            .join("config.json")
            .is_file()
    );
}

#[test]
fn a_failed_download_is_named_and_leaves_no_file() {
    let (hub, home) = (serve(), TempDir::new().unwrap());
    assert_refused(&mut fetch(&hub, &home, "../up"), "is not a name like");
    assert_refused(&mut fetch(&hub, &home, "tiny/absent"), "404 Not Found");
    assert_refused(&mut fetch(&hub, &home, "tiny/secret"), "needs HF_TOKEN");
    assert_refused(
        fetch(&hub, &home, "tiny/secret").env("HF_TOKEN", "sesame"),
        READ,
    );
    for name in ["cut", "stalled"] {
        let mut command = fetch(&hub, &home, &format!("tiny/{name}"));
        assert_refused(
            command.env("HF_HUB_DOWNLOAD_TIMEOUT", "1"),
            "cannot download config.json",
        );
        let folder = home
            .path()
            .join(format!("hub/models--tiny--{name}/snapshots/{COMMIT}"));
        assert_eq!(fs::read_dir(folder).map_or(0, Iterator::count), 0);
    }
}
