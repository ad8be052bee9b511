//! Divides a device into sub-devices.

use cl_raw::values::{DeviceAffinityDomain, DevicePartitionProperty as Scheme};

use crate::discovery::device::Device;
use crate::foundation::call::list_handles;
use crate::foundation::error::{Error, Result};
use crate::foundation::handle::Owned;

impl Device {
    /// Divides the device into as many sub-devices of `units` compute units each as will fit.
    ///
    /// # Errors
    ///
    /// Returns [`InvalidInput`](crate::ErrorKind::InvalidInput) if `units` is zero or more than the
    /// device has, or [`Unsupported`](crate::ErrorKind::Unsupported) if the device cannot be
    /// divided in this way.
    #[doc(alias = "clCreateSubDevices")]
    #[inline]
    pub fn partition_equally(&self, units: u32) -> Result<Vec<Self>> {
        self.check_units(&[units])?;
        self.partition(Scheme::EQUALLY, &[units as isize])
    }

    /// Creates one sub-device for each entry of `counts`, with that many compute units.
    ///
    /// # Errors
    ///
    /// Returns [`InvalidInput`](crate::ErrorKind::InvalidInput) if `counts` is empty, contains a
    /// zero, or adds up to more than the device has. Returns
    /// [`Unsupported`](crate::ErrorKind::Unsupported) if the device cannot be divided in this way.
    #[inline]
    pub fn partition_by_counts(&self, counts: &[u32]) -> Result<Vec<Self>> {
        self.check_units(counts)?;
        let counts = counts.iter().map(|&count| count as isize);
        let list: Vec<_> = counts.chain([cl_raw::CL_DEVICE_PARTITION_BY_COUNTS_LIST_END]).collect();
        self.partition(Scheme::BY_COUNTS, &list)
    }

    /// Creates one sub-device for each group of compute units that share a cache or a NUMA node.
    ///
    /// # Errors
    ///
    /// Returns [`Unsupported`](crate::ErrorKind::Unsupported) if the device cannot be divided by
    /// affinity, or [`Call`](crate::ErrorKind::Call) if the driver refuses this `domain`.
    #[inline]
    pub fn partition_by_affinity(&self, domain: DeviceAffinityDomain) -> Result<Vec<Self>> {
        self.partition(Scheme::BY_AFFINITY_DOMAIN, &[domain.raw() as isize])
    }

    /// Creates a sub-device that leaves at least one core free for the rest of the program.
    ///
    /// The sub-device has at most `most` cores, but always at least one. If the device has only one
    /// core, the device itself is returned.
    ///
    /// # Errors
    ///
    /// Returns [`Unsupported`](crate::ErrorKind::Unsupported) if the device has several compute
    /// units and cannot be divided, like most GPUs.
    #[inline]
    pub fn all_cores_but_one(&self, most: u32) -> Result<Self> {
        let cores = self.max_compute_units()?;
        if cores <= 1 {
            return Ok(self.clone());
        }
        let units = most.clamp(1, cores - 1);
        let parts = match self.partition_properties() {
            Ok(schemes) if !schemes.contains(&Scheme::BY_COUNTS) => self.partition_equally(units),
            _ => self.partition_by_counts(&[units]),
        };
        parts?
            .into_iter()
            .next()
            .ok_or_else(|| Error::invalid_input(format!("{self} made no sub-device")))
    }

    /// Refuses counts that a driver may mishandle: drivers divide by them, and a zero would end the
    /// list early.
    #[inline]
    fn check_units(&self, counts: &[u32]) -> Result<()> {
        let cores = self.max_compute_units()?;
        let total: u64 = counts.iter().map(|&count| u64::from(count)).sum();
        if counts.is_empty() || counts.contains(&0) {
            return Err(Error::invalid_input(format!(
                "a sub-device needs at least one compute unit, not {counts:?}"
            )));
        } else if total > cores.into() {
            return Err(Error::invalid_input(format!(
                "{total} compute units were asked of {self}, which has {cores}"
            )));
        }
        Ok(())
    }

    #[inline]
    fn partition(&self, scheme: Scheme, values: &[isize]) -> Result<Vec<Self>> {
        let mut schemes = self.optional(Self::partition_properties)?;
        schemes.retain(|scheme| scheme.raw() != 0);
        let feature = if schemes.is_empty() { "sub-devices" } else { "this way to be divided" };
        self.require(schemes.contains(&scheme), feature, &scheme.to_string())?;
        let properties = [&[scheme.raw()], values, &[0]].concat();
        let core = self.platform().core();
        // SAFETY: the list ends with zero, and `list_handles` gives an array with the room it says.
        let handles = list_handles("clCreateSubDevices", |room, array, count| unsafe {
            core.clCreateSubDevices(self.as_raw(), properties.as_ptr(), room, array, count)
        });
        let parts = handles.map_err(|error| error.about(self))?.into_iter().map(|raw| {
            // SAFETY: `raw` is a new reference to a sub-device of this device.
            unsafe {
                Self::new(self.platform(), raw, Some(Owned::new(core, raw)), Some(self.clone()))
            }
        });
        Ok(parts.collect())
    }
}
