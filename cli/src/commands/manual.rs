//! `tunefinch completions` and `man`.

use std::path::PathBuf;

use anyhow::{Context, Result};
use clap::{Args, Command};
use clap_complete::Shell;
use serde::Serialize;

use crate::options::{ForceOption, Globals};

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
    force: ForceOption,
}

#[derive(Serialize)]
struct TextJson<'a> {
    text: &'a str,
}

fn print(globals: &Globals, text: &[u8]) -> Result<()> {
    let text = str::from_utf8(text)?;
    globals.output().print(&TextJson { text }, text.trim_end())
}

impl Completions {
    pub fn run(self, globals: &Globals, mut root: Command) -> Result<()> {
        let mut script = Vec::new();
        clap_complete::generate(self.shell, &mut root, "tunefinch", &mut script);
        print(globals, &script)
    }
}

impl Man {
    pub fn run(self, globals: &Globals, root: Command) -> Result<()> {
        let mut root = root.disable_help_subcommand(true);
        root.build();
        let Some(folder) = self.out else {
            return print(globals, &render(&clap_mangen::Man::new(root))?);
        };
        let mut waiting = vec![&root];
        while let Some(command) = waiting.pop() {
            let page = clap_mangen::Man::new(command.clone());
            self.force.writer().write(&folder.join(page.get_filename()), &render(&page)?)?;
            waiting.extend(command.get_subcommands());
        }
        Ok(())
    }
}

fn render(page: &clap_mangen::Man) -> Result<Vec<u8>> {
    let mut roff = Vec::new();
    page.render(&mut roff).context("cannot make the page")?;
    Ok(roff)
}
