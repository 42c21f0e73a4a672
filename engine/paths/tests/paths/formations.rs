use sinew_core::Random;
use sinew_core::glam::{Vec2, Vec3Swizzles};
use sinew_paths::{Error, Follower, Formation, Path};

fn places(units: &[Follower]) -> Vec<Vec2> {
    units.iter().map(|unit| unit.pose().position.xz()).collect()
}

#[test]
fn two_hundred_units_cross_random_fields_clear_of_obstacles_and_each_other() {
    for seed in 0..8 {
        let mut random = Random::new(seed);
        let bend = if seed % 2 == 0 { 0.0 } else { 8.0 };
        let route = Path::through(&[[0.0, 0.0, -70.0], [bend, 0.0, 0.0], [0.0, 0.0, 70.0]]).unwrap();
        let mut obstacle =
            || (Vec2::new(random.between(-15.0, 15.0), random.between(-30.0, 30.0)), random.between(0.1, 3.0));
        let obstacles: Vec<(Vec2, f32)> = (0..6).map(|_| obstacle()).collect();
        let grid = Formation::grid(200, 20, 1.0);
        let formation =
            obstacles.iter().fold(grid.clone(), |formation, &(centre, radius)| formation.obstacle(centre, radius));
        let (mut units, mut unhindered) = (formation.march(&route, 4.0).unwrap(), grid.march(&route, 4.0).unwrap());
        assert_eq!(places(&units), places(&unhindered));
        while !units[0].has_arrived() {
            units.iter_mut().chain(&mut unhindered).for_each(|unit| _ = unit.step(1.0 / 30.0));
            assert!(units.iter().all(|unit| unit.has_arrived() == units[0].has_arrived()));
            let places = places(&units);
            for (index, place) in places.iter().enumerate() {
                assert!(obstacles.iter().all(|(centre, radius)| place.distance(*centre) > radius + 0.3), "seed {seed}");
                assert!(places[..index].iter().all(|other| place.distance_squared(*other) > 0.6 * 0.6), "seed {seed}");
            }
        }
        assert_eq!(places(&units), places(&unhindered));
    }
}

#[test]
fn slots_are_to_the_right_and_ahead_and_a_blocked_goal_is_an_error() {
    let route = Path::through(&[[0.0, 0.0, 0.0], [20.0, 0.0, 0.0]]).unwrap();
    let formation = Formation::new([[0.0, 0.0], [2.0, 1.0]]);
    let mut units = formation.march(&route, 2.0).unwrap();
    units[1].step(5.0);
    assert!(units[1].pose().position.xz().distance(Vec2::new(11.0, 2.0)) < 1e-4);
    assert_eq!(
        formation.obstacle([21.0, 2.0], 0.5).march(&route, 2.0).unwrap_err(),
        Error::Blocked { unit: 1, obstacle: 0 }
    );
}
