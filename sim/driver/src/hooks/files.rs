//! libc's functions that take a path or describe a file.
//!
//! `open` and its kin are variadic in C. On x86-64 their last argument arrives like a fixed one.

use std::borrow::Cow;
use std::ffi::{CStr, c_char, c_int, c_uint, c_void};
use std::ptr::null_mut;

use super::{as_libc, next_in_search_order, original, relaunch};
use crate::driver::Driver;
use crate::os::{Errno, Result};
use crate::report::report;
use crate::topology::{self, Device, Files};

type Path = *const c_char;

/// What a function does with the file at its path.
#[derive(Clone, Copy, PartialEq)]
enum Purpose {
    Open,
    /// Opens it for writing.
    Write,
    /// Looks at it, following links.
    Inspect,
    /// Looks at it, or at the link itself if it is one.
    InspectLink,
}

impl Purpose {
    fn of_flags(flags: c_int) -> Self {
        match flags & libc::O_ACCMODE {
            libc::O_RDONLY => Self::Open,
            _ => Self::Write,
        }
    }

    /// # Safety
    /// `mode` must be a C string.
    unsafe fn of_mode(mode: *const c_char) -> Self {
        // SAFETY: as the caller promises.
        match unsafe { CStr::from_ptr(mode) }.to_bytes() {
            [b'r', rest @ ..] if !rest.contains(&b'+') => Self::Open,
            _ => Self::Write,
        }
    }
}

/// Where the file that the program asks for really is, or `None` if just there.
///
/// # Safety
/// `path` must be null or a C string.
unsafe fn redirect(path: Path, purpose: Purpose) -> Result<Option<Cow<'static, CStr>>> {
    if path.is_null() {
        return Ok(None);
    }
    // SAFETY: the caller passes a C string.
    let path = unsafe { CStr::from_ptr(path) };
    if let Some(program) = relaunch::resolve(path).filter(|_| purpose != Purpose::InspectLink) {
        return Ok(Some(program.into()));
    }
    let Some(name) = topology::simulated_name(path.to_bytes()) else {
        return Ok(None);
    };
    let files = Files::get().ok_or(Errno::NO_ENTRY)?;
    let real = files.locate(name).ok_or(Errno::NO_ENTRY)?;
    report!(Info, "simulating {path:?}");
    if matches!(purpose, Purpose::Open | Purpose::Write) && name.starts_with(b"/dev/") {
        Driver::start();
    }
    // Debugfs is root's alone, as even a read there can reset a GPU.
    let in_debugfs = purpose == Purpose::Open && name.starts_with(b"/sys/kernel/debug/");
    if in_debugfs || purpose == Purpose::Write && name.starts_with(b"/sys/") {
        return Ok(Some(files.for_root(real)?.into()));
    }
    files.refresh(name);
    Ok(Some(real.into()))
}

/// Defines hooks that call the original with a redirected path. `else` gives the result of a
/// failure, and `then` a function that amends any other.
macro_rules! redirecting {
    ($(
        $names:tt $parameters:tt -> $result:ty: $purpose:ident $(($how:ident))? $path:ident,
        else $failure:expr $(, then $then:expr)?;
    )+) => {$(
        redirecting!(@each $names $parameters {
            $result, Purpose::$purpose $(($how))?, $path, $failure $(, $then)?
        });
    )+};
    (@each [$($name:ident),+] $parameters:tt $rest:tt) => {
        $(redirecting!(@one $name $parameters $rest);)+
    };
    (@one $name:ident ($($argument:ident: $type:ty),+)
        { $result:ty, $purpose:expr, $path:ident, $failure:expr $(, $then:expr)? }
    ) => {
        #[unsafe(no_mangle)]
        pub(super) unsafe extern "C" fn $name($($argument: $type),+) -> $result {
            let prepared = as_libc(None, || {
                let original = original!(next_in_search_order, $name: fn($($type),+) -> $result);
                // SAFETY: the caller passes a path, and a valid mode where there is one.
                let moved = unsafe { redirect($path, $purpose) }?;
                Ok(Some((original.ok_or(Errno(libc::ENOSYS))?, moved)))
            });
            let Some((original, moved)) = prepared else {
                return $failure;
            };
            let $path = moved.as_deref().map_or($path, CStr::as_ptr);
            // SAFETY: these are the caller's arguments, but for another valid path.
            let result = unsafe { original($($argument),+) };
            $(if result.ne(&$failure) {
                // SAFETY: the call has succeeded, so it has filled in its results.
                unsafe { $then(result) };
            })?
            result
        }
    };
}

redirecting! {
    [open, open64](path: Path, flags: c_int, mode: c_uint) -> c_int: of_flags(flags) path, else -1;
    [__open_2, __open64_2](path: Path, flags: c_int) -> c_int: of_flags(flags) path, else -1;
    [openat, openat64](at: c_int, path: Path, flags: c_int, mode: c_uint) -> c_int:
        of_flags(flags) path, else -1;
    [__openat_2, __openat64_2](at: c_int, path: Path, flags: c_int) -> c_int:
        of_flags(flags) path, else -1;
    [fopen, fopen64](path: Path, mode: *const c_char) -> *mut c_void:
        of_mode(mode) path, else null_mut();
    [chmod](path: Path, mode: c_uint) -> c_int: Write path, else -1;
    [unlink](path: Path) -> c_int: Write path, else -1;
    [opendir](path: Path) -> *mut c_void: Inspect path, else null_mut();
    [scandir, scandir64](
        path: Path, out: *mut c_void, filter: *const c_void, order: *const c_void
    ) -> c_int: Inspect path, else -1;
    [access, eaccess, euidaccess](path: Path, mode: c_int) -> c_int: Inspect path, else -1;
    [faccessat](at: c_int, path: Path, mode: c_int, flags: c_int) -> c_int: Inspect path, else -1;
    [getxattr, lgetxattr](path: Path, name: *const c_char, out: *mut c_void, room: usize) -> isize:
        InspectLink path, else -1;
    [listxattr, llistxattr](path: Path, out: *mut c_char, room: usize) -> isize:
        InspectLink path, else -1;

    [stat, stat64](path: Path, out: *mut libc::stat) -> c_int:
        Inspect path, else -1, then |_| disguise(out);
    [lstat, lstat64](path: Path, out: *mut libc::stat) -> c_int:
        InspectLink path, else -1, then |_| disguise(out);
    [fstatat, fstatat64](at: c_int, path: Path, out: *mut libc::stat, flags: c_int) -> c_int:
        InspectLink path, else -1, then |_| disguise(out);
    [statx](at: c_int, path: Path, flags: c_int, mask: c_uint, out: *mut libc::statx) -> c_int:
        InspectLink path, else -1, then |_| disguise_extended(out);

    [realpath](path: Path, out: *mut c_char) -> *mut c_char:
        Inspect path, else null_mut(), then hide_root;
    [__realpath_chk](path: Path, out: *mut c_char, room: usize) -> *mut c_char:
        Inspect path, else null_mut(), then hide_root;
    [canonicalize_file_name](path: Path) -> *mut c_char:
        Inspect path, else null_mut(), then hide_root;

    // For a program that starts itself again as `/proc/self/exe`.
    [execv, execvp](path: Path, arguments: *const Path) -> c_int: Inspect path, else -1;
    [execve](path: Path, arguments: *const Path, environment: *const Path) -> c_int:
        Inspect path, else -1;
    [posix_spawn, posix_spawnp](
        child: *mut c_int, path: Path, actions: *const c_void, attributes: *const c_void,
        arguments: *const Path, environment: *const Path
    ) -> c_int: Inspect path, else libc::ENOENT;
}

#[unsafe(no_mangle)]
unsafe extern "C" fn fstat(file: c_int, out: *mut libc::stat) -> c_int {
    // SAFETY: the caller passes room for the result, which a call that succeeds fills in.
    unsafe {
        let result = libc::syscall(libc::SYS_fstat, libc::c_long::from(file), out) as c_int;
        if result == 0 {
            disguise(out);
        }
        result
    }
}

/// Defines hooks that are other names for those above.
macro_rules! aliases {
    ($([$($name:ident),+] $parameters:tt -> $result:ty = $call:expr;)+) => {$($(
        #[unsafe(no_mangle)]
        unsafe extern "C" fn $name $parameters -> $result {
            // SAFETY: both functions have the same contract.
            unsafe { $call }
        }
    )+)+};
}

// Programs that were built for glibc before 2.33 call the `xstat` family, with a layout's number.
aliases! {
    [fstat64](file: c_int, out: *mut libc::stat) -> c_int = fstat(file, out);
    [__fxstat, __fxstat64](_layout: c_int, file: c_int, out: *mut libc::stat) -> c_int
        = fstat(file, out);
    [__xstat, __xstat64](_layout: c_int, path: Path, out: *mut libc::stat) -> c_int
        = stat(path, out);
    [__lxstat, __lxstat64](_layout: c_int, path: Path, out: *mut libc::stat) -> c_int
        = lstat(path, out);
    [__fxstatat, __fxstatat64](
        _layout: c_int, at: c_int, path: Path, out: *mut libc::stat, flags: c_int
    ) -> c_int = fstatat(at, path, out, flags);
    [readlink](path: Path, out: *mut c_char, room: usize) -> isize
        = readlinkat(libc::AT_FDCWD, path, out, room);
    [__readlink_chk](path: Path, out: *mut c_char, room: usize, size: usize) -> isize
        = readlink(path, out, room.min(size));
}

#[unsafe(no_mangle)]
unsafe extern "C" fn readlinkat(folder: c_int, path: Path, out: *mut c_char, room: usize) -> isize {
    // SAFETY: the caller passes a path, and `room` bytes at `out`.
    as_libc(-1, || unsafe {
        let moved = redirect(path, Purpose::Inspect)?;
        if let Some(Cow::Borrowed(program)) = moved {
            let length = program.count_bytes().min(room);
            out.copy_from(program.as_ptr(), length);
            return Ok(length as isize);
        }
        let path = moved.as_deref().map_or(path, CStr::as_ptr);
        let folder = libc::c_long::from(folder);
        match libc::syscall(libc::SYS_readlinkat, folder, path, out, room) {
            -1 => Err(Errno::last()),
            length => Ok(hide_root_in_link(out.cast(), length as usize) as isize),
        }
    })
}

/// Makes a link in `/proc/*/fd` name a device as the program knows it. Returns the new length.
///
/// # Safety
/// `text` must point to `length` writable bytes.
unsafe fn hide_root_in_link(text: *mut u8, length: usize) -> usize {
    // SAFETY: as the caller promises.
    let text = unsafe { std::slice::from_raw_parts_mut(text, length) };
    let root = Files::in_use().map_or(&[][..], Files::root);
    if !text
        .strip_prefix(root)
        .is_some_and(|rest| rest.starts_with(b"/dev/"))
    {
        return length;
    }
    text.copy_within(root.len().., 0);
    length - root.len()
}

/// The simulated device that a descriptor is open on.
pub(super) fn device_of(file: c_int) -> Option<Device> {
    let files = Files::in_use()?;
    // SAFETY: zeros are a valid `stat`, and the call only fills it in.
    let status = unsafe {
        let mut status: libc::stat = std::mem::zeroed();
        (fstat(file, &mut status) == 0).then_some(status)
    }?;
    files.device(status.st_dev, status.st_ino)
}

const DEVICE_MODE: u32 = libc::S_IFCHR | 0o666;

/// Makes the plain file that stands in for a device look like one, as libdrm demands.
///
/// # Safety
/// `status` must be filled in and writable.
unsafe fn disguise(status: *mut libc::stat) {
    // SAFETY: as the caller promises.
    let status = unsafe { &mut *status };
    if let Some(device) = Files::in_use().and_then(|f| f.device(status.st_dev, status.st_ino)) {
        let (major, minor) = device.number();
        (status.st_mode, status.st_rdev) = (DEVICE_MODE, libc::makedev(major, minor));
    }
}

/// # Safety
/// As for [`disguise`].
unsafe fn disguise_extended(status: *mut libc::statx) {
    // SAFETY: as the caller promises.
    let status = unsafe { &mut *status };
    let file_system = libc::makedev(status.stx_dev_major, status.stx_dev_minor);
    if let Some(device) = Files::in_use().and_then(|f| f.device(file_system, status.stx_ino)) {
        status.stx_mode = DEVICE_MODE as u16;
        (status.stx_rdev_major, status.stx_rdev_minor) = device.number();
    }
}

/// Turns a resolved path within the simulated files back into the one that the program knows.
///
/// # Safety
/// `path` must be a writable C string.
unsafe fn hide_root(path: *mut c_char) {
    let Some(files) = Files::in_use() else { return };
    // SAFETY: the caller passes a C string, and its tail is moved to its start.
    unsafe {
        let rest = CStr::from_ptr(path)
            .to_bytes_with_nul()
            .strip_prefix(files.root());
        if let Some(length) = rest.filter(|rest| rest.starts_with(b"/")).map(<[u8]>::len) {
            path.copy_from(path.add(files.root().len()), length);
        }
    }
}
