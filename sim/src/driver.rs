//! The simulated driver's file, which `build.rs` links as a shared library.

#![cfg_attr(all(target_os = "linux", target_arch = "x86_64"), no_main)]

#[cfg(all(target_os = "linux", target_arch = "x86_64"))]
mod library {
    use rocm_sim_driver as _;

    const TEXT: &[u8] = b"rocm-sim-driver is a library that rocm-sim preloads: run rocm-sim\n";
    static MESSAGE: [u8; TEXT.len()] = *TEXT.first_chunk().unwrap();

    // The file lies among programs, so someone will run it. It then starts here, with no dynamic
    // loader and no C library.
    std::arch::global_asm!(
        ".globl _start",
        "_start:",
        "mov eax, {write}",
        "mov edi, {stderr}",
        "lea rsi, [rip + {message}]",
        "mov edx, {length}",
        "syscall",
        "mov eax, {exit}",
        "mov edi, 2",
        "syscall",
        write = const libc::SYS_write,
        stderr = const libc::STDERR_FILENO,
        message = sym MESSAGE,
        length = const TEXT.len(),
        exit = const libc::SYS_exit,
    );
}

#[cfg(not(all(target_os = "linux", target_arch = "x86_64")))]
fn main() -> std::process::ExitCode {
    eprintln!("the simulator runs on Linux x86-64 only");
    std::process::ExitCode::FAILURE
}
