//! The least that Tauri can show, for the benchmark to compare Lanyard's first paint with.

fn main() -> tauri::Result<()> {
    tauri::Builder::default().run(tauri::generate_context!("bench/empty-window/tauri.conf.json"))
}
