//! Bodies that break. A body's pieces are its colliders, and those that touch are bonded, so there is no state but
//! the body's own.

mod bonds;
mod polytope;
mod voronoi;

use bonds::{BOND_GAP, Bonds};
use glam::Vec3;
use sinew_core::Position;

use crate::error::check;
use crate::geometry::MassProperties;
use crate::lists::best_by;
use crate::store::Piece;
use crate::{Body, BodyId, BodyKind, Collider, Error, Filter, Physics};

/// An impulse on one of a body's colliders.
#[derive(Debug, Clone, Copy, PartialEq)]
#[non_exhaustive]
pub struct Blow {
    /// The collider's place among the body's.
    pub collider: usize,
    /// In world space.
    pub point: Position,
    /// What the body has taken, in N·s along world axes.
    pub impulse: Vec3,
    /// The body that dealt it in the latest step. That gets back what the bonds could not resist, and so goes on.
    pub striker: Option<BodyId>,
}

impl Blow {
    /// One that no body dealt. If the struck body is not dynamic, the pieces that it knocks loose take what their
    /// bonds to the rest could not.
    pub fn new(collider: usize, point: impl Into<Position>, impulse: impl Into<Vec3>) -> Self {
        Self { collider, point: point.into(), impulse: impulse.into(), striker: None }
    }
}

/// What has broken off a body. Add it at that body's pose.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub struct Fragment {
    /// It is dynamic, and moves as that part of the body did.
    pub body: Body,
    /// In the frame of the body that it was a part of.
    pub colliders: Vec<Collider>,
}

fn mass_of<'a>(colliders: impl IntoIterator<Item = &'a Collider>) -> MassProperties {
    let solid = colliders.into_iter().filter(|collider| !collider.sensor);
    MassProperties::sum(solid.map(|it| it.shape.unit_mass().times(it.density.into()).moved(&it.offset)))
}

/// In which a piece is bonded to those that are not loose, in m².
fn bonded_area(bonds: &Bonds<'_>, is_loose: &[bool], piece: usize) -> f32 {
    bonds.of(piece).iter().filter(|(other, _)| !is_loose[*other]).map(|(_, area)| area).sum()
}

/// Knocks loose the struck collider and then the nearest others, while the blow has enough left for their bonds. Gives
/// what the first held, in N·s, and all of them, unless it still holds.
fn knock_loose(
    bonds: &Bonds<'_>,
    is_loose: &mut [bool],
    (struck, point, mut left): (usize, Vec3, f32),
    strength: f32,
) -> Option<(f32, Vec<usize>)> {
    let (hold, mut freed) = (|piece, is_loose: &[bool]| strength * bonded_area(bonds, is_loose, piece), Vec::new());
    let first = Some(hold(struck, is_loose)).filter(|&first| first < left)?;
    let (mut edge, distance) = (vec![struck], |piece: usize| bonds.bounds(piece).centre().distance_squared(point));
    while let Some(piece) = edge.pop().filter(|&piece| hold(piece, is_loose) < left) {
        left -= hold(piece, is_loose);
        is_loose[piece] = true;
        freed.push(piece);
        edge.extend(bonds.of(piece).iter().map(|&(other, _)| other).filter(|&other| !is_loose[other]));
        edge.sort_by(|&a, &b| distance(b).total_cmp(&distance(a)).then(a.cmp(&b)));
        edge.dedup();
    }
    Some((first, freed))
}

/// The sets of colliders that still hold together, each in order.
fn lumps(bonds: &Bonds<'_>, is_loose: &[bool], solids: impl Iterator<Item = usize>) -> Vec<Vec<usize>> {
    let (mut is_taken, mut lumps) = (vec![false; is_loose.len()], Vec::new());
    for first in solids {
        if std::mem::replace(&mut is_taken[first], true) {
            continue;
        }
        let (mut lump, mut done) = (vec![first], 0);
        while let Some(&piece) = lump.get(done).filter(|_| !is_loose[first]) {
            let held = bonds.of(piece).iter().map(|&(other, _)| other).filter(|&other| !is_loose[other]);
            lump.extend(held.filter(|&other| !std::mem::replace(&mut is_taken[other], true)));
            done += 1;
        }
        lump.sort_unstable();
        lumps.push(lump);
    }
    lumps
}

impl Physics {
    /// Parts a body's colliders where blows pass the `strength` of their bonds, in N·s for each m² in which they touch.
    /// `None` says that it has held. Mass and momentum are kept.
    ///
    /// A static body keeps what still has a hold on other static bodies, and becomes dynamic if nothing does. Any other
    /// keeps its heaviest part. Its sensors and joints stay with it.
    pub fn break_body(&mut self, id: BodyId, blows: &[Blow], strength: f32) -> Result<Option<Vec<Fragment>>, Error> {
        let (colliders, strength) = (self.colliders(id)?.to_vec(), check::non_negative("strength", strength)?);
        let is_solid = |index: &usize| colliders.get(*index).is_some_and(|it| !it.sensor && it.shape.volume() > 0.0);
        let (bonds, pose) = (Bonds::new(&colliders), self.state.bodies.frame_pose(id.slot));
        let (mut is_loose, mut excesses) = (vec![false; colliders.len()], Vec::new());
        let (body, whole) = (self.body(id)?, mass_of(&colliders).mass);
        let weigh = |own: f64| body.mass.map_or(own as f32, |mass| mass * (own / whole) as f32);
        let mut kicks = vec![Vec3::ZERO; colliders.len()];
        for blow in blows {
            check::that(blow.collider < colliders.len(), "a blow's collider", "one of the body's", blow.collider)?;
            let (point, size) = (check::point("point", blow.point)?, check::vector("impulse", blow.impulse)?.length());
            let local = (blow.collider, pose.inverse_transform_point(point), size);
            let knocked = is_solid(&blow.collider).then(|| knock_loose(&bonds, &mut is_loose, local, strength));
            let Some((first, freed)) = knocked.flatten() else { continue };
            if let Some(striker) = blow.striker {
                excesses.push((striker, blow, 1.0 - first / size));
            } else if body.kind != BodyKind::Dynamic {
                let held = strength * freed.iter().map(|&piece| bonded_area(&bonds, &is_loose, piece)).sum::<f32>();
                let mass = weigh(mass_of(freed.iter().map(|&piece| &colliders[piece])).mass);
                freed.iter().for_each(|&piece| kicks[piece] += blow.impulse * ((1.0 - held / size) / mass));
            }
        }
        if !is_loose.contains(&true) {
            return Ok(None);
        }
        let lumps = lumps(&bonds, &is_loose, (0..colliders.len()).filter(is_solid));
        let mut stays = vec![false; lumps.len()];
        if body.kind == BodyKind::Static {
            let is_held = |&piece: &usize| !is_loose[piece] && self.touches_scenery(id, piece, &colliders);
            stays = lumps.iter().map(|lump| lump.iter().any(is_held)).collect();
        }
        let has_triangles = colliders.iter().any(|it| !it.sensor && it.shape.volume() == 0.0);
        let falls = body.kind == BodyKind::Static && !stays.contains(&true) && !has_triangles;
        let pick = |lump: &[usize]| Vec::from_iter(lump.iter().map(|&piece| colliders[piece].clone()));
        if falls || body.kind != BodyKind::Static {
            stays[best_by(0..lumps.len(), |lump| mass_of(&pick(&lumps[lump])).mass)] = true;
        }
        if !falls && !stays.contains(&false) {
            return Ok(None);
        }

        for (striker, blow, share) in excesses {
            for (body, impulse) in [(striker, blow.impulse * share), (id, blow.impulse * -share)] {
                if self.contains(body) && self.state.is_loose(body.slot) {
                    self.apply_impulse_at(body, impulse, blow.point)?;
                }
            }
        }
        let body = self.body(id)?;
        let part_of = |pieces: &[usize], kind: BodyKind| {
            let (colliders, kick) = (pick(pieces), pieces.iter().map(|&piece| kicks[piece]).sum::<Vec3>());
            let own = mass_of(&colliders);
            let velocity = self.velocity_at(id, Position(pose.transform_point(own.centre.as_vec3())))? + kick;
            let mass = body.mass.map(|_| weigh(own.mass));
            let body = Body { kind, velocity, mass, centre_of_mass: None, inertia: None, ..body };
            Ok::<_, Error>(Fragment { body, colliders })
        };
        let gone = Vec::from_iter(lumps.iter().zip(&stays).filter(|(_, stays)| !**stays).map(|(lump, _)| lump));
        let fragments = gone.iter().map(|lump| part_of(lump, BodyKind::Dynamic)).collect::<Result<_, _>>()?;
        let kept = Vec::from_iter((0..colliders.len()).filter(|piece| gone.iter().all(|lump| !lump.contains(piece))));
        let rest = part_of(&kept, if falls { BodyKind::Dynamic } else { body.kind })?;
        match rest.body.kind {
            BodyKind::Dynamic => self.redescribe(id.slot, rest.body, rest.colliders.into())?,
            _ => self.set_colliders(id, rest.colliders)?,
        }
        Ok(Some(fragments))
    }

    fn touches_scenery(&self, id: BodyId, piece: usize, colliders: &[Collider]) -> bool {
        let (state, mut penetration, mut near) = (&self.state, Default::default(), Vec::new());
        let is_on_own_triangles = |other: &Piece| colliders[other.collider as usize].shape.volume() == 0.0;
        let filter = Filter::new().dynamic(false).kinematic(false);
        state.pieces_of(id.slot).filter(|&own| state.pieces.get(own).collider as usize == piece).any(|own| {
            near.clear();
            let region = state.pieces.bounds[own as usize];
            filter.trees(state).for_each(|tree| tree.overlapping(self.level, &region, &mut near));
            near.iter().any(|&other| {
                (state.pieces.get(other).body != id.slot || is_on_own_triangles(state.pieces.get(other)))
                    && self.between_pieces(own, other, BOND_GAP.into(), &mut penetration).is_some()
            })
        })
    }
}
