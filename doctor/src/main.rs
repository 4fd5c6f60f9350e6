//! The `rocm-doctor` program.

use std::process::ExitCode;

use clap::Parser;
use rocm_loader::Library;

/// Shows what ROCm and AMD GPUs this machine has.
#[derive(Debug, Parser)]
#[command(name = "rocm-doctor", version)]
struct Arguments {}

fn main() -> ExitCode {
    Arguments::parse();
    for library in Library::ALL {
        match library.locate() {
            Ok(path) => println!("{library}: {}", path.display()),
            Err(error) => println!("{error}"),
        }
    }
    match hip::Device::new(0) {
        Ok(_) => ExitCode::SUCCESS,
        Err(error) => {
            println!("{error}");
            ExitCode::FAILURE
        }
    }
}
