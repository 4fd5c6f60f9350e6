//! Runs the real apt and dpkg against a small archive in a folder.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::thread;

use tempfile::TempDir;

use super::Mirror;
use super::apt::output_of;
use crate::{Cache, Component, Series};

struct Fixture {
    folder: TempDir,
}

impl Fixture {
    /// An archive with ROCm 6 in sid and ROCm 7 in experimental.
    fn new() -> Self {
        let fixture = Self {
            folder: TempDir::new().unwrap(),
        };
        fixture.publish_rocm("sid", 6, "6.4");
        fixture.publish_rocm("experimental", 7, "7.2");
        fixture
    }

    fn archive(&self) -> PathBuf {
        self.folder.path().join("archive")
    }

    fn cache_folder(&self) -> PathBuf {
        self.folder.path().join("a cache")
    }

    fn uri(&self) -> String {
        format!("copy:{}", self.archive().display())
    }

    fn cache(&self) -> Cache {
        Cache::with_mirror(&self.cache_folder(), Mirror::unsigned(self.uri()))
    }

    fn publish_rocm(&self, suite: &str, major: u32, version: &str) {
        let runtime = format!("libamdhip64-{major}");
        let packages = [
            ("libc6", ""),
            ("libc6-dev", ""),
            ("python3", ""),
            ("rocminfo", "python3"),
            (&runtime, "libc6"),
            ("libamdhip64-dev", &format!("{runtime}, libc6-dev")),
            ("libhsa-runtime-dev", ""),
            ("librocfft0", &runtime),
            ("librocfft-dev", "librocfft0"),
            ("libfftw3", ""),
            ("libamd-smi-dev", ""),
            ("librocfft0-tests", "librocfft0, libfftw3"),
        ];
        let index: String = packages
            .iter()
            .map(|(package, depends)| self.build_package(package, version, depends))
            .collect();
        let suite_folder = self.archive().join("dists").join(suite);
        let architecture = output_of(Command::new("dpkg").arg("--print-architecture")).unwrap();
        let architecture = architecture.trim();
        let index_name = format!("main/binary-{architecture}/Packages");
        let index_path = suite_folder.join(&index_name);
        write(&index_path, &index);
        let release = format!(
            "Suite: {suite}\nDate: Thu, 01 Jan 2026 00:00:0{} UTC\nArchitectures: {architecture}\n\
             Components: main\nSHA256:\n {} {} {index_name}\n",
            &version[2..],
            sha256(&index_path),
            index.len()
        );
        write(&suite_folder.join("Release"), &release);
    }

    /// Builds a package whose one file holds its version, and returns its entry in the index.
    fn build_package(&self, package: &str, version: &str, depends: &str) -> String {
        let name = format!("{package}_{version}_all.deb");
        let tree = self.folder.path().join("trees").join(&name);
        let mut control = format!(
            "Package: {package}\nVersion: {version}\nArchitecture: all\n\
             Maintainer: test\nDescription: test\n"
        );
        if !depends.is_empty() {
            control += &format!("Depends: {depends}\n");
        }
        write(&tree.join("DEBIAN/control"), &control);
        write(&tree.join("usr").join(package), version);
        let deb = self.archive().join(&name);
        fs::create_dir_all(self.archive()).unwrap();
        let mut build = Command::new("dpkg-deb");
        output_of(
            build
                .args(["--nocheck", "-Znone", "--build"])
                .args([&tree, &deb]),
        )
        .unwrap();
        let size = fs::metadata(&deb).unwrap().len();
        format!(
            "{control}Filename: {name}\nSize: {size}\nSHA256: {}\n\n",
            sha256(&deb)
        )
    }
}

fn write(path: &Path, text: &str) {
    fs::create_dir_all(path.parent().unwrap()).unwrap();
    fs::write(path, text).unwrap();
}

fn sha256(path: &Path) -> String {
    output_of(Command::new("sha256sum").arg(path)).unwrap()[..64].to_owned()
}

/// The unpacked packages, as `name=version`.
fn contents(usr: &Path) -> Vec<String> {
    let describe = |entry: std::io::Result<fs::DirEntry>| {
        let entry = entry.unwrap();
        let version = fs::read_to_string(entry.path()).unwrap();
        format!("{}={version}", entry.file_name().display())
    };
    let mut packages: Vec<_> = fs::read_dir(usr).unwrap().map(describe).collect();
    packages.sort();
    packages
}

const HIP_7: [&str; 5] = [
    "libamdhip64-7=7.2",
    "libamdhip64-dev=7.2",
    "libc6=7.2",
    "libhsa-runtime-dev=7.2",
    "rocminfo=7.2",
];

#[test]
#[ignore = "needs apt: run `cargo xtask test`"]
fn only_what_is_needed_is_unpacked_and_then_no_mirror_is() {
    let fixture = Fixture::new();
    let (series, usr) = fixture.cache().rocm(None, &[]).unwrap();
    assert_eq!(series, Series::Seven);
    assert_eq!(contents(&usr), HIP_7);

    fs::remove_dir_all(fixture.archive()).unwrap();
    assert_eq!(fixture.cache().rocm(None, &[]).unwrap(), (series, usr));
}

#[test]
#[ignore = "needs apt: run `cargo xtask test`"]
fn headers_come_without_libraries() {
    let fixture = Fixture::new();
    let usr = fixture.cache().headers(&["librocfft-dev"]).unwrap();
    assert_eq!(contents(&usr), ["librocfft-dev=7.2"]);
}

#[test]
#[ignore = "needs apt: run `cargo xtask test`"]
fn a_missing_series_gives_way_to_the_other_unless_it_was_asked_for() {
    let fixture = Fixture::new();
    fs::remove_dir_all(fixture.archive().join("dists/experimental")).unwrap();
    let (series, usr) = fixture.cache().rocm(None, &[]).unwrap();
    assert_eq!(series, Series::Six);
    assert!(contents(&usr).contains(&"libamdhip64-6=6.4".to_owned()));

    let error = fixture.cache().rocm(Some(Series::Seven), &[]).unwrap_err();
    assert_eq!(error.to_string(), "ROCm 7 is not to be had from Debian");
}

#[test]
#[ignore = "needs apt: run `cargo xtask test`"]
fn a_suite_that_moved_on_is_not_taken_for_the_old_series() {
    let fixture = Fixture::new();
    fixture.publish_rocm("sid", 7, "7.2");
    let error = fixture.cache().rocm(Some(Series::Six), &[]).unwrap_err();
    assert!(format!("{error:#}").contains("sid has moved on from libamdhip64-6"));
}

#[test]
#[ignore = "needs apt: run `cargo xtask test`"]
fn a_later_component_brings_the_rest_up_to_its_version() {
    let fixture = Fixture::new();
    fixture.cache().rocm(None, &[]).unwrap();
    fixture.publish_rocm("experimental", 7, "7.3");
    let (_, usr) = fixture.cache().rocm(None, &[Component::Rocfft]).unwrap();
    let packages = contents(&usr);
    assert_eq!(packages.len(), HIP_7.len() + 2);
    assert!(
        packages.iter().all(|package| package.ends_with("=7.3")),
        "{packages:?}"
    );
}

#[test]
#[ignore = "needs apt: run `cargo xtask test`"]
fn a_test_suite_brings_its_dependencies_and_is_not_kept_current_unasked() {
    let fixture = Fixture::new();
    let with = |component| contents(&fixture.cache().rocm(None, &[component]).unwrap().1);
    let has = |packages: &[String], name: &str| packages.contains(&name.to_owned());
    assert!(has(&with(Component::RocfftTests), "libfftw3=7.2"));

    fixture.publish_rocm("experimental", 7, "7.3");
    let packages = with(Component::Amdsmi);
    assert!(has(&packages, "librocfft0=7.3") && has(&packages, "librocfft0-tests=7.2"));
    assert!(has(&with(Component::RocfftTests), "librocfft0-tests=7.3"));
}

#[test]
#[ignore = "needs apt: run `cargo xtask test`"]
fn what_an_interrupted_run_left_is_completed() {
    let fixture = Fixture::new();
    let (_, usr) = fixture.cache().rocm(None, &[]).unwrap();
    let folder = fixture.cache_folder().join("v1/rocm-7");
    fs::remove_file(folder.join("ready")).unwrap();
    fs::remove_file(folder.join("unpacked/libc6")).unwrap();
    write(&usr.join("libc6"), "7");
    write(&folder.join("downloads/libc6_7.2_all.deb"), "!<ar");

    fixture.cache().rocm(None, &[]).unwrap();
    assert_eq!(contents(&usr), HIP_7);
}

#[test]
#[ignore = "needs apt: run `cargo xtask test`"]
fn runs_at_the_same_time_all_get_the_whole() {
    let fixture = Fixture::new();
    thread::scope(|scope| {
        for _ in 0..4 {
            scope
                .spawn(|| assert_eq!(contents(&fixture.cache().rocm(None, &[]).unwrap().1), HIP_7));
        }
    });
}

#[test]
#[ignore = "needs apt: run `cargo xtask test`"]
fn an_unsigned_archive_is_refused() {
    let fixture = Fixture::new();
    let keyring = fixture.folder.path().join("keyring.gpg");
    write(&keyring, "");
    let mirror = Mirror::signed(&fixture.uri(), keyring).unwrap();
    let cache = Cache::with_mirror(&fixture.cache_folder(), mirror);
    let error = cache.rocm(Some(Series::Seven), &[]).unwrap_err();
    assert!(format!("{error:#}").contains("is not signed"), "{error:#}");
}

#[test]
#[ignore = "needs apt: run `cargo xtask test`"]
fn a_damaged_package_is_refused() {
    let fixture = Fixture::new();
    let deb = fixture.archive().join("libc6_7.2_all.deb");
    let mut bytes = fs::read(&deb).unwrap();
    *bytes.last_mut().unwrap() ^= 1;
    fs::write(deb, bytes).unwrap();
    let error = fixture.cache().rocm(Some(Series::Seven), &[]).unwrap_err();
    assert!(
        format!("{error:#}").contains("Hash Sum mismatch"),
        "{error:#}"
    );
}
