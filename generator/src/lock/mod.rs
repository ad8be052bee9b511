//! `api.lock`: what has been published, so that no run takes it away unnoticed.

mod breaks;
mod file;
mod retire;
mod surface;

use anyhow::Result;

pub(crate) use file::{read, text};
pub(crate) use surface::surface;

use crate::build::Omissions;
use crate::config::Config;
use crate::model::{Api, Destination};

/// `api` with everything `published` that it lacks, retired. Fails if something published would
/// change, and no rule accepts that.
pub(crate) fn enforce(
    mut published: Api,
    mut api: Api,
    omissions: &Omissions,
    config: &Config,
    destination: &Destination,
) -> Result<Api> {
    retire::release_settled(&mut published, &api, config);
    retire::keep_published(&published, &mut api, omissions);
    if destination.crate_name().is_some() {
        retire::keep_taken_over(&published, &mut api);
    }
    breaks::refuse_unaccepted(&published, &api, config, destination)?;
    Ok(api)
}

/// Where the lock is under the root.
pub(crate) fn path(destination: &Destination) -> &'static str {
    match destination {
        Destination::Checkout => "generator/api.lock",
        Destination::Crate { .. } => "api.lock",
    }
}
