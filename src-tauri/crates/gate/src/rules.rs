//! Changing rules, and showing what they do.

use std::collections::{HashMap, HashSet};
use std::time::Duration;

use lanyard_local::now;
use lanyard_model::activity::{Activity, ActivityFilter, Verdict};
use lanyard_model::api::{ChangeRules, Explain, Explanation, RulesChanged, Trial};
use lanyard_model::connection::Connection;
use lanyard_model::policy::{self, Call, Policy, Rule, Rules, Scope, Subject, Test};
use lanyard_model::{ConnectionId, Error, Result, Snapshot, excerpt, limits, nearest};
use serde_json::Value;

use crate::Gate;

const WEEK: Duration = Duration::from_secs(7 * 86_400);
/// The rules of a batch that get remarks. Each may take a pass over the catalogue.
const REMARKED: usize = 100;

impl Gate {
    /// Whether a batch only adds denies, and so needs no proof. Cutting a deny's time short is not that.
    pub fn only_denies(&self, id: &ConnectionId, change: &ChangeRules) -> bool {
        let snapshot = self.vault.snapshot();
        // In place of a timed `ask`, a deny that ends sooner would loosen too.
        let old = snapshot.rules(id).all().iter().filter(|old| old.policy != Policy::Allow);
        let ends: HashMap<_, _> = old.map(|old| (old.key(), old.expires_at)).collect();
        let shortens = |new: &Rule| ends.get(&new.key()).is_some_and(|end| *end > new.expires_at);
        change.unset.is_empty()
            && change.set.iter().all(|rule| rule.policy == Policy::Deny && !shortens(rule))
    }

    pub async fn change_rules(&self, id: &ConnectionId, change: ChangeRules) -> Result<RulesChanged> {
        check_count(&change.set)?;
        change.set.iter().try_for_each(check)?;
        let remarked: Vec<Rule> = change.set.iter().take(REMARKED).cloned().collect();
        let connection = id.clone();
        let saving = self.vault.change(move |snapshot| {
            snapshot.connection(&connection)?;
            let old = snapshot.rules(&connection);
            let named: HashSet<_> = change.set.iter().chain(&change.unset).map(Rule::key).collect();
            let is_replaced = |rule: &Rule| named.contains(&rule.key());
            let undo = ChangeRules {
                set: old
                    .all()
                    .iter()
                    .filter(|rule| is_replaced(rule) && rule.is_live(now()))
                    .cloned()
                    .collect(),
                unset: change.set.clone(),
            };
            let new = old.without(is_replaced).with(&change.set, now());
            check_count(new.all())?;
            snapshot.rules.insert(connection, new.into());
            Ok(undo)
        });
        let mut changed = RulesChanged { undo: saving.await?, keep_their_own: vec![], notes: vec![] };
        let snapshot = self.vault.snapshot();
        for rule in &remarked {
            self.remark(&snapshot, snapshot.connection(id)?, rule, &mut changed);
        }
        Ok(changed)
    }

    pub fn explain(&self, connection: &Connection, question: &Explain) -> Result<Explanation> {
        let (snapshot, id) = (self.vault.snapshot(), &connection.id);
        let arguments = question.arguments.clone().unwrap_or_else(|| serde_json::json!({}));
        let arguments = || &arguments;
        let asked = snapshot.catalogue(id).asked_about(&question.subject);
        let call = snapshot.call(connection, question.agent.as_ref(), asked, &*self.managed()?, now());
        let call = Call { arguments: Some(&arguments), paused: snapshot.settings.paused, ..call };
        let (layers, decided_by) = policy::explain(&call, snapshot.rules(id));
        let unattached = question.agent.as_ref().and_then(|agent| snapshot.attachment(id, agent).err());
        let mut notes: Vec<String> = unattached.map(|error| error.detail.clone()).into_iter().collect();
        if let Subject::Tool(name) = &question.subject {
            notes.extend(
                (!snapshot.catalogue(id).accepted.contains_key(name))
                    .then(|| no_such_tool(&snapshot, id, name)),
            );
        }
        Ok(Explanation { policy: decided_by.policy, decided_by, layers, notes })
    }

    /// Decides last week's calls by today's rules, with and without the proposed one.
    pub async fn try_rule(&self, connection: &Connection, rule: Rule) -> Result<Trial> {
        check(&rule)?;
        let (snapshot, managed, id) = (self.vault.snapshot(), self.managed()?, &connection.id);
        let proposed = snapshot.rules(id).with(std::slice::from_ref(&rule), now());
        let alone = Rules::from(vec![rule.clone()]);
        let mut trial = Trial::default();
        let mut filter = ActivityFilter {
            connection: Some(id.to_string()),
            calls_only: true,
            since: Some(now().before(WEEK)),
            limit: Some(limits::ACTIVITY_PAGE),
            ..ActivityFilter::default()
        };
        loop {
            let page = self.vault.activity(filter.clone()).await?;
            let Some(last) = page.last() else { return Ok(trial) };
            filter.before = Some(last.id);
            for past in page {
                let Some(subject) = subject_of(&past) else { continue };
                trial.calls += 1;
                let arguments: Value =
                    serde_json::from_str(past.arguments.as_deref().unwrap_or("{}")).unwrap_or_default();
                let arguments = || &arguments;
                let asked = snapshot.catalogue(id).asked_about(&subject);
                let call = snapshot.call(connection, past.agent.as_ref(), asked, &managed, now());
                let call = Call { run: past.run.as_ref(), arguments: Some(&arguments), ..call };
                let decide = |rules: &Rules| policy::decide(&call, rules).policy;
                *match (decide(snapshot.rules(id)), decide(&proposed)) {
                    _ if past.arguments_cut && !rule.when.is_empty() && alone.concern(asked) => {
                        &mut trial.unknown
                    }
                    (before, after) if before == after => continue,
                    (_, Policy::Deny) => &mut trial.stopped,
                    (_, Policy::Allow) => &mut trial.freed,
                    _ => &mut trial.held,
                } += 1;
                if trial.examples.len() < 20 {
                    trial.examples.push(past);
                }
            }
        }
    }

    /// Says where a rule that was just set does less than it seems to.
    fn remark(&self, snapshot: &Snapshot, connection: &Connection, rule: &Rule, changed: &mut RulesChanged) {
        let (id, Subject::Tool(pattern)) = (&connection.id, &rule.subject) else { return };
        let catalogue = snapshot.catalogue(id);
        let alone = Rules::from(vec![rule.clone()]);
        let names = catalogue.offered().chain(catalogue.pending.values()).map(|tool| tool.name.as_str());
        let names: Vec<&str> = match catalogue.accepted.get(pattern).filter(|_| !rule.is_glob()) {
            Some(tool) => vec![&tool.name],
            None => names.filter(|name| alone.concern(catalogue.asked(name))).collect(),
        };
        if names.is_empty() {
            changed.notes.push(no_such_tool(snapshot, id, pattern));
        }
        let agent = if let Scope::Agent(agent) = &rule.scope { Some(agent) } else { None };
        let managed = self.managed().unwrap_or_default();
        for name in names.into_iter().filter(|_| rule.is_setting()) {
            let asked = catalogue.asked(name);
            let decision =
                policy::decide(&snapshot.call(connection, agent, asked, &managed, now()), snapshot.rules(id));
            let is_own =
                decision.rule.is_some_and(|it| it.scope == rule.scope && it.is_setting() && !it.is_glob());
            if rule.is_glob() && is_own {
                changed.keep_their_own.push(name.into());
            } else if decision.policy > rule.policy && changed.notes.len() < 10 {
                changed.notes.push(format!(
                    "{} stays at {}: {}.",
                    excerpt(name),
                    decision.policy,
                    decision.reason(asked)
                ));
            }
        }
    }
}

fn check_count(rules: &[Rule]) -> Result<()> {
    if rules.len() <= limits::LISTED {
        return Ok(());
    }
    Err(Error::invalid(format!("A connection can have {} rules at most.", limits::LISTED), "Use globs."))
}

fn check(rule: &Rule) -> Result<()> {
    let is_empty = |condition: &policy::Condition| {
        condition.path.is_empty() || matches!(&condition.test, Test::OneOf(values) if values.is_empty())
    };
    if matches!(&rule.subject, Subject::Tool(name) if name.is_empty() || name.len() > 1000) {
        Err(Error::invalid("The rule names no tool.", "Give a tool's name, or a glob such as delete_*."))
    } else if rule.when.iter().any(is_empty) {
        Err(Error::invalid("A condition has no path or no value.", "Write it as PATH=VALUE."))
    } else if !rule.is_live(now()) {
        Err(Error::invalid("The rule has expired already.", "Give it a time in the future."))
    } else {
        Ok(())
    }
}

/// Of an agent's request that a policy decided.
fn subject_of(past: &Activity) -> Option<Subject> {
    past.agent.as_ref()?;
    match past.method.as_str() {
        _ if past.decision == Verdict::Refused => None,
        "tools/call" => past.tool.clone().map(Subject::Tool),
        "resources/read" => Some(Subject::Resources),
        "prompts/get" => Some(Subject::Prompts),
        _ => None,
    }
}

fn no_such_tool(snapshot: &Snapshot, id: &ConnectionId, name: &str) -> String {
    let near = nearest(name, snapshot.catalogue(id).offered().map(|tool| tool.name.as_str()));
    let hint = near.map(|near| format!(" Did you mean \"{}\"?", excerpt(near))).unwrap_or_default();
    format!("No accepted tool matches \"{}\" now.{hint}", excerpt(name))
}
