//! The baseboard, tray and fabric around the GPUs of a rack-scale system.

use amdsmi_sys::amdsmi_npm_status_t as Status;

use crate::ffi::{Out, known, required};
use crate::smi::Handle;
use crate::{Gpu, Result, Smi};

readings! {
    /// The power management of a whole node.
    struct NodePower {
        /// Whether it is on.
        enabled: bool,
        /// The limit for all of the node's GPUs.
        limit_watts: Option<u64>,
    }

    /// A GPU's place in a UALink fabric.
    struct Fabric {
        /// Its id there.
        accelerator_id: Option<u32>,
        /// Its share of the bandwidth.
        megabits_per_second: Option<u32>,
        /// The fabric's latency.
        latency_ns: Option<u32>,
        /// The number of GPUs in its physical pod.
        pod_size: Option<u32>,
        /// The id of its virtual pod.
        virtual_pod_id: Option<u32>,
        /// The number of GPUs in that.
        virtual_pod_size: Option<u32>,
    }
}

/// A baseboard with its GPUs.
#[derive(Clone, Debug)]
pub struct Node {
    smi: Smi,
    handle: Handle,
}

impl Node {
    /// Its power management.
    #[doc(alias = "amdsmi_get_npm_info")]
    pub fn power(&self) -> Result<NodePower> {
        let mut out = Out::new(1);
        // SAFETY: the handle is live, and the function writes one struct of numbers.
        let raw = unsafe {
            call!(
                self.smi,
                V26,
                amdsmi_get_npm_info(self.handle.raw(), out.pointer())
            )?;
            out.values(1)[0]
        };
        Ok(NodePower {
            enabled: raw.status == Status::AMDSMI_NPM_STATUS_ENABLED,
            limit_watts: known(raw.limit),
        })
    }
}

impl Gpu {
    /// The node, which only the GPU in its first OAM slot knows.
    #[doc(alias = "amdsmi_get_node_handle")]
    pub fn node(&self) -> Result<Node> {
        let handle = Handle::new(get!(self, V26, amdsmi_get_node_handle)?);
        Ok(Node {
            smi: self.smi().clone(),
            handle,
        })
    }

    /// Its place in a UALink fabric.
    #[doc(alias = "amdsmi_get_gpu_fabric_info")]
    pub fn fabric(&self) -> Result<Fabric> {
        let raw = get!(self, V26, amdsmi_get_gpu_fabric_info)?;
        // SAFETY: the union has one member, of plain numbers.
        let raw = unsafe { raw.fabric_info.v1 };
        required("fabric", known(raw.accelerator_id).or(known(raw.ppod_size)))?;
        Ok(Fabric {
            accelerator_id: known(raw.accelerator_id),
            megabits_per_second: known(raw.bandwidth),
            latency_ns: known(raw.latency),
            pod_size: known(raw.ppod_size),
            virtual_pod_id: known(raw.vpod_id),
            virtual_pod_size: known(raw.vpod_size),
        })
    }
}

impl Smi {
    /// The most GPUs that this machine's compute tray holds.
    #[doc(alias = "amdsmi_get_tray_info")]
    pub fn gpus_per_tray(&self) -> Result<u32> {
        let (mut out, whole_machine) = (Out::new(1), std::ptr::null_mut());
        // SAFETY: the function takes no handle yet, and writes one struct of numbers.
        let raw = unsafe {
            call!(
                self,
                V27,
                amdsmi_get_tray_info(whole_machine, out.pointer())
            )?;
            out.values(1)[0]
        };
        required("tray", known(raw.max_acc_per_tray))
    }
}
