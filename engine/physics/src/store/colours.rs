//! Sorts awake manifolds into colours within which no two share a dynamic body, so that they can be solved at once.

use serde::{Deserialize, Serialize};
use sinew_core::{Tracked, clone_by_field};

use super::NONE;
use super::bodies::Links;
use crate::BodyKind;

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

#[derive(Serialize, Deserialize)]
pub(crate) struct Colours {
    lists: Vec<Vec<Constraint>>,
    /// By manifold.
    places: Vec<Place>,
}

clone_by_field!(Colours { lists, places });

impl Default for Colours {
    fn default() -> Self {
        Self { lists: vec![Vec::new(); COLOUR_LISTS], places: Vec::new() }
    }
}

fn list_of(colour: usize, points: usize) -> usize {
    colour * POINT_CLASSES + if colour < COLOURS { points.min(POINT_CLASSES) - 1 } else { 0 }
}

impl Colours {
    /// The colours in solving order, each with whether it is an overflow, whose manifolds may share bodies.
    pub(crate) fn order() -> impl Iterator<Item = (usize, bool)> {
        let split = TWO_BODY_COLOURS as usize;
        (0..split).chain(OVERFLOWS).chain(split..COLOURS).map(|colour| (colour, colour >= COLOURS))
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
        self.lists[..SPARE_LIST].iter().flatten()
    }

    pub(crate) fn spares(&self) -> &[Constraint] {
        &self.lists[SPARE_LIST]
    }

    /// The manifold must be awake.
    #[inline]
    pub(crate) fn is_spare(&self, manifold: u32) -> bool {
        self.places[manifold as usize].list as usize == SPARE_LIST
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
    pub(crate) fn tidy(&mut self) {
        let key = |constraint: &Constraint| constraint.bodies[1];
        for list in self.lists[..COLOURS * POINT_CLASSES].iter_mut().filter(|list| list.len() >= SHORTEST_SORTED) {
            let descents = list.windows(2).filter(|pair| key(&pair[1]) < key(&pair[0])).count();
            if descents * JUMBLED > list.len() {
                list.sort_unstable_by_key(key);
                for (index, constraint) in (0..).zip(list) {
                    self.places[constraint.manifold as usize].index = index;
                }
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
