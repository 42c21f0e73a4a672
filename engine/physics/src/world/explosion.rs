//! Blasts.

use glam::Vec3;

use crate::error::check;
use crate::{Error, Filter, Physics};

impl Physics {
    /// Throws dynamic bodies and walkers away from `centre`, and says how many.
    ///
    /// Each is struck once, at its nearest point, by `impulse` N·s at the centre and by less in a straight line down to
    /// nothing at `radius` metres. Walls shelter nothing; the filter can. A negative impulse pulls.
    ///
    /// ```
    /// # use sinew_physics::{Body, Filter, Physics, Shape};
    /// # let mut physics = Physics::new();
    /// let ball = physics.add_body([3.0, 0.0, 0.0], Body::dynamic().mass(10.0), [Shape::sphere(1.0)?])?;
    /// physics.explode([0.0; 3], 4.0, 100.0, &Filter::new())?;
    /// assert_eq!(physics.state(ball)?.velocity.x, 5.0);
    /// # Ok::<(), sinew_physics::Error>(())
    /// ```
    pub fn explode(
        &mut self,
        centre: impl Into<Vec3>,
        radius: f32,
        impulse: f32,
        filter: &Filter<'_>,
    ) -> Result<usize, Error> {
        let (centre, radius) = (check::vector("centre", centre)?, check::positive("radius", radius)?);
        let (impulse, mut hits) = (check::finite("impulse", impulse)?, Vec::new());
        self.near_point(centre, radius, &filter.fixed(false), &mut hits);
        hits.sort_by_key(|hit| hit.collider.body);
        hits.dedup_by_key(|hit| hit.collider.body);
        let mut thrown = 0;
        for hit in hits {
            let (body, middle) = (hit.collider.body, self.centre_of_mass(hit.collider.body)?);
            // From inside, no side is nearest in any useful sense.
            let (point, direction) = if hit.distance > 0.0 {
                (hit.point, -hit.normal)
            } else {
                (middle, (middle - centre).normalize_or(Vec3::Y))
            };
            let strike = |mass: f32| {
                let most = mass * self.state.settings.max_speed;
                direction * (impulse * (1.0 - hit.distance.max(0.0) / radius)).clamp(-most, most)
            };
            let result = match self.walker(body) {
                _ if self.state.bodies.is_dynamic(body.slot) => {
                    self.apply_impulse_at(body, strike(self.mass(body)?), point)
                }
                Ok(walker) => self.knock_back(body, strike(walker.mass)),
                Err(error) => Err(error),
            };
            thrown += usize::from(result.is_ok());
        }
        Ok(thrown)
    }
}
