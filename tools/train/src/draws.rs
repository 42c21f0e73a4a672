//! Random choices.

use sinew::Random;

pub(crate) fn happens(random: &mut Random, share: f32) -> bool {
    random.between(0.0, 1.0) < share
}

pub(crate) fn within(random: &mut Random, [low, high]: [f32; 2]) -> f32 {
    random.between(low, high)
}

/// One of some choices, each as likely as its weight.
pub(crate) fn weighted<T: Copy>(random: &mut Random, choices: &[(T, f32)]) -> T {
    let mut left = random.between(0.0, choices.iter().map(|choice| choice.1).sum());
    let is_reached = |&&(_, share): &&(T, f32)| {
        left -= share;
        left < 0.0
    };
    choices.iter().find(is_reached).unwrap_or(&choices[0]).0
}
