//! A progress bar for work that takes long enough to wonder about.

use std::io::{self, Write};
use std::sync::mpsc::{RecvTimeoutError, channel};
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use indicatif::{ProgressBar, ProgressStyle};
use rayforce::Progress;

const QUIET: Duration = Duration::from_millis(500);
const REDRAW: Duration = Duration::from_millis(100);

/// The bar on the terminal, if there is one.
static SHOWN: Mutex<Option<ProgressBar>> = Mutex::new(None);

fn shown() -> MutexGuard<'static, Option<ProgressBar>> {
    SHOWN.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Standard output that takes the bar away while it writes, so that they never share a line.
pub struct AboveBar;

impl Write for AboveBar {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        match &*shown() {
            Some(bar) => bar.suspend(|| io::stdout().write(bytes)),
            None => io::stdout().write(bytes),
        }
    }

    fn flush(&mut self) -> io::Result<()> {
        io::stdout().flush()
    }
}

/// Runs `work`, and draws the bar on standard error until it ends.
pub fn showing<T>(progress: &Progress, work: impl FnOnce() -> T) -> T {
    let (running, ended) = channel::<()>();
    std::thread::scope(|scope| {
        scope.spawn(move || {
            let is_running = |wait| ended.recv_timeout(wait) == Err(RecvTimeoutError::Timeout);
            let before = progress.tasks();
            if !is_running(QUIET) {
                return;
            }
            let style =
                ProgressStyle::with_template("{spinner} {bar:30} {elapsed}  Ctrl-C cancels")
                    .expect("the template is valid");
            let (bar, mut has_moved) =
                (ProgressBar::new(1).with_style(style).with_elapsed(QUIET), false);
            *shown() = Some(bar.clone());
            while is_running(REDRAW) {
                let (done, all) = progress.tasks();
                has_moved |= (done, all) != before;
                if has_moved {
                    bar.set_length(all as u64);
                    bar.set_position(done as u64);
                }
                bar.tick();
            }
            bar.finish_and_clear();
            *shown() = None;
        });
        let result = work();
        drop(running);
        result
    })
}
