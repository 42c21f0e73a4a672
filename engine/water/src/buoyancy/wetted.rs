//! Sums over the part of a body's surface that is under water.
//!
//! A face that looks down has a column of displaced water over it, up to the surface, and a face that looks up takes
//! its column away again. So the wet faces alone give the volume and its centroid, with no lid to build.

use glam::{Mat3A, Vec3A};

/// The pressure on a face is this, times density and the square of its speed along its normal. Front and back both
/// count, which gives a flat plate the drag coefficient of 1.2 that it has.
const FORM_DRAG: f32 = 0.3;
/// Drag along a face, as a share of that against it at low speed.
const SKIN_SHARE: f32 = 0.05;

/// A corner of a face.
#[derive(Clone, Copy, Default)]
pub(super) struct Corner {
    /// From the body's centre of mass.
    pub position: Vec3A,
    /// The body's velocity through the water.
    pub velocity: Vec3A,
    /// Under the surface, in metres.
    pub depth: f32,
}

impl Corner {
    /// Where the edge from this wet corner to a dry one meets the surface.
    fn waterline(&self, dry: &Self) -> Self {
        let share = self.depth / (self.depth - dry.depth);
        let (position, velocity) = (self.position.lerp(dry.position, share), self.velocity.lerp(dry.velocity, share));
        Self { position, velocity, depth: 0.0 }
    }
}

/// Forces are for water of unit density.
pub(super) struct Wetted {
    /// Drag is never less than it would be at this speed, in m/s.
    least_speed: f32,
    pub volume: f32,
    /// The volume times its centroid.
    pub moment: Vec3A,
    pub drag: Vec3A,
    pub drag_torque: Vec3A,
    /// How the drag falls with velocity, the torque with velocity, and the torque with spin.
    pub linear: Mat3A,
    pub coupling: Mat3A,
    pub angular: Mat3A,
    area: f32,
    /// The area times its centroid, and times its mean square distance.
    area_moment: Vec3A,
    area_spread: f32,
    /// The sums of area times velocity, and of its moment.
    slip: Vec3A,
    slip_moment: Vec3A,
}

#[inline]
fn outer(a: Vec3A, b: Vec3A) -> Mat3A {
    Mat3A::from_cols(a * b.x, a * b.y, a * b.z)
}

impl Wetted {
    pub fn new(least_speed: f32) -> Self {
        let (zero, none) = (Vec3A::ZERO, Mat3A::ZERO);
        Self {
            least_speed,
            volume: 0.0,
            moment: zero,
            drag: zero,
            drag_torque: zero,
            linear: none,
            coupling: none,
            angular: none,
            area: 0.0,
            area_moment: zero,
            area_spread: 0.0,
            slip: zero,
            slip_moment: zero,
        }
    }

    /// Adds as much of a face as is wet.
    #[inline]
    pub fn add(&mut self, [a, b, c]: [&Corner; 3]) {
        match [a, b, c].map(|corner| corner.depth > 0.0) {
            [false, false, false] => {}
            [true, true, true] => self.add_wet([a, b, c]),
            [true, false, false] => self.add_tip(a, b, c),
            [false, true, false] => self.add_tip(b, c, a),
            [false, false, true] => self.add_tip(c, a, b),
            [true, true, false] => self.add_stump(a, b, c),
            [false, true, true] => self.add_stump(b, c, a),
            [true, false, true] => self.add_stump(c, a, b),
        }
    }

    fn add_tip(&mut self, wet: &Corner, dry: &Corner, last_dry: &Corner) {
        self.add_wet([wet, &wet.waterline(dry), &wet.waterline(last_dry)]);
    }

    fn add_stump(&mut self, first: &Corner, second: &Corner, dry: &Corner) {
        let (leaving, entering) = (second.waterline(dry), first.waterline(dry));
        self.add_wet([first, second, &leaving]);
        self.add_wet([first, &leaving, &entering]);
    }

    fn add_wet(&mut self, corners: [&Corner; 3]) {
        let [a, b, c] = corners;
        let area_vector = (b.position - a.position).cross(c.position - a.position) * 0.5;
        let area = area_vector.length();
        if area < f32::MIN_POSITIVE {
            return;
        }
        self.add_column(corners, -area_vector.y);
        self.add_drag(corners, area_vector / area, area);
    }

    /// Over a triangle, the mean of a product of linear functions is (Σ f g + Σ f Σ g) / 12, summed at its corners.
    #[inline]
    fn add_column(&mut self, corners: [&Corner; 3], footprint: f32) {
        let (mut depths, mut middles, mut products) = (0.0, Vec3A::ZERO, Vec3A::ZERO);
        for corner in corners {
            let middle = corner.position + Vec3A::Y * (corner.depth / 2.0);
            depths += corner.depth;
            middles += middle;
            products += middle * corner.depth;
        }
        self.volume += footprint * depths / 3.0;
        self.moment += (products + middles * depths) * (footprint / 12.0);
    }

    /// The midpoints of the edges integrate a turning face's drag exactly.
    #[inline]
    fn add_drag(&mut self, [a, b, c]: [&Corner; 3], normal: Vec3A, area: f32) {
        let (weight, mut resistances, mut levers) = (area / 3.0, 0.0, Vec3A::ZERO);
        for (from, to) in [(a, b), (b, c), (c, a)] {
            let (point, velocity) = (from.position.midpoint(to.position), from.velocity.midpoint(to.velocity));
            let (speed, lever) = (velocity.dot(normal), point.cross(normal));
            let resistance = weight * (self.least_speed + FORM_DRAG * speed.abs());
            self.drag -= normal * (resistance * speed);
            self.drag_torque -= lever * (resistance * speed);
            self.angular += outer(lever * resistance, lever);
            resistances += resistance;
            levers += lever * resistance;

            self.area_moment += point * weight;
            self.area_spread += point.length_squared() * weight;
            self.slip += velocity * weight;
            self.slip_moment += point.cross(velocity) * weight;
        }
        self.area += area;
        self.linear += outer(normal * resistances, normal);
        self.coupling += outer(levers, normal);
    }

    /// Adds the drag along all the faces, which is what stops a ball from spinning.
    pub fn add_skin_friction(&mut self) {
        let rate = SKIN_SHARE * self.least_speed;
        self.drag -= self.slip * rate;
        self.drag_torque -= self.slip_moment * rate;
        // Twice the diagonal covers the terms that are left out.
        self.linear += Mat3A::IDENTITY * (2.0 * rate * self.area);
        self.angular += Mat3A::IDENTITY * (2.0 * rate * self.area_spread);
    }

    /// The mean velocity of the wet surface through the water.
    pub fn mean_velocity(&self) -> Vec3A {
        self.slip / self.area
    }

    /// The middle of the wet surface, and its root mean square distance from there.
    pub fn extent(&self) -> (Vec3A, f32) {
        let middle = self.area_moment / self.area;
        (middle, (self.area_spread / self.area - middle.length_squared()).max(0.0).sqrt())
    }

    pub fn is_wet(&self) -> bool {
        self.area > 0.0
    }
}
