//! The files of a `-sys` crate that are written once, and are then its keeper's.

use std::collections::BTreeSet;
use std::path::Path;
use std::{fs, io};

use crate::items::Items;
use crate::table::Package;

/// Makes the package's crate, unless it has one. It depends on the crates that `items` import from.
pub(crate) fn ensure(workspace: &Path, package: &Package, items: &Items) -> io::Result<()> {
    let folder = workspace.join(package.dir);
    if folder.join("Cargo.toml").exists() {
        return Ok(());
    }
    let (library, name) = (package.library(), package.crate_name());
    let package_of = |name: &str| format!("rocm-{}", name.replace('_', "-"));
    let mut dependencies = BTreeSet::from_iter(items.imports.values().map(|it| package_of(it)));
    dependencies.insert("rocm-loader".into());
    let dependencies = dependencies
        .iter()
        .map(|it| format!("{it}.workspace = true\n"));
    let fill = |template: &str| {
        (template.replace("@LIBRARY@", library.name()))
            .replace("@NAME@", &name)
            .replace("@PACKAGE@", &package_of(&name))
            .replace("@DEPENDENCIES@", &String::from_iter(dependencies.clone()))
    };
    fs::create_dir_all(folder.join("src"))?;
    for licence in ["LICENSE-APACHE", "LICENSE-MIT"] {
        #[cfg(unix)]
        std::os::unix::fs::symlink(format!("../../{licence}"), folder.join(licence))?;
        #[cfg(not(unix))]
        fs::copy(workspace.join(licence), folder.join(licence))?;
    }
    for (file, template) in [
        ("README.md", include_str!("../template/README.md.in")),
        ("src/lib.rs", include_str!("../template/lib.rs.in")),
        ("Cargo.toml", include_str!("../template/Cargo.toml.in")),
    ] {
        fs::write(folder.join(file), fill(template))?;
    }
    eprintln!("Made the crate {}", package.dir);
    Ok(())
}

#[cfg(all(test, target_os = "linux"))]
mod tests {
    use std::process::Command;

    use rocm_loader::Library;

    use super::*;
    use crate::generator::Generator;
    use crate::survey::Libclang;
    use crate::table::PACKAGES;

    const HEADER: &str = "
        #include <stdint.h>
        #define RDC_MOST_FIELDS 8
        typedef enum { RDC_FINE, RDC_BROKEN } rdc_status_t;
        typedef struct { uint8_t count; uint64_t ids[RDC_MOST_FIELDS]; } rdc_fields_t;
        rdc_status_t rdc_init(uint64_t flags);
        rdc_status_t rdc_field_list(rdc_fields_t *fields);
    ";
    const LIBRARY: &str = "
        rdc_status_t rdc_init(uint64_t flags) { return flags ? RDC_BROKEN : RDC_FINE; }
        rdc_status_t rdc_field_list(rdc_fields_t *fields) { fields->ids[7] = 42; return RDC_FINE; }
    ";
    const PROGRAM: &str = "
        use rdc_sys::*;
        fn main() {
            let mut fields = rdc_fields_t::default();
            let statuses = unsafe { [rdc_init(1).unwrap(), rdc_field_list(&mut fields).unwrap()] };
            print!(\"{statuses:?} {} {RDC_MOST_FIELDS}\", fields.ids[7]);
        }
    ";

    fn run(command: &mut Command) -> String {
        let output = command.output().unwrap();
        let complaint = String::from_utf8_lossy(&output.stderr);
        assert!(output.status.success(), "{complaint}");
        String::from_utf8(output.stdout).unwrap()
    }

    /// The compiler, with the loader that Cargo has built last.
    fn rustc(folder: &Path) -> Command {
        let built = std::env::current_exe().unwrap().with_file_name("");
        let files = fs::read_dir(&built).unwrap().map(|it| it.unwrap().path());
        let loaders = files.filter(|file| {
            let name = file.file_name().unwrap().to_string_lossy();
            name.starts_with("librocm_loader-") && name.ends_with(".rlib")
        });
        let loader = loaders.max_by_key(|file| file.metadata().unwrap().modified().unwrap());
        let mut rustc = Command::new("rustc");
        rustc.args(["--edition=2024", "-Dwarnings", "--out-dir"]);
        rustc.arg(folder).arg("-L").arg(folder).arg("-L").arg(built);
        rustc.arg(format!(
            "--extern=rocm_loader={}",
            loader.unwrap().display()
        ));
        rustc
    }

    #[test]
    fn an_installs_header_becomes_a_crate_that_calls_its_library() {
        let root = tempfile::tempdir().unwrap();
        let [rocm, workspace] = ["rocm", "workspace"].map(|name| root.path().join(name));
        let library = format!("{HEADER}{LIBRARY}");
        for (file, text) in [
            (rocm.join("include/rdc/rdc.h"), HEADER),
            (rocm.join("lib/rdc.c"), &library),
            (rocm.join(".info/version"), "7.14.0"),
            (workspace.join("program.rs"), PROGRAM),
        ] {
            fs::create_dir_all(file.parent().unwrap()).unwrap();
            fs::write(file, text).unwrap();
        }
        let to_library = ["-shared", "-fPIC", "rdc.c", "-o", "librdc_bootstrap.so.3"];
        run((Command::new("cc").args(to_library)).current_dir(rocm.join("lib")));

        let libclang = Libclang::for_test();
        let row = PACKAGES.iter().find(|row| row.library() == Library::Rdc);
        let mut generator = Generator::new(&libclang, &rocm.join("include"), &workspace, false);
        let generated = generator.as_mut().unwrap().generate(row.unwrap());
        let (folder, items) = generated.unwrap().unwrap();
        assert!(folder.files["history.rs"].contains("release: \"7.14\",\n    abi: 3,"));
        ensure(&workspace, row.unwrap(), &items).unwrap();
        crate::output::write(&workspace, &[folder]).unwrap();
        let manifest = fs::read_to_string(workspace.join("raw/rdc/Cargo.toml")).unwrap();
        assert!(manifest.contains("[dependencies]\nrocm-loader.workspace = true\n\n"));

        run(rustc(&workspace)
            .args(["--crate-type=lib", "--crate-name=rdc_sys"])
            .arg(workspace.join("raw/rdc/src/lib.rs")));
        run(rustc(&workspace)
            .args(["--extern=rdc_sys=librdc_sys.rlib", "program.rs"])
            .current_dir(&workspace));
        let mut program = Command::new(workspace.join("program"));
        let printed = run(program.env("ROCM_PATH", &rocm));
        assert_eq!(printed, "[RDC_BROKEN, RDC_FINE] 42 8");
    }
}
