//! `tunefinch completions` and `man`.

use std::path::PathBuf;

use anyhow::{Context, Result};
use clap::{Args, CommandFactory};
use clap_complete::Shell;

use crate::Cli;
use crate::files::Writer;
use crate::options::Globals;

#[derive(Args)]
pub struct Completions {
    /// The shell to print a script for
    shell: Shell,
}

#[derive(Args)]
pub struct Man {
    /// A folder for a page on each command [default: print the main page]
    #[arg(long, value_name = "DIR")]
    out: Option<PathBuf>,
    #[command(flatten)]
    writer: Writer,
}

fn print(globals: &Globals, text: Vec<u8>) -> Result<()> {
    let (text, mut output) = (String::from_utf8(text)?, globals.output());
    output.emit(|| serde_json::json!({"text": text}), || text.trim_end())?;
    output.finish()
}

impl Completions {
    pub fn run(self, globals: &Globals) -> Result<()> {
        let mut script = Vec::new();
        clap_complete::generate(self.shell, &mut Cli::command(), "tunefinch", &mut script);
        print(globals, script)
    }
}

impl Man {
    pub fn run(self, globals: &Globals) -> Result<()> {
        let mut command = Cli::command().disable_help_subcommand(true);
        command.build();
        let page_of = |command: &clap::Command| {
            let (man, mut page) = (clap_mangen::Man::new(command.clone()), Vec::new());
            man.render(&mut page)
                .map(|()| (man.get_filename(), page))
                .context("cannot make the page")
        };
        let Some(folder) = self.out else { return print(globals, page_of(&command)?.1) };
        let mut waiting = vec![&command];
        while let Some(command) = waiting.pop() {
            let (name, page) = page_of(command)?;
            self.writer.write(&folder.join(name), &page)?;
            waiting.extend(command.get_subcommands());
        }
        Ok(())
    }
}
