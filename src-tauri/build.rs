fn main() {
    #[cfg(feature = "desktop")]
    {
        use tauri_build::{AppManifest, Attributes};

        // Tauri looks for these beside Cargo.toml unless told otherwise.
        println!("cargo:rerun-if-changed=src-tauri/capabilities");
        let commands = AppManifest::new().permissions_path_pattern("./src-tauri/capabilities/permissions/*");
        let attributes = Attributes::new()
            .capabilities_path_pattern("./src-tauri/capabilities/*.json")
            .app_manifest(commands);
        tauri_build::try_build(attributes).expect("tauri.conf.json and the capabilities are valid");
    }
}
