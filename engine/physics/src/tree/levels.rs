//! A tree's boxes by depth, for debuggers.

use sinew_core::Aabb;

use super::{ITEM, Tree};

impl Tree {
    /// Visits every box with its depth. The box around all is at depth 0.
    pub(crate) fn for_each_box(&self, visit: &mut dyn FnMut(Aabb, u32)) {
        if !self.is_empty() {
            let root = &self.nodes[self.root as usize];
            visit(root.used_lanes().fold(Aabb::EMPTY, |all, lane| all.union(&root.bounds(lane))), 0);
            self.visit_children(self.root, 1, visit);
        }
    }

    fn visit_children(&self, node: u32, depth: u32, visit: &mut dyn FnMut(Aabb, u32)) {
        let node = &self.nodes[node as usize];
        for lane in node.used_lanes() {
            visit(node.bounds(lane), depth);
            if node.children[lane] & ITEM == 0 {
                self.visit_children(node.children[lane], depth + 1, visit);
            }
        }
    }
}
