//! Cloth and hair that follow a wearer and push nothing. They trade a true material for a fixed, low cost.

use std::collections::BTreeMap;

use glam::{Quat, Vec3, Vec3A};
use sinew_core::lanes::{BLOCK, Column};
use sinew_core::{DIsometry, Position, SimdLevel, Team};
use sinew_physics::{Collider, ColliderId, Physics};

use crate::SoftKind;
use crate::asset::Asset;
use crate::description::Conditions;
use crate::geometry::{Bounds, Convex, closest_on_segment, sides};
use crate::island::{Drag, Island, Limit, Member, Motion, Obstacle, Proxy};
use crate::mesh::{Material, Mesh, Topology};
use crate::survey::obstacle_of;

/// Sub-steps a second, for which its stiffest springs are sized.
const RATE: f32 = 1000.0;
/// A node's springs may sum to this, in 1/sub-step².
const MOST_STIFFNESS: f32 = 1.05;
/// Air slows it by this share in a second for each m/s across it, and by this share along it.
const DRAG: f32 = 1.2;
const SKIN_DRAG: f32 = 0.5;
/// With no compliance it is held to this many times its length, in up to this many passes.
const MOST_STRAIN: f32 = 1.01;
const MOST_LIMITING_PASSES: usize = 48;
/// The share of that which falls to the end that is nearer to the pins.
const INNER_SHARE: f32 = 0.25;
/// Taut cloth is pressed to this share of its thickness.
const SQUEEZED: f32 = 0.3;

#[derive(Debug, Clone, Copy)]
struct Edge {
    /// The one nearer to the pins first.
    ends: [usize; 2],
    length: f32,
}

/// Unit masses joined by springs. It is in its wearer's space.
#[derive(Debug, Clone)]
pub struct Garment {
    mesh: Asset<Mesh>,
    /// From the pins outwards, if it has no compliance.
    edges: Vec<Edge>,
    /// Each vertex's nearest pin, and the length of the way there through the cloth.
    tethers: Vec<(usize, f32)>,
    is_taut: bool,
}

/// A capsule of the wearer's, as a step begins and as it ends.
#[derive(Debug, Clone, Copy)]
pub struct Limb {
    /// Of its axis, at each of those times.
    pub ends: [[Vec3; 2]; 2],
    /// In metres.
    pub radius: f32,
}

/// A garment's surroundings through one step, all in one frame.
pub struct Fitting<'a> {
    /// That frame, in the world.
    pub site: DIsometry,
    /// The world.
    pub physics: &'a Physics,
    /// Says which of its colliders stop cloth.
    pub is_solid: &'a dyn Fn(ColliderId) -> bool,
    /// The wearer.
    pub limbs: &'a [Limb],
    /// Vertices, each with its place on the wearer as the step begins and ends, and how far it may stray from that.
    pub anchors: &'a [(u32, [Vec3A; 2], f32)],
    /// In m/s², and in m/s.
    pub gravity: Vec3,
    /// The air's velocity.
    pub wind: Vec3,
    /// Of the wearer.
    pub scale: f32,
    /// How far it keeps from what it lies on, in metres.
    pub thickness: f32,
    /// Of the step.
    pub seconds: f32,
}

/// The buffers with which garments take their steps.
#[derive(Default)]
pub struct GarmentSolver {
    island: Island,
    local: Vec<Vec3A>,
    places: Vec<[Vec3A; 2]>,
    /// Each vertex with a plane that it keeps in front of.
    planes: Vec<(usize, Vec3A, f32)>,
}

/// The shortest ways from the pins, by Bellman and Ford.
fn tethers_of(count: usize, edges: &[Edge], pins: impl Iterator<Item = u32>) -> Vec<(usize, f32)> {
    let mut tethers = Vec::from_iter((0..count).map(|vertex| (vertex, f32::INFINITY)));
    pins.for_each(|pin| tethers[pin as usize].1 = 0.0);
    let mut has_shortened = true;
    while std::mem::take(&mut has_shortened) {
        for &Edge { ends: [a, b], length } in edges.iter().chain(edges.iter().rev()) {
            for (from, to) in [(a, b), (b, a)] {
                if tethers[from].1 + length < tethers[to].1 {
                    (tethers[to], has_shortened) = ((tethers[from].0, tethers[from].1 + length), true);
                }
            }
        }
    }
    tethers
}

impl Garment {
    /// `strands` are segments beside the triangles. `compliances` are of stretching and bending, in s². The indices must be
    /// in range.
    pub fn new(
        vertices: &[Vec3],
        (triangles, strands): (&[[u32; 3]], &[[u32; 2]]),
        pins: impl Iterator<Item = u32>,
        compliances: [f32; 2],
    ) -> Self {
        let (mut apexes, mut hinges) = (BTreeMap::new(), Vec::new());
        for &nodes in triangles {
            for ([from, to], apex) in sides(nodes).into_iter().zip([nodes[2], nodes[0], nodes[1]]) {
                hinges.extend(apexes.insert([from.min(to), from.max(to)], apex).map(|other| [other, apex]));
            }
        }
        hinges
            .extend(strands.array_windows().filter(|[first, second]| first[1] == second[0]).map(|[a, b]| [a[0], b[1]]));
        let links = Vec::from_iter(apexes.into_keys().chain(strands.iter().copied()));
        let kinds = [&links, &hinges].into_iter().zip(compliances);
        let springs = kinds.flat_map(|(list, compliance)| list.iter().map(move |&ends| (ends, compliance.recip())));

        // Where a node's springs are too stiff together, each gives way alike.
        let (most, mut sums) = (MOST_STIFFNESS * RATE * RATE, vec![0.0; vertices.len()]);
        let mut springs = Vec::from_iter(springs.map(|(ends, stiffness)| (ends, stiffness.min(most))));
        springs.iter().for_each(|(ends, stiffness)| ends.iter().for_each(|&end| sums[end as usize] += stiffness));
        springs
            .iter_mut()
            .for_each(|([a, b], stiffness)| *stiffness *= most / most.max(sums[*a as usize]).max(sums[*b as usize]));

        let nodes = vertices.iter().copied().map(Vec3A::from).collect();
        let topology = Topology { nodes, triangles: triangles.to_vec(), ..Topology::default() };
        let edge = |&[a, b]: &[u32; 2]| Edge {
            ends: [a as usize, b as usize],
            length: vertices[a as usize].distance(vertices[b as usize]),
        };
        let mut edges = Vec::from_iter(links.iter().map(edge));
        let tethers = tethers_of(vertices.len(), &edges, pins);
        edges.iter_mut().for_each(|edge| edge.ends.sort_by(|&a, &b| tethers[a].1.total_cmp(&tethers[b].1)));
        let depth = |edge: &Edge| tethers[edge.ends[0]].1 + tethers[edge.ends[1]].1;
        edges.sort_by(|a, b| depth(a).total_cmp(&depth(b)));
        let material = Material {
            kind: SoftKind::Cloth,
            mass: vertices.len() as f32,
            stiffness: most,
            bending: 0.0,
            poisson_ratio: 0.0,
            radius: 0.0,
            damping: 0.0,
            yield_strain: None,
            tear_strain: None,
            pressure: 0.0,
            volume: 0.0,
        };
        let mesh = Asset::new(Mesh::of_springs(topology, material, &springs, &links));
        Self { mesh, edges, tethers, is_taut: compliances[0] == 0.0 }
    }

    /// Moves vertices and their velocities through a step.
    pub fn step(
        &self,
        solver: &mut GarmentSolver,
        level: SimdLevel,
        fitting: &Fitting<'_>,
        [positions, velocities]: [&mut [Vec3A]; 2],
    ) {
        let GarmentSolver { island, local, .. } = solver;
        let bounds = Bounds::of(positions.iter().copied());
        let (offset, velocity) = (bounds.centre(), velocities.iter().sum::<Vec3A>() / velocities.len() as f32);
        local.clear();
        local.extend(positions.iter().map(|position| position - offset));
        let member = Member {
            is_restless: true,
            mesh: self.mesh.clone(),
            conditions: Conditions::PLAIN,
            offset,
            velocity,
            spin: Vec3A::ZERO,
            viscosity: [0.0; 2],
            scale: fitting.scale,
            reeled: Vec3A::ZERO,
            radius: fitting.thickness,
            has_faces: false,
            torn: Vec::new(),
            place: Default::default(),
        };
        island.clear(level, fitting.seconds);
        island.add(member, Motion { positions: local, velocities, leads: &[] }, (&[], 1.0));
        island.add_gravity(|_| fitting.gravity.into());
        island.find_areas(local);
        for (node, own) in (0..).zip(&*velocities) {
            let (normal, air) = (island.areas[node as usize].normalize_or_zero(), Vec3A::from(fitting.wind) - own);
            let (across, speed) = (normal * normal.dot(air), normal.dot(air).abs());
            let drag = Drag { across: SKIN_DRAG + DRAG * speed, along: SKIN_DRAG };
            island.nodes.accelerate(node, drag.acceleration([across, air - across], fitting.seconds));
        }
        let fastest = velocities.iter().map(|own| own.distance_squared(velocity)).fold(0.0, f32::max).sqrt();
        let reach = 3.0 * fitting.thickness + 1.5 * fastest * fitting.seconds;
        add_obstacles(island, fitting, bounds.union(bounds.moved(velocity * fitting.seconds)).grown(reach));
        self.add_limits(solver, fitting, offset);

        let island = &mut solver.island;
        let team = Team::serial(level);
        island.begin(&team);
        island.advance(&team, fitting.seconds);
        if (0..positions.len() as u32).all(|node| island.nodes.shift(node).is_finite()) {
            for (node, (position, velocity)) in (0..).zip(positions.iter_mut().zip(velocities)) {
                (*position, *velocity) = (island.nodes.position(node), island.nodes.velocity(node));
            }
        }
        if self.is_taut {
            self.limit_strain(solver, fitting, positions);
        }
    }

    /// Keeps each vertex near its anchor, and no further from its pin than the cloth is long (Kim, Chentanez and
    /// Müller 2012).
    fn add_limits(
        &self,
        GarmentSolver { island, places, .. }: &mut GarmentSolver,
        fitting: &Fitting<'_>,
        offset: Vec3A,
    ) {
        let (blocks, count) = (island.nodes.blocks.len(), self.tethers.len());
        let unlimited = |block| Limit { block, radius: Column::splat(f32::INFINITY), ..Limit::default() };
        island.limits.extend((0..blocks).chain(0..blocks).map(unlimited));
        let (tethers, anchors) = island.limits.split_at_mut(blocks);
        places.clear();
        places.resize(count, [Vec3A::ZERO; 2]);
        for &(vertex, place, distance) in fitting.anchors {
            places[vertex as usize] = place.map(|point| point - offset);
            anchors[vertex as usize / BLOCK].set(vertex as usize % BLOCK, places[vertex as usize], distance);
            (distance == 0.0).then(|| island.nodes.pin(vertex, false));
        }
        for (vertex, &(pin, length)) in self.tethers.iter().enumerate().filter(|_| self.is_taut) {
            tethers[vertex / BLOCK].set(vertex % BLOCK, places[pin], length * fitting.scale);
        }
        island.limits.retain(|limit| limit.radius != Column::splat(f32::INFINITY));
    }

    /// Shortens what its springs have left too long, without giving it speed.
    fn limit_strain(
        &self,
        GarmentSolver { island, planes, .. }: &mut GarmentSolver,
        fitting: &Fitting<'_>,
        positions: &mut [Vec3A],
    ) {
        planes.clear();
        island.for_each_node_gap(|node, normal, width| {
            let level = positions[node as usize].dot(normal) - width - (1.0 - SQUEEZED) * fitting.thickness;
            planes.push((node as usize, normal, level));
        });
        for _ in 0..MOST_LIMITING_PASSES {
            let mut worst = 0.0_f32;
            for &Edge { ends: [inner, outer], length } in &self.edges {
                let (line, longest) = (positions[outer] - positions[inner], MOST_STRAIN * length * fitting.scale);
                if line.length_squared() > longest * longest && !island.nodes.is_pinned(outer as u32) {
                    let excess = 1.0 - longest / line.length();
                    let inner_share = if island.nodes.is_pinned(inner as u32) { 0.0 } else { INNER_SHARE };
                    positions[inner] += line * (excess * inner_share);
                    positions[outer] -= line * (excess * (1.0 - inner_share));
                    worst = worst.max(excess);
                }
            }
            for &(vertex, normal, level) in &*planes {
                positions[vertex] += normal * (level - positions[vertex].dot(normal)).max(0.0);
            }
            if worst < MOST_STRAIN - 1.0 {
                break;
            }
        }
        // That may have drawn a vertex into a limb that it was nowhere near, as when a stride is wider than a skirt.
        let bounds = Bounds::of(positions.iter().copied());
        for limb in fitting.limbs {
            let [from, to] = limb.ends[1].map(Vec3A::from);
            let (axis, within) = (to - from, Bounds::of([from, to]).grown(limb.radius));
            for (node, position) in (0..).zip(&mut *positions).take_while(|_| within.overlaps(&bounds)) {
                if within.overlaps(&Bounds::of([*position])) && !island.nodes.is_pinned(node) {
                    let along = axis * closest_on_segment([from, to], *position);
                    let (way, distance) = (*position - from - along).normalize_and_length();
                    *position += way * (limb.radius - distance).max(0.0);
                }
            }
        }
    }
}

fn add_obstacles(island: &mut Island, fitting: &Fitting<'_>, region: Bounds) {
    for limb in fitting
        .limbs
        .iter()
        .filter(|it| Bounds::of(it.ends.as_flattened().iter().map(|&it| it.into())).grown(it.radius).overlaps(&region))
    {
        let [(from, axis), (to, later)] = limb.ends.map(|[a, b]| (a.midpoint(b), (b - a).normalize_or(Vec3::Y)));
        let (pose, velocity) = ((from.into(), Quat::from_rotation_arc(Vec3::Y, axis)), [to - from, axis.cross(later)]);
        island.proxies.push(Proxy::new(None, pose, velocity.map(|part| part / fitting.seconds), false));
        island.add_obstacle(Obstacle {
            shape: Convex::Capsule {
                radius: limb.radius,
                half_height: 0.5 * limb.ends[1][0].distance(limb.ends[1][1]),
            },
            collider: None,
            proxy: island.proxies.len() - 1,
            position: Vec3A::ZERO,
            rotation: Quat::IDENTITY,
            friction: 0.0,
            running: Vec3A::ZERO,
            side: None,
            up: None,
            bulge: 0.0,
        });
    }
    // The world's colliders count as still, where the step has left them.
    let (site, still) = (fitting.site, island.proxies.len());
    let (back, own) = (site.rotation.conjugate(), sinew_physics::Material::default());
    let region = sinew_core::Aabb::from(region).transformed(&sinew_core::Isometry::new(Vec3::ZERO, site.rotation));
    let wants = |id: ColliderId, _: &Collider| (fitting.is_solid)(id);
    fitting.physics.for_each_part_near((Position(site.position), &region), wants, |part| {
        if let Some(it) = obstacle_of(fitting.physics, &part, &own) {
            island.proxies.resize(still + 1, Proxy::new(None, (Vec3A::ZERO, back), [Vec3::ZERO; 2], false));
            island.add_obstacle(Obstacle { proxy: still, side: None, running: Vec3A::ZERO, up: None, ..it });
        }
    });
}
