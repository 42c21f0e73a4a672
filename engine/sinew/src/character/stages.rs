//! The characters' part of each stage.

use sinew_anim::ik::Ground;
use sinew_anim::{Animator, ModelPose};
use sinew_core::glam::Vec3;
use sinew_core::{Isometry, Stage, Team, math};
use sinew_physics::{BodyId, BodyKind, Filter, Physics};

use super::{Cast, Figure};
use crate::{Error, Simulation};

/// How far above and below its root a character that follows the ground looks for it, in its own metres.
const GROUND_REACH: f32 = 1.0;
/// Characters in one task of finding the ground.
const FOLLOW_BATCH: usize = 16;

impl Simulation {
    /// Moves the graphs' clocks on, and turns root motion into movement or into orders for a walker or body.
    pub(crate) fn control_characters(&mut self, team: &Team<'_>, seconds: f32) -> Result<(), Error> {
        let Cast { animators, figures, crowd } = &mut self.cast;
        crowd.control(team, &mut self.times, animators, seconds);
        self.times.measure(Stage::Control, || {
            let mut driven = figures.iter_mut().zip(&*animators);
            driven.try_for_each(|(figure, animator)| {
                figure.drive(animator, &mut self.physics, self.registry.record(figure.slot).body, seconds)
            })
        })
    }

    /// Takes characters to where their walkers and bodies have gone, or down to the ground.
    pub(crate) fn place_characters(&mut self, team: &Team<'_>) {
        let (physics, registry) = (&self.physics, &self.registry);
        team.for_each_chunk(&mut self.cast.figures, FOLLOW_BATCH, |_, batch, _| {
            batch.iter_mut().for_each(|figure| figure.follow(physics, registry.record(figure.slot).body));
        });
        for figure in &self.cast.figures {
            self.drawing.advance(figure.slot, figure.pose(), self.step);
        }
    }

    pub(crate) fn pose_characters(&mut self, team: &Team<'_>) {
        self.cast.crowd.pose(team, &mut self.times, &mut self.cast.animators);
    }

    /// Plants feet, and then solves the game's own goals.
    pub(crate) fn solve_characters(&mut self, team: &Team<'_>) {
        let Cast { animators, figures, crowd } = &mut self.cast;
        let (physics, registry) = (&self.physics, &self.registry);
        crowd.ik(team, &mut self.times, animators, figures, |animators, figures, _| {
            for (animator, figure) in animators.iter_mut().zip(figures) {
                figure.find_footing(animator.model_pose(), physics, registry.record(figure.slot).body);
                animator.goals_mut().splice(..0, figure.footing.iter().cloned());
            }
        });
        for (animator, figure) in animators.iter_mut().zip(figures) {
            animator.goals_mut().drain(..figure.footing.len());
        }
    }

    /// Raises the clips' events, now that the pose at which they happen is final.
    pub(crate) fn raise_character_events(&mut self) {
        self.times.measure(Stage::Secondary, || {
            for (animator, figure) in self.cast.animators.iter().zip(&self.cast.figures) {
                self.events.add_animation(self.registry.entity(figure.slot), animator.events());
            }
        });
    }

    pub(crate) fn skin_characters(&mut self, team: &Team<'_>) {
        let Cast { animators, figures, crowd } = &mut self.cast;
        let (drawing, step, level) = (&self.drawing, self.step, team.level());
        for figure in figures.iter_mut() {
            figure.drawn = sinew_core::Transform::from(drawing.drawn(figure.slot, step)).scaled(figure.placement.scale);
        }
        crowd.present(team, &mut self.times, animators, drawing.blend, figures, |animators, figures, _| {
            for (animator, figure) in animators.iter().zip(figures) {
                figure.palette.update(&figure.model, figure.drawn.to_affine(), animator.drawn_model_pose());
                if figure.style.skin {
                    figure.vertices.skin(level, &figure.model, &figure.palette, animator.drawn_pose().curves());
                }
            }
        });
    }
}

impl Figure {
    fn drive(
        &mut self,
        animator: &Animator,
        physics: &mut Physics,
        body: Option<BodyId>,
        seconds: f32,
    ) -> Result<(), Error> {
        if !self.style.root_motion && self.style.turn_rate == 0.0 {
            return Ok(());
        }
        let travel = if self.style.root_motion { animator.root_motion() } else { Isometry::IDENTITY };
        let steering = math::rotation_about(Vec3::Y, self.style.turn_rate * seconds);
        let shift = self.placement.rotation * (self.placement.scale * travel.position);
        let rotation = (self.placement.rotation * travel.rotation * steering).normalize();
        let target = Isometry::new(self.placement.position + shift, rotation);
        match body {
            None => self.set_pose(target),
            Some(walker) if physics.is_walker(walker) => {
                self.placement.rotation = rotation;
                if self.style.root_motion {
                    physics.walk(walker, shift / seconds)?;
                }
            }
            Some(id) => {
                let body = physics.body(id)?;
                if body.kind == BodyKind::Kinematic && body.enabled {
                    physics.move_to(id, target)?;
                }
            }
        }
        Ok(())
    }

    fn follow(&mut self, physics: &Physics, body: Option<BodyId>) {
        match body.and_then(|body| Some((physics.state(body).ok()?.pose, physics.is_walker(body)))) {
            Some((pose, true)) => self.placement.position = pose.position,
            Some((pose, false)) => self.set_pose(pose),
            None if self.style.follow_ground => {
                let filter = Filter::new().mask(self.style.ground_mask).dynamic(false);
                if let Some(ground) = self.ground_at(Vec3::ZERO, GROUND_REACH, physics, filter) {
                    self.placement.position = self.placement.transform_point(Vec3::Y * ground.height);
                }
            }
            None => {}
        }
    }

    fn find_footing(&mut self, pose: &ModelPose, physics: &Physics, body: Option<BodyId>) {
        let mut footing = std::mem::take(&mut self.footing);
        footing.clear();
        if let Some(planter) = &self.planter {
            let filter = Filter::new().mask(self.style.ground_mask);
            let filter = body.map_or(filter, |own| filter.exclude(own));
            planter.plant(pose, |ankle| self.ground_at(ankle, planter.probe_distance(), physics, filter), &mut footing);
        }
        self.footing = footing;
    }

    /// The ground within `reach` of the floor, below or above `point`. All are in model space.
    fn ground_at(&self, point: Vec3, reach: f32, physics: &Physics, filter: Filter<'_>) -> Option<Ground> {
        let (rotation, scale) = (self.placement.rotation, self.placement.scale);
        let (origin, down) = (self.placement.transform_point(point.with_y(reach)), rotation * (Vec3::NEG_Y * scale));
        let is_ground = |collider: sinew_physics::ColliderId| !physics.is_walker(collider.body);
        let filter = filter.starting_overlaps(false).back_faces(false).predicate(&is_ground);
        let hit = physics.cast_ray(origin, down, 2.0 * reach * scale.y.abs(), &filter).ok()??;
        let normal = (rotation.conjugate() * hit.normal * scale).try_normalize()?;
        Some(Ground { height: reach - hit.distance / scale.y.abs(), normal })
    }
}
