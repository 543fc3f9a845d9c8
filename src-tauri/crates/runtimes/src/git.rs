//! A key must not go into a file that will be committed.

use std::process::Stdio;

use lanyard_local::process;
use lanyard_model::{Code, Error, Result};

use crate::config_file::real_path;

/// Refuses a file that git tracks, and gives a warning for one that it does not ignore.
pub fn check_for_key(file: &str) -> Result<Option<String>> {
    let real = real_path(file);
    let Some(repository) = real.ancestors().find(|folder| folder.join(".git").exists()) else {
        return Ok(None);
    };
    let ask = |question: &[&str]| {
        let mut git = process::command("git");
        // A repository's own settings could otherwise name a program to run.
        git.args(["-c", "core.fsmonitor=false", "-C"]).arg(repository).args(question).arg("--").arg(&real);
        git.stdin(Stdio::null()).stdout(Stdio::null()).stderr(Stdio::null()).status().ok()?.code()
    };
    let how = match ask(&["--literal-pathspecs", "ls-files", "--error-unmatch"]) {
        Some(1) => {
            let warning = format!("{file} has a key, and git does not ignore it. Add it to .gitignore.");
            return Ok((ask(&["check-ignore", "--quiet"]) != Some(0)).then_some(warning));
        }
        Some(0) => "is tracked by git",
        _ => "is in a repository, and git could not say whether it is tracked",
    };
    let detail = format!("{file} {how}, so it gets no key.");
    Err(Error::new(Code::RuntimeFile, detail, "Use a stdio entry, which holds none."))
}
