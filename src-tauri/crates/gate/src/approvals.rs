//! Questions that wait for the owner. They live in memory, so a restart refuses them all.

use std::collections::HashMap;
use std::sync::Arc;
use std::time::Duration;

use lanyard_local::now;
use lanyard_model::activity::Verdict;
use lanyard_model::api::{Approval, Event};
use lanyard_model::{Code, Error, Result, Timestamp, limits};
use lanyard_vault::Vault;
use parking_lot::Mutex;
use tokio::sync::oneshot;

/// How long a question, or an answer that its agent has not come back for, is kept.
pub const KEPT_FOR: Duration = Duration::from_secs(15 * 60);

pub struct Approvals {
    vault: Arc<Vault>,
    questions: Mutex<Vec<Question>>,
    /// Next rounds of approved requests, by what was approved and the state that the server returned.
    rounds: Mutex<HashMap<(String, String), (Verdict, Timestamp)>>,
}

#[derive(Clone, Debug)]
pub enum Answer {
    Approved,
    Denied(Option<String>),
}

struct Question {
    approval: Approval,
    /// The fingerprint of what it covers.
    subject: String,
    state: State,
    /// The owner has chosen, and the choice's rule is being saved.
    is_being_approved: bool,
}

enum State {
    Held(oneshot::Sender<Answer>),
    /// The agent was told to call again.
    Left,
    /// It waits for the identical retry.
    Answered(Answer),
}

/// A call's wait. Dropped early, it withdraws the question, so that a late click sends nothing.
pub struct Held<'a> {
    approvals: &'a Approvals,
    id: String,
    answer: oneshot::Receiver<Answer>,
    until: tokio::time::Instant,
    has_timed_out: bool,
}

impl Approvals {
    pub fn new(vault: Arc<Vault>) -> Self {
        Self { vault, questions: Mutex::default(), rounds: Mutex::default() }
    }

    pub fn waiting(&self) -> Vec<Approval> {
        self.live()
            .iter()
            .filter(|question| question.is_open())
            .map(|question| question.approval.clone())
            .collect()
    }

    /// Whether this is a retry of a call that has been put to the owner.
    pub fn is_known(&self, subject: &str) -> bool {
        self.live().iter().any(|question| question.awaits_retry(subject))
    }

    /// A retry takes up its earlier question, or the answer to it. Identical calls at once each get their own.
    pub fn hold(&self, subject: String, mut approval: Approval) -> Result<Held<'_>> {
        let mut questions = self.live();
        let (answered, answer) = oneshot::channel();
        let until = tokio::time::Instant::now() + approval.asked_at.until(approval.held_until);
        let earlier = questions.iter().position(|question| question.awaits_retry(&subject));
        let earlier = earlier.map(|at| (at, questions.remove(at)));
        if let Some((_, Question { approval: first, .. })) = &earlier {
            (approval.id, approval.asked_at) = (first.id.clone(), first.asked_at);
            approval.judge_reason.clone_from(&first.judge_reason);
        }
        let id = approval.id.clone();
        match earlier {
            Some((_, Question { state: State::Answered(answer), .. })) => drop(answered.send(answer)),
            _ if questions.len() >= limits::APPROVALS => {
                let detail =
                    format!("The limit of {} calls waiting for approval is reached.", limits::APPROVALS);
                return Err(Error::new(
                    Code::LimitExceeded,
                    detail,
                    "Call again once the owner has answered some.",
                ));
            }
            earlier => {
                let at = earlier.map_or(questions.len(), |(at, _)| at);
                questions.insert(
                    at,
                    Question { approval, subject, state: State::Held(answered), is_being_approved: false },
                );
                self.vault.announce(Event::Approvals);
            }
        }
        Ok(Held { approvals: self, id, answer, until, has_timed_out: false })
    }

    /// Marks whether a choice for it is being saved, and gives the question.
    pub fn approving(&self, id: &str, is_being_approved: bool) -> Result<Approval> {
        let mut questions = self.live();
        let at = find(&questions, id)?;
        questions[at].is_being_approved = is_being_approved;
        Ok(questions[at].approval.clone())
    }

    /// `is_for_retry` keeps the answer for an agent that is not waiting now.
    pub fn answer(&self, id: &str, answer: Answer, is_for_retry: bool) -> Result<()> {
        let mut questions = self.live();
        let at = find(&questions, id)?;
        let question = questions.remove(at);
        match question.state {
            State::Held(call) => drop(call.send(answer)),
            _ if is_for_retry => questions.push(Question { state: State::Answered(answer), ..question }),
            _ => {}
        }
        self.vault.announce(Event::Approvals);
        Ok(())
    }

    pub fn expect_round(&self, subject: &str, state: &str, verdict: Verdict) {
        let mut rounds = self.rounds.lock();
        rounds.retain(|_, (_, until)| now() < *until);
        rounds.insert((subject.into(), state.into()), (verdict, now().after(KEPT_FOR)));
    }

    pub fn take_round(&self, subject: &str, state: &str) -> Option<Verdict> {
        let (verdict, until) = self.rounds.lock().remove(&(subject.into(), state.into()))?;
        (now() < until).then_some(verdict)
    }

    /// Without those that have expired, or whose agent is no longer attached.
    fn live(&self) -> parking_lot::MutexGuard<'_, Vec<Question>> {
        let (mut questions, snapshot, now) = (self.questions.lock(), self.vault.snapshot(), now());
        questions.retain(|Question { approval, state, .. }| {
            matches!(state, State::Held(_))
                || (now < approval.expires_at
                    && snapshot.attachment(&approval.connection_id, &approval.agent).is_ok())
        });
        questions
    }
}

impl Question {
    fn is_open(&self) -> bool {
        !matches!(self.state, State::Answered(_))
    }

    fn awaits_retry(&self, subject: &str) -> bool {
        self.subject == subject && !matches!(self.state, State::Held(_))
    }
}

impl Held<'_> {
    /// Absent when the agent's runtime is about to give up.
    pub async fn answer(&mut self) -> Option<Answer> {
        let answer = tokio::time::timeout_at(self.until, &mut self.answer).await;
        self.has_timed_out = answer.is_err();
        answer.ok()?.ok()
    }

    pub fn is_being_approved(&self) -> bool {
        self.approvals
            .live()
            .iter()
            .any(|question| question.approval.id == self.id && question.is_being_approved)
    }
}

impl Drop for Held<'_> {
    fn drop(&mut self) {
        let mut questions = self.approvals.live();
        let Ok(at) = find(&questions, &self.id) else { return };
        if self.has_timed_out {
            questions[at].state = State::Left;
            // So that a window learns when it has expired.
            let (vault, left) =
                (Arc::downgrade(&self.approvals.vault), now().until(questions[at].approval.expires_at));
            tokio::spawn(async move {
                tokio::time::sleep(left + Duration::from_secs(1)).await;
                vault.upgrade().inspect(|vault| vault.announce(Event::Approvals));
            });
        } else {
            questions.remove(at);
        }
        self.approvals.vault.announce(Event::Approvals);
    }
}

fn find(questions: &[Question], id: &str) -> Result<usize> {
    questions.iter().position(|question| question.approval.id == id && question.is_open()).ok_or_else(|| {
        let detail = "No such call is waiting: it was answered, withdrawn by its agent, or has expired.";
        Error::new(Code::NotFound, detail, "`lanyard approvals` shows what is waiting.")
    })
}
