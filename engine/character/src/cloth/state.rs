//! One cloth in motion, in world space.

use serde::{Deserialize, Serialize};
use sinew_core::glam::{Affine3A, Vec3, Vec3A};
use sinew_core::{DIsometry, Isometry, SimState, SimdLevel};
use sinew_physics::{ColliderId, Physics};
use sinew_soft::{Fitting, GarmentSolver, Limb};

use super::Cloth;
use crate::Surroundings;

/// A pin that moves faster than this, in m/s at scale 1, has been put there, and takes the cloth along.
const TELEPORTED: f32 = 100.0;

/// A [`Cloth`]'s vertices and velocities.
#[derive(Debug, Serialize, Deserialize, SimState)]
#[doc(hidden)]
pub struct ClothState {
    cloth: Cloth,
    #[state(shift)]
    positions: Vec<Vec3A>,
    velocities: Vec<Vec3A>,
    /// A step ago.
    #[state(shift)]
    before: Vec<Vec3A>,
    /// The first pin's frame, from the cloth's own space.
    #[state(shift)]
    frame: Affine3A,
    /// Where skinning put each vertex a step ago, if it is painted.
    #[serde(default)]
    #[state(shift)]
    skinned: Vec<Vec3A>,
}

/// What a cloth may touch beside its wearer.
#[doc(hidden)]
pub struct ClothWorld<'a> {
    /// The world.
    pub physics: &'a Physics,
    /// The frame that the cloth is in.
    pub site: DIsometry,
    /// Says which colliders stop it.
    pub is_solid: &'a dyn Fn(ColliderId) -> bool,
    /// What it is stepped with.
    pub solver: (&'a mut GarmentSolver, SimdLevel),
}

impl ClothState {
    /// A cloth that takes its place at rest in its first step.
    pub fn new(cloth: &Cloth) -> Self {
        let (positions, velocities, before, skinned) = Default::default();
        Self { cloth: cloth.clone(), positions, velocities, before, frame: Affine3A::IDENTITY, skinned }
    }

    /// Its description.
    pub fn cloth(&self) -> &Cloth {
        &self.cloth
    }

    /// Sets the air's velocity in world space, in m/s.
    pub fn set_wind(&mut self, wind: Vec3) {
        self.cloth.wind = wind;
    }

    /// Its vertices at a share of the way through the latest step.
    pub fn vertices(&self, blend: f32) -> impl ExactSizeIterator<Item = Vec3> + '_ {
        self.before.iter().zip(&self.positions).map(move |(before, now)| before.lerp(*now, blend).into())
    }

    /// Moves it rigidly, as a teleport does.
    pub fn carry(&mut self, by: &Isometry) {
        let by = Affine3A::from_rotation_translation(by.rotation, by.position);
        self.transform(&by);
        self.before.clone_from(&self.positions);
        self.frame = by * self.frame;
    }

    fn transform(&mut self, by: &Affine3A) {
        self.positions
            .iter_mut()
            .chain(&mut self.skinned)
            .for_each(|position| *position = by.transform_point3a(*position));
        self.velocities.iter_mut().for_each(|velocity| *velocity = by.transform_vector3a(*velocity));
    }

    /// Follows its first pin rigidly, as cloth that is far away does. `frame_of` gives a pin's matrix into the world.
    ///
    /// What is painted stays within its distances.
    pub fn follow(&mut self, frame_of: impl Fn(Option<usize>) -> Affine3A) {
        self.follow_pin(&frame_of);
        self.skinned = self.skin(&frame_of);
        let (painted, scale) = (&self.cloth.sheet.pattern.painted, self.frame.matrix3.y_axis.length());
        for ((position, skinned), paint) in self.positions.iter_mut().zip(&self.skinned).zip(painted) {
            *position = skinned + (*position - skinned).clamp_length_max(paint.distance * scale);
        }
    }

    /// Where skinning puts each vertex, if it is painted.
    fn skin(&self, frame_of: impl Fn(Option<usize>) -> Affine3A) -> Vec<Vec3A> {
        let mut frame_of = remembering(frame_of);
        let painted = self.cloth.sheet.pattern.painted.iter().zip(self.cloth.vertices());
        painted.map(|(paint, &vertex)| paint.place(vertex, &mut frame_of)).collect()
    }

    fn follow_pin(&mut self, frame_of: impl Fn(Option<usize>) -> Affine3A) {
        let (pattern, count) = (&self.cloth.sheet.pattern, self.cloth.vertices().len());
        let frame = frame_of(pattern.pins[0].1);
        let by = frame * std::mem::replace(&mut self.frame, frame).inverse();
        if [self.positions.len(), self.velocities.len(), self.before.len()] == [count; 3] && by.is_finite() {
            self.before.clone_from(&self.positions);
            return self.transform(&by);
        }
        self.positions = pattern.vertices.iter().map(|&vertex| frame.transform_point3a(vertex.into())).collect();
        (self.velocities, self.before) = (vec![Vec3A::ZERO; count], self.positions.clone());
    }

    /// Takes a step among its wearer's capsules and the world.
    pub fn step(
        &mut self,
        frame_of: impl Fn(Option<usize>) -> Affine3A,
        around: &Surroundings<'_>,
        world: ClothWorld<'_>,
    ) {
        let (first, joint) = self.cloth.sheet.pattern.pins[0];
        let (frame, first) = (frame_of(joint), self.cloth.vertices()[first as usize]);
        let scale = frame.matrix3.y_axis.length();
        let jump = frame.transform_point3(first).distance(self.frame.transform_point3(first));
        let is_placed =
            [self.positions.len(), self.velocities.len(), self.before.len()] == [self.cloth.vertices().len(); 3];
        if !is_placed || jump > TELEPORTED * scale.max(1.0) * around.seconds {
            self.follow(&frame_of);
        }
        self.frame = frame;
        self.before.clone_from(&self.positions);
        let (pattern, skinned, mut frame_of) =
            (&self.cloth.sheet.pattern, self.skin(&frame_of), remembering(&frame_of));
        let painted = pattern.painted.iter().zip(self.skinned.iter().zip(&skinned));
        let painted =
            (0..).zip(painted).map(|(vertex, (paint, (&from, &to)))| (vertex, [from, to], paint.distance * scale));
        let pinned = pattern.pins.iter().map(|&(vertex, joint)| {
            let end = frame_of(joint).transform_point3a(pattern.vertices[vertex as usize].into());
            (vertex, [self.before[vertex as usize], end], 0.0)
        });
        let limbs = around.capsules[0].iter().zip(around.capsules[1]);
        let fitting = Fitting {
            site: world.site,
            physics: world.physics,
            is_solid: world.is_solid,
            limbs: &Vec::from_iter(
                limbs.map(|(a, b)| Limb { ends: [[a.from, a.to], [b.from, b.to]], radius: b.radius }),
            ),
            anchors: &Vec::from_iter(painted.chain(pinned)),
            gravity: around.gravity,
            wind: self.cloth.wind,
            scale,
            thickness: self.cloth.thickness * scale,
            seconds: around.seconds,
        };
        self.cloth.garment().step(
            world.solver.0,
            world.solver.1,
            &fitting,
            [&mut self.positions, &mut self.velocities],
        );
        self.skinned = skinned;
    }
}

/// The same function, which works out each joint's matrix once.
fn remembering(frame_of: impl Fn(Option<usize>) -> Affine3A) -> impl FnMut(Option<usize>) -> Affine3A {
    let mut known = std::collections::BTreeMap::new();
    move |joint| *known.entry(joint).or_insert_with(|| frame_of(joint))
}
