//! Once its buffers have peaked, a step allocates nothing.

use std::alloc::{GlobalAlloc, Layout, System};
use std::cell::Cell;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use sinew::rayon::ThreadPoolBuilder;
use sinew::{Snapshot, Workers};
use sinew_sim::{Playing, Scene};

use crate::support::{FLOOR, scene};

const STEPS: u64 = 600;
/// Far enough away that the soak throws throughout.
const LAST_STEP: u64 = 100_000;

thread_local! {
    /// Other tests' threads have none.
    static COUNTER: Cell<Option<&'static AtomicUsize>> = const { Cell::new(None) };
}

struct Counting;

#[global_allocator]
static ALLOCATOR: Counting = Counting;

#[expect(unsafe_code, reason = "an allocator cannot be written without it")]
// SAFETY: every call goes to the system's allocator as it came.
unsafe impl GlobalAlloc for Counting {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        COUNTER.get().map(|counter| counter.fetch_add(1, Ordering::Relaxed));
        // SAFETY: the caller's promises are passed on.
        unsafe { System.alloc(layout) }
    }

    unsafe fn dealloc(&self, pointer: *mut u8, layout: Layout) {
        // SAFETY: the caller's promises are passed on.
        unsafe { System.dealloc(pointer, layout) }
    }
}

/// Runs the same steps twice from inside a pool, and counts the allocations of each run.
fn allocations(scene: &Scene) -> [usize; 2] {
    let counter: &'static AtomicUsize = Box::leak(Box::default());
    let pool = ThreadPoolBuilder::new().num_threads(1).start_handler(move |_| COUNTER.set(Some(counter)));
    let pool = Arc::new(pool.build().unwrap());
    pool.install(|| {
        let mut playing = Playing::new(scene, Workers::on_pool(Arc::clone(&pool))).unwrap();
        let mut start = Snapshot::default();
        playing.sim.save(&mut playing.world, &mut start).unwrap();
        [(); 2].map(|()| {
            playing.sim.restore(&mut playing.world, &start).unwrap();
            counter.store(0, Ordering::Relaxed);
            for _ in 0..STEPS {
                playing.step(LAST_STEP).unwrap();
                playing.sim.present(&mut playing.world, 0.5, 0.01).unwrap();
            }
            counter.load(Ordering::Relaxed)
        })
    })
}

/// Fifty chains of capsules on limited joints, which fall in a heap.
fn jointed_pile() -> Scene {
    let mut text = FLOOR.to_owned();
    for (doll, link) in (0..50).flat_map(|doll| (0..8).map(move |link| (doll, link))) {
        let (x, y, z) =
            (0.3 * (doll % 7) as f32 + 0.02 * link as f32, 1.0 + 0.4 * link as f32, 0.3 * (doll / 7) as f32);
        let shape = "shape = { type = 'capsule', radius = 0.1, half_height = 0.1 }";
        text += &format!("[[bodies]]\nname = '{doll}/{link}'\nposition = [{x}, {y}, {z}]\n{shape}\n");
        if link > 0 {
            let kind = ["type = 'hinge'\naxis = [0, 0, 1]", "type = 'swing_twist'\ncone = [1, 1]"][link % 2];
            let ends = format!("a = '{doll}/{}'\nb = '{doll}/{link}'", link - 1);
            text += &format!("[[joints]]\n{kind}\n{ends}\nlimits = [-1, 1]\nanchor = [{x}, {}, {z}]\n", y - 0.2);
        }
    }
    scene(&text)
}

#[test]
fn steps_allocate_only_while_buffers_grow() {
    let scenes = [Scene::load("thousand").unwrap(), Scene::load("soak").unwrap(), jointed_pile()];
    let counts = scenes.map(|scene| allocations(&scene));
    assert!(counts.iter().all(|&[growing, grown]| growing > 0 && grown == 0), "{counts:?}");
}
