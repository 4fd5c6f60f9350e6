//! A search's winner as bytes, with its compiled kernels.
//!
//! The bytes are a line that describes the plan, one byte that is 1 if the algorithm converts the
//! layout, and then MIOpen's own form of the solution.

use std::ptr;

use hip::Resource;
use hip::library::refuse_capture;
use miopen_sys::{miopenHandle_t, miopenTensorArgument_t};

use super::problem::Operands;
use super::search::{Options, Solution, describe};
use super::{Method, Pass, Plan, Search};
use crate::{Element, Error, Result};

impl<T: Element> Plan<T> {
    /// As [`search`](Self::search), but returns the fastest algorithm with its compiled kernels.
    /// With [`load`](Self::load), another machine can then use it without a search. It needs no
    /// compiler either, unless the algorithm is a [`Gemm`](Method::Gemm) or converts the layout.
    ///
    /// # Errors
    ///
    /// For an empty problem, and where the algorithms had to be timed one by one.
    #[doc(alias("miopenSaveSolution", "miopenSetFindOptionAttachBinaries"))]
    pub fn search_and_save(&mut self, pass: Pass, search: Search) -> Result<Vec<u8>> {
        const NAME: &str = "search_and_save";
        refuse_capture(NAME)?;
        let options = Options {
            search,
            keeps_kernels: true,
        };
        let found = self.search_with(pass, options)?;
        let Some((best, Some(solution))) = found.first() else {
            let reason = "MIOpen's own search gave no algorithm for this plan";
            return Err(Error::unsupported(NAME, reason));
        };
        let mut bytes = self.heading(pass)?.into_bytes();
        bytes.push(best.converts_layout.into());
        let (start, mut len) = (bytes.len(), 0);
        // SAFETY: the solution is live, and MIOpen writes as many bytes as it has said.
        unsafe {
            call!(miopenGetSolutionSize(solution.raw, &raw mut len))?;
            bytes.resize(start + len, 0);
            let room = bytes[start..].as_mut_ptr();
            call!(miopenSaveSolution(solution.raw, room.cast()))?;
        }
        Ok(bytes)
    }

    /// Selects an algorithm that [`search_and_save`](Self::search_and_save) gave.
    ///
    /// # Errors
    ///
    /// If it is for another pass, other shapes or settings, another model of GPU or another
    /// version of MIOpen, or if it needs more than the plan's limit of workspace.
    ///
    /// # Safety
    ///
    /// `bytes` came from `search_and_save` and are unchanged. They hold code that the GPU will run.
    #[doc(alias("miopenLoadSolution", "miopenRunSolution"))]
    pub unsafe fn load(&mut self, pass: Pass, bytes: &[u8]) -> Result<()> {
        const NAME: &str = "load";
        refuse_capture(NAME)?;
        let heading = self.heading(pass)?;
        let Some([converts_layout, rest @ ..]) = bytes.strip_prefix(heading.as_bytes()) else {
            let line = bytes.split(|&byte| byte == b'\n').next().unwrap_or(bytes);
            let theirs = String::from_utf8_lossy(&line[..line.len().min(2 * heading.len())]);
            let ours = heading.trim_end();
            let reason = format_args!("the bytes are for {theirs:?}, but the plan is {ours:?}");
            return Err(Error::invalid(NAME, reason));
        };
        let device = self.dnn.stream().device();
        let solution = device.with_current(|| {
            let mut raw = ptr::null_mut();
            // SAFETY: the caller's promise. The solution has no other owner.
            unsafe {
                call!(miopenLoadSolution(
                    &raw mut raw,
                    rest.as_ptr().cast(),
                    rest.len()
                ))
                .map(|()| Solution::adopt(raw, miopen_sys::miopenDestroySolution))
            }
        })?;
        let algorithm = match converts_layout {
            0 => Some(describe(&solution)?),
            _ => self.converting(describe(&solution)?),
        };
        let limit = self.settings.workspace_limit;
        let Some(algorithm) = algorithm.filter(|algorithm| algorithm.workspace_bytes <= limit)
        else {
            let reason = format_args!("the algorithm needs more than {limit} bytes of workspace");
            return Err(Error::invalid(NAME, reason));
        };
        // Its kernels are rocBLAS's, and its cures are on the usual path.
        if algorithm.method == Method::Gemm {
            if !self.dnn.has_gemm {
                let reason = "the algorithm calls rocBLAS, which has no kernels for this GPU";
                return Err(Error::unsupported(NAME, reason));
            }
            return self.select_first(pass, &[algorithm]);
        }
        self.selected[pass as usize] = algorithm.into();
        self.loaded[pass as usize] = Some(Resource::new(device, solution));
        Ok(())
    }

    /// All that a solution's kernels may have been compiled for.
    fn heading(&self, pass: Pass) -> Result<String> {
        let (device, window) = (self.dnn.stream().device(), self.settings.window);
        Ok(format!(
            "MIOpen {} on {} ({}): {pass:?} in {}, x {}, w {}, padding {:?}, stride {:?}, \
             dilation {:?}, {} groups, deterministic {}\n",
            crate::version()?,
            device.target()?.as_str(),
            device.name()?,
            T::NAME,
            self.x,
            self.w,
            window.padding,
            window.stride,
            window.dilation,
            self.settings.groups,
            self.settings.is_deterministic,
        ))
    }
}

impl Solution {
    /// # Safety
    ///
    /// The handle is live and locked. The solution is for this pass and these operands' shapes, and
    /// the workspace is what it needs.
    pub(super) unsafe fn run(
        &self,
        handle: miopenHandle_t,
        pass: Pass,
        operands: Operands,
    ) -> Result<()> {
        let tensors = operands
            .named(pass)
            .map(|(id, buffer)| miopenTensorArgument_t {
                id,
                descriptor: ptr::null_mut(),
                buffer,
            });
        // SAFETY: the caller's promise. Without descriptors, the solution uses its own.
        unsafe {
            call!(miopenRunSolution(
                handle,
                self.raw,
                tensors.len(),
                tensors.as_ptr(),
                operands.workspace,
                operands.workspace_bytes
            ))
        }
    }
}
