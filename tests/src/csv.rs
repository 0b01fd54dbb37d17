//! Reads the tables in `data/` and `kernels/`, where no field holds a quote.

use std::collections::HashMap;

use launch_runtime::Dim3;

#[derive(Debug)]
pub struct Row<'a>(HashMap<&'a str, &'a str>);

pub fn rows(table: &str) -> Vec<Row<'_>> {
    let (header, lines) = table.split_once('\n').unwrap();
    lines.lines().map(|line| Row(header.trim().split(',').zip(fields(line)).collect())).collect()
}

fn fields(line: &str) -> impl Iterator<Item = &str> {
    let mut is_quoted = false;
    let ends = move |character| {
        is_quoted ^= character == '"';
        character == ',' && !is_quoted
    };
    line.split(ends).map(|field| field.trim_matches('"'))
}

impl<'a> Row<'a> {
    pub fn text(&self, column: &str) -> &'a str {
        self.0[column]
    }

    pub fn number(&self, column: &str) -> u32 {
        self.text(column).parse().unwrap()
    }

    /// A size such as `4x2x1` or `4x2`, or `None` for an empty field.
    pub fn size(&self, column: &str) -> Option<Dim3> {
        let mut axes = self.text(column).split('x').map(|axis| axis.parse().ok());
        Some(Dim3::new(axes.next()??, axes.next().unwrap_or(Some(1))?, axes.next().unwrap_or(Some(1))?))
    }
}
