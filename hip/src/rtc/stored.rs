//! A program outside this process: as bytes in a bundle, or as files for `hipcc`.

use std::ffi::OsString;
use std::path::Path;
use std::{fs, io};

use super::program::file_name;
use super::{Program, early_names};
use crate::code::{Origin, signatures};
use crate::reader::Reader;
use crate::rtc::source::Source;
use crate::writer::Writer;
use crate::{CodeObject, Error, Result};

#[doc(hidden)]
impl Program {
    /// All of it but its cache.
    pub fn encode(&self) -> Vec<u8> {
        let mut file = Writer(vec![self.is_cuda.into(), self.has_device_libraries.into()]);
        file.counted(&self.name);
        file.counted(&self.source);
        file.pairs(&self.headers);
        file.list(&self.options, |file, option| {
            file.counted(&*option.to_string_lossy())
        });
        file.list(&self.expressions, Writer::counted);
        file.0
    }

    /// All that the compiler is given of it.
    pub fn fingerprint(&self) -> Vec<u8> {
        self.translated().encode()
    }

    /// The program that gave `bytes`.
    pub fn decode(bytes: &[u8]) -> Result<Self> {
        let read = |mut file: Reader<'_>| {
            let [is_cuda, has_device_libraries] = file.array()?.map(|flag| flag != 0);
            Some(Self {
                name: file.text()?.into(),
                source: file.text()?.into(),
                headers: file.pairs()?,
                options: file.list(|file| Some(OsString::from(file.text()?)))?,
                expressions: file.list(|file| Some(String::from(file.text()?)))?,
                is_cuda,
                has_device_libraries,
                ..Self::new("")
            })
        };
        read(Reader(bytes)).ok_or_else(|| Error::invalid("Bundle", "a program is damaged"))
    }

    /// Writes its files into `folder`, and returns the arguments with which `hipcc` reads them
    /// when it runs there.
    pub fn write_for_hipcc(&self, folder: &Path) -> io::Result<Vec<OsString>> {
        let program = self.clone().device_libraries();
        let program = program.translated();
        let write = |inside: &str, name: &str, text: &str| {
            file_name(name).map_err(io::Error::other)?;
            let path = folder.join(inside).join(name);
            fs::create_dir_all(path.parent().unwrap_or(folder))?;
            fs::write(path, text)
        };
        for (name, text) in &program.headers {
            write("include", name, text)?;
        }
        let tables = early_names::tables(&self.expressions);
        let start = format!("#line 1 {:?}\n", self.name);
        write(
            "",
            "source.hip",
            &[&start, &self.source, &tables].map(String::as_str).concat(),
        )?;
        let mut arguments = Vec::from(["-O3", "-std=c++17", "-Iinclude"].map(OsString::from));
        // hipRTC declares all of this by itself.
        if !self.is_cuda {
            let headers = [
                "-include",
                "hip/hip_runtime.h",
                "-include",
                "hip/hip_fp16.h",
            ];
            arguments.extend(headers.map(OsString::from));
        }
        arguments.extend(program.options.iter().cloned());
        arguments.extend(["-x", "hip", "source.hip"].map(OsString::from));
        Ok(arguments)
    }

    /// What `hipcc` has made of it, with the names and signatures that it has here.
    ///
    /// # Safety
    ///
    /// As for [`CodeObject::from_bytes`].
    pub unsafe fn adopt(&self, bytes: &[u8]) -> Result<CodeObject> {
        // Symbols are the same for every target, and every compiler knows this one.
        let names = match self.expressions.is_empty() {
            true => Default::default(),
            false => self.compile_for("gfx90a")?.names().clone(),
        };
        let signatures = signatures(Source::of(self).kernels(), &names);
        CodeObject::new(bytes, names, signatures, String::new(), Origin::Prebuilt)
            .map_err(|reason| Error::invalid("compile", reason))
    }
}
