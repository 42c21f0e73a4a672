//! From a scene's data to entities.

use std::collections::HashMap;
use std::sync::Arc;

use sinew::hecs::{Entity, World};
use sinew::{Body, BodyKind, Character, Collider, Colliders, Connection, Isometry, Shape, Transform, Walker};

use crate::scene::{CharacterSpec, Group, Kind, ShapeSpec, Surface, Traits};
use crate::{Error, Scene};

pub(super) fn everything(scene: &Scene, world: &mut World) -> Result<(), Error> {
    let bodies = bodies(scene, world)?;
    for (index, spec) in scene.walkers.iter().enumerate() {
        world.spawn((scene.id(Group::Walker, index), Transform::from_position(spec.position), spec.walker()));
    }
    for (index, spec) in scene.characters.iter().enumerate() {
        let transform = Transform::from(Isometry::new(spec.position, spec.rotation)).scaled([spec.role.scale; 3]);
        let (id, character) = (scene.id(Group::Character, index), character(spec));
        match spec.role.walker {
            true => world.spawn((id, transform, character, Walker::new())),
            false => world.spawn((id, transform, character)),
        };
    }
    for (index, spec) in scene.joints.iter().enumerate() {
        let mut connection = Connection::to_world(bodies[spec.b.index], spec.joint());
        connection.a = spec.a.as_ref().map(|a| bodies[a.index]);
        world.spawn((scene.id(Group::Joint, index), connection));
    }
    Ok(())
}

/// What needs its entities to have joined.
pub(super) fn belongings(scene: &Scene, sim: &mut sinew::Simulation) -> Result<(), sinew::Error> {
    for cloth in &scene.cloths {
        sim.entity(scene.id(Group::Body, cloth.body.index)).map_or(Ok(()), |body| sim.add_cloth(body, &cloth.built))?;
    }
    let Some(detail) = &scene.detail else { return Ok(()) };
    sim.set_detail_ranges(detail.ranges);
    sim.set_focus(&detail.focus)?;
    sim.set_cameras(&detail.cameras)
}

fn character(spec: &CharacterSpec) -> Character {
    let role = &spec.role;
    let character = role
        .outfit
        .dress(Character::new(&role.model))
        .graph(&role.playing)
        .progress(spec.progress)
        .speed(spec.speed)
        .turn_rate(spec.turn_rate)
        .root_motion(role.root_motion)
        .foot_ik(role.foot_ik)
        .follow_ground(role.follow_ground)
        .skin(role.skin)
        .skinning(role.skinning);
    spec.parameters.iter().fold(character, |character, (name, &value)| character.parameter(name, value.into()))
}

fn bodies(scene: &Scene, world: &mut World) -> Result<Vec<Entity>, Error> {
    let mut entities = Vec::new();
    // Equal shapes share their memory, as in a game. The bodies of a stack share a spec too, so theirs is made once.
    let mut shapes: HashMap<*const ShapeSpec, Shape> = HashMap::new();
    let mut by_content: HashMap<u64, Shape> = HashMap::new();
    for (index, spec) in scene.bodies.iter().enumerate() {
        let mut colliders = Vec::new();
        for (shape_spec, offset, surface) in spec.parts() {
            let known = shapes.get(&Arc::as_ptr(shape_spec)).cloned();
            let shared = |new: Shape| by_content.entry(new.content_hash()).or_insert(new).clone();
            let built = known.map_or_else(|| shape(shape_spec).map(shared), Ok);
            let built = built.map_err(|error| scene.error_at(spec.offset, error))?;
            shapes.insert(Arc::as_ptr(shape_spec), built.clone());
            colliders.push(collider(built, surface).offset(offset));
        }
        let (id, transform) = (scene.id(Group::Body, index), Transform::from(spec.pose()));
        entities.push(world.spawn((id, transform, body(&spec.traits), Colliders(colliders))));
    }
    Ok(entities)
}

impl From<Kind> for BodyKind {
    fn from(kind: Kind) -> Self {
        match kind {
            Kind::Dynamic => Self::Dynamic,
            Kind::Static => Self::Static,
            Kind::Kinematic => Self::Kinematic,
        }
    }
}

fn body(traits: &Traits) -> Body {
    let mut body = Body::new(traits.kind.into())
        .velocity(traits.velocity)
        .angular_velocity(traits.angular_velocity)
        .linear_damping(traits.linear_damping)
        .angular_damping(traits.angular_damping)
        .gravity_scale(traits.gravity_scale)
        .can_sleep(traits.can_sleep.unwrap_or(true))
        .enabled(traits.enabled.unwrap_or(true))
        .locked_translation(traits.lock_translation.unwrap_or_default())
        .locked_rotation(traits.lock_rotation.unwrap_or_default())
        .events(traits.events.unwrap_or(false));
    (body.mass, body.centre_of_mass) = (traits.mass, traits.centre_of_mass);
    traits.inertia.map_or(body, |moments| body.inertia(moments))
}

fn collider(shape: Shape, surface: &Surface) -> Collider {
    let mut collider = Collider::new(shape)
        .material(surface.material)
        .layers(surface.filter().layers)
        .mask(surface.filter().mask)
        .sensor(surface.sensor.unwrap_or(false))
        .surface_velocity(surface.surface_velocity.unwrap_or_default());
    collider.density = surface.density.unwrap_or(collider.density);
    collider.triangle_materials = surface.triangle_materials.as_deref().map(Arc::from);
    collider.one_way = surface.one_way;
    collider.one_sided = surface.one_sided.unwrap_or(false);
    collider
}

fn shape(spec: &ShapeSpec) -> Result<Shape, sinew::physics::Error> {
    match spec {
        &ShapeSpec::Sphere { radius } => Shape::sphere(radius),
        &ShapeSpec::Box { half_extents } => Shape::cuboid(half_extents),
        &ShapeSpec::Capsule { radius, half_height } => Shape::capsule(radius, half_height),
        &ShapeSpec::Cylinder { radius, half_height } => Shape::cylinder(radius, half_height),
        &ShapeSpec::Cone { radius, half_height } => Shape::cone(radius, half_height),
        ShapeSpec::Hull { points } => Shape::hull(points),
        ShapeSpec::Mesh { vertices, triangles, materials: None } => Shape::mesh(vertices, triangles),
        ShapeSpec::Mesh { vertices, triangles, materials: Some(materials) } => {
            Shape::mesh_with_materials(vertices, triangles, materials)
        }
        ShapeSpec::Heightfield { heights, size } => Shape::heightfield(&heights.concat(), heights[0].len(), *size),
        ShapeSpec::Compound { children } => {
            let placed =
                children.iter().map(|child| Ok((Isometry::new(child.position, child.rotation), shape(&child.shape)?)));
            Shape::compound(placed.collect::<Result<Vec<_>, sinew::physics::Error>>()?)
        }
    }
}
