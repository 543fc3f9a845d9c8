//! Makes the OS route `lanyard://` to this program.

use tauri::AppHandle;

/// True only where the OS confirms it. Otherwise a sign-in comes back by loopback.
#[cfg(target_os = "linux")]
pub fn claim(app: &AppHandle) -> bool {
    // Two `xdg-mime` at once would lose one's change.
    static TURN: parking_lot::Mutex<()> = parking_lot::Mutex::new(());
    let _turn = TURN.lock();
    linux::claim(app).unwrap_or(false)
}

#[cfg(windows)]
pub fn claim(app: &AppHandle) -> bool {
    use tauri_plugin_deep_link::DeepLinkExt;
    let links = app.deep_link();
    has_usual_home(app) && links.register_all().and_then(|()| links.is_registered("lanyard")).unwrap_or(false)
}

/// The bundle's Info.plist declares the scheme, and nothing can at run time.
#[cfg(target_os = "macos")]
pub fn claim(app: &AppHandle) -> bool {
    let is_bundled =
        |program: std::path::PathBuf| program.parent().is_some_and(|it| it.ends_with("Contents/MacOS"));
    has_usual_home(app) && std::env::current_exe().is_ok_and(is_bundled)
}

/// A link that starts the program cannot name a home there.
#[cfg(not(target_os = "linux"))]
fn has_usual_home(app: &AppHandle) -> bool {
    use tauri::Manager;
    let home = app.state::<crate::owner::Owner>().home().clone();
    std::env::home_dir().is_some_and(|user| user.join(".lanyard") == home.path())
}

/// One argument of a desktop entry's `Exec`, quoted only if it has to be.
#[cfg(target_os = "linux")]
pub fn exec_word(word: &str) -> String {
    if word.chars().all(|c| c.is_alphanumeric() || "/._-=+:@,".contains(c)) {
        return word.into();
    }
    // The format reads its own backslash escapes first, and those of the quoting after that.
    let escaped = word.chars().map(|c| match c {
        '\\' => r"\\\\".into(),
        '"' | '`' | '$' => format!(r"\\{c}"),
        '\n' => r"\n".into(),
        '%' => "%%".into(),
        _ => c.to_string(),
    });
    format!("\"{}\"", escaped.collect::<String>())
}

/// The plugin's own entry names no home, and quotes its command in a way that `xdg-open` cannot run.
#[cfg(target_os = "linux")]
mod linux {
    use lanyard_local::{files, process};
    use tauri::{AppHandle, Manager};

    use super::exec_word;
    use crate::owner::Owner;

    const ENTRY: &str = "lanyard-desktop-handler.desktop";
    const KIND: &str = "x-scheme-handler/lanyard";

    pub fn claim(app: &AppHandle) -> Result<bool, Box<dyn std::error::Error>> {
        let program = std::env::current_exe()?.display().to_string();
        let home = format!("LANYARD_HOME={}", app.state::<Owner>().home().path().display());
        let command = format!("env {} {} %u", exec_word(&home), exec_word(&program));
        // Outside the big desktops, `xdg-open` splits a command at every space, quoted or not.
        let desktop = std::env::var("XDG_CURRENT_DESKTOP").unwrap_or_default();
        if command.contains('"') && !["GNOME", "KDE"].iter().any(|name| desktop.contains(name)) {
            return Ok(false);
        }
        let entry = format!(
            "[Desktop Entry]\nType=Application\nName=Lanyard\nNoDisplay=true\n\
             TryExec={program}\nExec={command}\nMimeType={KIND};\n"
        );
        let folder = app.path().data_dir()?.join("applications");
        let path = folder.join(ENTRY);
        if !std::fs::read_to_string(&path).is_ok_and(|written| written == entry) {
            std::fs::create_dir_all(&folder)?;
            files::write_private(&path, entry.as_bytes())?;
        }
        if is_default()? {
            return Ok(true);
        }
        std::fs::create_dir_all(app.path().config_dir()?)?;
        process::command("xdg-mime").args(["default", ENTRY, KIND]).output()?;
        Ok(is_default()?)
    }

    fn is_default() -> std::io::Result<bool> {
        let answer = process::command("xdg-mime").args(["query", "default", KIND]).output()?;
        Ok(answer.stdout.trim_ascii() == ENTRY.as_bytes())
    }
}
