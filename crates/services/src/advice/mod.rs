//! Putting a change before the advisor: the one home of the prompt.

mod asked;
mod codebase;
pub mod consult;
mod conventions;
mod excerpts;
mod guidance;
mod hunks;
pub(crate) mod lock_files;
mod material;
mod need;
mod parts;
mod prompt;
pub(crate) mod roster;
mod rounds;
mod session;
mod source_file;

use std::sync::Arc;

use asked::Asked;
use donegate_domain::policy::AdvisorSettings;
use donegate_domain::review::{AdvisorRecord, Finding, Opinion, Reply, judge, rubric};
use donegate_domain::task::Task;
use donegate_domain::{Error, Result};
use donegate_ports::{Advisors, Progress, Snapshots, Step, Syntax, Trees, Worktree};
use material::{Material, starting_tree};
use prompt::{Reading, Request};
use session::Session;

use crate::launch::Launcher;
use crate::local::Local;
use crate::review::Evidence;

/// Opinions on parts, kept so that a review that runs out of time goes on where it stopped.
const PART_BUCKET: &str = "parts";
/// The person's words take at most one part in this many of a request.
const WORDS_SHARE: usize = 2;
/// The characters of each note on a part, and the objections, that the last call shows: fullest first.
const LAST_CALL_DETAIL: [(usize, usize); 4] = [(1000, 200), (400, 50), (150, 20), (60, 5)];

use_case! {
    /// Writes the advisor's request, and reads its reply.
    pub(crate) struct Advice {
        launcher: Launcher,
        local: Local,
        advisors: Arc<dyn Advisors>,
        progress: Arc<dyn Progress>,
        snapshots: Arc<dyn Snapshots>,
        syntax: Arc<dyn Syntax>,
        trees: Arc<dyn Trees>,
        worktree: Arc<dyn Worktree>,
    }
}

impl Advice {
    /// The advisor's verdict on the whole change, with the rubric applied.
    pub(crate) async fn ask_advisor(
        &self,
        settings: &AdvisorSettings,
        task: &Task,
        evidence: &Evidence,
        claim: Option<&str>,
    ) -> Result<(Opinion, AdvisorRecord)> {
        let mut session = Session::open(self, settings, task, &evidence.context).await?;
        loop {
            match self.judge(&mut session, task, evidence, claim).await {
                Ok(opinion) => return Ok((opinion, session.record)),
                Err(error) => session.fall_back(error).await?,
            }
        }
    }

    /// One advisor's verdict. Each has its own window, so each gets a request of its own.
    async fn judge(
        &self,
        session: &mut Session<'_>,
        task: &Task,
        evidence: &Evidence,
        claim: Option<&str>,
    ) -> Result<Opinion> {
        let budget = session.prompt_bytes();
        let kind = session.record.kind.clone();
        let mut material = self.material(task, &evidence.context).await?;
        let parts = self.fit(&mut material, task, evidence, claim, budget).await?;
        let request = Request::new(task, evidence, claim, &material);
        let calls = if parts.len() > 1 { parts.len() + 1 } else { 1 };
        let announce =
            |part| self.progress.step(Step::Asking { advisor: &kind, part, parts: calls });
        let opinion = if let [whole] = parts.as_slice() {
            announce(1);
            self.informed_opinion(session, &request, Reading::Whole(whole)).await?
        } else {
            let mut opinions = Vec::new();
            for (diff, number) in parts.iter().zip(1..) {
                announce(number);
                let reading = Reading::Part { number, of: parts.len(), diff };
                let key = donegate_domain::Digest::of([
                    evidence.context.policy.digest().as_str(),
                    &session.name(),
                    &request.prompt(reading).request,
                ]);
                let opinion = match self.local.get(PART_BUCKET, key.as_str())? {
                    Some(opinion) => opinion,
                    None => self.informed_opinion(session, &request, reading).await?,
                };
                self.local.put(PART_BUCKET, key.as_str(), &opinion)?;
                session.note_part(&opinion);
                opinions.push(opinion);
            }
            announce(calls);
            let objections = judge::objections(&opinions);
            let reading = last_reading(&request, &opinions, &objections, budget)?;
            let last = self.informed_opinion(session, &request, reading).await?;
            judge::with_objections(last, objections)
        };
        let criteria = task.requirements.criteria();
        if !session.may_answer_in_prose() {
            judge::require_every_ruling(&opinion, &criteria, &evidence.scan.findings)?;
        }
        session.record.rubric = rubric::ID.into();
        session.record.rubric_hash = Some(request.rubric_hash());
        judge::by_advisor(opinion, &criteria, &evidence.scan.findings)
    }

    /// What the advisor would be sent, masked. For a change in parts, each part's request in turn.
    pub(crate) async fn render_request(
        &self,
        task: &Task,
        evidence: &Evidence,
        claim: Option<&str>,
    ) -> Result<String> {
        let budget = self.first_prompt_bytes(&evidence.context);
        let mut material = self.material(task, &evidence.context).await?;
        let parts = self.fit(&mut material, task, evidence, claim, budget).await?;
        let request = Request::new(task, evidence, claim, &material);
        let readings: Vec<Reading<'_>> = match parts.as_slice() {
            [whole] => vec![Reading::Whole(whole)],
            _ => {
                let each = parts.iter().zip(1..).map(|(diff, number)| Reading::Part {
                    number,
                    of: parts.len(),
                    diff,
                });
                each.chain([Reading::Last { opinions: &[], objections: &[], note_length: 0 }])
                    .collect()
            }
        };
        let texts: Vec<String> =
            readings.into_iter().map(|reading| request.prompt(reading).text()).collect();
        Ok(evidence.context.secrets.mask(&texts.join("\n\n")))
    }

    /// Cuts the diff into as few parts as fit, and fills the room left in a single call with excerpts.
    async fn fit(
        &self,
        material: &mut Material,
        task: &Task,
        evidence: &Evidence,
        claim: Option<&str>,
        budget: usize,
    ) -> Result<Vec<String>> {
        let context = &evidence.context;
        material.asked = Asked::new(task, &context.earlier, budget / WORDS_SHARE);
        let frame = |material: &Material| {
            Request::new(task, evidence, claim, material).prompt(Reading::Whole("")).text().len()
        };
        let mut revision = self.revision(material, task, context).await?;
        if let Some(revision) = &mut revision {
            revision.bytes = Request::new(task, evidence, claim, material).earlier_bytes();
        }
        let mut conventions =
            self.conventions(starting_tree(task, context), &context.secrets).await?;
        conventions::cut(&mut conventions, budget.saturating_sub(frame(material)));
        material.conventions = conventions;
        let frame = frame(material);
        let room = budget
            .checked_sub(frame)
            .filter(|room| *room >= parts::LEAST_BYTES)
            .ok_or_else(|| too_long("the task and its evidence", frame, budget))?;
        let parts = parts::split(&material.patches, room)?;
        let [whole] = parts.as_slice() else { return Ok(parts) };
        self.add_context(material, task, context, revision.as_ref(), room - whole.len()).await?;
        Ok(vec![material.patches.iter().map(|file| file.patch.as_str()).collect()])
    }
}

fn too_long(what: &str, bytes: usize, budget: usize) -> Error {
    Error::unavailable(format!(
        "{what} take {bytes} bytes, and the advisor's context holds {budget}"
    ))
    .next("raise `context_tokens` under [advisor], with a model that has that much context, or lower `reply_tokens`")
}

/// The last call's reading, with the reports as full as fits. An objection that is left out still stands.
fn last_reading<'a>(
    request: &Request<'_>,
    opinions: &'a [Reply],
    objections: &'a [Finding],
    budget: usize,
) -> Result<Reading<'a>> {
    let mut bytes = 0;
    for (note_length, shown) in LAST_CALL_DETAIL {
        let objections = &objections[..objections.len().min(shown)];
        let reading = Reading::Last { opinions, objections, note_length };
        bytes = request.prompt(reading).text().len();
        if bytes <= budget {
            return Ok(reading);
        }
    }
    Err(too_long("the reports on the parts of the change", bytes, budget))
}
