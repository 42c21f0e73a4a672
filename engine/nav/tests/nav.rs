//! Walkers that find their way, as their users see them.

use sinew_core::glam::{DVec3, Vec3};
use sinew_core::{DIsometry, Isometry, Position, StateHasher, Workers, math};
use sinew_nav::{Crowd, Goal, NavMesh, Progress};
use sinew_physics::{Body, BodyId, Collider, GravityField, Physics, Shape, Snapshot, Walker};

struct Town {
    physics: Physics,
    crowd: Crowd,
    mesh: NavMesh,
    workers: Workers,
    frame: DIsometry,
    seconds: f32,
}

impl Town {
    fn bare(frame: DIsometry) -> Self {
        let (physics, crowd, mesh) = Default::default();
        Self { physics, crowd, mesh, workers: Workers::serial(), frame, seconds: 1.0 / 60.0 }
    }

    fn new(frame: DIsometry, half_width: f32) -> Self {
        let mut town = Self::bare(frame);
        town.physics.set_gravity_fields(&[GravityField::uniform([0.0, -9.81, 0.0]).at(frame)]).unwrap();
        town.block([0.0, -0.5, 0.0], [half_width, 0.5, half_width]);
        town
    }

    fn block(&mut self, centre: [f32; 3], half_extents: [f32; 3]) -> BodyId {
        let shape = Shape::cuboid(half_extents).unwrap();
        self.physics.add_body(self.frame * Isometry::from(centre), Body::fixed(), [shape]).unwrap()
    }

    /// Along Z, with a gap in the middle.
    fn wall(&mut self, gap: f32) {
        [-1.0, 1.0]
            .into_iter()
            .for_each(|side| _ = self.block([0.0, 1.5, side * (25.0 + 0.5 * gap)], [0.15, 1.5, 25.0]));
    }

    fn send(&mut self, from: [f32; 3], to: [f32; 3]) -> BodyId {
        let id = self.physics.add_walker(self.frame * Isometry::from(from), Walker::new()).unwrap();
        self.crowd.set_goal(&self.physics, id, Goal::at(Position(self.frame.transform_point(to)))).unwrap();
        id
    }

    fn step(&mut self) {
        let Self { physics, crowd, mesh, workers, seconds, .. } = self;
        workers.run(|team| crowd.steer(mesh, physics, team, *seconds, &|_| false)).unwrap();
        physics.step(workers, *seconds).unwrap();
    }

    fn count(&self, progress: Progress) -> usize {
        self.crowd.walkers().filter(|&id| self.crowd.progress(id) == Some(progress)).count()
    }

    /// Gives the seconds until none is on its way.
    fn finish(&mut self, most: f32, mut watch: impl FnMut(&Self)) -> f32 {
        for step in 0..(most / self.seconds) as usize {
            self.step();
            watch(self);
            if self.count(Progress::Walking) == 0 {
                return step as f32 * self.seconds;
            }
        }
        panic!("{} are still on their way", self.count(Progress::Walking))
    }

    fn feet(&self, id: BodyId) -> Vec3 {
        self.frame.inverse_transform_point(self.physics.precise_pose(id).unwrap().position)
    }

    fn closest_pair(&self) -> f32 {
        let all = Vec::from_iter(self.crowd.walkers().map(|id| self.feet(id)));
        (1..all.len())
            .flat_map(|a| (0..a).map(move |b| (a, b)))
            .map(|(a, b)| all[a].distance(all[b]))
            .fold(9.0, f32::min)
    }

    /// So many on each side, in ranks of ten, who go to the other's places.
    fn swap(&mut self, count: usize) {
        for (index, side) in (0..count).flat_map(|index| [(index, -1.0), (index, 1.0)]) {
            let (x, z) = (side * (3 + index / 10) as f32, (index % 10) as f32 - 4.5);
            self.send([x, 0.0, z], [-x, 0.0, z]);
        }
    }
}

fn frames() -> [DIsometry; 2] {
    [DIsometry::IDENTITY, DIsometry::new([-6e6, 7e6, 2e6], math::rotation_about(Vec3::new(0.6, 0.0, 0.8), 2.2))]
}

#[test]
fn a_path_is_about_as_short_as_any() {
    let mut town = Town::new(DIsometry::IDENTITY, 30.0);
    town.block([0.0, 1.0, 0.0], [0.1, 1.0, 4.0]);
    let mut length = |from: [f32; 3], to: [f32; 3]| {
        let path = town.mesh.find_path(&town.physics, &Walker::new(), from, to).unwrap().unwrap();
        let points = Vec::from_iter([Position::from(from)].into_iter().chain(path));
        points.windows(2).map(|leg| leg[0].0.distance(leg[1].0)).sum::<f64>()
    };
    assert!((length([-20.0, 0.0, 6.0], [20.0, 0.0, 15.0]) - 41.0).abs() < 0.01);
    // Two tangents to the wall's end, grown by the radius.
    let least = 2.0 * DVec3::new(2.9, 0.0, 4.3).length() + 0.2;
    assert!((least..1.06 * least).contains(&length([-3.0, 0.0, 0.0], [3.0, 0.0, 0.0])));
}

#[test]
fn a_walker_takes_the_stairs_to_a_floor_over_its_head() {
    for frame in frames() {
        let mut town = Town::new(frame, 12.0);
        town.block([0.0, 2.9, 0.0], [3.0, 0.1, 3.0]);
        for stair in 1..=14 {
            town.block([3.15 + 0.3 * (14 - stair) as f32, 0.1 * stair as f32, 2.0], [0.15, 0.1 * stair as f32, 0.6]);
        }
        let (up, down) = (town.send([0.0; 3], [0.0, 3.0, 0.0]), town.send([-2.0, 3.0, -2.0], [-2.0, 0.0, -2.0]));
        town.finish(30.0, |town| assert!(!town.physics.walker_state(down).unwrap().is_airborne()));
        assert!(
            town.feet(up).distance(Vec3::Y * 3.0) < 0.06 && town.feet(down).distance([-2.0, 0.0, -2.0].into()) < 0.06
        );
    }
}

#[test]
fn what_is_out_of_reach_is_reported_and_edits_are_followed() {
    for (gap, progress) in [(0.55, Progress::Unreachable), (0.85, Progress::Arrived)] {
        let mut town = Town::new(DIsometry::IDENTITY, 12.0);
        town.wall(gap);
        let id = town.send([-4.0, 0.0, 3.0], [4.0, 0.0, 3.0]);
        town.finish(12.0, |_| {});
        assert_eq!(Vec::from_iter(town.crowd.take_news()), [(id, progress)]);
    }
    let mut town = Town::new(DIsometry::IDENTITY, 12.0);
    town.wall(2.0);
    town.block([-6.0, 0.5, -6.0], [1.0, 0.5, 1.0]);
    let id = town.send([-6.0, 0.0, 0.0], [4.0, 0.0, 0.0]);
    let hopeless = [[-6.0, 1.0, -6.0], [-6.0, 9.0, 3.0], [-40.0, 0.0, 0.0]].map(|to| town.send([-9.0, 0.0, to[2]], to));
    (0..30).for_each(|_| town.step());
    assert_eq!(hopeless.map(|it| town.crowd.progress(it)), [Some(Progress::Unreachable); 3]);
    let door = town.block([0.0, 1.0, 0.0], [0.1, 1.0, 1.0]);
    assert!(town.finish(1.0, |_| {}) < 0.2 && town.crowd.progress(id) == Some(Progress::Unreachable));
    town.physics.remove_body(door).unwrap();
    (0..600).for_each(|_| town.step());
    assert_eq!(town.crowd.progress(id), Some(Progress::Arrived));
}

#[test]
fn walkers_go_round_a_pit_a_crate_and_a_passing_cart() {
    let mut town = Town::bare(DIsometry::IDENTITY);
    let ground =
        Shape::heightfield(&[0.0; 21 * 21], 21, [20.0; 2]).unwrap().with_cells([8, 2], 4, &[None; 16]).unwrap();
    town.physics.add_body([0.0; 3], Body::fixed(), [ground]).unwrap();
    let cuboid = [Shape::cuboid([0.5; 3]).unwrap()];
    let parked = town.physics.add_body([0.0, 0.5, 1.0], Body::dynamic().mass(5.0), cuboid.clone()).unwrap();
    let cart = town.physics.add_body([6.0, 0.5, 6.0], Body::kinematic().velocity([-2.0, 0.0, 0.0]), cuboid).unwrap();
    let all = [-6.0, 1.0, 6.0].map(|z| town.send([-6.0, 0.0, z], [6.0, 0.0, z]));
    town.finish(13.0, |town| {
        assert!(town.physics.distance(all[2], cart).unwrap().unwrap().distance > 0.005);
        assert!(town.feet(all[0]).y > -0.01);
    });
    assert!(town.count(Progress::Arrived) == 3 && town.feet(parked).distance([0.0, 0.5, 1.0].into()) < 0.005);
}

#[test]
fn a_walker_that_is_held_up_takes_another_door() {
    let mut town = Town::new(DIsometry::IDENTITY, 12.0);
    [-6.5, 3.0, 10.5]
        .into_iter()
        .zip([6.0, 2.5, 3.0])
        .for_each(|(z, half)| _ = town.block([0.0, 1.5, z], [0.15, 1.5, half]));
    let cork = [Shape::cuboid([0.15, 1.0, 0.5]).unwrap()];
    town.physics.add_body([0.0, 1.0, 0.0], Body::kinematic(), cork).unwrap();
    town.send([-3.0, 0.0, 0.0], [3.0, 0.0, 0.0]);
    town.finish(30.0, |_| {});
    assert_eq!(town.count(Progress::Arrived), 1);
}

#[test]
fn a_walker_finds_the_far_side_of_a_planet() {
    let mut town = Town::bare(DIsometry::IDENTITY);
    town.physics.set_gravity_fields(&[GravityField::planet(30.0, 9.81)]).unwrap();
    town.physics.add_body([0.0; 3], Body::fixed(), [Shape::sphere(30.0).unwrap()]).unwrap();
    town.block([30.0, 0.0, 0.0], [2.0, 0.2, 2.0]);
    let goal = DVec3::new(0.6, -0.8, 0.0) * 30.0;
    let id = town.send([0.0, 30.0, 0.0], goal.as_vec3().into());
    town.finish(65.0, |_| {});
    assert!(town.feet(id).distance(goal.as_vec3()) < 0.1, "{}", town.feet(id));
}

#[test]
fn a_walker_finds_the_antipode_of_a_planet_of_any_size() {
    for radius in [5.0, 10.0, 25.0] {
        let mut town = Town::bare(DIsometry::IDENTITY);
        town.physics.set_gravity_fields(&[GravityField::planet(radius, 9.81)]).unwrap();
        town.physics.add_body([0.0; 3], Body::fixed(), [Shape::sphere(radius).unwrap()]).unwrap();
        let id = town.send([0.0, radius, 0.0], [0.0, -radius, 0.0]);
        town.finish(1.3 * std::f32::consts::PI * radius / Goal::default().speed, |_| {});
        assert!(town.feet(id).distance(Vec3::NEG_Y * radius) < 0.1, "{}", town.feet(id));
    }
}

#[test]
fn a_ledge_just_under_the_step_height_is_a_way() {
    for (ledge, has_way) in [(0.32, true), (1.0, true), (1.0, false)] {
        let mut town = Town::new(DIsometry::IDENTITY, 6.0);
        town.block([3.0, 0.5 * ledge, 0.0], [3.0, 0.5 * ledge, 6.0]);
        let walker = Walker::new().step_height(ledge + if has_way { 0.03 } else { -0.01 });
        let path = town.mesh.find_path(&town.physics, &walker, [-3.0, 0.0, 0.0], [3.0, ledge, 0.0]);
        assert_eq!(path.unwrap().is_some(), has_way, "{ledge}");
    }
}

#[test]
fn crowds_swap_sides_through_a_doorway() {
    for frame in frames() {
        let mut town = Town::new(frame, 20.0);
        town.wall(2.0);
        town.swap(30);
        town.finish(60.0, |town| assert!(town.closest_pair() > 0.55));
        assert_eq!(town.count(Progress::Arrived), 60);
    }
}

#[test]
fn many_with_one_goal_gather_and_come_to_rest() {
    let mut town = Town::new(DIsometry::IDENTITY, 20.0);
    let all = Vec::from_iter((0..30).map(|at| town.send([(at % 6) as f32 - 9.0, 0.0, (at / 6) as f32], [0.0; 3])));
    town.finish(20.0, |_| {});
    (0..300).for_each(|_| town.step());
    for id in all {
        assert!(town.feet(id).length() < 3.5 && town.physics.walker(id).unwrap().velocity.length() < 0.1);
    }
}

#[test]
fn no_result_depends_on_the_cache_or_the_threads() {
    let mut town = Town::new(DIsometry::IDENTITY, 20.0);
    town.wall(2.0);
    town.swap(20);
    (0..100).for_each(|_| town.step());
    let (mut saved, crowd) = (Snapshot::default(), town.crowd.clone());
    town.physics.save(&mut saved);
    let hashes = [0, 1, 2].map(|round| {
        town.physics.restore(&saved);
        town.crowd.clone_from(&crowd);
        if round == 2 {
            (town.mesh, town.workers) = (NavMesh::default(), Workers::with_threads(3).unwrap());
        }
        (0..60).for_each(|_| town.step());
        town.block([1.5, 1.0, 0.5], [0.3, 1.0, 0.3]);
        (0..100).for_each(|_| town.step());
        let mut hasher = StateHasher::new();
        town.physics.hash_into(&mut hasher);
        hasher.add_state(&town.crowd).finish()
    });
    assert_eq!(hashes, [hashes[0]; 3]);
}

#[test]
fn a_new_goal_is_news() {
    let mut town = Town::new(DIsometry::IDENTITY, 5.0);
    let id = town.send([0.0; 3], [1.0, 0.0, 0.0]);
    town.finish(2.0, |_| ());
    assert_eq!(Vec::from_iter(town.crowd.take_news()), [(id, Progress::Arrived)]);
    town.crowd.set_goal(&town.physics, id, Goal::at([-3.0, 0.0, 0.0])).unwrap();
    town.step();
    assert_eq!(Vec::from_iter(town.crowd.take_news()), [(id, Progress::Walking)]);
}

#[test]
fn a_still_kinematic_bridge_is_a_way_until_it_leaves() {
    let mut town = Town::bare(DIsometry::IDENTITY);
    [-4.0, 4.0].into_iter().for_each(|x| _ = town.block([x, -0.5, 0.0], [2.0, 0.5, 2.0]));
    let plank = Shape::cuboid([2.0, 0.1, 1.0]).unwrap();
    let bridge = town.physics.add_body([0.0, -0.1, 0.0], Body::kinematic(), [plank]).unwrap();
    let id = town.send([-4.0, 0.0, 1.0], [4.0, 0.0, 1.0]);
    town.finish(8.0, |_| ());
    assert_eq!(town.crowd.progress(id), Some(Progress::Arrived));
    town.physics.set_velocity(bridge, Vec3::NEG_Y).unwrap();
    town.crowd.set_goal(&town.physics, id, Goal::at([-4.0, 0.0, 0.0])).unwrap();
    town.step();
    assert_eq!(town.crowd.progress(id), Some(Progress::Unreachable));
}

#[test]
fn walkers_pass_each_other_and_a_cabin_on_a_ferry_that_turns() {
    for frame in frames() {
        let mut town = Town::bare(frame);
        town.physics.set_gravity_fields(&[GravityField::uniform([0.0, -9.81, 0.0]).at(frame)]).unwrap();
        let block = |half, y| Collider::new(Shape::cuboid(half).unwrap()).offset(Isometry::at(0.0, y, 0.0));
        let [along, up] = [Vec3::X, Vec3::Y].map(|axis| frame.rotation * axis);
        let body = Body::kinematic().velocity(8.0 * along).angular_velocity(0.2 * up);
        let ferry = town.physics.add_body(frame, body, [block([6.0, 0.5, 4.0], -0.5), block([1.0; 3], 1.0)]).unwrap();
        let walkers = [-4.0, 4.0].map(|x| (town.send([x, 0.0, 0.0], [-x, 0.0, 0.0]), Vec3::X * -x));
        let mut news = 0;
        for _ in 0..600 {
            town.step();
            town.frame = town.physics.precise_pose(ferry).unwrap();
            for (id, goal) in walkers {
                town.crowd.set_goal(&town.physics, id, Goal::at(Position(town.frame.transform_point(goal)))).unwrap();
            }
            news += town.crowd.take_news().count();
        }
        assert!(walkers.iter().all(|&(id, goal)| town.feet(id).distance(goal) < 0.06));
        assert_eq!((town.count(Progress::Arrived), news), (2, 2));
    }
}

#[test]
fn large_and_small_swap_sides_at_any_tick_rate() {
    for hz in [20.0, 240.0] {
        let mut town = Town { seconds: 1.0 / hz, ..Town::new(DIsometry::IDENTITY, 12.0) };
        town.wall(2.5);
        let mut walkers = Vec::new();
        for index in 0..12 {
            let (side, z, size) = ([-5.0, 5.0][index % 2], (index / 2) as f32 * 1.5 - 4.0, [0.6, 1.0, 1.5][index % 3]);
            let id = town.send([side, 0.0, z], [-side, 0.0, z]);
            town.physics.set_walker(id, Walker::new().radius(0.3 * size).height(1.8 * size)).unwrap();
            walkers.push((id, 0.3 * size));
        }
        town.finish(60.0, |town| {
            for (index, &(a, own)) in walkers.iter().enumerate() {
                assert!(
                    walkers[..index].iter().all(|&(b, its)| town.feet(a).distance(town.feet(b)) > own + its - 0.05)
                );
            }
        });
        assert_eq!(town.count(Progress::Arrived), walkers.len());
    }
}
