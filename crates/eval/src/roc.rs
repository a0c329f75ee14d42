//! How well a score separates machine from human texts, with a bootstrap over groups.

use serde::Serialize;

use crate::rate::{Estimate, Rate, Sample, Tally};

/// The false-positive rates of 5%, 1% and 0.1%, as "one in", so that comparing with them is exact.
pub const ONE_IN: [usize; 3] = [20, 100, 1000];

/// With this many false positives expected, 95% of samples hold a text above the true threshold.
/// With fewer, the threshold often lies beyond anything that resampling can reach.
pub const MIN_FALSE_POSITIVES: usize = 3;

/// Resampling fewer groups tells nothing, so the interval is then 0 to 1.
const MIN_GROUPS: usize = 5;

const CURVE_STEPS: u32 = 100;

#[derive(Clone, Copy, Debug)]
pub struct Scored {
    /// Higher is more machine-like. Minus infinity stands for no score; never NaN.
    pub score: f64,
    pub group: usize,
}

#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Separation {
    pub machine: Sample,
    pub human: Sample,
    /// The chance that a machine text outscores a human one, with a tie as half. Null without humans.
    pub auroc: Option<Estimate>,
    pub detection: [Detection; 3],
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
pub struct Detection {
    pub fpr: f64,
    /// The share of machine texts whose score at most `fpr` of the human texts reach. Null if the
    /// human texts are too few to place that threshold.
    pub detected: Option<Estimate>,
}

/// How often each group is drawn in each resample. All figures share these, so a human text and the
/// machine text on its prompt are drawn together.
pub struct Resamples(Vec<Vec<u8>>);

impl Resamples {
    pub fn new(n_groups: usize, n_resamples: usize, seed: u64) -> Self {
        let mut rng = fastrand::Rng::with_seed(seed);
        let resample = |_| {
            let mut draws = vec![0u8; n_groups];
            for _ in 0..n_groups {
                let group = rng.u64(..n_groups as u64) as usize;
                draws[group] = draws[group].saturating_add(1);
            }
            draws
        };
        Self((0..n_resamples).map(resample).collect())
    }
}

/// The human texts of a comparison, from the highest score down.
pub struct Humans(Vec<Scored>);

/// A machine text's place among the humans. Resampling changes their weights but not their order,
/// so nothing is sorted twice.
struct Place {
    n_above: usize,
    n_above_or_tied: usize,
    group: usize,
}

/// AUROC, then detection at each of [`ONE_IN`].
type Figures = [f64; 4];

impl Humans {
    pub fn new(mut texts: Vec<Scored>) -> Self {
        texts.sort_by(|a, b| b.score.total_cmp(&a.score));
        Self(texts)
    }

    /// Sets each of several sets of machine texts against these humans.
    pub fn compare(&self, sets: &[Vec<Scored>], resamples: &Resamples) -> Vec<Separation> {
        let human = Sample::of(self.0.iter().map(|text| text.group));
        let sets: Vec<(Sample, Vec<Place>)> = sets
            .iter()
            .map(|set| (Sample::of(set.iter().map(|text| text.group)), self.places(set)))
            .collect();

        let mut resampled = vec![Vec::new(); sets.len()];
        let mut running = Vec::new();
        for draws in &resamples.0 {
            let weight = |group: usize| u64::from(draws[group]);
            self.accumulate(weight, &mut running);
            for ((machine, places), resampled) in sets.iter().zip(&mut resampled) {
                if machine.groups.min(human.groups) >= MIN_GROUPS {
                    resampled.extend(figures(places, weight, &running));
                }
            }
        }

        self.accumulate(|_| 1, &mut running);
        let separation =
            |((machine, places), resampled): (&(Sample, Vec<Place>), &Vec<Figures>)| Separation {
                machine: *machine,
                human,
                auroc: figures(places, |_| 1, &running)
                    .map(|[auroc, ..]| auroc_estimate(auroc, resampled, machine.groups.min(human.groups))),
                detection: std::array::from_fn(|level| detection(level, places, human, resampled)),
            };
        sets.iter().zip(&resampled).map(separation).collect()
    }

    /// `[false-positive rate, detection]` at even steps of a log axis, from one human text to all.
    pub fn curve(&self, machines: &[Scored]) -> Vec<[f64; 2]> {
        if self.0.is_empty() || machines.is_empty() {
            return Vec::new();
        }
        let n_humans = self.0.len() as f64;
        let mut costs: Vec<usize> = self.places(machines).iter().map(|place| place.n_above_or_tied).collect();
        costs.sort_unstable();
        let mut budgets: Vec<usize> = (0..=CURVE_STEPS)
            .map(|step| n_humans.powf(f64::from(step) / f64::from(CURVE_STEPS)).round() as usize)
            .collect();
        budgets.dedup();
        let detected = |budget| costs.partition_point(|&cost| cost <= budget) as f64 / costs.len() as f64;
        budgets.into_iter().map(|budget| [budget as f64 / n_humans, detected(budget)]).collect()
    }

    fn places(&self, machines: &[Scored]) -> Vec<Place> {
        let place = |machine: &Scored| Place {
            n_above: self.0.partition_point(|human| human.score > machine.score),
            n_above_or_tied: self.0.partition_point(|human| human.score >= machine.score),
            group: machine.group,
        };
        machines.iter().map(place).collect()
    }

    /// Makes `running[i]` the weight of the first `i` humans.
    fn accumulate(&self, weight: impl Fn(usize) -> u64, running: &mut Vec<u64>) {
        let mut sum = 0;
        running.clear();
        running.push(0);
        running.extend(self.0.iter().map(|human| {
            sum += weight(human.group);
            sum
        }));
    }
}

/// `None` if either side has no weight.
fn figures(places: &[Place], weight: impl Fn(usize) -> u64, running: &[u64]) -> Option<Figures> {
    let humans = *running.last()?;
    let [at_5, at_1, at_01] = ONE_IN.map(|one_in| humans / one_in as u64);
    let (mut machines, mut half_losses, mut detected) = (0, 0, [0; 3]);
    for place in places {
        let (weight, reached) = (weight(place.group), running[place.n_above_or_tied]);
        machines += weight;
        half_losses += weight * (running[place.n_above] + reached);
        detected[0] += weight * u64::from(reached <= at_5);
        detected[1] += weight * u64::from(reached <= at_1);
        detected[2] += weight * u64::from(reached <= at_01);
    }
    let [a, b, c] = detected.map(|weight| weight as f64 / machines as f64);
    let half_pairs = 2 * machines * humans;
    (half_pairs > 0).then(|| [(half_pairs - half_losses) as f64 / half_pairs as f64, a, b, c])
}

/// The middle 95% of one figure over the resamples.
fn percentiles(resampled: &[Figures], figure: usize) -> (f64, f64) {
    let mut values: Vec<f64> = resampled.iter().map(|figures| figures[figure]).collect();
    values.sort_unstable_by(f64::total_cmp);
    // Below 40 resamples, not even the outermost is as far out as 2.5%.
    match values.len() / 40 {
        0 => (0.0, 1.0),
        tail => (values[tail - 1], values[values.len() - tail]),
    }
}

fn auroc_estimate(value: f64, resampled: &[Figures], n_pairs: usize) -> Estimate {
    let (low, high) = percentiles(resampled, 0);
    // Classes that do not overlap stay apart in every resample. Then the bound is the AUROC at which
    // `n_pairs` independent pairs would all be in order 2.5% of the time.
    let bound = 0.025f64.powf(1.0 / n_pairs as f64);
    let low = if value == 1.0 { low.min(bound) } else { low.min(value) };
    let high = if value == 0.0 { high.max(1.0 - bound) } else { high.max(value) };
    Estimate { value, low, high }
}

fn detection(level: usize, places: &[Place], human: Sample, resampled: &[Figures]) -> Detection {
    let one_in = ONE_IN[level];
    let supported = human.texts >= MIN_FALSE_POSITIVES * one_in && human.groups >= one_in;
    let tally = |place: &Place| Tally::text(place.group, place.n_above_or_tied <= human.texts / one_in);
    let rate = supported.then(|| Rate::of(places.iter().map(tally))).flatten();
    // The bootstrap sees that the threshold is unsure, but collapses near 0% and 100%, where the
    // interval for a fixed threshold does not. The wider of the two ends is taken.
    let detected = rate.map(|Rate { estimate, .. }| {
        let (low, high) = percentiles(resampled, level + 1);
        Estimate { value: estimate.value, low: low.min(estimate.low), high: high.max(estimate.high) }
    });
    Detection { fpr: 1.0 / one_in as f64, detected }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn plain_auroc(humans: &[f64], machines: &[f64]) -> f64 {
        let win = |m: f64, h: f64| if m == h { 0.5 } else { f64::from(m > h) };
        let wins: f64 = machines.iter().flat_map(|&m| humans.iter().map(move |&h| win(m, h))).sum();
        wins / (humans.len() * machines.len()) as f64
    }

    /// The best of all thresholds that keep within the false-positive rate.
    fn plain_detection(humans: &[f64], machines: &[f64], fpr: f64) -> f64 {
        let share =
            |all: &[f64], cut: f64| all.iter().filter(|&&s| s >= cut).count() as f64 / all.len() as f64;
        let allowed = machines.iter().filter(|&&cut| share(humans, cut) <= fpr);
        allowed.map(|&cut| share(machines, cut)).fold(0.0, f64::max)
    }

    /// Each score as often as its group was drawn.
    fn drawn(texts: &[Scored], draws: impl Fn(usize) -> u8) -> Vec<f64> {
        texts.iter().flat_map(|text| vec![text.score; draws(text.group).into()]).collect()
    }

    fn lone(scores: impl IntoIterator<Item = f64>, first_group: usize) -> Vec<Scored> {
        scores.into_iter().zip(first_group..).map(|(score, group)| Scored { score, group }).collect()
    }

    fn separate(humans: Vec<Scored>, machines: Vec<Scored>, seed: u64) -> Separation {
        let resamples = Resamples::new(humans.len() + machines.len(), 200, seed);
        Humans::new(humans).compare(&[machines], &resamples).remove(0)
    }

    #[test]
    fn figures_match_their_definitions_with_ties_nulls_and_weights() {
        let mut rng = fastrand::Rng::with_seed(2);
        for seed in 0..60 {
            let n_levels = [2, 30, 10_000][seed % 3];
            let sizes = [rng.usize(1..3500), rng.usize(1..40)];
            let [humans, machines] = [(sizes[0], 1.0), (sizes[1], 1.3)].map(|(n, stretch)| {
                let mut text = |_| {
                    let level = (f64::from(rng.i32(-n_levels..n_levels)) * stretch).round();
                    let score = *rng.choice(&[level, level, -level, f64::NEG_INFINITY]).unwrap();
                    Scored { score, group: rng.usize(..2000) }
                };
                (0..n).map(&mut text).collect::<Vec<_>>()
            });
            let (humans, resamples) = (Humans::new(humans), Resamples::new(2000, 1, seed as u64));

            let [h, m] = [&humans.0, &machines].map(|texts| drawn(texts, |_| 1));
            let separation = humans.compare(std::slice::from_ref(&machines), &resamples).remove(0);
            assert!((separation.auroc.unwrap().value - plain_auroc(&h, &m)).abs() < 1e-12);
            for Detection { fpr, detected } in separation.detection {
                assert!(detected.is_none_or(|estimate| estimate.value == plain_detection(&h, &m, fpr)));
            }
            for [fpr, detected] in humans.curve(&machines).into_iter().step_by(9) {
                assert_eq!(detected, plain_detection(&h, &m, fpr));
            }

            let (draws, mut running) = (|group: usize| resamples.0[0][group], Vec::new());
            let [h, m] = [&humans.0, &machines].map(|texts| drawn(texts, draws));
            humans.accumulate(|group| draws(group).into(), &mut running);
            match figures(&humans.places(&machines), |group| draws(group).into(), &running) {
                None => assert!(h.is_empty() || m.is_empty()),
                Some([auroc, detected @ ..]) => {
                    assert!((auroc - plain_auroc(&h, &m)).abs() < 1e-12);
                    assert_eq!(detected, [0.05, 0.01, 0.001].map(|fpr| plain_detection(&h, &m, fpr)));
                }
            }
        }
    }

    #[test]
    fn a_rate_is_given_only_with_enough_human_texts() {
        for (n_humans, n_given) in [(0, 0), (59, 0), (60, 1), (299, 1), (300, 2), (2999, 2), (3000, 3)] {
            let separation = separate(lone(vec![0.0; n_humans], 1), lone([1.0], 0), 0);
            assert_eq!(separation.detection.iter().filter_map(|d| d.detected).count(), n_given);
        }
        let one_author = vec![Scored { score: 0.0, group: 1 }; 3000];
        assert!(separate(one_author, lone([1.0], 0), 0).detection.iter().all(|d| d.detected.is_none()));
    }

    #[test]
    fn a_perfect_result_is_not_certain_and_a_tie_is_not_a_detection() {
        let perfect = separate(lone([0.0; 100], 20), lone([1.0; 20], 0), 0);
        for estimate in [perfect.auroc.unwrap(), perfect.detection[0].detected.unwrap()] {
            assert!(estimate.value == 1.0 && (0.8..0.9).contains(&estimate.low), "{estimate:?}");
        }
        let tied = separate(lone([0.0; 100], 20), lone([-0.0; 20], 0), 0);
        assert_eq!((tied.auroc.unwrap().value, tied.detection[0].detected.unwrap().value), (0.5, 0.0));
    }

    #[test]
    fn intervals_hold_the_true_figures_of_grouped_texts() {
        let mut rng = fastrand::Rng::with_seed(3);
        let mut n_held = [0, 0];
        for seed in 0..200 {
            let mut copies = |groups: std::ops::Range<usize>, shift: f64| -> Vec<Scored> {
                groups.flat_map(|group| [Scored { score: rng.f64() + shift, group }; 4]).collect()
            };
            let separation = separate(copies(0..80, 0.0), copies(80..130, 0.5), seed);
            // Two uniform distributions, half their width apart.
            let truths = [(separation.auroc, 0.875), (separation.detection[0].detected, 0.55)];
            for (n_held, (estimate, truth)) in n_held.iter_mut().zip(truths) {
                *n_held += usize::from(estimate.is_some_and(|e| (e.low..=e.high).contains(&truth)));
            }
        }
        assert!(n_held.iter().all(|n| (180..200).contains(n)), "{n_held:?} of 200");
    }
}
