//! A matrix that has no result, and why.

use std::fmt;

use hip::{Diagnosis, ErrorKind};

/// A matrix for which a routine has no result.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Failure {
    /// The name of the routine.
    pub routine: &'static str,
    /// The matrix's place in the batch, or zero.
    pub member: usize,
    /// What is wrong with it.
    pub cause: FailureCause,
}

/// Why a matrix has no result. Indices count from zero.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum FailureCause {
    /// A triangular factor has an exact zero on its diagonal. A matrix that is only close to
    /// singular is not found out.
    Singular {
        /// The first such place.
        index: usize,
    },
    /// A leading block is not positive definite. In a generalised eigenproblem it is one of B.
    NotPositiveDefinite {
        /// The last row of the smallest such block.
        index: usize,
    },
    /// The triangular factor of a least-squares problem has an exact zero on its diagonal.
    RankDeficient {
        /// The first such place.
        index: usize,
    },
    /// An iteration reached its limit, or the matrix holds a number that is not finite.
    NotConverged,
    /// More values lie in an [interval](crate::Subset::Interval) than there is room for.
    NoRoom {
        /// How many lie in it.
        count: usize,
    },
}

impl Failure {
    pub(crate) fn kind(&self) -> ErrorKind {
        ErrorKind::Other
    }

    pub(crate) fn diagnosis(&self) -> Option<Diagnosis> {
        None
    }
}

impl fmt::Display for Failure {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}: matrix {} ", self.routine, self.member)?;
        match self.cause {
            FailureCause::Singular { index } => write!(f, "is singular: pivot {index} is zero"),
            FailureCause::NotPositiveDefinite { index } => {
                write!(f, "is not positive definite, from row {index} on")
            }
            FailureCause::RankDeficient { index } => {
                write!(f, "lacks full rank: pivot {index} is zero")
            }
            FailureCause::NotConverged => f.write_str("did not converge"),
            FailureCause::NoRoom { count } => {
                write!(f, "has {count} values in the interval, and no room for all")
            }
        }
    }
}

impl std::error::Error for Failure {}
