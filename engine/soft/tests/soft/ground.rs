use crate::contacts::kinds;
use crate::*;

fn terrain(height: impl Fn(usize) -> f32) -> Shape {
    Shape::heightfield(&Vec::from_iter((0..81).map(height)), 9, [8.0; 2]).unwrap()
}

fn lowest(lab: &Lab, id: u64) -> f32 {
    least(lab.points(id).iter().map(|point| point.y))
}

#[test]
fn ground_that_rises_lifts_each_kind_and_not_what_is_under_it() {
    for (body, rise) in kinds().into_iter().flat_map(|body| [0.003, 0.01, 0.03, 2.0].map(|it| (body.clone(), it))) {
        let mut lab = Lab::new();
        lab.fix([0.0, -1.5, 0.0], cuboid([9.0, 0.5, 9.0]));
        let ground = lab.fix([0.0; 3], terrain(|_| 0.0));
        let [over, under] = [0.25, -0.75].map(|y| lab.add([0.1, y, 0.2], &body.clone().linear_damping(2.0), &[]));
        lab.run(3.0);
        lab.soft.set_colliders(&mut lab.physics, ground, &[terrain(|_| rise).into()]).unwrap();
        let heights = lab.watch(1.0, |lab| lowest(lab, over) - rise);
        assert!(least(heights.clone()) > 0.0 && most(heights) < 0.015, "{:?} by {rise}", body.kind());
        assert!(lowest(&lab, under) < -0.98);
    }
}

#[test]
fn a_pile_rises_as_one_and_a_pinned_sheet_where_it_is_buried() {
    let mut lab = Lab::new();
    let ground = lab.fix([0.0; 3], terrain(|_| 0.0));
    let jelly = kinds()[2].clone().youngs_modulus(1e6);
    let [_, upper] = [0.21, 0.62].map(|y| lab.add([-2.0, y, 0.0], &jelly, &[]));
    let load = lab.drop([-2.0, 0.93, 0.0], Body::dynamic(), cuboid([0.1; 3]));
    let tarp = lab.add([2.0, 0.3, 0.0], &sheet(3.0, 12).stiffness(500.0).linear_damping(3.0), &rim(3.0));
    lab.run(2.0);
    let before = [lab.centre(upper).y, lab.position(load).y];
    let height = |at: usize| if at % 9 < 4 || at == 4 * 9 + 6 { 0.5 } else { 0.0 };
    lab.soft.set_colliders(&mut lab.physics, ground, &[terrain(height).into()]).unwrap();
    lab.run(2.0);
    assert_within(lab.centre(upper).y - before[0], 0.5, 0.01);
    assert_within(lab.position(load).y - before[1], 0.5, 0.01);
    assert!(lab.points(tarp)[6 * 13 + 6].y > 0.5 && lab.points(tarp)[0].y == 0.3);
}

#[test]
fn what_starts_partly_sunk_in_triangles_comes_out() {
    let tilted = |y: f32| sinew_core::Isometry::new([0.1, y, 0.2], sinew_core::math::rotation_about(Vec3::Z, 0.6));
    for (body, y) in kinds().into_iter().flat_map(|body| [0.02, 0.17].map(|it| (body.clone(), it))) {
        let mut lab = Lab::new();
        lab.fix([0.0; 3], terrain(|_| 0.0));
        let id = lab.add(tilted(y), &body, &[]);
        assert!(least(lab.watch(1.0, |lab| lowest(lab, id))) > 0.0, "{:?} at {y}", body.kind());
    }
}

#[test]
fn a_stiff_solid_that_starts_flush_with_the_floor_rises_by_no_more_than_its_margin() {
    for floor in [cuboid([9.0, 1e-3, 9.0]), cuboid([0.21, 1e-3, 0.21]), terrain(|_| 1e-3)] {
        let mut lab = Lab::new();
        lab.fix([0.0, -1e-3, 0.0], floor);
        let id = lab.add([0.0, 0.2, 0.0], &kinds()[2].clone().youngs_modulus(1e9), &[]);
        let highest = most(lab.watch(0.3, |lab| lab.centre(id).y));
        assert!(highest - 0.2 < 1.5 * lab.get(id).radius(), "{highest}");
    }
}

#[test]
fn what_a_bump_pokes_through_at_the_start_goes_over_it() {
    let rope = SoftBody::rope(&[[-1.5, 0.0, 0.0], [1.5, 0.0, 0.0]]);
    for (body, bump) in [sheet(3.0, 12), rope, SoftBody::solid(&cuboid([1.0, 0.05, 1.0])).cell(0.2)]
        .into_iter()
        .flat_map(|body| [0.12, 0.3].map(|it| (body.clone(), it)))
    {
        let mut lab = Lab::new();
        lab.fix([0.0; 3], terrain(|at| if at == 40 { bump } else { 0.0 }));
        let id = lab.add([0.0, 0.1, 0.01], &body, &[]);
        lab.step();
        assert!(lab.centre(id).distance(Vec3::Y * bump) < 0.12, "{:?} {}", body.kind(), lab.centre(id));
        assert!(least(lab.watch(1.0, |lab| lowest(lab, id))) > 0.0, "{:?} at {bump}", body.kind());
    }
}
