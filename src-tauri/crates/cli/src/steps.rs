//! The steps of a discovery or a test, shown as they happen.

use lanyard_local::Events;
use lanyard_model::api::{ConnectionDetail, Event};
use lanyard_model::{Result, Step, StepOutcome, random_hex};

use crate::output::{BAD, DIM, GOOD, Text, note};
use crate::owner::Owner;

/// One request's share of the broker's events.
pub struct Job {
    id: String,
    events: Events,
}

impl Job {
    /// Subscribes first, so that nothing is missed.
    pub async fn start(owner: &Owner) -> Result<Self> {
        Ok(Self { id: random_hex::<8>(), events: owner.events().await? })
    }

    pub fn id(&self) -> String {
        self.id.clone()
    }

    /// Waits for `request`, and passes on this job's events meanwhile.
    pub async fn watch<T>(&mut self, request: impl Future<Output = T>, mut seen: impl FnMut(Event)) -> T {
        tokio::pin!(request);
        loop {
            tokio::select! {
                biased;
                Ok(event) = self.events.next() => {
                    if matches!(&event, Event::Step { job, .. } | Event::Progress { job, .. } if *job == self.id) {
                        seen(event);
                    }
                }
                reply = &mut request => return reply,
            }
        }
    }

    /// Shows each step once: the reply repeats them all, and may overtake the last events.
    pub async fn show_steps<T>(
        &mut self,
        request: impl Future<Output = Result<T>>,
        steps_of: fn(&T) -> &[Step],
    ) -> Result<T> {
        let mut shown = 0;
        let show = |event| {
            if let Event::Step { step, .. } = event {
                note(text(&step));
                shown += 1;
            }
        };
        let reply = self.watch(request, show).await;
        let all = reply.as_ref().map_or_else(|error| error.steps.as_slice(), steps_of);
        note(Text::lines(all.iter().skip(shown).map(text)));
        reply
    }

    pub async fn discover(
        &mut self,
        request: impl Future<Output = Result<ConnectionDetail>>,
    ) -> Result<ConnectionDetail> {
        self.show_steps(request, |detail| &detail.steps).await
    }
}

pub fn text(step: &Step) -> Text {
    let (style, outcome) = match step.outcome {
        StepOutcome::Ok => (GOOD, "ok"),
        StepOutcome::Miss => (DIM, "miss"),
        StepOutcome::Failed => (BAD, "failed"),
    };
    let start = Text::styled(style, format_args!("{outcome:<7}"))
        .and(Text::new(format_args!("{:<20}", step.kind.title())));
    if step.sent.is_empty() {
        return start.and(Text::new(&step.received));
    }
    let time = Text::styled(DIM, format_args!("  {} ms", step.millis));
    Text::lines([
        start.and(Text::new(&step.sent)).and(time),
        Text::new(format_args!("{:27}{}", "", step.received)),
    ])
}
