//! Reading objects through one `git cat-file`, which starts with the first request and serves all later ones.

use std::fmt::{self, Display};

use donegate_domain::Result;
use donegate_process::Dialogue;
use tokio::io::{AsyncBufReadExt, AsyncReadExt, AsyncWriteExt};
use tokio::sync::Mutex;

use crate::cli::{DEADLINE, unexpected};
use crate::object::Oid;
use crate::repository::Repository;
use crate::{GitWorkspace, jobs};

/// With `--buffer`, git answers nothing until it is told to flush, so no request waits behind an unread answer.
const CAT_FILE: &str = "cat-file --buffer --batch-command";

#[derive(Default)]
pub struct Reader(Mutex<Option<Dialogue>>);

impl fmt::Debug for Reader {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str("Reader")
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Ask {
    Info,
    Contents,
}

pub struct Found {
    pub id: Oid,
    pub size: usize,
    /// Empty unless it was asked for.
    pub content: Vec<u8>,
}

impl GitWorkspace {
    /// A job's reader runs in the worktree that made the job, since Windows removes no folder that a process is in.
    fn start_reader(&self) -> Result<Dialogue> {
        let home = jobs::home_of(&self.repository).and_then(|root| Repository::at(&root));
        let home = home.filter(|home| home.is_sibling_of(&self.repository));
        self.scratch.git(home.as_ref().unwrap_or(&self.repository), CAT_FILE)?.converse()
    }

    /// One answer for each name, which is an id with or without a suffix such as `^{tree}`.
    pub(crate) async fn objects(
        &self,
        ask: Ask,
        names: &[impl Display],
    ) -> Result<Vec<Option<Found>>> {
        if names.is_empty() {
            return Ok(Vec::new());
        }
        let verb = if ask == Ask::Info { "info" } else { "contents" };
        let request =
            names.iter().map(|name| format!("{verb} {name}\n")).collect::<String>() + "flush\n";
        let mut idle = self.reader.0.lock().await;
        loop {
            // It is taken out, so that a caller who gives up halfway leaves no unread answer behind.
            let (mut dialogue, is_new) = match idle.take() {
                Some(dialogue) => (dialogue, false),
                None => (self.start_reader()?, true),
            };
            let answers = exchange(&mut dialogue, &request, ask, names.len());
            match tokio::time::timeout(DEADLINE, answers).await.ok().flatten() {
                // An older process does not know the object folders that have appeared since it started.
                Some(answers) if is_new || answers.iter().all(Option::is_some) => {
                    *idle = Some(dialogue);
                    return Ok(answers);
                }
                None if is_new => {
                    // Asked the plain way, git says what is wrong.
                    self.git(CAT_FILE)?.stdin(request).cap(1 << 10).bytes().await?;
                    return Err(unexpected("cat-file"));
                }
                _ => {}
            }
        }
    }
}

async fn exchange(
    git: &mut Dialogue,
    request: &str,
    ask: Ask,
    count: usize,
) -> Option<Vec<Option<Found>>> {
    git.input.write_all(request.as_bytes()).await.ok()?;
    let mut answers = Vec::with_capacity(count);
    for _ in 0..count {
        let mut header = String::new();
        git.output.read_line(&mut header).await.ok()?;
        if header.ends_with(" missing\n") {
            answers.push(None);
            continue;
        }
        let mut fields = header.split_ascii_whitespace();
        let id = Oid::parse(fields.next()?)?;
        let size = fields.nth(1)?.parse().ok()?;
        let mut content = Vec::new();
        if ask == Ask::Contents {
            content.resize(size + 1, 0);
            git.output.read_exact(&mut content).await.ok()?;
            content.pop();
        }
        answers.push(Some(Found { id, size, content }));
    }
    Some(answers)
}
