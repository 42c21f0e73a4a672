//! Sorts awake manifolds into colours within which no two share a dynamic body, so that they can be solved at once.

use std::ops::Range;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;

use serde::{Deserialize, Serialize};
use sinew_core::lanes::prefetch;
use sinew_core::{SimState, Team, Tracked, zone};

use super::bodies::Links;
use crate::BodyKind;
use crate::lists::NONE;

/// Colours for manifolds between two dynamic bodies come first. The rest are solved last, so the ground has the last word.
const TWO_BODY_COLOURS: u32 = 44;
const TWO_BODY_MASK: u64 = (1 << TWO_BODY_COLOURS) - 1;
const COLOURS: usize = u64::BITS as usize;
/// Within a colour, manifolds of one, two and more points are listed apart, so that batches skip absent points.
const POINT_CLASSES: usize = 3;
/// After the colours comes the overflow, for bodies with more manifolds than there are colours: that between dynamic
/// bodies, and the rest. Each is one list, whatever the numbers of points.
const OVERFLOWS: [usize; 2] = [COLOURS, COLOURS + 1];
/// Last come the manifolds that others imply, which are not solved.
const SPARE: usize = COLOURS + OVERFLOWS.len();
const SPARE_LIST: usize = SPARE * POINT_CLASSES;
const COLOUR_LISTS: usize = SPARE_LIST + 1;
/// A list is sorted again once one in this many of its manifolds is out of order, unless it is shorter than this.
const JUMBLED: usize = 5;
const SHORTEST_SORTED: usize = 128;
/// Fewer manifolds than this are tidied by one thread.
const FEWEST_SHARED: usize = 4096;

/// A manifold to solve. Its second body is always dynamic.
#[derive(Debug, Clone, Copy, Serialize, Deserialize)]
pub(crate) struct Constraint {
    pub(crate) manifold: u32,
    pub(crate) bodies: [u32; 2],
}

#[derive(Debug, Clone, Copy, Serialize, Deserialize)]
struct Place {
    list: u32,
    index: u32,
}

#[derive(Serialize, Deserialize, SimState)]
pub(crate) struct Colours {
    lists: Vec<Vec<Constraint>>,
    /// By manifold.
    places: Vec<Place>,
    /// A bit for each colour that is known to be empty, so that a small world does not pay for them all.
    #[serde(skip)]
    idle: u128,
}

impl Default for Colours {
    fn default() -> Self {
        Self { lists: vec![Vec::new(); COLOUR_LISTS], places: Vec::new(), idle: 0 }
    }
}

fn list_of(colour: usize, points: usize) -> usize {
    colour * POINT_CLASSES + if colour < COLOURS { points.min(POINT_CLASSES) - 1 } else { 0 }
}

/// Says whether it did.
fn sort_if_jumbled(list: &mut [Constraint]) -> bool {
    let key = |constraint: &Constraint| constraint.bodies[1];
    let descents = || list.windows(2).filter(|pair| key(&pair[1]) < key(&pair[0])).count();
    let is_jumbled = list.len() >= SHORTEST_SORTED && descents() * JUMBLED > list.len();
    if is_jumbled {
        list.sort_unstable_by_key(key);
    }
    is_jumbled
}

/// The colours of a range whose bits are set.
fn colours_in(bits: u128, range: Range<usize>) -> impl Iterator<Item = usize> {
    let mut left = bits & ((1 << range.end) - (1 << range.start));
    std::iter::from_fn(move || {
        let colour = (left != 0).then(|| left.trailing_zeros() as usize)?;
        left &= left - 1;
        Some(colour)
    })
}

impl Colours {
    /// The colours in solving order, each with whether it is an overflow, whose manifolds may share bodies.
    /// It may leave out empty ones.
    pub(crate) fn order(&self) -> impl Iterator<Item = (usize, bool)> + use<> {
        let (split, busy) = (TWO_BODY_COLOURS as usize, !self.idle);
        let [early, overflows, late] = [0..split, COLOURS..SPARE, split..COLOURS].map(|range| colours_in(busy, range));
        early.chain(overflows).chain(late).map(|colour| (colour, colour >= COLOURS))
    }

    pub(crate) fn count(&self, colour: usize) -> usize {
        self.lists_of(colour).iter().map(Vec::len).sum()
    }

    /// Lets `arrange` put an overflow's manifolds in another order.
    pub(crate) fn rearrange<T>(&mut self, overflow: usize, arrange: impl FnOnce(&mut [Constraint]) -> T) -> T {
        let list = &mut self.lists[overflow * POINT_CLASSES];
        let result = arrange(list);
        for (index, constraint) in (0..).zip(list) {
            self.places[constraint.manifold as usize].index = index;
        }
        result
    }

    /// At most `count` of a colour's manifolds, from its `first` on.
    #[inline(always)]
    pub(crate) fn slice(&self, colour: usize, mut first: usize, mut count: usize) -> impl Iterator<Item = &Constraint> {
        self.lists_of(colour).iter().flat_map(move |list| {
            let rest = &list[first.min(list.len())..];
            let taken = &rest[..count.min(rest.len())];
            (first, count) = (first.saturating_sub(list.len()), count - taken.len());
            taken
        })
    }

    #[inline(always)]
    fn lists_of(&self, colour: usize) -> &[Vec<Constraint>] {
        &self.lists[colour * POINT_CLASSES..][..POINT_CLASSES]
    }

    /// An awake manifold's colour, and its place among that colour's.
    pub(crate) fn position(&self, manifold: u32) -> (usize, usize) {
        let Place { list, index } = self.places[manifold as usize];
        let (colour, class) = (list as usize / POINT_CLASSES, list as usize % POINT_CLASSES);
        (colour, self.lists_of(colour)[..class].iter().map(Vec::len).sum::<usize>() + index as usize)
    }

    /// Those that are solved.
    pub(crate) fn constraints(&self) -> impl Iterator<Item = &Constraint> {
        colours_in(!self.idle, 0..SPARE).flat_map(|colour| self.lists_of(colour)).flatten()
    }

    pub(crate) fn spares(&self) -> &[Constraint] {
        &self.lists[SPARE_LIST]
    }

    /// The manifold must be awake.
    #[inline]
    pub(crate) fn is_spare(&self, manifold: u32) -> bool {
        self.places[manifold as usize].list as usize == SPARE_LIST
    }

    #[inline]
    pub(super) fn prefetch_place(&self, manifold: u32) {
        prefetch(&self.places[manifold as usize]);
    }

    /// Starts loading an awake manifold's entry in its list.
    #[inline]
    pub(crate) fn prefetch_entry(&self, manifold: u32) {
        let Place { list, index } = self.places[manifold as usize];
        self.lists[list as usize].get(index as usize).into_iter().for_each(prefetch);
    }

    /// Makes an awake manifold spare.
    pub(crate) fn set_aside(&mut self, links: &mut Tracked<Links>, manifold: u32) {
        let constraint = self.remove(links, manifold);
        self.push(SPARE_LIST, constraint);
    }

    /// Has an awake manifold solved, if it was spare.
    pub(crate) fn recall(&mut self, links: &mut Tracked<Links>, manifold: u32, points: usize) {
        if self.is_spare(manifold) {
            let (_, constraint) = self.take(manifold);
            self.add(links, constraint, points);
        }
    }

    pub(crate) fn len(&self) -> usize {
        self.lists.iter().map(Vec::len).sum()
    }

    pub(super) fn add(&mut self, links: &mut Tracked<Links>, constraint: Constraint, points: usize) {
        let [a, b] = constraint.bodies.map(|body| body as usize);
        let both_dynamic = links[a].kind == BodyKind::Dynamic;
        let allowed = if both_dynamic { TWO_BODY_MASK } else { !TWO_BODY_MASK };
        let free = allowed & !(links[a].colours | links[b].colours);
        let bit = free & free.wrapping_neg();
        links[b].colours |= bit;
        if both_dynamic {
            links[a].colours |= bit;
        }
        let colour = if free == 0 { OVERFLOWS[usize::from(!both_dynamic)] } else { free.trailing_zeros() as usize };
        self.push(list_of(colour, points), constraint);
    }

    pub(super) fn remove(&mut self, links: &mut Tracked<Links>, manifold: u32) -> Constraint {
        let (colour, constraint) = self.take(manifold);
        for body in constraint.bodies {
            links[body as usize].colours &= !1u64.unbounded_shl(colour as u32);
        }
        constraint
    }

    /// Whether manifolds with these numbers of points belong in different lists.
    #[inline]
    pub(crate) fn differ(points: usize, other_points: usize) -> bool {
        points.min(POINT_CLASSES) != other_points.min(POINT_CLASSES)
    }

    /// Notes a manifold's new number of points.
    pub(crate) fn recount(&mut self, manifold: u32, points: usize) {
        if (self.places[manifold as usize].list as usize) < COLOURS * POINT_CLASSES {
            let (colour, constraint) = self.take(manifold);
            self.push(list_of(colour, points), constraint);
        }
    }

    /// Sorts the lists that changes have jumbled by their second bodies. A thread then meets much the same bodies in
    /// every colour, and finds them in its own cache. The order within a colour changes no result.
    pub(crate) fn tidy(&mut self, team: &Team<'_>) {
        let (mut count, mut end) = (0, 0);
        for colour in colours_in(!self.idle, 0..SPARE) {
            let own = self.count(colour);
            self.idle |= u128::from(own == 0) << colour;
            (count, end) = (count + own, if own >= SHORTEST_SORTED && colour < COLOURS { colour + 1 } else { end });
        }
        let sorted = [const { AtomicBool::new(false) }; COLOUR_LISTS];
        let lists = &mut self.lists[..end * POINT_CLASSES];
        team.for_each_chunk(lists, if count < FEWEST_SHARED { COLOUR_LISTS } else { 1 }, |start, lists, _| {
            zone!("tidy_colours");
            for (list, is_sorted) in lists.iter_mut().zip(&sorted[start..]) {
                is_sorted.store(sort_if_jumbled(list), Relaxed);
            }
        });
        for (list, _) in lists.iter().zip(sorted).filter(|(_, is_sorted)| is_sorted.load(Relaxed)) {
            for (index, constraint) in (0..).zip(list) {
                self.places[constraint.manifold as usize].index = index;
            }
        }
    }

    /// Whether it holds exactly these manifolds, each with its bodies and number of points, and no dynamic body twice
    /// in a colour.
    pub(super) fn is_sound(&self, links: &[Links], manifolds: &[(u32, [u32; 2], usize)]) -> bool {
        let mut colours = vec![0u64; links.len()];
        let mut is_listed = |&(manifold, bodies, points): &(u32, [u32; 2], usize)| {
            let place = self.places.get(manifold as usize)?;
            let constraint = self.lists.get(place.list as usize)?.get(place.index as usize)?;
            let colour = place.list as usize / POINT_CLASSES;
            let bit = 1u64.unbounded_shl(colour as u32);
            let is_for_two_bodies = bit & TWO_BODY_MASK != 0 || colour == OVERFLOWS[0];
            let has_two_bodies = links[bodies[0] as usize].kind == BodyKind::Dynamic;
            (is_for_two_bodies == has_two_bodies || colour == SPARE).then_some(())?;
            for body in bodies.into_iter().filter(|&body| links[body as usize].kind == BodyKind::Dynamic) {
                (colours[body as usize] & bit == 0).then(|| colours[body as usize] |= bit)?;
            }
            Some(
                (constraint.manifold, constraint.bodies, list_of(colour, points))
                    == (manifold, bodies, place.list as usize),
            )
        };
        self.lists.len() == COLOUR_LISTS
            && self.len() == manifolds.len()
            && manifolds.iter().all(|manifold| is_listed(manifold) == Some(true))
            && links.iter().zip(colours).all(|(links, colours)| links.colours == colours)
    }

    fn push(&mut self, list: usize, constraint: Constraint) {
        let manifold = constraint.manifold as usize;
        self.places.resize(self.places.len().max(manifold + 1), Place { list: NONE, index: NONE });
        self.places[manifold] = Place { list: list as u32, index: self.lists[list].len() as u32 };
        self.lists[list].push(constraint);
        self.idle &= !(1 << (list / POINT_CLASSES));
    }

    fn take(&mut self, manifold: u32) -> (usize, Constraint) {
        let place = self.places[manifold as usize];
        let list = &mut self.lists[place.list as usize];
        let constraint = list.swap_remove(place.index as usize);
        if let Some(moved) = list.get(place.index as usize) {
            self.places[moved.manifold as usize] = place;
        }
        (place.list as usize / POINT_CLASSES, constraint)
    }
}
