//! One set of headers, read under one config and one lock.

use anyhow::{Result, ensure};
use cl_headers::Headers;

use crate::build::{self, Built};
use crate::config::Config;
use crate::lock;
use crate::model::targets::position;
use crate::model::{Api, Models, Targets};
use crate::parse::vendor::{self, Additions, Khronos};
use crate::parse::{self, Declarations, Outline};
use crate::workspace::{Job, sources};

pub(crate) struct Analysis {
    pub(crate) job: Job,
    /// One for each group of targets that the headers or the lock tell apart. Most have one in all.
    pub(crate) target_groups: Vec<TargetGroup>,
    /// For a vendor's crate, the model of `cl-raw`.
    pub(crate) cl_raw: Option<Api>,
    khronos: (Declarations, Outline),
    pub(crate) additions: Option<Additions>,
}

pub(crate) struct TargetGroup {
    pub(crate) targets: Targets,
    /// What the headers have, under C's names.
    pub(crate) api: Api,
    /// What the lock has.
    pub(crate) published: Option<Api>,
    /// Its model is `api`, and the published types that it may still use.
    pub(crate) built: Built,
}

impl Analysis {
    pub(crate) fn new(job: Job, headers: &Headers) -> Result<Self> {
        let sources = sources(headers);
        // What a vendor's crate takes from cl-raw does not depend on the vendor's config.
        let built_in = job.destination.crate_name().map(|_| Config::built_in()).transpose()?;
        let (declarations, outline) =
            parse::parse(&sources, built_in.as_ref().unwrap_or(&job.config))?;
        let is_empty = declarations.functions.is_empty() && declarations.constants.is_empty();
        let core = headers.folder().join("cl.h");
        ensure!(!is_empty, "{}:1: the header declares no function and no constant", core.display());

        let base = built_in
            .as_ref()
            .map(|config| build::build(&declarations, &outline, config, None, None))
            .transpose()?;
        let cl_raw = base
            .iter()
            .zip(&built_in)
            .map(|(base, config)| build::renamed(&base.api, config, false, None))
            .next()
            .transpose()?;
        let lock_path = job.root.as_ref().map(|root| root.join(lock::path(&job.destination)));
        let locked = lock_path
            .map(|path| lock::read(&path, cl_raw.as_ref()))
            .transpose()?
            .flatten()
            .unwrap_or_default();
        let published_types =
            locked.iter().flat_map(|(_, api)| api.types.keys().cloned()).collect();
        let khronos = Khronos {
            sources: &sources,
            declarations: &declarations,
            outline: &outline,
            published_types,
        };
        let additions =
            base.as_ref().map(|_| vendor::parse(&job.vendor, &khronos, &job.config)).transpose()?;
        let added = additions.as_ref().map_or(&[][..], |additions| &additions.declarations);

        let mut target_groups = Vec::new();
        for targets in Targets::grouped_by(|target| {
            (position(added, target.only()), position(&locked, target.only()))
        }) {
            let published = position(&locked, targets).map(|at| locked[at].1.clone());
            let build = |declarations, outline, khronos| {
                build::build(declarations, outline, &job.config, published.as_ref(), khronos)
            };
            let built = match (&base, &additions, position(added, targets)) {
                (Some(base), Some(additions), Some(at)) => {
                    let khronos = Built { api: base.api.clone(), ..Built::default() };
                    build(&added[at].1, &additions.outline, Some(khronos))?
                }
                _ => build(&declarations, &outline, None)?,
            };
            target_groups.push(TargetGroup {
                targets,
                api: built.api.as_in_headers(),
                published,
                built,
            });
        }
        Ok(Self { job, target_groups, cl_raw, khronos: (declarations, outline), additions })
    }

    /// What the headers have, for each group of targets.
    pub(crate) fn in_headers(&self) -> Models {
        self.target_groups.iter().map(|group| (group.targets, group.api.clone())).collect()
    }

    /// What the headers had when the lock was written, if there is one.
    pub(crate) fn in_lock(&self) -> Option<Models> {
        self.target_groups
            .iter()
            .map(|group| Some((group.targets, group.published.as_ref()?.as_in_headers())))
            .collect()
    }

    /// What the parser has found: in Khronos' headers, then in the vendor's.
    pub(crate) fn parsed(&self) -> Vec<(&Declarations, &Outline)> {
        let vendors = self.additions.iter().flat_map(|additions| {
            additions.declarations.iter().map(|(_, found)| (found, &additions.outline))
        });
        [(&self.khronos.0, &self.khronos.1)].into_iter().chain(vendors).collect()
    }

    /// What the rules make of the headers, whatever has been published.
    pub(crate) fn renamed(&self, group: &TargetGroup) -> Result<Api> {
        build::renamed(
            &group.built.api,
            &self.job.config,
            self.cl_raw.is_some(),
            group.published.as_ref(),
        )
    }

    /// What to emit: that, with everything published kept.
    pub(crate) fn to_publish(&self, group: &TargetGroup) -> Result<Api> {
        let (api, Job { config, destination, .. }) = (self.renamed(group)?, &self.job);
        let Some(published) = group.published.clone() else { return Ok(api) };
        lock::enforce(published, api, &group.built.omissions, config, destination)
    }
}
