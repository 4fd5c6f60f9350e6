//! Tables of probabilities on the GPU.

use std::ptr;
use std::sync::{Mutex, PoisonError};

use hip::{Device, Grid, Kernel, Op, Resource, SliceMut, Stream};
use rocm_loader::Library;
use rocrand_sys::rocrand_discrete_distribution;

use crate::distributions::check_poisson_mean;
use crate::error::refuse_set_up_in_capture;
use crate::{Error, Result};

/// A distribution over consecutive integers, for [`Generator::discrete`](crate::Generator::discrete)
/// or for `rocrand_discrete` in a kernel of your own. Clones share one table.
#[derive(Clone, Debug)]
#[doc(alias = "rocrand_discrete_distribution")]
pub struct Discrete(Resource<Table>);

#[derive(Debug)]
struct Table(rocrand_discrete_distribution);

// SAFETY: it is the address of device memory that nothing changes.
unsafe impl Send for Table {}
// SAFETY: as for `Send`.
unsafe impl Sync for Table {}

impl Drop for Table {
    fn drop(&mut self) {
        // SAFETY: we own the table, and its `Resource` has waited for its work.
        let _ = unsafe { call!(rocrand_destroy_discrete_distribution(self.0)) };
    }
}

impl Discrete {
    /// The distribution in which the chance of `first + i` is in proportion to `weights[i]`.
    ///
    /// # Errors
    ///
    /// If a weight is negative, their sum is not positive and finite, or a value is past `u32`.
    #[doc(alias = "rocrand_create_discrete_distribution")]
    pub fn new(device: Device, weights: &[f64], first: u32) -> Result<Self> {
        let (name, len, sum) = ("Discrete::new", weights.len(), weights.iter().sum::<f64>());
        if let Some(index) = weights.iter().position(|&weight| weight < 0.0) {
            return Err(Error::invalid(
                name,
                format_args!("weight {index} is {}", weights[index]),
            ));
        }
        if !(sum > 0.0 && sum.is_finite()) {
            return Err(Error::invalid(
                name,
                format_args!("the {len} weights add up to {}", sum.abs()),
            ));
        }
        let fits = |size: &u32| first.checked_add(size - 1).is_some();
        let Some(size) = u32::try_from(len).ok().filter(fits) else {
            return Err(Error::invalid(
                name,
                format_args!("{len} values from {first} on are past 32 bits"),
            ));
        };
        Self::create(name, device, |table| {
            // SAFETY: rocRAND reads `size` weights, and writes one address.
            unsafe {
                call!(rocrand_create_discrete_distribution(
                    weights.as_ptr(),
                    size,
                    first,
                    table
                ))
            }
        })
    }

    /// The Poisson distribution with this mean, without the values whose chance is below 1e-12.
    #[doc(alias = "rocrand_create_poisson_distribution")]
    pub fn poisson(device: Device, mean: f64) -> Result<Self> {
        check_poisson_mean("Discrete::poisson", mean)?;
        Self::create("Discrete::poisson", device, |table| {
            // SAFETY: the mean is in range, and rocRAND writes one address.
            unsafe { call!(rocrand_create_poisson_distribution(mean, table)) }
        })
    }

    fn create(
        operation: &'static str,
        device: Device,
        create: impl Fn(&mut rocrand_discrete_distribution) -> Result<()>,
    ) -> Result<Self> {
        hip::load_library(Library::Rocrand)?;
        refuse_set_up_in_capture(operation, true)?;
        let mut table = ptr::null_mut();
        device.with_current(|| {
            device.retry_after_trim(Error::is_out_of_memory, || create(&mut table))
        })?;
        Ok(Self(Resource::new(device, Table(table))))
    }

    /// The GPU that holds it.
    pub fn device(&self) -> Device {
        self.0.device()
    }

    /// Its address on the GPU, for a kernel that is queued in this operation and only reads it.
    pub fn read_in<'env>(&'env self, op: &mut Op<'env>) -> Result<rocrand_discrete_distribution> {
        Ok(op.keep(&self.0)?.0)
    }

    /// Does all that may fail before any bits are drawn.
    pub(crate) fn sampler<'a>(&'a self, stream: &'a Stream) -> Result<Sampler<'a>> {
        stream.submit(|op| self.read_in(op))?;
        Ok(Sampler {
            distribution: self,
            stream,
            kernel: kernel_for(self.device())?,
        })
    }
}

pub(crate) struct Sampler<'a> {
    distribution: &'a Discrete,
    stream: &'a Stream,
    kernel: Kernel,
}

impl Sampler<'_> {
    /// Replaces random bits by samples.
    pub(crate) fn map(self, mut values: SliceMut<'_, u32>) -> Result<()> {
        let len = values.len();
        if len == 0 {
            return Ok(());
        }
        self.stream.submit(|op| {
            let table = self.distribution.read_in(op)?;
            let mut launch = self.kernel.on(self.stream);
            launch.raw_arg(table).arg(&mut values).arg(len);
            // SAFETY: the kernel changes `len` values, and reads within a table that is not empty.
            Ok(unsafe { launch.launch(Grid::for_elements(len)) }?)
        })
    }
}

fn kernel_for(device: Device) -> Result<Kernel> {
    static KERNELS: Mutex<Vec<Kernel>> = Mutex::new(Vec::new());
    let mut kernels = KERNELS.lock().unwrap_or_else(PoisonError::into_inner);
    if let Some(kernel) = kernels.iter().find(|kernel| kernel.device() == device) {
        return Ok(kernel.clone());
    }
    let kernel = device
        .compile(include_str!("discrete.hip"))?
        .kernel("map_bits")?;
    kernels.push(kernel.clone());
    Ok(kernel)
}
