//! `api.lock`: what has been published, so that no run takes it away unnoticed.

mod breaks;
mod file;
mod retire;
mod surface;

use anyhow::Result;

pub(crate) use file::{PATH, read, text};
pub(crate) use surface::surface;

use crate::build::Omissions;
use crate::config::Config;
use crate::model::Api;

/// `api` with everything `published` that it lacks, retired. Fails if something published would
/// change, and no rule accepts that.
pub(crate) fn honour(
    published: &Api,
    mut api: Api,
    omissions: &Omissions,
    config: &Config,
) -> Result<Api> {
    retire::keep_published(published, &mut api, omissions);
    retire::keep_roles(published, &mut api, config);
    breaks::refuse_unaccepted(published, &api, config)?;
    Ok(api)
}
