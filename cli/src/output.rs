//! Results go to standard output, as text or JSON; everything else goes to standard error.

use std::fmt::Display;
use std::io::{self, BufWriter, Stdout, Write};

use anyhow::Result;
use rayon::prelude::*;
use serde::Serialize;
use tunefinch_client::json;

const LINES_AT_ONCE: usize = 4096;

#[derive(Debug, thiserror::Error)]
#[error("standard output was closed")]
pub struct ReaderGone;

pub struct Output {
    json: bool,
    stdout: BufWriter<Stdout>,
}

impl Output {
    pub fn new(json: bool) -> Self {
        Self { json, stdout: BufWriter::with_capacity(1 << 16, io::stdout()) }
    }

    pub fn is_json(&self) -> bool {
        self.json
    }

    /// A command's only result, in whichever form was asked for.
    pub fn print(mut self, shape: &impl Serialize, text: impl Display) -> Result<()> {
        self.emit(shape, text)?;
        self.finish()
    }

    /// One result of several.
    pub fn emit(&mut self, shape: &impl Serialize, text: impl Display) -> Result<()> {
        let line = if self.json { json::line(shape) } else { text.to_string() };
        self.line(&line)
    }

    /// One result for each item, in order, made on all threads.
    pub fn emit_all<T: Sync, J: Serialize>(
        &mut self,
        items: &[T],
        shape: fn(&T) -> J,
        text: fn(&T) -> String,
    ) -> Result<()> {
        let is_json = self.json;
        let line_of = |item| if is_json { json::line(&shape(item)) } else { text(item) };
        for batch in items.chunks(LINES_AT_ONCE) {
            let lines: Vec<_> = batch.par_iter().map(line_of).collect();
            for line in lines {
                self.line(&line)?;
            }
        }
        Ok(())
    }

    /// A line that only people need, such as a table's heading.
    pub fn text(&mut self, text: impl Display) -> Result<()> {
        if self.json { Ok(()) } else { self.line(&text.to_string()) }
    }

    pub fn line(&mut self, line: &str) -> Result<()> {
        writeln!(self.stdout, "{line}").map_err(explain)
    }

    pub fn finish(mut self) -> Result<()> {
        self.stdout.flush().map_err(explain)
    }
}

fn explain(error: io::Error) -> anyhow::Error {
    if error.kind() == io::ErrorKind::BrokenPipe {
        ReaderGone.into()
    } else {
        anyhow::Error::new(error).context("cannot write the output")
    }
}

/// Text from a file, made safe for one line of a terminal.
pub fn one_line(text: &str) -> String {
    text.replace(char::is_control, " ")
}

/// One line on standard error.
pub fn notice(message: impl Display) {
    let _ = writeln!(io::stderr(), "{}", one_line(&message.to_string()));
}
