//! The `Collider` and `Colliders` components, which hold shapes as they are before the entity's scale stretches them.

use hecs::{Entity, World};
use sinew_core::Patch;
use sinew_core::glam::Vec3;
use sinew_physics::{BodyId, Collider};

use super::rigid_body;
use crate::{Context, Edit, Error, Identity, Member, Mirror, Simulation};

/// Several colliders on one body. They come after the entity's [`Collider`], if it has one too.
#[derive(Debug, Default, PartialEq, sinew_core::SimState)]
pub struct Colliders(pub Vec<Collider>);

impl Patch for Colliders {
    fn patch(&mut self, before: &Self, after: &Self) {
        if [before.0.len(), after.0.len()] != [self.0.len(); 2] {
            return self.clone_from(after);
        }
        self.0
            .iter_mut()
            .zip(before.0.iter().zip(&after.0))
            .for_each(|(own, (before, after))| own.patch(before, after));
    }
}

/// A body's colliders as they are stretched: the one that `Collider` shows, and the rest.
fn split(sim: &Simulation, member: Member) -> Option<(&[Collider], &[Collider])> {
    let all = sim.physics().colliders(rigid_body(sim, member)?).ok()?;
    Some(all.split_at(all.len().min(sim.shows::<Collider>(member).into())))
}

fn unscaled(stretched: &Collider, scale: Vec3) -> Collider {
    // A shape that cannot be shrunk so far is shown as it is.
    stretched.unscaled(scale).unwrap_or_else(|_| stretched.clone())
}

impl Mirror for Collider {
    const NAME: &str = "collider";

    fn read(sim: &Simulation, member: Member) -> Option<Self> {
        Some(unscaled(split(sim, member)?.0.first()?, sim.record(member).scale()))
    }

    fn identify(&self, identity: &mut Identity) {
        self.hash_into(identity.essence(&self.shape.content_hash()).detail_hasher());
    }
}

impl Mirror for Colliders {
    const NAME: &str = "colliders";

    fn read(sim: &Simulation, member: Member) -> Option<Self> {
        let mut colliders = Self::default();
        colliders.refresh(sim, member).then_some(colliders)
    }

    fn refresh(&mut self, sim: &Simulation, member: Member) -> bool {
        let Some((_, rest)) = split(sim, member) else { return false };
        self.0.clear();
        self.0.reserve_exact(rest.len());
        self.0.extend(rest.iter().map(|collider| unscaled(collider, sim.record(member).scale())));
        true
    }

    fn identify(&self, identity: &mut Identity) {
        self.0.iter().for_each(|collider| collider.identify(identity));
    }
}

/// The stretched colliders of a new body.
pub(super) fn of_components(world: &World, entity: Entity, scale: Vec3) -> Result<Vec<Collider>, Error> {
    let (first, rest) = (world.get::<&Collider>(entity).ok(), world.get::<&Colliders>(entity).ok());
    let all = first.as_deref().into_iter().chain(rest.iter().flat_map(|rest| &rest.0));
    Ok(all.map(|collider| collider.scaled(scale)).collect::<Result<_, _>>()?)
}

/// Takes changes to the two components and to the scale.
pub(super) fn revise(
    cx: &mut Context<'_>,
    world: &World,
    edit: &Edit,
    (id, scale): (BodyId, Vec3),
) -> Result<(), Error> {
    let (member, old_scale) = (edit.member, cx.record(edit.member).scale());
    if !edit.touches::<Collider>() && !edit.touches::<Colliders>() && scale == old_scale {
        return Ok(());
    }
    let (old_first, old_rest) = (Collider::read(cx, member), Colliders::read(cx, member));
    let old = Vec::from_iter(old_first.iter().chain(old_rest.iter().flat_map(|rest| &rest.0)).cloned());
    let first = edit.change(world).map_or(old_first.clone(), |change| change.over(old_first));
    let rest = edit.change(world).map_or(old_rest.clone(), |change| change.over(old_rest));

    let live = cx.physics().colliders(id)?;
    let stretch = |(index, wanted): (usize, Collider)| match old.get(index).zip(live.get(index)) {
        // To stretch a mesh again takes long.
        Some((old, live)) if (&old.shape, old.offset, old_scale) == (&wanted.shape, wanted.offset, scale) => {
            let mut kept = wanted;
            (kept.shape, kept.offset) = (live.shape.clone(), live.offset);
            Ok(kept)
        }
        _ => wanted.scaled(scale),
    };
    let wanted = first.into_iter().chain(rest.into_iter().flat_map(|rest| rest.0));
    let stretched: Vec<_> = wanted.enumerate().map(stretch).collect::<Result<_, _>>()?;
    if stretched != live {
        cx.replace_colliders(id, &stretched)?;
    }
    cx.edit_record(member, |record| record.set_scale(scale));
    if edit.touches::<Collider>() {
        cx.set_shown::<Collider>(member, edit.has::<Collider>());
    }
    if edit.touches::<Colliders>() {
        cx.set_shown::<Colliders>(member, edit.has::<Colliders>());
    }
    Ok(())
}

/// Gives an entity the components that it takes to show all its body's colliders.
pub(crate) fn show_all(sim: &mut Simulation, member: Member) {
    let Some((first, rest)) = split(sim, member).map(|(first, rest)| (first.len(), rest.len())) else { return };
    let is_emptied = first == 0 && sim.shows::<Collider>(member);
    if rest > 0 || is_emptied {
        sim.set_shown::<Colliders>(member, true);
    }
    if is_emptied {
        sim.set_shown::<Collider>(member, false);
    }
}
