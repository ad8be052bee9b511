//! Draws each contender's rate against the number of elements.

use std::path::Path;

use anyhow::Result;
use plotters::prelude::*;

use crate::field::{Field, Row};
use crate::job::{Job, Keys, Work};

/// Okabe and Ito's colours, which people with colour blindness can tell apart.
const COLOURS: [RGBColor; 5] = [
    RGBColor(213, 94, 0),
    RGBColor(230, 159, 0),
    RGBColor(0, 114, 178),
    RGBColor(0, 158, 115),
    RGBColor(204, 121, 167),
];

/// Measures sizes up to 2^`largest`, and writes the plot to `path` as SVG.
pub(crate) fn draw(field: &mut Field, largest: i32, path: &Path) -> Result<()> {
    let page = SVGBackend::new(path, (900, 680)).into_drawing_area();
    page.fill(&WHITE)?;
    let title = format!("Billions of 32-bit values a second, on {}", field.device);
    let panels = page.titled(&title, ("sans-serif", 22))?.split_evenly((2, 2));
    for (panel, work) in panels.iter().zip([Work::Sum, Work::Scan, Work::FilterToHost, Work::Sort])
    {
        let measure = |power: i32| {
            Ok((
                power,
                field.race(
                    &Job::new(work, Keys::Random, 1 << power, field.repeats(work, power))?,
                    1,
                )?,
            ))
        };
        let rows: Vec<(i32, Row)> =
            (12..=largest).step_by(2).map(measure).collect::<Result<_>>()?;
        let rate = |power, seconds: f64| 2f64.powi(power) / seconds / 1e9;
        let rates = rows
            .iter()
            .flat_map(|(power, row)| row.0.iter().map(|(_, seconds)| rate(*power, *seconds)));
        let (least, most) =
            rates.fold((f64::MAX, 0f64), |all, rate| (all.0.min(rate), all.1.max(rate)));
        let mut chart = ChartBuilder::on(panel)
            .caption(work.name(), ("sans-serif", 20))
            .margin(12)
            .x_label_area_size(36)
            .y_label_area_size(44)
            .build_cartesian_2d(12..largest, (least / 1.5..most * 1.5).log_scale())?;
        chart
            .configure_mesh()
            .max_light_lines(0)
            .label_style(("sans-serif", 14))
            .x_label_formatter(&|power| format!("2^{power}"))
            .y_label_formatter(&|rate| format!("{}", *rate as f32))
            .x_desc("values")
            .draw()?;
        for (&(name, _), colour) in rows[0].1.0.iter().zip(COLOURS) {
            let points =
                rows.iter().filter_map(|(power, row)| Some((*power, rate(*power, row.of(name)?))));
            let style = colour.stroke_width(2);
            let series = chart.draw_series(LineSeries::new(points, style))?;
            series.label(name).legend(move |(x, y)| PathElement::new([(x, y), (x + 20, y)], style));
        }
        let mut legend = chart.configure_series_labels();
        legend.position(SeriesLabelPosition::LowerRight).label_font(("sans-serif", 14)).draw()?;
    }
    Ok(page.present()?)
}
