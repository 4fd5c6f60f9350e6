//! The text that stands in for PTX, which the drop-in for cudarc reads in its `source.rs`.

use crate::preprocess::Unit;
use crate::translate::DeviceText;

/// A longer file takes minutes to compile as a whole, and a program uses few of its kernels.
const MOST_LINES_AT_ONCE: usize = 2500;

impl DeviceText {
    pub(crate) fn stand_in_for_ptx(&self, unit: &Unit<'_>, is_for_library: bool) -> String {
        let mut settings = vec![format!("name: {}", unit.path.display())];
        let options = unit
            .arguments
            .language
            .iter()
            .chain(&unit.arguments.for_device);
        settings.extend(options.map(|option| format!("option: {option}")));
        // A kernel that reaches inline PTX should not keep the others from running.
        let is_split = is_for_library || self.has_assembly || unit.line_count > MOST_LINES_AT_ONCE;
        match self.has_globals {
            true => settings.push("kernels: share variables".into()),
            false => settings.extend(is_split.then(|| "kernels: one at a time".into())),
        }
        let line = |setting: &String| format!("// {}\n", setting.replace('\n', " "));
        let settings: String = settings.iter().map(line).collect();
        format!(
            "// CUDA source for ROCm, format 1\n{settings}\n{}",
            self.text
        )
    }
}
