//! A web service over a stored table, which takes writes while it answers queries.
//!
//! ```sh
//! cargo run --release --example service -- data
//! curl localhost:3000/trades --json '[{"id": 1, "sym": "AAPL", "price": 190.5, "qty": 10}]'
//! curl 'localhost:3000/trades?sym=AAPL&min_price=100&sort=-price,id&size=20&page=0'
//! curl localhost:3000/totals
//! curl localhost:3000/export
//! ```

mod routes;
#[cfg(test)]
mod tests;

use tokio::net::TcpListener;

#[tokio::main]
async fn main() -> Result<(), Box<dyn std::error::Error>> {
    let mut args = std::env::args().skip(1);
    let dir = args.next().ok_or("usage: service DIRECTORY [ADDRESS]")?;
    let routes = routes::open(dir.as_ref())?;
    let listener = TcpListener::bind(args.next().as_deref().unwrap_or("127.0.0.1:3000")).await?;
    println!("listening on http://{}", listener.local_addr()?);
    Ok(axum::serve(listener, routes).await?)
}
