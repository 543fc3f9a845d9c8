//! A loopback relay that makes a port seem far away.

use std::time::Duration;

use anyhow::Result;
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::net::TcpStream;
use tokio::net::tcp::{OwnedReadHalf, OwnedWriteHalf};
use tokio::time::{Instant, sleep, sleep_until};

pub const ROUND_TRIP: Duration = Duration::from_millis(100);

/// Gives the port that leads to `port`.
pub fn start(port: u16) -> Result<u16> {
    crate::upstream::listen(move |near| async move {
        // The kernel has answered TCP's own handshake at once, so its round trip is paid here.
        sleep(ROUND_TRIP).await;
        let far = TcpStream::connect(("127.0.0.1", port)).await?;
        far.set_nodelay(true)?;
        let (near, far) = (near.into_split(), far.into_split());
        tokio::try_join!(carry(near.0, far.1), carry(far.0, near.1)).map(drop)
    })
}

/// Reading goes on while earlier bytes wait, so the delay does not add up.
async fn carry(mut from: OwnedReadHalf, mut to: OwnedWriteHalf) -> Result<()> {
    let (send, mut under_way) = tokio::sync::mpsc::unbounded_channel();
    let reading = async move {
        let mut buffer = vec![0; 64 << 10];
        while let read @ 1.. = from.read(&mut buffer).await? {
            send.send((Instant::now() + ROUND_TRIP / 2, buffer[..read].to_vec()))?;
        }
        anyhow::Ok(())
    };
    let writing = async move {
        while let Some((due, bytes)) = under_way.recv().await {
            sleep_until(due).await;
            to.write_all(&bytes).await?;
        }
        Ok(())
    };
    tokio::try_join!(reading, writing).map(drop)
}
