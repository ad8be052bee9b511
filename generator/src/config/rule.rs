//! Rules, sorted by kind, and the names that they apply to.

use std::fmt::Display;
use std::rc::Rc;

use anyhow::{Result, anyhow, bail};
use wildmatch::WildMatch;

use super::kinds::{
    AcceptBreak, Extensible, Needs, Omit, ParameterRole, Rename, ResultRole, Retype, SupersededBy,
};
use super::{Located, Location, format};
use crate::model::is_identifier;

/// What the rules of one `[[rule]]` table share: which items they are for, and why.
#[derive(Debug)]
pub(crate) struct Scope {
    pub(crate) at: Location,
    /// C names, in which `*` stands for anything.
    pub(crate) names: Vec<Located<WildMatch>>,
    /// Words in the comment above a run of constants.
    pub(crate) headings: Vec<Located<String>>,
    pub(crate) reason: String,
    /// Whether it may match nothing.
    pub(crate) historical: bool,
}

/// The rules of one kind, in the order that they are written.
#[derive(Debug)]
pub(crate) struct RulesOf<Kind>(Vec<(Rc<Scope>, Kind)>);

#[derive(Debug, Default)]
pub(crate) struct Rules {
    pub(crate) omit: RulesOf<Omit>,
    pub(crate) retype: RulesOf<Retype>,
    pub(crate) needs: RulesOf<Needs>,
    pub(crate) parameter_role: RulesOf<ParameterRole>,
    pub(crate) result_role: RulesOf<ResultRole>,
    pub(crate) rename: RulesOf<Rename>,
    pub(crate) accept_break: RulesOf<AcceptBreak>,
    pub(crate) superseded_by: RulesOf<SupersededBy>,
    pub(crate) extensible: RulesOf<Extensible>,
    /// Each `[[rule]]` table, with the spelling of the rules in it.
    pub(crate) written: Vec<(Rc<Scope>, Vec<String>)>,
}

impl Rules {
    /// Sorts one `[[rule]]` table into its kinds.
    pub(super) fn add(
        &mut self,
        at: Location,
        table: format::Rule,
        locate: impl Fn(usize) -> Location,
    ) -> Result<()> {
        let scope = Rc::new(Scope::new(at, &table, locate)?);
        let at = &scope.at;
        if let Some(name) = table.rename.as_ref().filter(|name| !is_identifier(name)) {
            bail!("{at}: {name:?} cannot name an item");
        }
        let located = |cause| anyhow!("{at}: {cause}");
        let mut roles = table.roles.unwrap_or_default();
        // No parameter can be called `return`.
        let result_role = roles.remove("return").map(|text| ResultRole::new(&text)).transpose();
        let roles = roles.into_iter().map(|(name, text)| ParameterRole::new(name, text));
        let roles = roles.collect::<Result<Vec<_>, _>>().map_err(located)?;
        let omit = table.skip.then_some(Omit::Skip).or(table.by_hand.then_some(Omit::ByHand));
        let only_retypes = usize::from(table.retype.is_some());
        let spellings = [
            self.omit.add(&scope, omit),
            self.extensible.add(&scope, table.extensible.then_some(Extensible)),
            self.retype.add(&scope, table.retype.map(Retype)),
            self.rename.add(&scope, table.rename.map(Rename)),
            self.superseded_by.add(&scope, table.superseded_by.map(SupersededBy)),
            self.parameter_role.add(&scope, roles),
            self.result_role.add(&scope, result_role.map_err(located)?),
            self.needs.add(&scope, table.needs.map(Needs)),
            self.accept_break.add(&scope, table.accept_break),
        ]
        .concat();
        if spellings.is_empty() {
            bail!(
                "{at}: the rule does nothing: give it `skip`, `type`, `rename` or another action"
            );
        } else if !scope.headings.is_empty() && spellings.len() != only_retypes {
            bail!("{at}: a rule with `headings` can only set `type`");
        }
        self.written.push((scope, spellings));
        Ok(())
    }
}

impl<Kind: Display> RulesOf<Kind> {
    /// Returns the spelling of each rule that it adds.
    fn add(&mut self, scope: &Rc<Scope>, rules: impl IntoIterator<Item = Kind>) -> Vec<String> {
        let start = self.0.len();
        self.0.extend(rules.into_iter().map(|rule| (scope.clone(), rule)));
        self.0[start..].iter().map(|(_, rule)| rule.to_string()).collect()
    }

    /// Every rule for `name`.
    pub(crate) fn all(&self, name: &str) -> impl DoubleEndedIterator<Item = (&Scope, &Kind)> {
        let rules = self.0.iter().map(|(scope, rule)| (&**scope, rule));
        rules.filter(move |(scope, _)| scope.applies_to(name))
    }

    /// The rule for `name` that counts, which is the last.
    pub(crate) fn find(&self, name: &str) -> Option<(&Scope, &Kind)> {
        self.all(name).next_back()
    }

    /// The last rule for constants under `heading`, which has been through [`words`].
    pub(crate) fn find_under(&self, heading: &str) -> Option<&Kind> {
        self.0.iter().rfind(|(scope, _)| scope.applies_under(heading)).map(|(_, rule)| rule)
    }
}

impl<Kind> Default for RulesOf<Kind> {
    fn default() -> Self {
        Self(Vec::new())
    }
}

impl Scope {
    fn new(at: Location, table: &format::Rule, locate: impl Fn(usize) -> Location) -> Result<Self> {
        if table.names.is_empty() && table.headings.is_empty() {
            bail!("{at}: the rule has neither `names` nor `headings`");
        } else if table.reason.trim().is_empty() {
            bail!("{at}: the rule's `reason` is empty");
        }
        let names = table.names.iter().map(|name| Located {
            at: locate(name.span().start),
            value: WildMatch::new(name.get_ref()),
        });
        let headings = (table.headings.iter())
            .map(|text| Located { at: locate(text.span().start), value: words(text.get_ref()) });
        Ok(Self {
            at,
            names: names.collect(),
            headings: headings.collect(),
            reason: table.reason.clone(),
            historical: table.historical,
        })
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
