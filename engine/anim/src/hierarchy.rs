//! Takes local poses to model space, in lanes across characters that share a skeleton.

use sinew_core::lanes::{BLOCK, Column, Part, Row, Simd, Wide, WideMat3, WideQuat, WideVec3, load_rows, store_rows};
use sinew_core::{SimdLevel, dispatch};

use crate::pose::JointBlock;
use crate::skeleton::NO_PARENT;
use crate::{ModelPose, Pose, Skeleton};

/// Fewer characters than this are walked one by one, which gives the same bits.
const SMALLEST_GROUP: usize = 3;
/// The joints that are moved into lanes at once.
const ROW: usize = size_of::<Row>() / size_of::<f32>();
const COLUMNS: usize = size_of::<JointBlock>() / size_of::<Column>();

/// One character to walk.
pub(crate) struct Member<'a> {
    pub skeleton: &'a Skeleton,
    pub local: &'a Pose,
    pub model: &'a mut ModelPose,
}

/// One joint's axes and translation, for each character of a group.
type JointLanes = [[Column; 3]; 4];

#[derive(Default)]
pub(crate) struct Walker {
    joints: Vec<JointLanes>,
}

/// Characters of one skeleton. Lanes past `count` repeat the first pose, and are not written.
struct Group<'a> {
    parents: &'a [u16],
    locals: [&'a [[[Row; BLOCK / ROW]; COLUMNS]]; BLOCK],
    models: [&'a mut [[Row; 2]]; BLOCK],
    count: usize,
}

impl Walker {
    /// Updates the model poses of at most [`BLOCK`] characters, of any skeletons.
    pub fn walk<'a>(&mut self, level: SimdLevel, mut members: impl Iterator<Item = Member<'a>>) {
        let mut waiting: [Option<Member<'a>>; BLOCK] = std::array::from_fn(|_| members.next());
        for first in 0..BLOCK {
            let Some(&Member { skeleton, local, .. }) = waiting[first].as_ref() else { continue };
            let count = waiting[first..].iter().flatten().filter(|member| member.skeleton == skeleton).count();
            let alike =
                waiting[first..].iter_mut().filter_map(|slot| slot.take_if(|member| member.skeleton == skeleton));
            if count < SMALLEST_GROUP {
                alike.for_each(|member| member.model.update(skeleton, member.local));
                continue;
            }
            let (parents, locals) = (skeleton.parent_indices(), [bytemuck::cast_slice(local.blocks()); BLOCK]);
            let mut group = Group { parents, locals, models: Default::default(), count };
            for (lane, member) in alike.enumerate() {
                group.locals[lane] = bytemuck::cast_slice(member.local.blocks());
                group.models[lane] = member.model.rows_mut(parents.len());
            }
            self.reserve(parents.len());
            walk_group(level, &mut group, &mut self.joints);
        }
    }

    fn reserve(&mut self, joints: usize) {
        if self.joints.len() < joints {
            self.joints.resize(joints, JointLanes::default());
        }
    }

    pub fn match_capacity(&mut self, other: &Self) {
        self.reserve(other.joints.len());
    }
}

fn walk_group(level: SimdLevel, group: &mut Group<'_>, joints: &mut [JointLanes]) {
    dispatch!(level, simd => {
        for part in Part::covering(simd, group.count) {
            walk_lanes(part, group, joints);
        }
    });
}

#[inline(always)]
fn walk_lanes<S: Simd>(part: Part<S>, group: &mut Group<'_>, joints: &mut [JointLanes]) {
    let (simd, first) = (part.simd, part.first());
    let mut columns = [[Wide::zero(simd); ROW]; COLUMNS];
    for (row, parents) in group.parents.chunks(ROW).enumerate() {
        let (block, half) = (row * ROW / BLOCK, row % (BLOCK / ROW));
        let blocks = group.locals.map(|local| &local[block]);
        for (column, values) in columns.iter_mut().enumerate() {
            *values = load_rows(
                simd,
                #[inline(always)]
                |lane| &blocks[first + lane][column][half],
            );
        }
        for (index, &parent) in parents.iter().enumerate() {
            let [qx, qy, qz, qw, x, y, z, sx, sy, sz] = &columns;
            let turned = WideQuat::new(qx[index], qy[index], qz[index], qw[index]).to_matrix();
            let mut axes = WideMat3 {
                x_axis: turned.x_axis * sx[index],
                y_axis: turned.y_axis * sy[index],
                z_axis: turned.z_axis * sz[index],
            };
            let mut position = WideVec3::new(x[index], y[index], z[index]);
            if parent != NO_PARENT {
                let [x_axis, y_axis, z_axis, origin] = &joints[usize::from(parent)];
                let frame = WideMat3 {
                    x_axis: part.load_vec3(x_axis),
                    y_axis: part.load_vec3(y_axis),
                    z_axis: part.load_vec3(z_axis),
                };
                (axes, position) = (frame * axes, frame * position + part.load_vec3(origin));
            }
            let joint = row * ROW + index;
            let vectors = [axes.x_axis, axes.y_axis, axes.z_axis, position];
            for (columns, vector) in joints[joint].iter_mut().zip(vectors) {
                part.store_vec3(columns, vector);
            }
            for half in 0..2 {
                // The unused fourth number of a `Vec3A` repeats the third, as glam's own do.
                let (a, b) = (vectors[2 * half], vectors[2 * half + 1]);
                store_rows(
                    [a.x, a.y, a.z, a.z, b.x, b.y, b.z, b.z],
                    #[inline(always)]
                    |lane, values| {
                        if let Some(matrix) = group.models[first + lane].get_mut(joint) {
                            matrix[half] = values;
                        }
                    },
                );
            }
        }
    }
}
