use std::sync::Arc;

use glam::Vec3;
use sinew_core::{Isometry, Patch, StateHasher, setters};

use crate::error::check;
use crate::shape::Scaling;
use crate::{Error, Material, Shape};

/// A shape on a body, with its material and what it collides with.
///
/// Values are checked when the collider is added to a world.
#[derive(Debug, Clone, PartialEq, Patch)]
#[non_exhaustive]
#[must_use]
#[doc(alias("fixture", "trigger"))]
pub struct Collider {
    /// Its geometry.
    pub shape: Shape,
    /// Where the shape sits in the body's frame.
    pub offset: Isometry,
    /// In kg/m³. The default is 1,000.
    pub density: f32,
    /// Its surface.
    #[patch(nested)]
    pub material: Material,
    /// The surfaces that a mesh's triangles or a heightfield's cells name by index. Other indices take [`material`](#structfield.material).
    pub triangle_materials: Option<Arc<[Material]>>,
    /// The layers that it is in, one bit each. The default is the first.
    pub layers: u32,
    /// The layers that it meets. Two colliders meet if each is in a layer of the other's mask. The default is all.
    pub mask: u32,
    /// A sensor reports overlaps, stops nothing and adds no mass beside solid colliders.
    pub sensor: bool,
    /// How fast its surface runs, like a conveyor's, in m/s along the body's axes.
    pub surface_velocity: Vec3,
    /// If set, it stops only what comes from this side, in the body's axes: up, for a one-way platform.
    pub one_way: Option<Vec3>,
    /// Whether its triangles stop only what is in front of them. By default they stop things from both sides.
    pub one_sided: bool,
    /// Whether the world's [`ContactHooks`](crate::ContactHooks) are asked about its pairs.
    pub hooks: bool,
}

impl From<Shape> for Collider {
    fn from(shape: Shape) -> Self {
        Self::new(shape)
    }
}

impl Collider {
    /// Adds all of it to a hash.
    #[doc(hidden)]
    pub fn hash_into(&self, hasher: &mut StateHasher) {
        hasher.add(&self.shape.content_hash()).add(&self.offset.position).add(&self.offset.rotation);
        self.hash_manner(hasher);
    }

    /// A hash of all but its shape and offset.
    pub(crate) fn manner_hash(&self) -> u64 {
        let mut hasher = StateHasher::new();
        self.hash_manner(&mut hasher);
        hasher.finish()
    }

    fn hash_manner(&self, hasher: &mut StateHasher) {
        let Self {
            shape: _,
            offset: _,
            density,
            material,
            triangle_materials,
            layers,
            mask,
            sensor,
            surface_velocity,
            one_way,
            one_sided,
            hooks,
        } = self;
        hasher.add(density).add(&[*layers, *mask]).add(&[*sensor, *one_sided, *hooks]);
        hasher.add(&[*surface_velocity, one_way.unwrap_or_default()]);
        let materials = [material].into_iter().chain(triangle_materials.as_deref().unwrap_or_default());
        materials.for_each(|material| material.hash_into(hasher));
    }

    /// A solid collider with the default material.
    pub fn new(shape: Shape) -> Self {
        Self {
            shape,
            offset: Isometry::IDENTITY,
            density: 1000.0,
            material: Material::default(),
            triangle_materials: None,
            layers: 1,
            mask: u32::MAX,
            sensor: false,
            surface_velocity: Vec3::ZERO,
            one_way: None,
            one_sided: false,
            hooks: false,
        }
    }

    setters! {
        offset(pose: impl Into<Isometry>) => pose.into();
        density(kilograms_per_cubic_metre: f32) => kilograms_per_cubic_metre;
        material(material: Material) => material;
        triangle_materials(materials: &[Material]) => Some(materials.into());
        layers(bits: u32) => bits;
        mask(bits: u32) => bits;
        sensor(on: bool) => on;
        surface_velocity(velocity: impl Into<Vec3>) => velocity.into();
        one_way(side: impl Into<Vec3>) => Some(side.into());
        one_sided(on: bool) => on;
        hooks(on: bool) => on;
    }

    /// Sets the material's friction.
    pub fn friction(mut self, coefficient: f32) -> Self {
        self.material.friction = coefficient;
        self
    }

    /// Sets the material's restitution.
    pub fn restitution(mut self, coefficient: f32) -> Self {
        self.material.restitution = coefficient;
        self
    }

    /// The collider as it is on a body that is stretched by `scale` along the body's own axes.
    pub fn scaled(&self, scale: impl Into<Vec3>) -> Result<Self, Error> {
        let scale = scale.into();
        match self.origin() {
            _ if scale == Vec3::ONE => Ok(self.clone()),
            Some((source, Scaling::OffBody { offset, scale: undone })) if undone == scale => {
                Ok(self.with(source.clone(), offset))
            }
            _ => Ok(self.with(self.shape.derive(Scaling::OnBody { offset: self.offset, scale })?, Isometry::IDENTITY)),
        }
    }

    /// The collider that [`scaled`](Self::scaled) makes this one of. Each of the two undoes the other in every bit,
    /// also after a snapshot's bytes.
    ///
    /// ```
    /// use sinew_physics::{Collider, Shape};
    ///
    /// let ball = Collider::new(Shape::sphere(0.3)?).offset([0.1, 0.2, 0.0]);
    /// assert_eq!(ball.scaled([1.0, 3.0, 0.7])?.unscaled([1.0, 3.0, 0.7])?, ball);
    /// # Ok::<(), sinew_physics::Error>(())
    /// ```
    pub fn unscaled(&self, scale: impl Into<Vec3>) -> Result<Self, Error> {
        let scale = scale.into();
        match self.origin() {
            _ if scale == Vec3::ONE => Ok(self.clone()),
            Some((source, Scaling::OnBody { offset, scale: done })) if done == scale => {
                Ok(self.with(source.clone(), offset))
            }
            _ => Ok(self.with(self.shape.derive(Scaling::OffBody { offset: self.offset, scale })?, Isometry::IDENTITY)),
        }
    }

    /// What its shape was scaled from, unless it has been moved since.
    fn origin(&self) -> Option<(&Shape, Scaling)> {
        self.shape.origin().filter(|_| self.offset == Isometry::IDENTITY).map(|it| (&it.source, it.scaling))
    }

    fn with(&self, shape: Shape, offset: Isometry) -> Self {
        Self { shape, offset, ..self.clone() }
    }

    /// Whether its contacts need more than the two materials.
    pub(crate) fn is_special(&self) -> bool {
        let has_materials = self.triangle_materials.is_some() || self.material.sticks();
        self.hooks || self.one_way.is_some() || self.surface_velocity != Vec3::ZERO || has_materials
    }

    /// The material of a triangle with the given material index.
    pub(crate) fn material_at(&self, index: u16) -> &Material {
        let listed = self.triangle_materials.as_ref().and_then(|materials| materials.get(usize::from(index)));
        listed.unwrap_or(&self.material)
    }

    /// Gives the collider with its directions normalised, if all of it is good.
    pub(crate) fn validated(mut self) -> Result<Self, Error> {
        self.offset = check::pose(self.offset)?;
        check::positive("density", self.density)?;
        self.material.validate()?;
        self.triangle_materials.iter().flat_map(|materials| materials.iter()).try_for_each(Material::validate)?;
        check::vector("surface_velocity", self.surface_velocity)?;
        self.one_way.map(|side| check::direction("one_way", side)).transpose()?;
        Ok(self)
    }
}
