//! The endpoints.

use std::path::Path;
use std::time::Duration;

use axum::body::Body;
use axum::extract::{Query as Params, State};
use axum::http::StatusCode;
use axum::response::{IntoResponse, Response};
use axum::routing::get;
use axum::{BoxError, Json, Router};
use futures_util::StreamExt;
use rayforce::prelude::*;
use rayforce::{Condition, ErrorKind, Options, Order, RayError, Store};
use serde::{Deserialize, Serialize};

const LARGEST_PAGE: usize = 1000;

#[derive(Table, Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Trade {
    pub id: i64,
    pub sym: Sym,
    pub price: f64,
    pub qty: i64,
}

#[derive(Table, Debug, PartialEq, Deserialize)]
pub struct Total {
    pub sym: Sym,
    pub trades: i64,
    pub qty: i64,
}

#[derive(Clone)]
struct App {
    store: Store<Trade>,
    trades: Shared<Table<Trade>>,
    limits: Options,
}

/// Serves the trades that are stored in `dir`.
pub fn open(dir: &Path) -> rayforce::Result<Router> {
    let store = Trade::splayed(dir);
    // Appending nothing creates the table if there is none.
    store.append(&Table::default())?;
    let limits = Options::new().timeout(Duration::from_secs(10)).memory_limit(256 << 20);
    let app = App { trades: Shared::new(store.load()?), store, limits };
    Ok(Router::new()
        .route("/trades", get(list).post(ingest))
        .route("/totals", get(totals))
        .route("/export", get(export))
        .with_state(app))
}

/// Answers once the trades are on disk, and every later query sees them.
async fn ingest(State(app): State<App>, Json(new): Json<Vec<Trade>>) -> Result<(), Failure> {
    let write = move || {
        app.trades.commit(|trades| {
            trades.insert(&new)?;
            app.store.append(&new.iter().collect())
        })
    };
    Ok(tokio::task::spawn_blocking(write).await.expect("the write does not panic")?)
}

#[derive(Deserialize)]
struct Filters {
    sym: Option<Sym>,
    min_price: Option<f64>,
    max_price: Option<f64>,
}

#[derive(Deserialize)]
struct Paging {
    #[serde(default)]
    sort: Order<Trade>,
    #[serde(default)]
    page: usize,
    size: Option<usize>,
}

impl App {
    fn matching(&self, Filters { sym, min_price, max_price }: Filters) -> Query<Trade> {
        let wanted = Condition::always()
            .and(sym.map(|sym| rayfall!((condition Trade (== sym #sym)))))
            .and(min_price.map(|least| rayfall!((condition Trade (>= price #least)))))
            .and(max_price.map(|most| rayfall!((condition Trade (<= price #most)))));
        self.trades.snapshot().query().matching(&wanted)
    }
}

async fn list(
    State(app): State<App>,
    Params(filters): Params<Filters>,
    Params(Paging { sort, page, size }): Params<Paging>,
) -> Result<Json<Table<Trade>>, Failure> {
    let size = size.unwrap_or(LARGEST_PAGE).min(LARGEST_PAGE);
    Ok(Json(app.matching(filters).order_by(&sort).page(page, size).spawn(&app.limits).await?))
}

async fn totals(
    State(app): State<App>,
    Params(filters): Params<Filters>,
) -> Result<Json<Table<Total>>, Failure> {
    let trades = app.matching(filters);
    let totals = rayfall!((select {from: trades by: sym trades: (count) qty: (sum qty)
                                   asc: sym into: Total}));
    Ok(Json(totals.spawn(&app.limits).await?))
}

/// A JSON array on each line, computed as fast as the client reads.
async fn export(State(app): State<App>, Params(filters): Params<Filters>) -> Body {
    let lines = app.matching(filters).batches(LARGEST_PAGE).into_stream();
    Body::from_stream(lines.map(|batch| Ok::<_, BoxError>(serde_json::to_string(&batch?)? + "\n")))
}

struct Failure(RayError);

impl From<RayError> for Failure {
    fn from(error: RayError) -> Failure {
        Failure(error)
    }
}

impl IntoResponse for Failure {
    fn into_response(self) -> Response {
        eprintln!("{}", self.0);
        let status = match self.0.kind() {
            ErrorKind::Deadline | ErrorKind::Memory => StatusCode::SERVICE_UNAVAILABLE,
            _ => StatusCode::INTERNAL_SERVER_ERROR,
        };
        // The message may name files, so the client gets only the kind.
        (status, self.0.kind().to_string()).into_response()
    }
}
