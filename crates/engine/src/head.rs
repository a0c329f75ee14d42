//! The fitted head.

use crate::run::Tap;
use crate::run::plan::FIRST_LAYERS;
use crate::weights::pair::Role;

/// The hidden states that the head reads.
pub const TAPS: [Tap; 2] = [Tap { role: Role::Performer, n_layers: 12 }, Tap { role: Role::Performer, n_layers: FIRST_LAYERS }];

/// A window's states as the head reads them: [token][tap][channel], each state with an RMS of 1.
pub fn inputs(states: &[Vec<f32>], width: usize) -> Vec<f32> {
    let mut inputs = Vec::with_capacity(states.len() * states[0].len());
    for start in (0..states[0].len()).step_by(width) {
        for state in states.iter().map(|tap| &tap[start..][..width]) {
            let gain = (state.iter().map(|x| x * x).sum::<f32>() / width as f32 + 1e-6).sqrt().recip();
            inputs.extend(state.iter().map(|x| x * gain));
        }
    }
    inputs
}
