//! Fits the first stage: a layer of rectified units on each token, averaged over a stretch, and a
//! softmax over human, chat model and base generator.

use anyhow::Result;
use half::slice::HalfFloatSliceExt;
use ndarray::{Array2, Axis, Zip, s};
use twinlens_engine::detector::head::{Network, Unit};
use twinlens_eval::Kind;

use crate::features::Folder;
use crate::sample::{Sample, weights};

/// Networks that are fitted apart, side by side, and averaged.
const N_MEMBERS: u64 = 2;
const N_UNITS: usize = 64;
/// Stretches in a step, and tokens in a stretch.
const BATCH: usize = 64;
const STRETCH: usize = 64;
const LEARNING_RATE: f32 = 1e-3;
const WEIGHT_DECAY: f32 = 0.1;
/// Standardised inputs are clipped to this while fitting, so that no rare token throws a step off.
const CLIP: f32 = 6.0;
/// The loss draws every human stretch's chat logit towards one value. Without that, informal writing
/// sinks far below it, and the head learns that formal writing is the more like a machine's.
const PULL: f32 = 0.02;
const PULLED_TO: f32 = -5.0;
/// How much of the loss each kind of text makes up.
const SHARES: [(Kind, f64); 4] =
    [(Kind::Human, 0.45), (Kind::Chat, 0.33), (Kind::Disguised, 0.07), (Kind::Base, 0.15)];

/// A matrix with AdamW's running moments.
struct Parameter {
    value: Array2<f32>,
    moments: [Array2<f32>; 2],
    pace: f32,
    decay: f32,
}

impl Parameter {
    fn new(rng: &mut fastrand::Rng, shape: (usize, usize), sd: f32, pace: f32, decay: f32) -> Self {
        let value = Array2::from_shape_simple_fn(shape, || (rng.f32() - 0.5) * sd * 12f32.sqrt());
        Self { value, moments: [Array2::zeros(shape), Array2::zeros(shape)], pace, decay }
    }

    fn step(&mut self, gradient: &Array2<f32>, rate: f32, step: usize) {
        let [first, second] = &mut self.moments;
        let (pace, decay, warm) = (self.pace, self.decay, 1.0 - 0.99f32.powi(step as i32 + 1));
        Zip::from(&mut self.value).and(first).and(second).and(gradient).for_each(
            |value, first, second, &gradient| {
                *first = 0.9 * *first + 0.1 * gradient;
                *second = 0.99 * *second + 0.01 * gradient * gradient;
                *value -= rate * (pace * *first / ((*second / warm).sqrt() + 1e-8) + decay * *value);
            },
        );
    }
}

struct Member {
    /// [input][unit].
    hidden: Parameter,
    hidden_bias: Parameter,
    /// [unit][logit].
    output: Parameter,
    /// [input][logit], straight from the inputs.
    direct: Parameter,
    bias: Parameter,
}

struct Data<'a> {
    samples: &'a [Sample<'a>],
    folder: &'a Folder,
    /// The running sum of the samples' weights.
    cumulative: Vec<f64>,
    mean: Vec<f32>,
    gain: Vec<f32>,
}

impl Data<'_> {
    /// Fills `out` with a random stretch of a random sample, and returns the class that it is of.
    fn draw(&self, rng: &mut fastrand::Rng, out: &mut [f32]) -> Result<usize> {
        let target = rng.f64() * self.cumulative[self.cumulative.len() - 1];
        let sample = &self.samples[self.cumulative.partition_point(|&sum| sum < target)];
        let (width, n_states) = (self.mean.len(), sample.ids.len() - 1);
        let own = sample.lead_in.map_or(0, |(_, n_tokens)| n_tokens);
        let first = rng.usize(own..=n_states.saturating_sub(STRETCH).max(own));
        let inputs =
            self.folder.stretch(&sample.ids, first * width..(first + STRETCH).min(n_states) * width)?;
        for (out, state) in out.chunks_exact_mut(width).zip(inputs.chunks_exact(width).cycle()) {
            state.convert_to_f32_slice(out);
            for ((x, mean), gain) in out.iter_mut().zip(&self.mean).zip(&self.gain) {
                *x = ((*x - mean) * gain).clamp(-CLIP, CLIP);
            }
        }
        Ok(match sample.kind {
            Kind::Human => 0,
            Kind::Base => 2,
            _ => 1,
        })
    }

    fn fit_member(&self, seed: u64, n_steps: usize) -> Result<Member> {
        let rng = &mut fastrand::Rng::with_seed(seed);
        let width = self.mean.len();
        let mut member = Member {
            hidden: Parameter::new(rng, (width, N_UNITS), 0.5 / (width as f32).sqrt(), 1.0, WEIGHT_DECAY),
            hidden_bias: Parameter::new(rng, (1, N_UNITS), 0.0, 5.0, 0.0),
            output: Parameter::new(rng, (N_UNITS, 2), 0.4, 20.0, WEIGHT_DECAY),
            direct: Parameter::new(rng, (width, 2), 0.0, 4.0, WEIGHT_DECAY),
            bias: Parameter::new(rng, (1, 2), 0.0, 5.0, 0.0),
        };
        let mut x = Array2::zeros((BATCH * STRETCH, width));
        let pooled = |x: &Array2<f32>| {
            let stretches =
                x.view().into_shape_with_order((BATCH, STRETCH, x.ncols())).expect("it is contiguous");
            stretches.sum_axis(Axis(1)) / STRETCH as f32
        };
        for step in 0..n_steps {
            let stretches = x.as_slice_mut().expect("it is contiguous").chunks_exact_mut(STRETCH * width);
            let classes: Vec<usize> = stretches.map(|out| self.draw(rng, out)).collect::<Result<_>>()?;
            let mut units =
                (x.dot(&member.hidden.value) + &member.hidden_bias.value).mapv_into(|x| x.max(0.0));
            let (mean_units, mean_x) = (pooled(&units), pooled(&x));

            // The logits become the loss's gradient. The human logit is fixed at zero.
            let mut error =
                mean_units.dot(&member.output.value) + mean_x.dot(&member.direct.value) + &member.bias.value;
            for (mut logits, class) in error.rows_mut().into_iter().zip(classes) {
                let pull = if class == 0 { PULL * (logits[0] - PULLED_TO) } else { 0.0 };
                let highest = logits[0].max(logits[1]).max(0.0);
                let odds = [0.0, logits[0], logits[1]].map(|logit| (logit - highest).exp());
                (0..2).for_each(|k| {
                    logits[k] =
                        (odds[k + 1] / odds.iter().sum::<f32>() - f32::from(class == k + 1)) / BATCH as f32
                });
                logits[0] += pull / BATCH as f32;
            }
            let unit_error = error.dot(&member.output.value.t()) / STRETCH as f32;
            for (b, unit_error) in unit_error.rows().into_iter().enumerate() {
                let mut units = units.slice_mut(s![b * STRETCH..(b + 1) * STRETCH, ..]);
                units.zip_mut_with(&unit_error, |unit, &error| *unit = if *unit > 0.0 { error } else { 0.0 });
            }

            let rate =
                LEARNING_RATE * ((step + 1) as f32 / 50.0).min(1.0) * (1.0 - step as f32 / n_steps as f32);
            member.hidden.step(&x.t().dot(&units), rate, step);
            member.hidden_bias.step(&units.sum_axis(Axis(0)).insert_axis(Axis(0)), rate, step);
            member.output.step(&mean_units.t().dot(&error), rate, step);
            member.direct.step(&mean_x.t().dot(&error), rate, step);
            member.bias.step(&error.sum_axis(Axis(0)).insert_axis(Axis(0)), rate, step);
        }
        Ok(member)
    }
}

pub fn fit(samples: &[Sample], folder: &Folder, n_steps: usize) -> Result<Network> {
    let mut some = Vec::new();
    for sample in samples.iter().step_by(samples.len().div_ceil(200)) {
        some.extend(folder.inputs(&sample.ids)?.to_f32_vec());
    }
    let n_states: usize =
        samples.iter().step_by(samples.len().div_ceil(200)).map(|sample| sample.ids.len() - 1).sum();
    let some =
        Array2::from_shape_vec((n_states, some.len() / n_states), some).expect("states have one width");
    let mean = some.sum_axis(Axis(0)) / n_states as f32;
    let gain = (some - &mean)
        .mapv_into(|x| x * x)
        .sum_axis(Axis(0))
        .mapv_into(|sum| (sum / n_states as f32 + 1e-8).sqrt().recip());
    let running = |sum: &mut f64, weight| {
        *sum += weight;
        Some(*sum)
    };
    let cumulative = weights(samples, &SHARES).into_iter().scan(0.0, running).collect();
    let data = &Data { samples, folder, cumulative, mean: mean.to_vec(), gain: gain.to_vec() };
    let members: Vec<Member> = std::thread::scope(|scope| {
        let threads: Vec<_> =
            (0..N_MEMBERS).map(|seed| scope.spawn(move || data.fit_member(seed, n_steps))).collect();
        threads
            .into_iter()
            .map(|thread| thread.join().expect("fitting does not panic"))
            .collect::<Result<_>>()
    })?;

    let share = 1.0 / N_MEMBERS as f32;
    let mut network = Network {
        input_mean: data.mean.clone(),
        input_gain: data.gain.clone(),
        weights: Vec::new(),
        units: Vec::new(),
        bias: [0.0; 2],
    };
    for member in &members {
        for (u, column) in member.hidden.value.columns().into_iter().enumerate() {
            add_unit(
                &mut network,
                column.to_vec(),
                member.hidden_bias.value[(0, u)],
                [0, 1].map(|k| member.output.value[(u, k)] * share),
            );
        }
        (0..2).for_each(|k| network.bias[k] += member.bias.value[(0, k)] * share);
    }
    // A direct connection is two units, as x = max(x, 0) − max(−x, 0).
    let direct = members
        .iter()
        .fold(Array2::<f32>::zeros((data.mean.len(), 2)), |sum, member| sum + &member.direct.value);
    for (k, sign) in [(0, 1.0), (0, -1.0), (1, 1.0), (1, -1.0)] {
        add_unit(
            &mut network,
            (&direct.column(k) * sign).to_vec(),
            0.0,
            [0, 1].map(|own| if own == k { sign * share } else { 0.0 }),
        );
    }
    Ok(network)
}

fn add_unit(network: &mut Network, weights: Vec<f32>, bias: f32, output: [f32; 2]) {
    let scale = weights.iter().fold(1e-12, |max, weight| weight.abs().max(max)) / 127.0;
    network.weights.extend(weights.iter().map(|weight| (weight / scale).round() as i8));
    network.units.push(Unit { scale, bias, output });
}
