//! Formats measurements as Markdown tables.

/// Prints a table under `title`. The first cell of each row is its label.
pub fn print_table(title: &str, column_titles: &[&str], rows: &[Vec<String>]) {
    println!(
        "{title}\n\n| | {} |\n|---|{}",
        column_titles.join(" | "),
        "--:|".repeat(column_titles.len())
    );
    for row in rows {
        println!("| {} |", row.join(" | "));
    }
    println!();
}

pub fn create_row(label: &str, cells: impl IntoIterator<Item = String>) -> Vec<String> {
    [label.to_owned()].into_iter().chain(cells).collect()
}

/// Formats `value` with two decimals below 1, one decimal below 10, and otherwise none.
pub fn format_number(value: f64) -> String {
    let decimal_count = usize::from(value < 10.0) + usize::from(value < 1.0);
    format!("{value:.decimal_count$}")
}

pub fn format_milliseconds(seconds: f64) -> String {
    format_number(seconds * 1e3)
}

/// Formats the ratio `peer_seconds / seconds`.
pub fn format_speedup(seconds: f64, peer_seconds: f64) -> String {
    format!("{:.1}×", peer_seconds / seconds)
}
