//! Moves a soft body into an island, and back.

use std::collections::BTreeMap;

use glam::{DVec3, Vec3A};
use sinew_core::{Position, Team, zone};
use sinew_physics::{BodyId, Physics};

use crate::island::{Island, Member, Motion, Obstacle, Other, Proxy};
use crate::mesh::SERIES_SPRING;
use crate::survey::{Survey, is_loose, velocity_between};
use crate::{Partner, SoftEvent, SoftState, SoftTouch, Surroundings};

/// Soft bodies settle by swinging, so they must be stiller than rigid ones to sleep: this share of the sleep speed.
const CALM_SHARE: f32 = 0.2;

/// An island, with what ties it to the world.
#[derive(Default)]
pub(crate) struct Group {
    pub(crate) island: Island,
    pub(crate) origin: DVec3,
    /// Of its soft bodies, in order.
    ids: Vec<u64>,
    pub(crate) proxies: BTreeMap<BodyId, usize>,
}

pub(crate) type Surveyed<'a> = (&'a mut SoftState, &'a mut Survey);

/// What a group is loaded from.
#[derive(Clone, Copy)]
pub(crate) struct Source<'a> {
    /// See [`SoftBodies::loads`](crate::SoftBodies).
    pub(crate) loads: &'a [(BodyId, [Vec3A; 2])],
    pub(crate) physics: &'a Physics,
    pub(crate) around: &'a Surroundings<'a>,
    pub(crate) seconds: f32,
}

/// A body's proxy, with its centre of mass from `origin`.
fn proxy_of(physics: &Physics, body: BodyId, origin: DVec3) -> Option<Proxy> {
    let (state, Position(centre)) = (physics.state(body).ok()?, physics.precise_centre_of_mass(body).ok()?);
    let pose = ((centre - origin).as_vec3a(), state.pose.rotation);
    let mut proxy = Proxy::new(Some(body), pose, [state.velocity, state.angular_velocity], is_loose(physics, body));
    if let Some(own) = physics.body(body).ok().filter(|_| proxy.is_loose) {
        (proxy.gravity, proxy.damping) =
            ((physics.gravity_at(Position(centre)) * own.gravity_scale).into(), own.linear_damping);
        proxy.legs = physics.walker_up(body).ok().map(Vec3A::from);
    }
    Some(proxy)
}

impl Obstacle {
    /// Takes it from the island's frame into its proxy's.
    fn on(self, index: usize, proxy: &Proxy) -> Self {
        let back = proxy.rotation.conjugate();
        Self {
            proxy: index,
            position: back * (self.position - proxy.position()),
            rotation: back * self.rotation,
            ..self
        }
    }
}

impl Group {
    fn proxy(&mut self, source: &Source<'_>, body: BodyId) -> Option<usize> {
        if let Some(&known) = self.proxies.get(&body) {
            return Some(known);
        }
        let (mut proxy, loads) = (proxy_of(source.physics, body, self.origin)?, source.loads);
        proxy.force = loads.binary_search_by_key(&body, |load| load.0).map_or(proxy.force, |index| loads[index].1);
        self.proxies.insert(body, self.island.proxies.len());
        self.island.proxies.push(proxy);
        Some(self.island.proxies.len() - 1)
    }

    pub(crate) fn load(&mut self, source: &Source<'_>, team: &Team<'_>, members: &[Surveyed<'_>]) {
        zone!("load_soft_bodies");
        self.island.clear(team.level(), source.seconds);
        self.proxies.clear();
        self.ids.clear();
        self.origin = members[0].0.centre;
        members.iter().for_each(|(state, survey)| self.add(source, state, survey));
        self.add_supports(source.physics, source.seconds);
        self.island.begin(team);
    }

    fn add(&mut self, source: &Source<'_>, state: &SoftState, survey: &Survey) {
        let (offset, damping) = ((state.centre - self.origin).as_vec3a(), state.mesh.material.damping);
        let member = Member {
            is_restless: state.still_seconds == 0.0,
            mesh: state.mesh.clone(),
            conditions: state.conditions,
            offset,
            velocity: state.summary.velocity,
            spin: state.summary.steady_spin,
            viscosity: [damping, damping / SERIES_SPRING],
            scale: 1.0,
            reeled: survey.reeled,
            radius: state.radius(),
            has_faces: true,
            torn: state.torn.clone(),
            place: Default::default(),
        };
        let motion = Motion { positions: &state.positions, velocities: &state.velocities, leads: &state.leads };
        self.island.add(member, motion, (&state.dents, state.stiffening));
        self.island.add_presses(&state.presses);
        self.ids.push(state.id);

        let in_world = |place: Vec3A| Position(state.centre + place.as_dvec3());
        self.island.add_gravity(|place| source.physics.gravity_at(in_world(place)).into());
        self.island.add_imperfections();
        let feels_fluid = survey.is_wet || state.conditions.wind.is_some();
        let is_thin = |obstacle: &Obstacle| obstacle.shape.is_thinner_than(4.0 * state.mesh.surface.spacing);
        if feels_fluid || state.kind().is_closed() && survey.obstacles.iter().any(is_thin) {
            self.island.find_areas(&state.positions);
        }
        if let Some(water) = source.around.water.filter(|_| survey.is_wet) {
            let gravity = source.physics.gravity_at(state.centre_of_mass()).length();
            self.island.add_water(|place| water(in_world(place)), gravity);
        }
        self.island.add_wind();
        for obstacle in &survey.obstacles {
            if let Some(proxy) = obstacle.collider.and_then(|collider| self.proxy(source, collider.body)) {
                let placed = Obstacle { position: obstacle.position + offset, ..obstacle.clone() };
                self.island.add_obstacle(placed.on(proxy, &self.island.proxies[proxy]));
            }
        }
        survey.loose.iter().for_each(|&body| _ = self.proxy(source, body));
        self.add_pins(source, state);
    }

    fn add_pins(&mut self, source: &Source<'_>, state: &SoftState) {
        for fixing in &state.pins {
            let frame = fixing.frames[0].relative_to(self.origin);
            let (position, rotation) = (Vec3A::from(frame.position), frame.rotation);
            let index = match fixing.body {
                Some(body) => self.proxy(source, body),
                None => {
                    let velocity = velocity_between(fixing.frames, source.seconds);
                    let velocity = if fixing.frames[0] == fixing.frames[1] { Default::default() } else { velocity };
                    self.island.proxies.push(Proxy::new(None, (position, rotation), velocity, false));
                    Some(self.island.proxies.len() - 1)
                }
            };
            let Some(index) = index else { continue };
            let (centre, back) =
                (self.island.proxies[index].position(), self.island.proxies[index].rotation.conjugate());
            for (&node, &anchor) in fixing.nodes.iter().zip(&fixing.anchors) {
                self.island.add_pin(node, index, back * (position - centre + rotation * anchor));
            }
        }
    }

    /// Gives a soft body what the step has made of it. `place` is among the members.
    pub(crate) fn store(&self, place: usize, (state, survey): &mut Surveyed<'_>, (sleep_speed, seconds): (f32, f32)) {
        let (member, events) = (&self.island.members[place], &mut survey.events);
        state.moves.resize(state.positions.len(), Vec3A::ZERO);
        self.island.read(member, [&mut state.moves, &mut state.velocities, &mut state.leads]);
        if !state.moves.iter().sum::<Vec3A>().is_finite() {
            [&mut state.moves, &mut state.velocities, &mut state.leads].into_iter().for_each(|it| it.fill(Vec3A::ZERO));
            survey.has_overflowed = true;
            return state.summarise();
        }
        state.positions.iter_mut().zip(&state.moves).for_each(|(position, &by)| *position += by);
        let calm = CALM_SHARE * sleep_speed * seconds;
        let is_still = state.moves.iter().all(|by| by.length_squared() < calm * calm);
        state.drop_loose_nodes();
        state.summarise_step(self.island.owed_to(member), seconds);
        state.presses.clear();
        state.presses.extend(self.island.presses_of(member));
        (state.still_seconds, state.is_asleep) = (if is_still { state.still_seconds + seconds } else { 0.0 }, false);

        let (mut elements, parts) = (0, state.mesh.part_count());
        state.stiffening = self.island.store(member, &mut state.dents, |part| {
            state.torn.resize(parts, false);
            elements += u32::from(!std::mem::replace(&mut state.torn[part], true));
        });
        events.extend((elements > 0).then_some(SoftEvent::Tore { id: state.id, elements }));
        if state.conditions.events || !state.touching.is_empty() {
            self.report_touches(place, state, events);
        }
    }

    fn report_touches(&self, place: usize, state: &mut SoftState, events: &mut Vec<SoftEvent>) {
        let mut touches = BTreeMap::<Partner, SoftTouch>::new();
        for touch in self.island.touches.iter().filter(|_| state.conditions.events) {
            let (other, normal) = match touch.other {
                _ if touch.member == place => (touch.other, -touch.normal),
                Other::Member(other) if other == place => (Other::Member(touch.member), touch.normal),
                _ => continue,
            };
            let partner = match other {
                Other::Obstacle(obstacle) => self.island.obstacle(obstacle).collider.map(Partner::Collider),
                // Of two that both raise events, the first reports.
                Other::Member(other) => (other > place || !self.island.members[other].conditions.events)
                    .then(|| Partner::Soft(self.ids[other])),
            };
            let Some(partner) = partner else { continue };
            let (point, normal) = (Position(self.origin + touch.point.as_dvec3()), normal.into());
            let new = SoftTouch { id: state.id, partner, point, normal, impulse: 0.0, speed: touch.speed };
            let all = touches.entry(partner).or_insert(new);
            *all = SoftTouch { impulse: all.impulse + touch.impulse, ..if new.speed > all.speed { new } else { *all } };
        }
        let parted = state.touching.iter().filter(|partner| !touches.contains_key(partner));
        events.extend(parted.map(|&partner| SoftEvent::parting(state.id, partner, state.centre_of_mass())));
        touches.retain(|partner, touch| touch.impulse > 0.0 || state.touching.contains(partner));
        let begun = touches.values().filter(|touch| state.touching.binary_search(&touch.partner).is_err());
        events.extend(begun.copied().map(SoftEvent::Begin));
        state.touching = touches.into_keys().collect();
    }
}

impl SoftEvent {
    pub(crate) fn parting(id: u64, partner: Partner, point: Position) -> Self {
        Self::End(SoftTouch { id, partner, point, normal: glam::Vec3::ZERO, impulse: 0.0, speed: 0.0 })
    }
}

impl SoftState {
    /// A node whose elements have all torn is dust, which nobody sees. It goes along with one that is left, or it would
    /// fall for ever and take the body's bounds with it.
    fn drop_loose_nodes(&mut self) {
        if self.torn.is_empty() {
            return;
        }
        let mut is_held = vec![false; self.positions.len()];
        let intact = self.mesh.surface.facets.iter().filter(|facet| !self.torn[facet.part as usize]);
        let pinned = self.pins.iter().flat_map(|fixing| &fixing.nodes);
        intact.flat_map(|facet| &facet.nodes).chain(pinned).for_each(|&node| is_held[node as usize] = true);
        let Some(mut carrier) = is_held.iter().position(|&held| held) else { return };
        for (node, held) in is_held.into_iter().enumerate() {
            carrier = if held { node } else { carrier };
            for list in [&mut self.positions, &mut self.velocities, &mut self.moves] {
                list[node] = list[carrier];
            }
        }
    }
}
