//! Formats a model's report as text.

use std::fmt;

use indicatif::HumanCount;

use super::report::ModelReport;
use crate::console::escape_controls;

impl ModelReport<'_> {
    /// Writes the report as text, with at most `row_limit` rows in each list.
    pub fn write_text(&self, formatter: &mut fmt::Formatter<'_>, row_limit: usize) -> fmt::Result {
        writeln!(formatter, "{}", escape_controls(&self.file))?;
        for copyright in &self.copyrights {
            writeln!(formatter, "  {:<10} {}", "copyright", escape_controls(copyright))?;
        }
        let labelled_counts = [
            ("vertices", self.vertices),
            ("triangles", self.triangles),
            ("lines", self.lines),
            ("points", self.points),
            ("joints", self.joints as u64),
        ];
        for (label, element_count) in
            labelled_counts.into_iter().filter(|&(_, element_count)| element_count > 0)
        {
            writeln!(formatter, "  {label:<10} {}", HumanCount(element_count))?;
        }
        if let Some(bounds) = self.bounds {
            // Enough decimals to show the size of a small model to four digits.
            let max_extent = bounds.size().into_iter().fold(0.0, f64::max);
            let decimal_count = (3.0 - max_extent.log10().floor()).clamp(3.0, 9.0) as usize;
            for (label, components) in
                [("min", bounds.min), ("max", bounds.max), ("size", bounds.size())]
            {
                writeln!(
                    formatter,
                    "  {label:<10} {}",
                    components.map(|component| format!("{component:.decimal_count$}")).join(", ")
                )?;
            }
        }
        writeln!(formatter, "  {:<10} {:.4} mm", "max error", self.max_error * 1000.0)?;
        write_list(formatter, "parts", &self.parts, row_limit, |part| match part.triangles {
            0 => (part.name, format!("{:>10} vertices", HumanCount(part.vertices).to_string())),
            triangle_count => (part.name, format_triangle_column(triangle_count)),
        })?;
        write_list(formatter, "hidden parts", &self.hidden_parts, row_limit, |name| {
            (name, String::new())
        })?;
        write_list(formatter, "materials", &self.materials, row_limit, |material| {
            let detail_columns = [
                format_triangle_column(material.triangles),
                material.color.clone(),
                material.textures.join(", "),
            ];
            (material.name, detail_columns.join("  "))
        })?;
        write_list(formatter, "clips", &self.clips, row_limit, |clip| {
            (clip.name, format!("{:>10.2} s", clip.seconds))
        })
    }
}

fn format_triangle_column(triangle_count: u64) -> String {
    format!("{:>10} triangles", HumanCount(triangle_count).to_string())
}

/// Writes a heading and the first `row_limit` items, each as a name and its details.
fn write_list<'a, T>(
    formatter: &mut fmt::Formatter<'_>,
    heading: &str,
    items: &'a [T],
    row_limit: usize,
    format_row: impl Fn(&'a T) -> (&'a str, String),
) -> fmt::Result {
    const MAX_NAME_WIDTH: usize = 40;
    if items.is_empty() {
        return Ok(());
    }
    writeln!(formatter, "  {heading:<10} {}", HumanCount(items.len() as u64))?;
    let format_name =
        |name: &str| if name.is_empty() { "(unnamed)".into() } else { escape_controls(name) };
    let rows = items.iter().take(row_limit).map(format_row);
    let rows: Vec<_> =
        rows.map(|(name, details)| (format_name(name), escape_controls(&details))).collect();
    let name_width = rows.iter().map(|(name, _)| name.chars().count()).max().unwrap_or(0);
    for (name, details) in &rows {
        writeln!(
            formatter,
            "    {name:<0$} {1}",
            name_width.min(MAX_NAME_WIDTH),
            details.trim_end()
        )?;
    }
    match items.len() - rows.len() {
        0 => Ok(()),
        omitted_count => writeln!(
            formatter,
            "    and {} more; --all lists them",
            HumanCount(omitted_count as u64)
        ),
    }
}
