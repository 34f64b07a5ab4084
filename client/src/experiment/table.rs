//! A table of results, for a file, a terminal or JSON.

use std::io;

use serde::{Serialize, Serializer};
use serde_json::Value;

use crate::json::Object;

/// Results under headings. As JSON it is a list with an object for each row.
#[derive(Clone, Debug)]
pub struct Table {
    headings: Vec<String>,
    /// A number that is not finite is null here, and so an empty cell.
    rows: Vec<Vec<Value>>,
}

impl Table {
    pub(super) fn new<'a>(headings: impl IntoIterator<Item = &'a str>) -> Self {
        Self { headings: headings.into_iter().map(str::to_owned).collect(), rows: Vec::new() }
    }

    pub(super) fn push(&mut self, row: impl IntoIterator<Item = Value>) {
        self.rows.push(row.into_iter().collect());
    }

    /// The headings and then each row, as text with three decimal places.
    pub fn cells(&self) -> Vec<Vec<String>> {
        let mut cells = vec![self.headings.clone()];
        cells.extend(self.rows.iter().map(|row| row.iter().map(text_of).collect()));
        cells
    }

    pub(super) fn csv(&self) -> io::Result<Vec<u8>> {
        let mut writer = csv::Writer::from_writer(Vec::new());
        for row in self.cells() {
            writer.write_record(row)?;
        }
        writer.into_inner().map_err(csv::IntoInnerError::into_error)
    }
}

impl Serialize for Table {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let rows = self.rows.iter().map(|row| Object(self.headings.iter().zip(row).collect()));
        serializer.collect_seq(rows)
    }
}

fn text_of(value: &Value) -> String {
    match value {
        Value::String(text) => text.clone(),
        Value::Number(number) if number.is_f64() => {
            format!("{:.3}", number.as_f64().unwrap_or_default())
        }
        Value::Null => String::new(),
        other => other.to_string(),
    }
}
