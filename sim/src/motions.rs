//! The rule for the names of clips that come from several motion files.

use std::collections::BTreeMap;
use std::path::Path;

use sinew::anim::SourceClip;

use crate::Error;

/// Refuses motion files of which two have a clip of one name, since that name would find only the first.
pub fn check_clip_names<'a, Clips: IntoIterator<Item = &'a SourceClip>>(
    motions: impl IntoIterator<Item = (&'a Path, Clips)>,
) -> Result<(), Error> {
    let mut owners: BTreeMap<&str, &Path> = BTreeMap::new();
    for (path, clips) in motions {
        // A clip with no name goes by its index.
        let names: Vec<&str> = clips.into_iter().map(SourceClip::name).filter(|name| !name.is_empty()).collect();
        if let Some((name, owner)) = names.iter().find_map(|name| owners.get_key_value(name)) {
            let (path, owner, name) = (path.display(), owner.display(), name.escape_debug());
            let advice = "rename one (a BVH clip has its file's name)";
            return Err(Error::Usage(format!("{path}: {owner} has a clip `{name}` too; {advice}")));
        }
        owners.extend(names.into_iter().map(|name| (name, path)));
    }
    Ok(())
}
