//! Contact points: where two features overlap, seen along the separating axis.

use sinew_core::lanes::{Mask, Simd, Wide, WideMat3, WideVec3};

use super::Scene;
use super::feature::{FLAT_TILT, Feature};
use super::job::{Job, Lanes, Outlook, enqueue, for_lanes};
use super::reduce::{Candidate, reduce};
use super::solid::{Solid, Support};
use super::triangles::{Facet, Triangles};
use crate::store::ABSENT_GAP;
use crate::wide::Fields;

/// A point this far outside an edge still counts as inside, in metres, so that nothing slips between two triangles.
const EDGE_TOLERANCE: f32 = 1e-4;
/// The deepest point may lie this much above the gap along the axis, in metres.
const DEPTH_TOLERANCE: f32 = 7e-4;
/// A feature at a smaller cosine to the axis is seen edge on, and gives no trustworthy height.
const EDGE_ON: f32 = 0.1;
/// The half width of the strip that stands in for an edge against another edge, as a share of the solid's thickness.
const STRIP_SHARE: f32 = 0.01;
/// Round sides that overlap touch over a band, so the strip is at least this many times as wide as they are deep. With
/// a narrow one, two that lie almost parallel would be held at each end by turns, and rattle.
const STRIP_PER_DEPTH: f32 = 2.0;
/// The most that it grows to, as a share of the thickness. A wider one would put points outside the shapes.
const WIDEST_STRIP_SHARE: f32 = 0.03;
/// Points closer than this share of the solid's thickness are one.
const SPACING_SHARE: f32 = 0.05;

/// One less the cosine of the tilt up to which a face lies flat.
const FLAT_VERSINE: f32 = 0.5 * FLAT_TILT * FLAT_TILT;

/// Jobs that miss their closest point go to `pointless`.
pub(super) fn clip_solids(
    scene: &Scene<'_>,
    jobs: &mut [Job],
    queue: &[u32],
    touching: &mut Vec<u32>,
    pointless: &mut Vec<u32>,
) {
    for_lanes!(scene.level, queue, |lanes, used| {
        let (a, b) = Solid::load_both(lanes, scene, jobs);
        let found = clip(scene, lanes, &a, &b, jobs);
        enqueue(touching, lanes, found & used);
        enqueue(pointless, lanes, !found & used)
    });
}

pub(super) fn clip_triangles(scene: &Scene<'_>, jobs: &mut [Job], facets: &[Facet], queue: &[u32]) {
    for_lanes!(scene.level, queue, |lanes, _used| {
        clip(scene, lanes, &Triangles::load(lanes, facets), &Solid::load_second(lanes, scene, jobs), jobs)
    });
}

/// A feature in the contact's frame: `x` and `y` along the tangents, `z` along the axis.
struct Outline<S: Simd> {
    corners: [WideVec3<S>; 4],
    /// How its plane rises along `x` and `y`.
    slope: [Wide<S>; 2],
    has_height: Mask<S>,
}

/// Twice the signed area of the triangle that two vectors span, seen along `z`.
#[inline(always)]
pub(super) fn area<S: Simd>(a: WideVec3<S>, b: WideVec3<S>) -> Wide<S> {
    a.x * b.y - a.y * b.x
}

impl<S: Simd> Outline<S> {
    #[inline(always)]
    fn of(feature: &Feature<S>, frame: &WideMat3<S>) -> Self {
        let mut corners = feature.corners;
        for corner in &mut corners {
            *corner = frame.transpose_mul(*corner);
        }
        let normal = frame.transpose_mul(feature.normal);
        let per_height = -normal.z.recip();
        Self { corners, slope: [normal.x * per_height, normal.y * per_height], has_height: normal.z.abs().gt(EDGE_ON) }
    }

    #[inline(always)]
    fn height_at(&self, point: WideVec3<S>) -> Wide<S> {
        let offset = point - self.corners[0];
        self.corners[0].z + self.slope[0] * offset.x + self.slope[1] * offset.y
    }

    /// Turns an edge into a narrow strip. A point stays one, and loses its height.
    #[inline(always)]
    fn widen(&mut self, is_edge: Mask<S>, half_width: Wide<S>) {
        let line = self.corners[1] - self.corners[0];
        let length = (line.x * line.x + line.y * line.y).sqrt();
        let side = WideVec3::new(-line.y, line.x, Wide::zero(length.simd())) * (half_width / length);
        let widened = is_edge & length.gt(half_width);
        for (corner, side) in self.corners.iter_mut().zip([-side, -side, side, side]) {
            *corner = WideVec3::select(widened, *corner + side, *corner);
        }
        self.has_height = self.has_height & (widened | !is_edge);
    }

    /// 1 if its corners run counter-clockwise, and else -1.
    #[inline(always)]
    fn winding(&self) -> Wide<S> {
        let [a, b, c, d] = self.corners;
        area(c - a, d - b).signum()
    }

    /// For each of this outline's edges, how far inside it each of the points lies, times the edge's length.
    #[inline(always)]
    fn depths_inside(&self, points: &[WideVec3<S>; 4], tolerance: Wide<S>) -> [[Wide<S>; 4]; 4] {
        let ([a, b, c, d], winding) = (self.corners, self.winding());
        let mut depths = [[winding; 4]; 4];
        for (depths, (from, to)) in depths.iter_mut().zip([(a, b), (b, c), (c, d), (d, a)]) {
            *depths = depths_behind(from, (to - from) * winding, points, tolerance);
        }
        depths
    }
}

#[inline(always)]
fn depths_behind<S: Simd>(
    from: WideVec3<S>,
    edge: WideVec3<S>,
    points: &[WideVec3<S>; 4],
    tolerance: Wide<S>,
) -> [Wide<S>; 4] {
    let mut depths = [(edge.x.abs() + edge.y.abs()) * tolerance; 4];
    for (depth, &point) in depths.iter_mut().zip(points) {
        *depth += area(edge, point - from);
    }
    depths
}

/// For each of a feature's edges, the shares of its length between which it lies in the window. They cross if it does not.
#[derive(Clone, Copy)]
struct Spans<S: Simd>([[Wide<S>; 2]; 4]);

const EDGES: [(usize, usize); 4] = [(0, 1), (1, 2), (2, 3), (3, 0)];

impl<S: Simd> Spans<S> {
    #[inline(always)]
    fn whole(simd: S) -> Self {
        Self([[Wide::zero(simd), Wide::splat(simd, 1.0)]; 4])
    }

    #[inline(always)]
    fn replace(&mut self, mask: Mask<S>, other: &Self) {
        for (span, other) in self.0.iter_mut().zip(&other.0) {
            *span = [mask.select(other[0], span[0]), mask.select(other[1], span[1])];
        }
    }

    /// Keeps what lies inside one of the window's edges, from the corners' depths there.
    #[inline(always)]
    fn cut(&mut self, depths: &[Wide<S>; 4]) {
        for ([enter, leave], (from, to)) in self.0.iter_mut().zip(EDGES) {
            let (starts_outside, ends_outside) = (depths[from].lt(0.0), depths[to].lt(0.0));
            let crossing = depths[from] / (depths[from] - depths[to]);
            *enter = starts_outside.select(ends_outside.select(2.0, enter.max(crossing)), *enter);
            *leave = (ends_outside & !starts_outside).select(leave.min(crossing), *leave);
        }
    }

    /// What lies over a cap with the given radius.
    #[inline(always)]
    fn over_disc(cap: &Outline<S>, radius: Wide<S>, corners: &[WideVec3<S>; 4]) -> Self {
        let (centre, mut offsets) = ((cap.corners[0] + cap.corners[2]) * 0.5, *corners);
        for offset in &mut offsets {
            *offset = WideVec3::new(offset.x, offset.y, cap.height_at(*offset)) - centre;
        }
        let mut spans = Self::whole(radius.simd());
        for (span, (from, to)) in spans.0.iter_mut().zip(EDGES) {
            let edge = offsets[to] - offsets[from];
            let per_length = edge.length_squared().recip_above(f32::MIN_POSITIVE);
            let nearest = -offsets[from].dot(edge) * per_length;
            let room = radius * radius - (offsets[from] + edge * nearest).length_squared();
            let half_chord = (room.max(0.0) * per_length).sqrt();
            *span = [room.lt(0.0).select(2.0, (nearest - half_chord).max(0.0)), (nearest + half_chord).min(1.0)];
        }
        spans
    }
}

/// Which piece is which.
struct Sides<S: Simd> {
    window_is_a: Mask<S>,
    radii: Wide<S>,
    b_radius: Wide<S>,
}

impl<S: Simd> Sides<S> {
    /// From the heights of the two cores over `point`.
    #[inline(always)]
    fn candidate(&self, point: WideVec3<S>, on_window: Wide<S>, on_other: Wide<S>, valid: Mask<S>) -> Candidate<S> {
        let (on_a, on_b) = (self.window_is_a.select(on_window, on_other), self.window_is_a.select(on_other, on_window));
        let gap = valid.select(on_b - on_a - self.radii, ABSENT_GAP);
        Candidate { point: WideVec3::new(point.x, point.y, on_b - self.b_radius), gap }
    }
}

/// The squared diagonal of four corners that stand in for a face, or zero.
#[inline(always)]
fn stand_in_size<S: Simd>(feature: &Feature<S>) -> Wide<S> {
    feature.outline.equals(0.0).select(0.0, (feature.corners[2] - feature.corners[0]).length_squared())
}

/// Gives the lanes that got a point about as deep as the axis says.
#[inline(always)]
fn clip<S: Simd>(
    scene: &Scene<'_>,
    lanes: Lanes<'_, S>,
    a: &impl Support<S>,
    b: &Solid<'_, S>,
    jobs: &mut [Job],
) -> u32 {
    let axis = lanes.load(jobs, |job| &job.axis);
    let (normal, (first, second)) = (axis.front(), axis.front().tangents());
    let frame = WideMat3 { x_axis: first, y_axis: second, z_axis: normal };
    let (simd, state) = (normal.x.simd(), scene.state);
    let mut turn = WideVec3::zero(simd);
    if a.has_cap() || b.has_cap() {
        let velocity = &state.bodies.velocity;
        let a_spin = Fields::load(simd, |lane| &velocity[jobs[lanes.index(lane)].bodies[0] as usize]).back();
        let b_spin = Fields::load(simd, |lane| &velocity[jobs[lanes.index(lane)].bodies[1] as usize]).back();
        turn = (b_spin - a_spin) * state.step_seconds;
    }
    let (on_a, on_b) = (a.feature(normal, -a.centre(), -turn), b.feature(-normal, a.centre(), turn));

    // The other feature's edges are clipped to the window: a face if there is one, and else the one that lies flatter.
    // Only the window has its true outline, so of two that lie flat it is the one that four corners describe worse.
    let (a_size, b_size) = (stand_in_size(&on_a), stand_in_size(&on_b));
    let a_fit = on_a.normal.dot(normal) + a_size.gt(b_size).select(FLAT_VERSINE, 0.0);
    let b_fit = b_size.gt(a_size).select(FLAT_VERSINE, 0.0) - on_b.normal.dot(normal);
    let window_is_a = on_a.is_face.select(a_fit + 2.0, a_fit).ge(on_b.is_face.select(b_fit + 2.0, b_fit));
    let (window_feature, other_feature) =
        (Feature::select(window_is_a, &on_a, &on_b), Feature::select(window_is_a, &on_b, &on_a));
    let (mut window, other) = (Outline::of(&window_feature, &frame), Outline::of(&other_feature, &frame));
    let band = (axis.fourth() * -STRIP_PER_DEPTH).min(b.thickness() * WIDEST_STRIP_SHARE);
    window.widen(!window_feature.is_face, band.max(b.thickness() * STRIP_SHARE));

    let sides = Sides { window_is_a, radii: a.radius() + b.radius, b_radius: b.radius };
    let witness = Candidate {
        point: frame.transpose_mul(axis.back() + WideVec3::select(window_is_a, on_b.lead, on_a.lead)),
        gap: axis.eighth().gt(0.0).select(axis.fourth(), ABSENT_GAP),
    };
    let mut candidates = [witness; 12];

    let (outlook, mut spans) = (Outlook::load(lanes, jobs), Spans::whole(lanes.part.simd));
    let (tolerance, outline) = (outlook.scale * EDGE_TOLERANCE, window_feature.outline);
    for depths in &window.depths_inside(&other.corners, tolerance) {
        spans.cut(depths);
    }
    if outline.gt(0.0).any() {
        spans.replace(outline.gt(0.0), &Spans::over_disc(&window, outline + tolerance, &other.corners));
    }
    if outline.lt(0.0).any() {
        let (of_a, of_b) = ((outline.lt(0.0) & window_is_a).bits(), (outline.lt(0.0) & !window_is_a).bits());
        let (mut over_face, winding, mut from) = (Spans::whole(lanes.part.simd), window.winding(), normal);
        for corner in 0.. {
            let ((on_a, a_goes_on), (on_b, b_goes_on)) =
                (a.corner_of(outline, of_a, corner), b.corner_of(outline, of_b, corner));
            let to = frame.transpose_mul(WideVec3::select(window_is_a, on_a, on_b));
            if corner > 0 {
                over_face.cut(&depths_behind(from, (to - from) * winding, &other.corners, tolerance));
            }
            if !(a_goes_on || b_goes_on) {
                break;
            }
            from = to;
        }
        spans.replace(outline.lt(0.0), &over_face);
    }
    for (&[enter, leave], (from, to)) in spans.0.iter().zip(EDGES) {
        for (place, share) in [(2 * from, enter), (2 * from + 1, leave)] {
            let point = other.corners[from] + (other.corners[to] - other.corners[from]) * share;
            candidates[place] =
                sides.candidate(point, window.height_at(point), point.z, window.has_height & enter.le(leave));
        }
    }
    let inside_other = other.depths_inside(&window.corners, tolerance);
    for (corner, &point) in window.corners.iter().enumerate() {
        let depth = inside_other[0][corner]
            .min(inside_other[1][corner])
            .min(inside_other[2][corner].min(inside_other[3][corner]));
        let valid = other_feature.is_face & other.has_height & depth.ge(0.0);
        candidates[8 + corner] = sides.candidate(point, point.z, other.height_at(point), valid);
    }

    // A body that lands on one corner may bring the others down within the step.
    let (plane, depths) =
        reduce(&candidates, &witness, outlook.margin + outlook.travel, b.thickness() * SPACING_SHARE, outlook.scale);
    lanes.store(jobs, plane, |job| &mut job.plane);
    lanes.store(jobs, depths, |job| &mut job.depths);
    depths.0[0].le(axis.fourth() + outlook.scale * DEPTH_TOLERANCE).bits()
}
