//! Names in a legacy encoding, which come out with replacement characters.

use std::collections::BTreeSet;

use sinew_anim::Model;

pub(crate) const CAUSE: &str = "the file is not saved as UTF-8";

fn is_damaged(name: &str) -> bool {
    name.contains(char::REPLACEMENT_CHARACTER)
}

/// Adds its number to each damaged name that an earlier one has too, since the file's own may have differed.
pub(crate) fn distinct<S: Into<String>>(names: impl IntoIterator<Item = S>) -> Vec<String> {
    let mut seen = BTreeSet::new();
    let own = |(index, name): (usize, String)| {
        if is_damaged(&name) && !seen.insert(name.clone()) { format!("{name}#{index}") } else { name }
    };
    names.into_iter().map(Into::into).enumerate().map(own).collect()
}

pub(crate) fn warning(model: &Model) -> Option<String> {
    let names = model.skeleton().names().iter().chain(model.skeleton().curve_names()).map(String::as_str);
    let mut damaged = names.chain(model.clips().iter().map(|clip| clip.name())).filter(|name| is_damaged(name));
    let first = damaged.next()?;
    Some(format!("{} names, such as `{first}`, cannot be read, since {CAUSE}", 1 + damaged.count()))
}
