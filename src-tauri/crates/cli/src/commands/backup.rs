//! `backup` and `restore`.

use std::path::{Path, PathBuf};

use clap::Args;
use lanyard_local::Proof;
use lanyard_model::api::{BackUp, BackedUp, BrokerStatus, Restored, SettleRestore};
use lanyard_model::{Error, Result, api};

use super::{examples, vault};
use crate::input;
use crate::output::Text;
use crate::owner::Owner;

#[derive(Args)]
#[command(after_help = examples(&["backup lanyard.backup"]))]
pub struct Backup {
    /// A new file [default: one under backups/ in the home]
    file: Option<PathBuf>,
    /// Choose a passphrase for this backup, in place of the vault's
    #[arg(long)]
    own_passphrase: bool,
}

#[derive(Args)]
#[command(after_help = examples(&["restore lanyard.backup", "restore --move-here"]))]
pub struct Restore {
    /// A file that `lanyard backup` made
    #[arg(required_unless_present_any = ["move_here", "sign_in_again"])]
    file: Option<PathBuf>,
    /// Use the restored sign-ins here: the old machine no longer runs Lanyard
    #[arg(long, conflicts_with = "sign_in_again")]
    move_here: bool,
    /// Leave the restored sign-ins to the old machine, and sign in to each server again
    #[arg(long)]
    sign_in_again: bool,
    /// Take the backup's passphrase from a prompt or standard input, although LANYARD_PASSPHRASE_FILE is set
    #[arg(long)]
    own_passphrase: bool,
}

impl Backup {
    pub async fn run(self, owner: &Owner) -> Result<()> {
        vault::check_passphrase(owner).await?;
        let passphrase = match owner.client().proof {
            Some(Proof::Passphrase(passphrase)) if !self.own_passphrase => passphrase,
            _ => vault::new_passphrase()?,
        };
        let path = self.file.as_deref().map(absolute).transpose()?;
        let saved: BackedUp = owner.post("/api/vault/backup", &BackUp { path, passphrase }).await?;
        owner.out.show(&saved, |it| Text::new(format_args!("The backup is at {}.", it.path)))
    }
}

impl Restore {
    pub async fn run(self, owner: &Owner) -> Result<()> {
        let (mut client, mut restored) = (None, Restored { kept_at: None });
        if let Some(file) = &self.file {
            let from_file = if self.own_passphrase { None } else { input::passphrase_from_file()? };
            let passphrase = from_file.map_or_else(|| input::secret("The backup's passphrase"), Ok)?;
            let request = api::Restore { path: absolute(file)?, passphrase: passphrase.clone() };
            restored = owner.post("/api/vault/restore", &request).await?;
            // It is the vault's passphrase from now on.
            client.insert(owner.client()).proof = Some(Proof::Passphrase(passphrase));
        }
        let (route, choice) = ("/api/vault/settle", SettleRestore { move_here: self.move_here });
        let status: BrokerStatus = match client {
            _ if !self.move_here && !self.sign_in_again => owner.client().status().await?,
            Some(client) => client.post(route, &choice).await?,
            None => owner.post(route, &choice).await?,
        };
        owner.out.show(&restored, |it| {
            let kept = it.kept_at.iter().map(|path| format!("The vault that was here is kept at {path}."));
            let ready =
                (!status.paused).then(|| "The restored vault is in use. HTTP entries need new keys.".into());
            Text::paragraphs(
                kept.chain(ready).chain(status.problems.iter().map(Error::to_string)).map(Text::new),
            )
        })
    }
}

fn absolute(path: &Path) -> Result<String> {
    let path = std::path::absolute(path).ok().and_then(|path| path.into_os_string().into_string().ok());
    path.ok_or_else(|| Error::invalid("The file's name is empty or is not UTF-8.", "Choose another name."))
}
