//! Products whose rows are shared among several matrices, as in a mixture of experts.

use rocblas::{Batch, View};

use super::{Line, Matmul};
use crate::error::{invalid, unsupported};
use crate::{Element, MatmulInput, Order, Result};

impl<A: MatmulInput<B, D>, B: Element, D: Element> Matmul<'_, A, B, D> {
    /// Queues a grouped product: the first `rows[0]` rows of `A` times the first member of the batch
    /// `B`, the next `rows[1]` times the second, and so on. `A`, `C` and `D` are no batches.
    ///
    /// A bias for each column has those of one group after another. Factors, scales of one number
    /// and the activation serve every group, and the other steps are refused.
    ///
    /// Each group that has rows is a launch of its own, since hipBLASLt's form with one launch has
    /// no C function. If it has no kernel for a group, those before it stay queued.
    #[doc(alias("grouped_gemm", "GroupedGemm", "moe"))]
    pub fn run_groups(mut self, rows: &[usize]) -> Result<()> {
        let (stride, [k, n]) = (self.stride_of_groups(rows)?, self.b.shape());
        let mut start = 0;
        for (group, &len) in rows.iter().enumerate().filter(|(_, len)| **len > 0) {
            let own = start..start + len;
            start = own.end;
            let member = self
                .b
                .memory()
                .ok_or_else(|| unsupported("a batch must have a stride, not pointers"))?;
            let member = member.slice((group * stride).min(member.len())..)?;
            let bias = self.bias.map(|all| {
                let bytes = all.bytes.len() / rows.len();
                (all.bytes.slice(group * bytes..(group + 1) * bytes)).map(|bytes| Line {
                    bytes,
                    len: n,
                    ..all
                })
            });
            let a = self.a.block(own.clone(), 0..k)?;
            let c = self.c.map(|c| c.block(own.clone(), 0..n)).transpose()?;
            let d = self.d.reborrow().block_mut(own, 0..n)?;
            Matmul {
                c,
                alpha: self.alpha,
                beta: self.beta,
                bias: bias.transpose()?,
                activation: self.activation,
                scales: self.scales,
                allows_tf32: self.allows_tf32,
                ..self
                    .lt
                    .matmul(a, member.strided([k, n], self.b.strides())?, d)
            }
            .run()?;
        }
        Ok(())
    }

    /// Checks what the groups share, and returns the distance between the members of `B`.
    fn stride_of_groups(&self, rows: &[usize]) -> Result<usize> {
        let (d, [m, k], [inner, n]) = (self.d.as_matrix(), self.a.shape(), self.b.shape());
        let c = self.c.unwrap_or(d);
        if k != inner {
            return Err(invalid(format_args!("A is {m}x{k} but B is {inner}x{n}")));
        }
        crate::Error::ensure_shape("matmul", "D", d.shape(), [m, n])?;
        crate::Error::ensure_shape("matmul", "C", c.shape(), [m, n])?;
        let total = rows
            .iter()
            .fold(0usize, |total, len| total.saturating_add(*len));
        if total != m {
            return Err(invalid(format_args!(
                "the groups have {total} rows, but A has {m}"
            )));
        }
        if [self.a.batch(), c.batch(), d.batch()]
            .iter()
            .any(|batch| batch.count() != 1)
        {
            return Err(invalid("in a grouped product, only B is a batch"));
        }
        let (groups, members) = (rows.len(), self.b.batch().count());
        if groups != members {
            return Err(invalid(format_args!(
                "there are {groups} groups, but B is a batch of {members}"
            )));
        }
        if self.alpha_vector.is_some()
            || self.has_scale_vectors
            || self.saved.is_some()
            || self.gradient_at.is_some()
            || self.amax.is_some()
            || self.sums.is_some()
            || self.bias.is_some_and(|bias| bias.needs != Order::RowMajor)
        {
            return Err(unsupported(
                "a grouped product takes only factors, scales of one number, a bias for each column and an activation",
            ));
        }
        if let Some(bias) = self.bias {
            crate::Error::ensure_len(
                "matmul",
                "the bias of all groups",
                bias.len,
                n.saturating_mul(groups),
            )?;
        }
        Ok(match self.b.batch() {
            Batch::Strided { stride, .. } => stride,
            _ => 0,
        })
    }
}
