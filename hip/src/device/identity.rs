//! The names that a GPU keeps across processes and tools, unlike its number.

use std::ffi::{CString, c_char};
use std::fmt;
use std::str::FromStr;

use crate::text::text_of;
use crate::{Device, Error, ErrorKind, Result};

/// A place on the PCI bus, written `0000:c1:00.0`. AMD SMI and `lspci` know a GPU by it too.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct PciAddress {
    /// The segment.
    pub domain: u32,
    /// The bus.
    pub bus: u8,
    /// The device on the bus, below 32.
    pub device: u8,
    /// The function of the device, below 8.
    pub function: u8,
}

impl FromStr for PciAddress {
    type Err = Error;

    /// The domain may be left out, as `lspci` does.
    fn from_str(text: &str) -> Result<Self> {
        let parse = || {
            let (rest, function) = text.rsplit_once('.')?;
            let (rest, device) = rest.rsplit_once(':')?;
            let (domain, bus) = rest.split_once(':').unwrap_or(("0", rest));
            let byte = |digits, most| u8::from_str_radix(digits, 16).ok().filter(|&n| n <= most);
            Some(Self {
                domain: u32::from_str_radix(domain, 16).ok()?,
                bus: byte(bus, 255)?,
                device: byte(device, 31)?,
                function: byte(function, 7)?,
            })
        };
        parse().ok_or_else(|| {
            Error::invalid(
                "parse",
                format_args!("{text:?} is not a PCI address like 0000:c1:00.0"),
            )
        })
    }
}

impl fmt::Display for PciAddress {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self {
            domain,
            bus,
            device,
            function,
        } = self;
        write!(f, "{domain:04x}:{bus:02x}:{device:02x}.{function:x}")
    }
}

/// A GPU's serial identity. It shows as `GPU-` and 16 digits, which `ROCR_VISIBLE_DEVICES` takes.
///
/// A GPU with no serial number, such as an APU, shows as `GPU-XX`, as it does in `rocminfo`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Uuid(pub [u8; 16]);

impl fmt::Display for Uuid {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        // On Linux the bytes are the digits themselves, as text.
        match str::from_utf8(&self.0) {
            Ok(digits) if self.0.iter().all(u8::is_ascii_hexdigit) => write!(f, "GPU-{digits}"),
            Ok(text) if text.trim_end_matches('\0') == "XX" => f.write_str("GPU-XX"),
            _ => write!(f, "GPU-{:032x}", u128::from_be_bytes(self.0)),
        }
    }
}

impl Device {
    /// The product's name, such as "AMD Instinct MI210". A simulated GPU's starts with "Simulated".
    #[doc(alias = "hipDeviceGetName")]
    pub fn name(self) -> Result<String> {
        let mut name: [c_char; 256] = [0; _];
        // SAFETY: HIP writes no more than the length that it is given.
        unsafe {
            call!(hipDeviceGetName(
                name.as_mut_ptr(),
                name.len() as _,
                self.as_raw()
            ))?
        };
        Ok(text_of(&name))
    }

    /// Whether this is the simulator's GPU.
    pub fn is_simulated(self) -> Result<bool> {
        Ok(self.name()?.starts_with("Simulated"))
    }

    /// Its place on the PCI bus.
    #[doc(alias = "hipDeviceGetPCIBusId")]
    pub fn pci_address(self) -> Result<PciAddress> {
        let mut text: [c_char; 32] = [0; _];
        // SAFETY: HIP writes no more than the length that it is given.
        unsafe {
            call!(hipDeviceGetPCIBusId(
                text.as_mut_ptr(),
                text.len() as _,
                self.as_raw()
            ))?
        };
        text_of(&text).parse()
    }

    /// The GPU at this place on the PCI bus.
    ///
    /// # Errors
    ///
    /// [`ErrorKind::NoDevice`] if there is none, or it is hidden from this process.
    #[doc(alias = "hipDeviceGetByPCIBusId")]
    pub fn at_pci_address(address: PciAddress) -> Result<Self> {
        let text = CString::new(address.to_string()).unwrap_or_default();
        // SAFETY: the text ends in a NUL, and HIP writes one integer.
        match unsafe { fetch!(hipDeviceGetByPCIBusId(out, text.as_ptr())) } {
            Err(error) if error.kind() == ErrorKind::InvalidArgument => {
                let reason = format_args!("HIP sees no GPU at {address}");
                Err(Error::refused(
                    "at_pci_address",
                    ErrorKind::NoDevice,
                    reason,
                ))
            }
            found => Self::from_raw(found?),
        }
    }

    /// Its serial identity.
    #[doc(alias = "hipDeviceGetUuid")]
    pub fn uuid(self) -> Result<Uuid> {
        // SAFETY: HIP writes one UUID.
        let uuid = unsafe { fetch!(hipDeviceGetUuid(out, self.as_raw()))? };
        Ok(Uuid(bytemuck::cast(uuid.bytes)))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_pci_address_is_read_as_tools_write_it() {
        for (text, shown) in [
            ("0000:C1:00.0", "0000:c1:00.0"),
            ("3:1f.7", "0000:03:1f.7"),
            ("10000:01:00.0", "10000:01:00.0"),
        ] {
            assert_eq!(text.parse::<PciAddress>().unwrap().to_string(), shown);
        }
        for text in ["", "c1:00", "0:0:20.0", "0:0:0.8", "0:100:0.0", "0:0:0:0.0"] {
            assert!(text.parse::<PciAddress>().is_err(), "{text}");
        }
    }
}
