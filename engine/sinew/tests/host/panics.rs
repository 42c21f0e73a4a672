//! A game may catch a panic of its own code, and go on.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};

use sinew::physics::{ContactEdit, ContactHooks};
use sinew::{FixedClock, Simulation, Stage, When, Workers};

use crate::game::{Game, assert_near, cube};

/// Counts its calls, and panics once when it is armed.
#[derive(Default)]
struct Trap {
    is_armed: AtomicBool,
    calls: AtomicUsize,
}

impl Trap {
    fn spring(&self) {
        self.calls.fetch_add(1, Ordering::Relaxed);
        assert!(!self.is_armed.swap(false, Ordering::Relaxed), "the game's own bug");
    }
}

impl ContactHooks for Trap {
    fn modify(&self, _contact: &mut ContactEdit) {
        self.spring();
    }
}

/// `lay` has the simulation call the trap in each step.
fn recovers(lay: impl Fn(&mut Simulation, Arc<Trap>)) {
    for threads in [1, 2] {
        let (mut game, trap) = (Game::with_floor(), Arc::new(Trap::default()));
        game.sim = Simulation::with(FixedClock::default(), Workers::with_threads(threads).unwrap());
        let place = |index: usize| [(index % 20) as f32 * 1.5, 0.5, (index / 20) as f32 * 1.5];
        let crates = Vec::from_iter((0..200).map(|index| game.drop_at(place(index), cube().hooks(true))));
        lay(&mut game.sim, Arc::clone(&trap));
        game.run(2);
        let before = game.save();
        game.run(5);
        let expected = game.hash();

        for restores in [true, false] {
            game.sim.restore(&mut game.world, &before).unwrap();
            trap.is_armed.store(true, Ordering::Relaxed);
            assert!(catch_unwind(AssertUnwindSafe(|| game.run(1))).is_err());
            if restores {
                game.sim.restore(&mut game.world, &before).unwrap();
            }
            trap.calls.store(0, Ordering::Relaxed);
            game.run(5);
            assert!(trap.calls.load(Ordering::Relaxed) >= 5 && game.sim.threads() == threads);
            assert!(!restores || game.hash() == expected);
            crates.iter().for_each(|&it| assert_near(game.transform(it).position.y, 0.5, 0.005));
        }
    }
}

#[test]
fn a_simulation_outlives_a_panic_in_a_system() {
    for stage in [Stage::Control, Stage::NarrowPhase, Stage::Solve] {
        recovers(|sim, trap| sim.add_system(When::After(stage), "trap", move |_, _| trap.spring()));
    }
}

#[test]
fn a_simulation_outlives_a_panic_in_a_hook() {
    recovers(|sim, trap| sim.set_hooks(Some(trap)));
}

#[test]
fn a_simulation_outlives_a_panic_in_a_parallel_task() {
    recovers(|sim, trap| {
        sim.add_system(When::Before(Stage::Control), "trap", move |_, sim| sim.in_parallel(8, |_, _| trap.spring()));
    });
}
