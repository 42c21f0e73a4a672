//! One soft body in motion.

use glam::{DVec3, Mat3, Mat3A, Quat, Vec3, Vec3A};
use serde::{Deserialize, Serialize};
use sinew_core::{Aabb, DIsometry, Position, SimState};

use crate::asset::Asset;
use crate::description::Conditions;
use crate::geometry::Bounds;
use crate::mesh::{Mesh, Skin};
use crate::pins::Fixing;
use crate::{Partner, Pin, SoftBody, SoftKind};

/// A rope has no inertia about itself. This share of the whole is added to each axis.
const LEAST_INERTIA: f32 = 1e-4;

/// What follows from the nodes' motion as a whole.
#[derive(Debug, Clone, Copy, Default, Serialize, Deserialize)]
pub(crate) struct Summary {
    /// From the centre of mass.
    pub(crate) bounds: [Vec3A; 2],
    pub(crate) velocity: Vec3A,
    pub(crate) spin: Vec3A,
    /// Its mean over the latest step, which viscosity leaves alone in the next. That of an instant may be a fast vibration's,
    /// which would be fed by it.
    pub(crate) steady_spin: Vec3A,
    /// Of the fastest node against the centre of mass, in m/s.
    pub(crate) spread: f32,
}

/// A soft body's nodes, after the latest step or edit.
#[derive(Debug, Serialize, Deserialize, SimState)]
pub struct SoftState {
    pub(crate) id: u64,
    pub(crate) mesh: Asset<Mesh>,
    /// See [`SoftBody::recipe`].
    pub(crate) recipe: [u64; 2],
    pub(crate) conditions: Conditions,
    /// Of mass.
    #[state(shift)]
    pub(crate) centre: DVec3,
    /// Of its own frame, and where the centre of mass started in that.
    rotation: Quat,
    arm: Vec3,
    /// From the centre, along the world's axes.
    pub(crate) positions: Vec<Vec3A>,
    pub(crate) velocities: Vec<Vec3A>,
    pub(crate) leads: Vec<Vec3A>,
    /// How far each node came in the latest step, if it moved.
    #[serde(skip)]
    pub(crate) moves: Vec<Vec3A>,
    /// The forces of rigid bodies on nodes as the latest step ended, in order, from which the next starts.
    pub(crate) presses: Vec<(u32, Vec3A)>,
    pub(crate) summary: Summary,
    /// For each segment or triangle, if any is.
    pub(crate) torn: Vec<bool>,
    /// For each cell, if it can yield.
    pub(crate) dents: Vec<Mat3>,
    /// How many times as stiff as at rest it was in the latest step.
    pub(crate) stiffening: f32,
    #[state(shift)]
    pub(crate) pins: Vec<Fixing>,
    /// How fast a rope is paid out in m/s, and the length of the segments that it gains in metres.
    pub(crate) reel: Option<[f32; 2]>,
    pub(crate) still_seconds: f32,
    pub(crate) is_asleep: bool,
    /// A hash of what was about it in the latest step, or zero before its first.
    pub(crate) surroundings: u64,
    /// In order, if it raises events.
    pub(crate) touching: Vec<Partner>,
}

impl SoftState {
    pub(crate) fn new(id: u64, body: &SoftBody, mesh: Asset<Mesh>, pose: DIsometry) -> Self {
        let positions = Vec::from_iter(mesh.topology.start().iter().map(|&node| pose.rotation * node));
        let mut state = Self {
            id,
            recipe: body.recipe(),
            conditions: body.conditions(),
            centre: pose.position,
            rotation: pose.rotation,
            arm: Vec3::ZERO,
            velocities: vec![body.velocity.into(); positions.len()],
            leads: vec![Vec3A::ZERO; positions.len()],
            positions,
            moves: Vec::new(),
            presses: Vec::new(),
            summary: Summary::default(),
            torn: Vec::new(),
            dents: Vec::new(),
            stiffening: 1.0,
            pins: Vec::new(),
            reel: None,
            still_seconds: 0.0,
            is_asleep: false,
            surroundings: 0,
            touching: Vec::new(),
            mesh: mesh.clone(),
        };
        state.set_mesh(mesh);
        state.arm = pose.inverse_transform_point(state.centre);
        state
    }

    /// It must have as many nodes as the state.
    pub(crate) fn set_mesh(&mut self, mesh: Asset<Mesh>) {
        if mesh.material.yield_strain.is_some() {
            self.dents.resize(mesh.topology.cells.len(), Mat3::IDENTITY);
        }
        self.mesh = mesh;
        self.presses.clear();
        self.summarise();
    }

    /// Whether its lists fit its mesh, as those of a damaged file may not.
    pub(crate) fn is_whole(&self) -> bool {
        let count = self.mesh.node_count();
        let fits = |pin: &Fixing| {
            [0, pin.nodes.len()].contains(&pin.anchors.len()) && pin.nodes.iter().all(|&node| (node as usize) < count)
        };
        [self.positions.len(), self.velocities.len(), self.leads.len()] == [count; 3]
            && [0, self.mesh.part_count()].contains(&self.torn.len())
            && [0, self.mesh.topology.cells.len()].contains(&self.dents.len())
            && self.presses.iter().all(|&(node, _)| (node as usize) < count)
            && self.pins.iter().all(fits)
    }

    /// Moves the centre to that of the nodes, and sums up their motion.
    pub(crate) fn summarise(&mut self) {
        self.summarise_with(Vec3A::ZERO, None);
    }

    /// The same after a step of `seconds`, with an angular impulse in N·m·s that it takes as a rigid body would.
    pub(crate) fn summarise_step(&mut self, impulse: Vec3A, seconds: f32) {
        let (mut moment, mut shift, mut swept, first) = (Vec3A::ZERO, Vec3A::ZERO, Vec3A::ZERO, self.moves[0]);
        for ((&position, &by), &mass) in self.positions.iter().zip(&self.moves).zip(&self.mesh.masses) {
            let by = (by - first) * mass;
            (moment, shift, swept) = (moment + position * mass, shift + by, swept + position.cross(by));
        }
        self.summarise_with(impulse, Some((swept - (moment / self.mass()).cross(shift)) / seconds));
        // That is the sine of its turn. These are the first terms of the arcsine.
        let square = (self.summary.steady_spin * seconds).length_squared().min(1.0);
        self.summary.steady_spin *= 1.0 + square * (1.0 / 6.0 + square * (3.0 / 40.0));
    }

    fn summarise_with(&mut self, impulse: Vec3A, mean_momentum: Option<Vec3A>) {
        // Sums about a node's own values lose little, however fast the body is.
        let (mut moment, mut momentum, first) = (Vec3A::ZERO, Vec3A::ZERO, self.velocities[0]);
        let (mut turning, mut squares, mut products) = (Vec3A::ZERO, Vec3A::ZERO, Vec3A::ZERO);
        for ((&position, &velocity), &mass) in self.positions.iter().zip(&self.velocities).zip(&self.mesh.masses) {
            let (weighted, velocity) = (position * mass, velocity - first);
            (moment, momentum, turning) =
                (moment + weighted, momentum + velocity * mass, turning + weighted.cross(velocity));
            squares += weighted * position;
            products += weighted * Vec3A::new(position.y, position.z, position.x);
        }
        let (mass, trace) = (self.mesh.material.mass, squares.element_sum());
        let (centre, velocity) = (moment / mass, first + momentum / mass);
        let (own, [xy, yz, zx]) = (1.0 + LEAST_INERTIA - squares / trace, (-products / trace).to_array());
        let inertia = Mat3A::from_cols_array(&[own.x, xy, zx, xy, own.y, yz, zx, yz, own.z]);
        let momentum = turning - centre.cross(momentum) + impulse;
        let spins = [momentum, mean_momentum.unwrap_or(momentum), impulse].map(|it| inertia.inverse() * it / trace);
        let [spin, steady_spin, more] = if spins[0].is_finite() { spins } else { [Vec3A::ZERO; 3] };

        let (mut bounds, mut spread) = (Bounds::default(), 0.0_f32);
        for (position, own) in self.positions.iter_mut().zip(&mut self.velocities) {
            *position -= centre;
            *own += more.cross(*position);
            (bounds, spread) = (bounds.union(Bounds::of([*position])), spread.max(own.distance_squared(velocity)));
        }
        self.centre += centre.as_dvec3();
        self.summary = Summary { bounds: [bounds.min, bounds.max], velocity, spin, steady_spin, spread: spread.sqrt() };
    }

    pub(crate) fn wake(&mut self) {
        (self.still_seconds, self.is_asleep) = (0.0, false);
    }

    /// Moves it rigidly, with its pins on the world. It keeps its velocities.
    pub(crate) fn teleport(&mut self, to: DIsometry) {
        let from = self.pose();
        let turn = to.rotation * from.rotation.conjugate();
        self.positions.iter_mut().chain(&mut self.leads).for_each(|vector| *vector = turn * *vector);
        for pin in self.pins.iter_mut().filter(|it| it.pin.holder == crate::Holder::World) {
            pin.frames = pin.frames.map(|frame| to * from.inverse_mul(&frame));
        }
        (self.centre, self.rotation) = (to.transform_point(self.arm), to.rotation);
        self.moves.clear();
        self.summarise();
        self.wake();
    }

    /// The caller's number for it.
    pub fn id(&self) -> u64 {
        self.id
    }

    /// Which of the four kinds it is.
    pub fn kind(&self) -> SoftKind {
        self.mesh.material.kind
    }

    /// Of its own frame, which goes along with its centre of mass and does not turn.
    pub fn pose(&self) -> DIsometry {
        DIsometry::new(self.centre - (self.rotation * self.arm).as_dvec3(), self.rotation)
    }

    /// In world space.
    pub fn centre_of_mass(&self) -> Position {
        Position(self.centre)
    }

    /// Of its centre of mass, in m/s.
    pub fn velocity(&self) -> Vec3 {
        self.summary.velocity.into()
    }

    /// Of the rigid body that moves most like it, in rad/s about world axes.
    pub fn angular_velocity(&self) -> Vec3 {
        self.summary.spin.into()
    }

    /// In kg.
    pub fn mass(&self) -> f32 {
        self.mesh.material.mass
    }

    /// How far its surface lies from its nodes, in metres.
    pub fn radius(&self) -> f32 {
        self.mesh.material.radius
    }

    /// A box that holds its nodes, from its centre of mass.
    pub fn bounds(&self) -> Aabb {
        Aabb::new(self.summary.bounds[0], self.summary.bounds[1])
    }

    /// The layers that it is in.
    pub fn layers(&self) -> u32 {
        self.conditions.layers
    }

    /// Whether it sleeps.
    pub fn is_asleep(&self) -> bool {
        self.is_asleep
    }

    /// What a solid or a balloon holds now, in m³. The other kinds hold nothing.
    pub fn volume(&self) -> f32 {
        if self.kind().is_closed() { self.mesh.topology.volume(&self.positions) } else { 0.0 }
    }

    /// A rope's length at rest, in metres.
    pub fn length(&self) -> Option<f32> {
        (self.kind() == SoftKind::Rope).then(|| crate::meshing::rope::length(&self.mesh.topology))
    }

    /// The sub-steps a second that its material needs at rest. Its cost is in proportion to this and to its nodes.
    pub fn rate(&self) -> f32 {
        self.mesh.rate(self.mesh.stiffest)
    }

    /// Its pins.
    pub fn pins(&self) -> impl ExactSizeIterator<Item = Pin> {
        self.pins.iter().map(|fixing| fixing.pin)
    }

    /// Each node's position from the centre of mass, its velocity and its mass.
    pub fn nodes(&self) -> impl ExactSizeIterator<Item = (Vec3, Vec3, f32)> {
        let motion = self.positions.iter().zip(&self.velocities);
        motion.zip(&self.mesh.masses).map(|((&position, &velocity), &mass)| (position.into(), velocity.into(), mass))
    }

    /// What to draw, from the point `origin`, at a share of the way through the latest step.
    ///
    /// They are the vertices of the mesh that it was made from, in their order, or else its nodes.
    pub fn vertices(&self, origin: impl Into<Position>, blend: f32) -> impl ExactSizeIterator<Item = Vec3> {
        let (offset, topology) = ((self.centre - origin.into().0).as_vec3a(), &self.mesh.topology);
        let at = move |node: u32| {
            self.positions[node as usize] - self.moves.get(node as usize).map_or(Vec3A::ZERO, |it| it * (1.0 - blend))
        };
        let count = match &topology.skin {
            Skin::Nodes => self.positions.len(),
            Skin::Welded { nodes, .. } => nodes.len(),
            Skin::Embedded { points, .. } => points.len(),
        };
        let vertex = move |index: usize| match &topology.skin {
            Skin::Nodes => at(index as u32),
            Skin::Welded { nodes, .. } => at(nodes[index]),
            Skin::Embedded { points, .. } => {
                let (cell, weights) = points[index];
                topology.cells[cell as usize].into_iter().zip(weights).map(|(node, weight)| at(node) * weight).sum()
            }
        };
        (0..count).map(move |index| Vec3::from(offset + vertex(index)))
    }

    /// The triangles between those vertices, the [torn](Self::is_torn) ones too. A rope has none, and runs through its
    /// vertices in order.
    pub fn triangles(&self) -> &[[u32; 3]] {
        match &self.mesh.topology.skin {
            Skin::Nodes => &self.mesh.topology.triangles,
            Skin::Welded { triangles, .. } | Skin::Embedded { triangles, .. } => triangles,
        }
    }

    /// Whether it has a [`tear_strain`](SoftBody::tear_strain).
    pub fn can_tear(&self) -> bool {
        self.mesh.material.tear_strain.is_some()
    }

    /// Whether a triangle, or a rope's segment, is gone.
    pub fn is_torn(&self, element: usize) -> bool {
        self.torn.get(element) == Some(&true)
    }
}
