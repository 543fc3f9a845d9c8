fn main() {
    #[cfg(feature = "desktop")]
    {
        use tauri_build::{AppManifest, Attributes};

        build_pages_if_missing();
        // Tauri looks for these beside Cargo.toml unless told otherwise.
        println!("cargo:rerun-if-changed=src-tauri/capabilities");
        let commands = AppManifest::new().permissions_path_pattern("./src-tauri/capabilities/permissions/*");
        let attributes = Attributes::new()
            .capabilities_path_pattern("./src-tauri/capabilities/*.json")
            .app_manifest(commands);
        tauri_build::try_build(attributes).expect("tauri.conf.json and the capabilities are valid");
    }
}

/// The window's binary embeds `ui/dist`. `make` builds it first, but `cargo install --git` runs only Cargo.
#[cfg(feature = "desktop")]
#[expect(clippy::disallowed_methods, reason = "this runs at build time, not in the product")]
fn build_pages_if_missing() {
    if std::path::Path::new("ui/dist").exists() {
        return;
    }
    let npm = if cfg!(windows) { "npm.cmd" } else { "npm" };
    for arguments in [["ci", "--include=dev"], ["run", "build"]] {
        let status = std::process::Command::new(npm).args(arguments).current_dir("ui").status();
        assert!(
            status.as_ref().is_ok_and(std::process::ExitStatus::success),
            "`npm {}` failed ({status:?}). The window needs Node and npm; --no-default-features builds the CLI alone.",
            arguments.join(" ")
        );
    }
}
