//! Rules, and the names that they apply to.

use anyhow::{Result, bail};
use wildmatch::WildMatch;

use super::{Located, Location, format};
use crate::model::is_identifier;

#[derive(Debug)]
pub(crate) struct Rule {
    pub(crate) at: Location,
    /// C names, in which `*` stands for anything.
    pub(crate) names: Vec<Located<WildMatch>>,
    /// Words in the comment above a run of constants.
    pub(crate) headings: Vec<Located<String>>,
    pub(crate) says: format::Rule,
}

impl Rule {
    pub(super) fn new(
        at: Location,
        mut says: format::Rule,
        locate: impl Fn(usize) -> Location,
    ) -> Result<Self> {
        let names: Vec<_> = (says.names.drain(..))
            .map(|name| Located {
                at: locate(name.span().start),
                value: WildMatch::new(name.get_ref()),
            })
            .collect();
        let headings: Vec<_> = (says.headings.drain(..))
            .map(|text| Located { at: locate(text.span().start), value: words(text.get_ref()) })
            .collect();
        let actions = says.actions().len();
        if names.is_empty() && headings.is_empty() {
            bail!("{at}: the rule has neither `names` nor `headings`");
        } else if actions == 0 {
            bail!(
                "{at}: the rule does nothing: give it `skip`, `type`, `rename` or another action"
            );
        } else if !headings.is_empty() && (actions > 1 || says.retype.is_none()) {
            bail!("{at}: a rule with `headings` can only set `type`");
        } else if let Some(name) = says.rename.as_ref().filter(|name| !is_identifier(name)) {
            bail!("{at}: {name:?} cannot name an item");
        } else if says.reason.trim().is_empty() {
            bail!("{at}: the rule's `reason` is empty");
        }
        Ok(Self { at, names, headings, says })
    }

    pub(crate) fn applies_to(&self, name: &str) -> bool {
        self.names.iter().any(|pattern| pattern.value.matches(name))
    }

    /// `heading` has been through [`words`].
    pub(crate) fn applies_under(&self, heading: &str) -> bool {
        self.headings.iter().any(|text| heading.contains(&text.value))
    }
}

/// The words of a comment in lower case, each with a space on both sides.
pub(crate) fn words(comment: &str) -> String {
    let words = comment.split(|c: char| !c.is_alphanumeric() && c != '_');
    let words: Vec<_> = words.filter(|word| !word.is_empty()).collect();
    format!(" {} ", words.join(" ").to_lowercase())
}
