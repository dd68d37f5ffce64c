//! Which address shows what. There is only GET.

use std::num::NonZero;
use std::sync::Arc;

use askama::Template;
use axum::extract::rejection::{PathRejection, QueryRejection};
use axum::extract::{Path, Query, State};
use axum::http::{StatusCode, header};
use axum::response::{Html, IntoResponse, Response};
use axum::routing::get;
use axum::{Router, middleware};
use donegate_domain::{Error, ErrorKind, Result, text};
use donegate_services::{Group, Reports};
use serde::Deserialize;
use tokio::sync::Semaphore;

use crate::front::{self, FrontPage};
use crate::lists::{Paging, TasksPage, WaitingPage};
use crate::page::{Frame, ProblemPage};
use crate::task::TaskPage;

/// Bounds memory, whatever the number of tabs.
const PAGES_AT_ONCE: usize = 2;
const ASSETS: [(&str, &str, &str); 4] = [
    ("/assets/base.css", "text/css; charset=utf-8", include_str!("../assets/base.css")),
    ("/assets/pages.css", "text/css; charset=utf-8", include_str!("../assets/pages.css")),
    ("/assets/page.js", "text/javascript; charset=utf-8", include_str!("../assets/page.js")),
    ("/assets/icon.svg", "image/svg+xml", include_str!("../assets/icon.svg")),
];

struct Site {
    reports: Reports,
    store: Option<String>,
    turns: Semaphore,
}

type Shared = State<Arc<Site>>;

type Chosen = Result<Query<Choice>, QueryRejection>;
type Named = Result<Path<String>, PathRejection>;

#[derive(Deserialize)]
struct Choice {
    days: Option<NonZero<u16>>,
    round: Option<usize>,
    page: Option<NonZero<u16>>,
    /// The words to search for.
    #[serde(default)]
    q: String,
}

/// Why a page is not shown.
enum Problem {
    BadAddress(String),
    Failed(Error),
}

impl From<Error> for Problem {
    fn from(error: Error) -> Self {
        Self::Failed(error)
    }
}

impl From<QueryRejection> for Problem {
    fn from(rejection: QueryRejection) -> Self {
        let source = std::error::Error::source(&rejection);
        Self::BadAddress(source.map_or_else(|| rejection.body_text(), ToString::to_string))
    }
}

impl From<PathRejection> for Problem {
    fn from(rejection: PathRejection) -> Self {
        Self::BadAddress(rejection.body_text())
    }
}

pub fn router(reports: Reports, store: Option<String>) -> Router {
    let mut router = Router::new()
        .route("/", get(front_page))
        .route("/waiting", get(waiting_page))
        .route(
            "/tasks",
            get(|site: Shared, choice: Chosen| tasks_page(site, Ok(Group::All), choice)),
        )
        .route(
            "/dropped",
            get(|site: Shared, choice: Chosen| tasks_page(site, Ok(Group::Dropped), choice)),
        )
        .route("/gates/{gate}", get(gate_page))
        .route("/tasks/{id}", get(task_page))
        .fallback(get(async |State(site): Shared| {
            site.problem(Error::usage("there is no such page").into())
        }));
    for (path, kind, content) in ASSETS {
        router = router
            .route(path, get(move || async move { ([(header::CONTENT_TYPE, kind)], content) }));
    }
    let site = Site { reports, store, turns: Semaphore::new(PAGES_AT_ONCE) };
    router.layer(middleware::from_fn(crate::guard::guard)).with_state(Arc::new(site))
}

async fn front_page(State(site): Shared, choice: Chosen) -> Response {
    site.show(async {
        let days = choice?.days.map_or(front::USUAL_PERIOD, NonZero::get);
        if days > front::LONGEST_PERIOD {
            return Err(Problem::BadAddress(format!("days: at most {}", front::LONGEST_PERIOD)));
        }
        Ok(FrontPage::new(site.frame(), site.reports.overview(days, front::ROWS).await?, days))
    })
    .await
}

async fn waiting_page(State(site): Shared, choice: Chosen) -> Response {
    site.show(async {
        let paging = Paging::at(choice?.page);
        let waiting = paging.cut(site.reports.waiting(paging.end()).await?)?;
        Ok(WaitingPage { frame: site.frame(), paging, waiting })
    })
    .await
}

async fn gate_page(site: Shared, gate: Named, choice: Chosen) -> Response {
    let group = gate.map_err(Problem::from).and_then(|gate| Ok(Group::Gate(gate.parse()?)));
    tasks_page(site, group, choice).await
}

async fn tasks_page(
    State(site): Shared,
    group: Result<Group, Problem>,
    choice: Chosen,
) -> Response {
    site.show(async {
        let group = group?;
        let Query(Choice { page, q: words, .. }) = choice?;
        let paging = Paging::at(page);
        let tasks = paging.cut(site.reports.search(group, &words, paging.end()).await?)?;
        Ok(TasksPage { frame: site.frame(), group, words, paging, tasks })
    })
    .await
}

async fn task_page(State(site): Shared, id: Named, choice: Chosen) -> Response {
    site.show(async {
        let Path(id) = id?;
        let round = choice?.round;
        Ok(TaskPage::new(site.frame(), site.reports.detail(&id, round).await?))
    })
    .await
}

impl Site {
    fn frame(&self) -> Frame {
        Frame {
            project: self.reports.project_name().unwrap_or_default(),
            now: self.reports.now(),
            store: self.store.clone(),
        }
    }

    async fn show(&self, page: impl Future<Output = Result<impl Template, Problem>>) -> Response {
        let _turn = self.turns.acquire().await;
        match page.await {
            Ok(page) => respond(StatusCode::OK, &page),
            Err(problem) => self.problem(problem),
        }
    }

    fn problem(&self, problem: Problem) -> Response {
        let (status, heading, error) = match problem {
            Problem::BadAddress(cause) => {
                let error = Error::usage(cause).next("correct it, or start from the overview");
                (StatusCode::BAD_REQUEST, "This address cannot be read", error)
            }
            Problem::Failed(error) if error.kind == ErrorKind::Unavailable => {
                (StatusCode::SERVICE_UNAVAILABLE, "The history cannot be read", error)
            }
            Problem::Failed(error) if self.reports.project_name().is_err() => {
                (StatusCode::INTERNAL_SERVER_ERROR, "The policy cannot be read", error)
            }
            Problem::Failed(error) => (StatusCode::NOT_FOUND, "Nothing here", error),
        };
        let error = self.reports.masked(&error);
        let is_temporary = status.is_server_error();
        respond(status, &ProblemPage { frame: self.frame(), heading, error, is_temporary })
    }
}

fn respond(status: StatusCode, page: &impl Template) -> Response {
    match page.render() {
        // Direction overrides would let a diff read differently from how it runs.
        Ok(html) => (status, Html(text::printable(&html).into_owned())).into_response(),
        Err(error) => (StatusCode::INTERNAL_SERVER_ERROR, error.to_string()).into_response(),
    }
}
