//! Stub DLLs for x86-64, written byte by byte so that the tests need no linker where they run.

use libloading::os::windows::Library as Dll;

use super::{Stub, here, stub};

pub(crate) const HIP_5: Stub = stub("amdhip64.dll", "hipRuntimeGetVersion", &[]);
pub(crate) const HIP_6: Stub = stub("amdhip64_6.dll", "hipRuntimeGetVersion", &[]);
pub(crate) const HIP_7: Stub = stub("amdhip64_7.dll", "hipRuntimeGetVersion", &[]);
pub(crate) const BLAS_FOR_6: Stub = stub("rocblas.dll", "rocblas_create_handle", &[HIP_6]);
pub(crate) const BLAS_FOR_7: Stub = stub("rocblas.dll", "rocblas_create_handle", &[HIP_7]);

/// Where the headers have the processor's number, and the number that tells 32 bits from 64.
pub(crate) const MACHINE_OFFSET: usize = 0x44;
pub(crate) const MAGIC_OFFSET: usize = 0x58;

/// The headers take one page and the only section another, in the file as in memory.
const PAGE: u32 = 0x1000;

struct Image(Vec<u8>);

impl Image {
    /// Appends `bytes`, aligned, and returns their address.
    fn push(&mut self, bytes: &[u8]) -> u32 {
        self.0.resize(self.0.len().next_multiple_of(8), 0);
        self.0.extend(bytes);
        (self.0.len() - bytes.len()) as u32
    }

    fn push_words(&mut self, words: &[u32]) -> u32 {
        self.push(&Vec::from_iter(
            words.iter().flat_map(|word| word.to_le_bytes()),
        ))
    }

    fn push_text(&mut self, text: &str) -> u32 {
        self.push(format!("{text}\0").as_bytes())
    }

    fn set(&mut self, offset: usize, words: &[u32]) {
        for (place, word) in self.0[offset..].chunks_mut(4).zip(words) {
            place.copy_from_slice(&word.to_le_bytes());
        }
    }
}

impl Stub {
    /// A DLL with one function, which imports that of each stub that it needs.
    pub(crate) fn bytes(self) -> Vec<u8> {
        let mut image = Image(vec![0; PAGE as usize]);
        let code = image.push(&[0x8d, 0x41, 0x01, 0xc3]); // lea eax, [rcx + 1]; ret
        let (own_name, function) = (
            image.push_text(self.soname),
            image.push_text(self.functions),
        );
        let [addresses, names, ordinals] =
            [code, function, 0].map(|word| image.push_words(&[word]));
        let exports = image.push_words(&[0, 0, 0, own_name, 1, 1, 1, addresses, names, ordinals]);
        let mut imports = Vec::new();
        for needed in self.needs {
            let name = image.push_text(&needed.soname.to_uppercase());
            let function = image.push_text(&format!("\0\0{}", needed.functions));
            let [wanted, bound] = [(); 2].map(|()| image.push_words(&[function, 0, 0, 0]));
            imports.extend([wanted, 0, 0, name, bound]);
        }
        imports.extend([0; 5]);
        let imports = [image.push_words(&imports), 4 * imports.len() as u32];
        image.0.resize(2 * PAGE as usize, 0);

        image.set(0, &[u32::from_le_bytes(*b"MZ\0\0")]);
        image.set(0x3c, &[0x40, u32::from_le_bytes(*b"PE\0\0")]);
        // One section, for x86-64; a DLL with an optional header of 240 bytes.
        image.set(MACHINE_OFFSET, &[0x0001_8664, 0, 0, 0, 0x2022_00f0]);
        // 64 bits, no entry point; the base address, the alignments, Windows 6 and the sizes.
        image.set(MAGIC_OFFSET, &[0x20b, PAGE, 0, 0, 0, PAGE, 0x8000_0000, 1]);
        image.set(
            0x78,
            &[PAGE, PAGE, 6, 0, 6, 0, 2 * PAGE, PAGE, 0, 0x0160_0003],
        );
        // Sixteen directories, of which two are used.
        image.set(0xc4, &[16, exports, 40, imports[0], imports[1]]);
        // The section, which may be read, written and run.
        image.set(
            0x148,
            &[u32::from_le_bytes(*b".all"), 0, PAGE, PAGE, PAGE, PAGE],
        );
        image.set(0x16c, &[0xe000_0060]);
        image.0
    }
}

/// Loads a file as other code in the process would.
pub(crate) fn preload(path: &str) {
    // SAFETY: a stub has no initialisers.
    std::mem::forget(unsafe { Dll::new(dunce::canonicalize(path).unwrap()) }.unwrap());
}

/// Whether Windows says that this very file of the world is in the process.
pub(crate) fn is_mapped(path: &str) -> bool {
    Dll::open_already_loaded(dunce::canonicalize(here(path)).unwrap()).is_ok()
}
