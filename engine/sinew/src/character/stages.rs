//! The characters' part of each stage.
//!
//! One with a ragdoll is posed before the broad phase, so that its bodies track this step's pose. The others are posed
//! after the solver, on the ground as it then lies.

use std::ops::Range;

use sinew_character::Surroundings;
use sinew_core::{Stage, Team, Transform, zone};

use super::Cast;
use crate::{Error, Simulation};

/// Characters in one task of finding the ground.
const FOLLOW_BATCH: usize = 16;

impl Simulation {
    /// Moves the graphs' clocks on, and turns root motion into movement or into orders for a walker or body.
    pub(crate) fn control_characters(&mut self, team: &Team<'_>, seconds: f32) -> Result<(), Error> {
        let Cast { animators, figures, crowd, focus, .. } = &mut self.cast;
        // Even to time nothing is much of a small step.
        if animators.is_empty() {
            return Ok(());
        }
        crowd.control(team, &mut self.times, animators, seconds);
        self.times.measure(Stage::Control, || {
            figures.iter_mut().zip(animators).try_for_each(|(figure, animator)| {
                figure.choose_detail(animator, focus, self.step, &mut self.physics)?;
                figure.travel(animator, &mut self.physics, self.registry.record(figure.slot).body, seconds)
            })
        })
    }

    /// Poses the characters that have ragdolls where their walkers have gone, and has their bodies follow.
    pub(crate) fn drive_ragdolls(&mut self, team: &Team<'_>) -> Result<(), Error> {
        let (seconds, group) = (self.clock.step_seconds(), self.cast.group(true));
        if group.is_empty() {
            return Ok(());
        }
        self.place(team, group.clone());
        self.cast.crowd.pose(team, &mut self.times, &mut self.cast.animators[group.clone()]);
        self.solve_goals(team, group.clone());
        let Cast { animators, figures, crowd, .. } = &mut self.cast;
        let (animators, figures) = (&mut animators[group.clone()], &mut figures[group]);
        crowd.secondary(team, &mut self.times, animators, figures, |animators, figures, _| {
            figures.iter_mut().zip(animators).for_each(|(figure, animator)| figure.aim(animator, seconds));
        });
        self.times.measure(Stage::Control, || {
            zone!("drive_ragdolls");
            let outcome = figures.iter_mut().try_for_each(|figure| figure.drive(&mut self.physics, seconds));
            self.physics.start_late_targets(team);
            outcome
        })
    }

    fn place(&mut self, team: &Team<'_>, group: Range<usize>) {
        let (physics, registry, seconds) = (&self.physics, &self.registry, self.clock.step_seconds());
        team.for_each_chunk(&mut self.cast.figures[group], FOLLOW_BATCH, |_, batch, _| {
            batch.iter_mut().for_each(|figure| figure.follow(physics, registry, seconds));
        });
    }

    /// Takes characters to where their walkers and bodies have gone, or down to the ground.
    pub(crate) fn place_characters(&mut self, team: &Team<'_>) {
        self.place(team, 0..self.cast.figures.len());
        for figure in &self.cast.figures {
            self.drawing.advance(figure.slot, figure.pose(), self.step);
        }
    }

    /// Gives each character its pose: from its clips, or from its ragdoll.
    pub(crate) fn pose_characters(&mut self, team: &Team<'_>) -> Result<(), Error> {
        let (seconds, [with, without]) = (self.clock.step_seconds(), [true, false].map(|it| self.cast.group(it)));
        let Cast { animators, figures, crowd, .. } = &mut self.cast;
        if !without.is_empty() {
            crowd.pose(team, &mut self.times, &mut animators[without]);
        }
        if with.is_empty() {
            return Ok(());
        }
        let (animators, figures) = (&mut animators[with.clone()], &mut figures[with]);
        crowd.secondary(team, &mut self.times, animators, figures, |animators, figures, _| {
            for (figure, animator) in figures.iter_mut().zip(animators) {
                figure.settle(animator, &self.physics, &self.registry, seconds);
            }
        });
        self.times.measure(Stage::Blend, || {
            figures.iter_mut().try_for_each(|it| it.finish(&mut self.physics, &self.registry, &mut self.drawing))
        })
    }

    pub(crate) fn solve_characters(&mut self, team: &Team<'_>) {
        if let Some(group) = Some(self.cast.group(false)).filter(|group| !group.is_empty()) {
            self.solve_goals(team, group);
        }
    }

    /// Places feet and hands, and then solves the game's own goals.
    fn solve_goals(&mut self, team: &Team<'_>, group: Range<usize>) {
        let Cast { animators, figures, crowd, .. } = &mut self.cast;
        let (animators, figures) = (&mut animators[group.clone()], &mut figures[group]);
        let (physics, registry, seconds) = (&self.physics, &self.registry, self.clock.step_seconds());
        crowd.ik(team, &mut self.times, animators, figures, |animators, figures, _| {
            for (animator, figure) in animators.iter_mut().zip(figures) {
                figure.find_goals(animator, physics, registry, seconds);
                animator.goals_mut().splice(..0, figure.footing.iter().cloned());
            }
        });
        for (animator, figure) in animators.iter_mut().zip(figures) {
            animator.goals_mut().drain(..figure.footing.len());
        }
    }

    /// All that follows the final pose: hit boxes, springs, cloth and the clips' events.
    pub(crate) fn finish_characters(&mut self, team: &Team<'_>) {
        let Cast { animators, figures, crowd, targets, .. } = &mut self.cast;
        targets.clear();
        let around = Surroundings {
            gravity: self.physics.settings().gravity,
            capsules: [&[]; 2],
            seconds: self.clock.step_seconds(),
        };
        if figures.iter().any(|figure| figure.outfit.has_capsules()) {
            crowd.secondary(team, &mut self.times, animators, figures, |animators, figures, _| {
                figures.iter_mut().zip(animators).for_each(|(figure, animator)| figure.follow_pose(animator, around));
            });
        }
        self.move_cloth(team, around);
        if self.cast.animators.is_empty() {
            return;
        }
        self.times.measure(Stage::Secondary, || {
            for (animator, figure) in self.cast.in_order() {
                self.events.add_animation(self.registry.entity(figure.slot), animator.events());
            }
        });
    }

    pub(crate) fn skin_characters(&mut self, team: &Team<'_>) {
        let Cast { animators, figures, crowd, cameras, focus, .. } = &mut self.cast;
        if animators.is_empty() {
            return;
        }
        let (drawing, step, level) = (&self.drawing, self.step, team.level());
        for (figure, animator) in figures.iter_mut().zip(&mut *animators) {
            figure.drawn = Transform::from(drawing.drawn(figure.slot, step)).scaled(figure.placement.scale);
            figure.choose_bones(animator, cameras, &focus.ranges, drawing.seconds);
        }
        crowd.present(team, &mut self.times, animators, drawing.blend, figures, |animators, figures, _| {
            for (animator, figure) in animators.iter().zip(figures) {
                let (model, placement, pose) =
                    (&figure.kit.model, figure.drawn.to_affine(), animator.drawn_model_pose());
                match figure.bone_set as usize {
                    0 => figure.palette.update(model, placement, pose),
                    set => figure.palette.update_set(model, placement, pose, figure.kit.bone_sets(), set),
                }
                if figure.style.skin {
                    figure.vertices.skin(level, model, &figure.palette, animator.drawn_pose().curves());
                }
            }
        });
    }
}
