//! Which files are built.

use std::path::{Path, PathBuf};

use glob::Pattern;

use crate::{Error, Result};

#[derive(Debug, Default)]
pub(crate) struct Selection {
    pub(crate) files: Vec<PathBuf>,
    pub(crate) folders: Vec<PathBuf>,
    pub(crate) globs: Vec<String>,
    pub(crate) excluded: Vec<String>,
}

impl Selection {
    /// In alphabetical order. With nothing chosen, they are the `.cu` files under `src`.
    pub(crate) fn resolve(&self) -> Result<Vec<PathBuf>> {
        if let Some(missing) = self
            .files
            .iter()
            .chain(&self.folders)
            .find(|path| !path.exists())
        {
            return Err(Error::SourcePathNotFound(missing.clone()));
        }
        let under =
            |folder: &Path| format!("{}/**/*.cu", Pattern::escape(&folder.to_string_lossy()));
        let mut globs = self.globs.clone();
        globs.extend(self.folders.iter().map(|folder| under(folder)));
        if globs.is_empty() && self.files.is_empty() {
            globs.push(under("src".as_ref()));
        }
        let invalid = |text: &str, error| Error::InvalidConfig(format!("{text:?}: {error}"));
        let mut files = self.files.clone();
        for text in &globs {
            for path in glob::glob(text).map_err(|error| invalid(text, error))? {
                let path = path.map_err(|error| Error::InvalidConfig(error.to_string()))?;
                files.extend(
                    path.extension()
                        .is_some_and(|it| it == "cu")
                        .then_some(path),
                );
            }
        }
        for text in &self.excluded {
            let pattern = Pattern::new(text).map_err(|error| invalid(text, error))?;
            // A pattern names a file, or as in `tests/*` its folder too.
            let parts = text.split('/').count();
            files.retain(|file| {
                let skipped = file.components().count().saturating_sub(parts);
                let is_in_folder = |folder: &str| {
                    file.parent()
                        .is_some_and(|it| it.iter().any(|part| part == folder))
                };
                !pattern.matches_path(&PathBuf::from_iter(file.components().skip(skipped)))
                    && !text.strip_suffix("/*").is_some_and(is_in_folder)
            });
        }
        files.sort();
        files.dedup();
        Ok(files)
    }
}
