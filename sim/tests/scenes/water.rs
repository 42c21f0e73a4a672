use sinew::glam::Vec3;
use sinew::{SimdLevel, Water, Workers};
use sinew_sim::Scene;

use crate::support::{assert_near, body, execute, play, scene, state_after};

const RAFT: &str = "{ type = 'box', half_extents = [1, 0.25, 1] }";

#[test]
fn every_shape_displaces_its_own_weight_and_sleeps_in_still_water() {
    for shape in [
        "ball",
        RAFT,
        "{ type = 'capsule', radius = 0.1, half_height = 0.2 }",
        "{ type = 'cylinder', radius = 0.6, half_height = 0.2 }",
        "{ type = 'cone', radius = 0.5, half_height = 0.5 }",
        "{ type = 'hull', points = [[0, 0, 0], [1, 0, 0], [0, 1, 0], [0, 0, 1]] }",
        "{ type = 'compound', children = [{ position = [1, 0, 0], shape = { type = 'sphere', radius = 0.3 } },
            { shape = { type = 'box', half_extents = [0.4, 0.2, 0.6] } }] }",
    ] {
        for density in [20, 600] {
            let keys = format!("density = {density}; position = [0, 3, 0]; rotation = [0.1, 0.2, 0.3, 1]");
            let scene = scene(&format!("water = {{ level = 1, density = 1200 }}\n{}", body("it", shape, &keys)));
            let playing = play(&scene, 3600);
            let (sim, it) = (&playing.sim, playing.entity("it").unwrap());
            assert_near(sim.submerged_volume(it).unwrap() * 1200.0 / sim.mass(it).unwrap(), 1.0, 0.01);
            assert!(sim.state(it).unwrap().asleep, "{shape} at {density}: {:?}", sim.state(it));
        }
    }
}

#[test]
fn a_raft_drifts_with_the_current_and_sinks_by_its_cargo() {
    let cargo = body("cargo", "cube", "mass = 400; position = [0, 0.9, 0]");
    let text = format!("water.current = [0.5, 0]\n{}{cargo}", body("raft", RAFT, "mass = 600"));
    let raft = state_after(&text, 2400, "raft");
    assert_near(raft.velocity.x, 0.5, 0.005);
    assert_near(raft.pose.position.y, 0.0, 0.005);
}

#[test]
fn a_sleeper_wakes_when_the_water_goes_or_a_flood_comes() {
    let pond = scene(&format!("[water]\n{}", body("raft", RAFT, "density = 500")));
    let mut playing = play(&pond, 120);
    let raft = playing.entity("raft").unwrap();
    assert!(playing.sim.state(raft).unwrap().asleep);
    let water = playing.world.query_mut::<sinew::hecs::Entity>().with::<&Water>().into_iter().next().unwrap();
    playing.world.despawn(water).unwrap();
    playing.step(200).unwrap();
    assert_near(playing.sim.state(raft).unwrap().velocity.y, -9.81 / 60.0, 1e-4);

    let floor =
        body("floor", "{ type = 'heightfield', heights = [[0, 0], [0, 0]], size = [40, 6] }", "kind = 'static'");
    let basin = "water.basin = { terrain = 'floor', fills = [{ min = [-20, -3], max = [-10, 3], height = 2 }] }";
    let flood = format!("{basin}\n{floor}{}", body("raft", RAFT, "density = 200; position = [5, 0.25, 0]"));
    assert!(state_after(&flood, 60, "raft").asleep);
    assert!(state_after(&flood, 360, "raft").pose.position.x > 7.0);
}

#[test]
fn a_chain_of_jointed_limbs_floats_on_waves() {
    let limb = "{ type = 'capsule', radius = 0.05, half_height = 0.15 }";
    let mut text = "water.waves = [{ amplitude = 0.2, wavelength = 8, steepness = 1 }]\n".to_owned();
    for index in 0..6 {
        let height = 1.0 + 0.4 * index as f32;
        text += &body(&format!("limb{index}"), limb, &format!("density = 900; position = [0, {height}, 0]"));
        if index > 0 {
            let (before, anchor) = (index - 1, height - 0.2);
            text += &format!(
                "[[joints]]\ntype = 'ball'\na = 'limb{before}'\nb = 'limb{index}'\nanchor = [0, {anchor}, 0]\n"
            );
        }
    }
    let scene = scene(&text);
    let playing = play(&scene, 3600);
    let mut waters = playing.world.query::<&Water>();
    let (water, physics) = (waters.iter().next().unwrap(), playing.sim.physics());
    for state in physics.bodies().map(|body| physics.state(body).unwrap()) {
        let position = state.pose.position;
        assert_near(position.y - water.height([position.x, position.z]), 0.0, 0.06);
        assert!(state.velocity.length() < 1.0);
    }
}

#[test]
fn a_falling_body_raises_ripples() {
    let ball = body("ball", "ball", "density = 500; position = [0, 2, 0]");
    let scene = scene(&format!("water.wakes = {{ size = [20, 20], cell = 0.25 }}\n{ball}"));
    let mut playing = play(&scene, 90);
    let water = playing.world.query_mut::<&Water>().into_iter().next().unwrap();
    let highest = (20..60).map(|index| water.height([index as f32 / 10.0, 0.0])).fold(0.0, f32::max);
    assert!(highest > 0.005, "{highest}");
    assert_eq!(water.height([9.0, 0.0]), 0.0);
}

#[test]
fn in_the_ocean_scene_everything_floats_and_the_boat_rights_itself() {
    let scene = Scene::load("ocean").unwrap();
    let playing = play(&scene, scene.steps());
    let physics = playing.sim.physics();
    assert!(physics.bodies().all(|body| physics.state(body).unwrap().pose.position.y.abs() < 2.5));
    assert!((playing.sim.pose(playing.entity("capsized").unwrap()).unwrap().rotation * Vec3::Y).y > 0.85);
}

#[test]
fn water_and_paths_have_one_hash_through_threads_lanes_rollback_files_and_expansion() {
    for name in ["ocean", "formation"] {
        let scene = Scene::load(name).unwrap();
        let hash = |scene: &Scene, workers| execute(scene, workers, |run| run.steps = Some(100)).hash;
        let expected = hash(&scene, Workers::serial());
        assert_eq!(hash(&scene, Workers::with_threads(3).unwrap().simd(SimdLevel::baseline())), expected);
        assert_eq!(hash(&Scene::parse("all.json", &scene.to_expanded_json(100)).unwrap(), Workers::serial()), expected);
        let rolled = execute(&scene, Workers::serial(), |run| (run.steps, run.rollback) = (Some(100), Some(2)));
        assert_eq!(rolled.hash, expected);

        let folder = tempfile::tempdir().unwrap();
        let path = Some(folder.path().join("saved"));
        execute(&scene, Workers::serial(), |run| (run.steps, run.save) = (Some(70), path.clone()));
        assert_eq!(execute(&scene, Workers::serial(), |run| (run.steps, run.resume) = (Some(30), path)).hash, expected);
    }
}
