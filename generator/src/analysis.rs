//! One set of headers, read under one config and one lock.

use anyhow::{Result, ensure};
use cl_headers::Headers;

use crate::build::{self, Omissions};
use crate::config::Config;
use crate::lock;
use crate::model::Api;
use crate::parse::{self, Declarations, Outline};
use crate::workspace::Workspace;

pub(crate) struct Analysis {
    /// What these headers have, under C's names.
    pub(crate) api: Api,
    /// What the lock has.
    pub(crate) published: Option<Api>,
    pub(crate) omissions: Omissions,
    pub(crate) config: Config,
    pub(crate) outline: Outline,
    pub(crate) declarations: Declarations,
    /// `api`, and the published types that it may still use.
    built: Api,
}

impl Analysis {
    /// Reads `headers` to generate from them, under the lock of the root, if there is one.
    pub(crate) fn new(workspace: &Workspace, headers: &Headers) -> Result<Self> {
        let published = workspace.root().ok().map(|root| lock::read(&root)).transpose()?.flatten();
        Self::read(workspace, headers, workspace.config()?, published)
    }

    /// Reads `headers` only to compare them with others.
    pub(crate) fn for_comparison(workspace: &Workspace, headers: &Headers) -> Result<Api> {
        Ok(Self::read(workspace, headers, workspace.config()?.for_comparison(), None)?.api)
    }

    fn read(
        workspace: &Workspace,
        headers: &Headers,
        config: Config,
        published: Option<Api>,
    ) -> Result<Self> {
        let (declarations, outline) = parse::parse(&workspace.sources(headers)?, &config)?;
        let (built, omissions) =
            build::build(&declarations, &outline, &config, published.as_ref())?;
        let is_empty = built.functions.is_empty() && built.constants.is_empty();
        let core = headers.folder().join("cl.h");
        ensure!(!is_empty, "{}:1: the header declares no function and no constant", core.display());
        Ok(Self {
            api: built.as_in_headers(),
            published,
            omissions,
            config,
            outline,
            declarations,
            built,
        })
    }

    /// What the rules make of the headers, whatever has been published.
    pub(crate) fn renamed(&self) -> Result<Api> {
        build::renamed(&self.built, &self.config)
    }

    /// What to emit: that, with everything published kept.
    pub(crate) fn to_publish(&self) -> Result<Api> {
        match &self.published {
            Some(published) => {
                lock::honour(published, self.renamed()?, &self.omissions, &self.config)
            }
            None => self.renamed(),
        }
    }
}
