//! The window's types are generated from the Rust ones. `make types` rewrites them.

use std::collections::BTreeMap;
use std::path::Path;

use lanyard_model::{Error, activity, api, connection, policy, settings};
use ts_rs::{Config, TS, TypeVisitor};

struct Declarations {
    config: Config,
    by_name: BTreeMap<String, String>,
}

impl TypeVisitor for Declarations {
    fn visit<T: TS + 'static + ?Sized>(&mut self) {
        if T::output_path().is_none() || self.by_name.contains_key(&T::ident(&self.config)) {
            return;
        }
        let declaration = format!("{}export {}\n", T::docs().unwrap_or_default(), T::decl(&self.config));
        self.by_name.insert(T::ident(&self.config), declaration);
        T::visit_dependencies(self);
    }
}

macro_rules! declare {
    ($($shape:ty),* $(,)?) => {{
        let mut all = Declarations { config: Config::new().with_large_int("number"), by_name: BTreeMap::new() };
        $(all.visit::<$shape>();)*
        all.by_name.into_values().collect::<Vec<_>>().join("\n")
    }};
}

#[test]
fn the_typescript_types_are_current() -> std::io::Result<()> {
    let types = declare![
        Error,
        activity::Activity,
        activity::ActivityFilter,
        activity::ActivityHour,
        api::AcceptChanges,
        api::AddConnection,
        api::AgentView,
        api::Approval,
        api::Approve,
        api::Attach,
        api::BackUp,
        api::BackedUp,
        api::BrokerStatus,
        api::Restore,
        api::Restored,
        api::SettleRestore,
        api::CallTool,
        api::CatalogueView,
        api::Confirmation,
        api::Connect,
        api::ConnectionDetail,
        api::ConnectionView,
        api::CreateVault,
        api::Deny,
        api::Detach,
        api::EditConnection,
        api::EditSettings,
        api::Edits,
        api::Entries,
        api::Event,
        api::Explain,
        api::Explanation,
        api::Export,
        api::FinishSignIn,
        api::Import,
        api::ImportPreview,
        api::Imported,
        api::OriginalView,
        api::Preset,
        api::ReadResource,
        api::Repair,
        api::Report,
        api::Revocation,
        api::RuleView,
        api::RulesChanged,
        api::SetAside,
        api::SetPassphrase,
        api::SettingsView,
        api::Trial,
        api::UndoImport,
        api::Uninstall,
        api::Uninstalled,
        connection::Attachment,
        policy::Finding,
        settings::JudgeModel,
    ];
    let current = format!("// Generated from the model crate by `make types`. Do not edit.\n\n{types}");
    let path = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../../ui/src/lib/api/types.ts");
    if std::env::var_os("LANYARD_REGENERATE").is_some() {
        std::fs::write(&path, &current)?;
    }
    assert!(std::fs::read_to_string(&path)? == current, "the types are stale: run `make types`");
    Ok(())
}
