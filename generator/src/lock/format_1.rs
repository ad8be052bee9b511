//! Corrects a lock of format 1, which has one form of a vendor's item for all operating systems.

use std::collections::BTreeMap;

use crate::model::{Api, Item, Ty};

/// Gives each such item in `published` the form that it has in `api`, if what was published is
/// right for one of `systems`. It was a wrong ABI on the others, which no program can rely on.
pub(crate) fn correct_for_system(published: &mut Api, api: &Api, systems: &[Api]) {
    let models = Models { published: &published.clone(), api, systems };
    let constants = models.corrected(
        |api| &api.constants,
        |api, constant| (api.canonical(&Ty::named(&constant.ty)), constant.value.clone()),
    );
    let types = models.corrected(|api| &api.types, Api::canonical_shape);
    let functions = models.corrected(
        |api| &api.functions,
        |api, function| api.canonical_signature(&function.signature),
    );
    if constants.len() + types.len() + functions.len() > 0 {
        // The right form may use types that the wrong one had no need of.
        for (name, item) in api.types.iter().filter(|(_, item)| item.vendor) {
            published.types.entry(name.clone()).or_insert_with(|| item.clone());
        }
    }
    published.constants.extend(constants);
    published.types.extend(types);
    published.functions.extend(functions);
}

struct Models<'a> {
    published: &'a Api,
    api: &'a Api,
    systems: &'a [Api],
}

impl Models<'_> {
    fn corrected<T: Clone, Form: PartialEq>(
        &self,
        items: impl Fn(&Api) -> &BTreeMap<String, Item<T>>,
        form: impl Fn(&Api, &T) -> Form,
    ) -> Vec<(String, Item<T>)> {
        let own = items(self.api).iter().filter(|(_, new)| new.vendor);
        let corrected = own.filter_map(|(name, new)| {
            // Format 1 does not mark a vendor's items.
            let old = items(self.published).get(name).filter(|old| !old.vendor)?;
            let published = form(self.published, &old.definition);
            let has_it = |api: &Api| {
                items(api).get(name).is_some_and(|it| form(api, &it.definition) == published)
            };
            let item = || Item { definition: new.definition.clone(), ..old.clone() };
            (!has_it(self.api) && self.systems.iter().any(has_it)).then(|| (name.clone(), item()))
        });
        corrected.collect()
    }
}
