//! The key of a cache entry, which is a digest of everything that decides the result of a build.

use std::{env, fmt};

use sha2::{Digest, Sha256};

use crate::discovery::context::Context;
use crate::foundation::error::Result;
use crate::objects::program::{BuildOptions, includes, variant_option};

/// The version of the key's computation, which is independent of the entry's format.
const FORMAT: &[u8; 8] = b"cl-safe1";

/// Drivers add the values of these environment variables to a build's options.
const ADDED_OPTIONS: [&str; 4] = [
    "POCL_EXTRA_BUILD_FLAGS",
    "OCLGRIND_BUILD_OPTIONS",
    "AMD_OCL_BUILD_OPTIONS",
    "AMD_OCL_BUILD_OPTIONS_APPEND",
];
/// This environment variable sets the processor that Intel's runtime builds for.
const TARGET: &str = "CL_CONFIG_CPU_TARGET_ARCH";

#[derive(PartialEq, Eq)]
pub(super) struct Key(pub(super) [u8; 32]);

impl Key {
    /// Computes the key, or returns the reason why the build's inputs cannot all be known.
    pub(super) fn of(context: &Context, text: &str, options: &BuildOptions) -> Result<Self> {
        let mut digest = Sha256::new();
        let mut add = |part: &[u8]| {
            digest.update((part.len() as u64).to_le_bytes());
            digest.update(part);
        };
        [FORMAT, text.as_bytes(), options.checked(context)?.as_bytes()]
            .into_iter()
            .for_each(&mut add);
        for name in ADDED_OPTIONS.into_iter().chain([TARGET]) {
            add(env::var_os(name).unwrap_or_default().as_encoded_bytes());
        }
        let platform = context.platform();
        let mut facts = vec![platform.name()?, platform.version()?, variant_option(context)];
        for device in context.devices() {
            facts.extend([
                device.name()?,
                device.vendor()?,
                device.version()?,
                device.driver_version()?,
            ]);
            facts.push(device.extensions()?);
        }
        facts.iter().for_each(|fact| add(fact.as_bytes()));
        let added = ADDED_OPTIONS.into_iter().filter_map(env::var_os);
        let options = added.fold(options.clone(), |all, extra| all.raw(&extra.to_string_lossy()));
        includes::visit(text, &options, &mut |content| {
            add(&[u8::from(content.is_some())]);
            add(content.unwrap_or_default());
        })?;
        Ok(Self(digest.finalize().into()))
    }
}

impl fmt::Display for Key {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&hex::encode(self.0))
    }
}
