//! Rounds, medians, and the lines that are printed.

use std::ops::{Bound, RangeBounds};

use anyhow::Result;

const ROUNDS: usize = 7;

/// The median of each figure over the rounds. Every round measures all contenders, so they share any noise.
/// One more round comes first, to warm them up.
pub fn rounds<const N: usize>(mut round: impl FnMut() -> Result<[f64; N]>) -> Result<[f64; N]> {
    round()?;
    let rounds = (0..ROUNDS).map(|_| round()).collect::<Result<Vec<_>>>()?;
    Ok(std::array::from_fn(|n| median(rounds.iter().map(|figures| figures[n]).collect())))
}

/// Rounds of the same measurement on each contender.
pub fn compare<T, const N: usize>(
    contenders: &mut [T; N],
    measure: impl Fn(&mut T) -> Result<f64>,
) -> Result<[f64; N]> {
    rounds(|| {
        let mut figures = [0.0; N];
        for (figure, contender) in figures.iter_mut().zip(contenders.iter_mut()) {
            *figure = measure(contender)?;
        }
        Ok(figures)
    })
}

pub fn median(mut figures: Vec<f64>) -> f64 {
    figures.sort_by(f64::total_cmp);
    figures[figures.len() / 2]
}

pub fn heading<const N: usize>(title: &str, columns: [&str; N]) {
    println!("\n{title:<36}{}", columns.map(|column| format!("{column:>15}")).concat());
}

pub fn row<const N: usize>(label: &str, figures: [f64; N]) {
    println!("  {label:<34}{}", figures.map(|figure| format!("{:>15}", rounded(figure))).concat());
}

pub fn target(what: &str, figure: f64, wanted: impl RangeBounds<f64>) {
    let verdict = if wanted.contains(&figure) { "met" } else { "MISSED" };
    let bound = match (wanted.start_bound(), wanted.end_bound()) {
        (Bound::Included(least), _) => format!("at least {least}"),
        (_, Bound::Included(most) | Bound::Excluded(most)) => format!("at most {most}"),
        _ => String::new(),
    };
    println!("  {verdict:<7}{what}: {} ({bound})", rounded(figure));
}

pub fn load_average() -> Result<String> {
    Ok(std::fs::read_to_string("/proc/loadavg")?.split(' ').next().unwrap_or_default().into())
}

/// What could not be measured is not a number.
fn rounded(figure: f64) -> String {
    if figure.is_nan() {
        return "-".into();
    }
    let decimals = usize::from(figure < 100.0) + usize::from(figure < 10.0);
    format!("{figure:.decimals$}")
}
