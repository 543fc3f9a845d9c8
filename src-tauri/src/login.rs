//! Start at login. It starts the tray and the broker, which an HTTP entry cannot start for itself.

use auto_launch::AutoLaunchBuilder;
use lanyard_local::Home;
use lanyard_model::{Error, Result};

use crate::BACKGROUND;

pub fn start_at_login(home: &Home, enabled: Option<bool>) -> Result<bool> {
    let change = || -> auto_launch::Result<bool> {
        let entry = AutoLaunchBuilder::new()
            .set_app_name("Lanyard")
            .set_app_path(&word(&std::env::current_exe()?.to_string_lossy()))
            .set_args(&[BACKGROUND, &word(&home.path().to_string_lossy())])
            .build()?;
        match enabled {
            Some(true) => entry.enable()?,
            Some(false) => entry.disable()?,
            None => {}
        }
        entry.is_enabled()
    };
    change().map_err(|cause| Error::storage("set start at login", cause))
}

/// The library joins the words with spaces, except on macOS.
fn word(text: &str) -> String {
    #[cfg(target_os = "linux")]
    return crate::scheme::exec_word(text);
    #[cfg(windows)]
    return format!("\"{text}\"");
    #[cfg(target_os = "macos")]
    return text.into();
}
