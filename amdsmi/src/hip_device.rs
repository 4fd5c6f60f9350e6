//! How a GPU and a HIP device find each other: by PCI address, since their orders differ.

use crate::{Gpu, PciAddress, Result, Smi};

impl From<hip::PciAddress> for PciAddress {
    fn from(
        hip::PciAddress {
            domain,
            bus,
            device,
            function,
        }: hip::PciAddress,
    ) -> Self {
        Self {
            domain,
            bus,
            device,
            function,
        }
    }
}

impl From<PciAddress> for hip::PciAddress {
    fn from(
        PciAddress {
            domain,
            bus,
            device,
            function,
        }: PciAddress,
    ) -> Self {
        Self {
            domain,
            bus,
            device,
            function,
        }
    }
}

impl Smi {
    /// The GPU that a HIP device is.
    pub fn gpu_of(&self, device: hip::Device) -> Result<Gpu> {
        self.gpu_at(device.pci_address()?.into())
    }
}

impl Gpu {
    /// HIP's device for this GPU, or `None` if it is hidden, as by `HIP_VISIBLE_DEVICES`.
    pub fn hip_device(&self) -> Result<Option<hip::Device>> {
        match hip::Device::at_pci_address(self.pci_address()?.into()) {
            Err(error) if error.kind() == hip::ErrorKind::NoDevice => Ok(None),
            found => Ok(Some(found?)),
        }
    }
}
