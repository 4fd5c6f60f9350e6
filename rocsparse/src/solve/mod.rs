//! Banded and triangular solves, and the incomplete factorisations that lead to the latter.

mod analysis;
mod banded;
mod boost;
mod calls;
mod diagonal;
mod factor;
mod factor_calls;
mod iteration;
mod pivot;
mod refactor;
mod triangular;
mod wide_calls;

pub use banded::Pivoting;
pub use boost::Boost;
pub use factor::{BlockPreconditioner, Preconditioner};
pub(crate) use factor_calls::{Factoriser, Method, factorise};
pub(crate) use pivot::{Rows, ensure_launchable};
use rocsparse_sys::{rocsparse_analysis_policy, rocsparse_solve_policy};
pub use triangular::TriangularSolver;

const AFRESH: rocsparse_analysis_policy =
    rocsparse_analysis_policy::rocsparse_analysis_policy_force;
const AUTO: rocsparse_solve_policy = rocsparse_solve_policy::rocsparse_solve_policy_auto;
