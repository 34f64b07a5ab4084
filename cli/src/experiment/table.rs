//! A table of results, for a file, a terminal or JSON.

use anyhow::Result;
use serde_json::Value;

pub struct Table {
    pub headings: Vec<String>,
    pub rows: Vec<Vec<Value>>,
}

fn shown(value: &Value) -> String {
    match value {
        Value::String(text) => text.clone(),
        Value::Number(number) if number.is_f64() => {
            format!("{:.3}", number.as_f64().unwrap_or_default())
        }
        Value::Null => String::new(),
        other => other.to_string(),
    }
}

impl Table {
    pub fn new<'a>(headings: impl IntoIterator<Item = &'a str>) -> Self {
        Self { headings: headings.into_iter().map(str::to_owned).collect(), rows: Vec::new() }
    }

    fn cells(&self) -> Vec<Vec<String>> {
        [self.headings.clone()]
            .into_iter()
            .chain(self.rows.iter().map(|row| row.iter().map(shown).collect()))
            .collect()
    }

    pub fn csv(&self) -> Result<Vec<u8>> {
        let mut writer = csv::Writer::from_writer(Vec::new());
        self.cells().iter().try_for_each(|row| writer.write_record(row))?;
        Ok(writer.into_inner()?)
    }

    pub fn text(&self) -> String {
        let cells = self.cells();
        let width =
            |column: usize| cells.iter().map(|row| row[column].chars().count()).max().unwrap_or(0);
        let padded = |(column, cell): (usize, &String)| {
            if column == 0 {
                format!("{cell:<0$}", width(0))
            } else {
                format!("{cell:>0$}", width(column))
            }
        };
        cells
            .iter()
            .map(|row| row.iter().enumerate().map(padded).collect::<Vec<_>>().join("  "))
            .collect::<Vec<_>>()
            .join("\n")
    }

    pub fn json(&self) -> Value {
        self.rows
            .iter()
            .map(|row| self.headings.iter().cloned().zip(row.iter().cloned()).collect::<Value>())
            .collect()
    }
}
