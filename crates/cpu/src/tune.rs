//! Chooses among the forms of a kernel by timing them. A browser does not say which CPU it runs on, and
//! the best form differs between x86 and ARM.

use std::time::Duration;

use twinlens_engine::backend::Store;
use twinlens_engine::weights::matrix::Matrix;
use web_time::Instant;

use crate::kernels::{AnyKernel, available};

const N_ROWS: usize = 48;
const WIDTH: usize = 576;
const N_COLUMNS: usize = 128;
/// Long enough for a clock that browsers round to a millisecond.
const TURN: Duration = Duration::from_millis(2);
const N_TURNS: usize = 3;
/// A form must beat an earlier one by this factor, since the order is right for the usual CPUs.
const MARGIN: f64 = 1.15;

/// Nothing if there is only one.
fn forms(name: &str) -> Vec<Box<dyn AnyKernel>> {
    let forms: Vec<_> = available().into_iter().filter(|kernel| kernel.name() == name).collect();
    if forms.len() > 1 { forms } else { Vec::new() }
}

/// Products a second, over one turn.
fn speed(kernel: &dyn AnyKernel) -> f64 {
    let (mut a, w) = (kernel.quantized(N_ROWS, WIDTH), Matrix::zeros(WIDTH, N_COLUMNS));
    (a.n_rows, a.width) = (N_ROWS, WIDTH);
    let mut out = vec![0.0; N_ROWS * N_COLUMNS];
    let (start, mut n_products) = (Instant::now(), 0.0);
    while start.elapsed() < TURN {
        kernel.matmul(&a, &w, Store::Replace, &mut out);
        n_products += 1.0;
    }
    n_products / start.elapsed().as_secs_f64()
}

/// Makes the browser optimise every form, which it does in the background while the models load.
pub fn warm_up(name: &str) {
    forms(name).iter().for_each(|kernel| _ = speed(&**kernel));
}

pub fn fastest_form(name: &str) -> Option<Box<dyn AnyKernel>> {
    let mut forms: Vec<_> = forms(name).into_iter().map(|kernel| (kernel, 0.0_f64)).collect();
    for _ in 0..N_TURNS {
        forms.iter_mut().for_each(|(kernel, best)| *best = best.max(speed(&**kernel)));
    }
    let faster = |a: (_, f64), b: (_, f64)| if b.1 > MARGIN * a.1 { b } else { a };
    forms.into_iter().reduce(faster).map(|(kernel, _)| kernel)
}
