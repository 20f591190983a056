//! The threads and memory that queries share.

use std::fmt;
use std::num::NonZero;
use std::sync::{Arc, LazyLock, OnceLock};

use rayon::{ThreadPool, ThreadPoolBuilder};

use super::pool::Pool;
use super::{ErrorKind, RayError, Result, bail};

const MAX_THREADS: usize = 1024;

/// Threads, a memory limit and a buffer pool. Any number can coexist, and clones share one.
///
/// Queries use a default runtime, with a thread per core, unless they are given another.
///
/// ```
/// let runtime = rayforce::Runtime::builder().threads(2).memory_limit(1 << 30).build()?;
/// assert_eq!(runtime.threads(), 2);
/// # Ok::<(), rayforce::RayError>(())
/// ```
#[derive(Clone)]
pub struct Runtime(Arc<Shared>);

struct Shared {
    threads: usize,
    workers: Arc<OnceLock<Result<ThreadPool>>>,
    pool: Arc<Pool>,
}

/// The settings of a [`Runtime`].
#[derive(Clone, Debug)]
#[must_use]
pub struct RuntimeBuilder {
    threads: usize,
    memory_limit: usize,
    spare_memory: usize,
}

impl Runtime {
    /// A runtime with the default settings.
    pub fn new() -> Result<Runtime> {
        Self::builder().build()
    }

    /// Starts from the default settings.
    pub fn builder() -> RuntimeBuilder {
        RuntimeBuilder {
            threads: std::thread::available_parallelism().map_or(1, NonZero::get),
            memory_limit: usize::MAX,
            spare_memory: 2 << 30,
        }
    }

    /// The runtime of queries that are given none.
    pub fn global() -> &'static Runtime {
        static GLOBAL: LazyLock<Runtime> = LazyLock::new(|| Runtime::builder().assemble());
        &GLOBAL
    }

    /// The most threads that one query uses, the calling thread included.
    pub fn threads(&self) -> usize {
        self.0.threads
    }

    /// The bytes of pooled buffers that running queries and their results hold.
    pub fn memory_in_use(&self) -> usize {
        self.0.pool.usage().0
    }

    /// One with the same threads, and a pool of its own.
    pub(crate) fn with_memory_limit(&self, bytes: usize) -> Runtime {
        let (threads, workers) = (self.0.threads, self.0.workers.clone());
        Runtime(Arc::new(Shared { threads, workers, pool: Pool::new(bytes, bytes / 2) }))
    }

    pub(super) fn pool(&self) -> &Arc<Pool> {
        &self.0.pool
    }

    /// Started on first use, so that a program with only small queries never has them.
    pub(super) fn workers(&self) -> Result<&ThreadPool> {
        let start = || {
            let builder = ThreadPoolBuilder::new().thread_name(|i| format!("rayforce-{i}"));
            let built = builder.num_threads(self.0.threads).build();
            built.map_err(|cause| RayError::caused_by(ErrorKind::Limit, "no threads", cause))
        };
        self.0.workers.get_or_init(start).as_ref().map_err(RayError::clone)
    }
}

impl fmt::Debug for Runtime {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Runtime").field("threads", &self.0.threads).finish_non_exhaustive()
    }
}

impl RuntimeBuilder {
    /// How many threads one query may use, from 1 to 1,024. The default is one per core.
    pub fn threads(self, threads: usize) -> Self {
        RuntimeBuilder { threads, ..self }
    }

    /// The most bytes of pooled buffers (those of 64 KiB or more) in use at once. A query that
    /// needs more fails with [`ErrorKind::Memory`]. There is no limit by default.
    pub fn memory_limit(self, bytes: usize) -> Self {
        RuntimeBuilder { memory_limit: bytes, ..self }
    }

    /// The most bytes of freed buffers to keep for reuse; 2 GiB by default. Each goes back to the
    /// system after five to ten idle seconds.
    pub fn spare_memory(self, bytes: usize) -> Self {
        RuntimeBuilder { spare_memory: bytes, ..self }
    }

    /// Makes the runtime. Fails if the thread count is out of range.
    pub fn build(self) -> Result<Runtime> {
        if !(1..=MAX_THREADS).contains(&self.threads) {
            bail!(Domain, "a runtime needs 1 to {MAX_THREADS} threads, not {}", self.threads);
        }
        Ok(self.assemble())
    }

    fn assemble(self) -> Runtime {
        let pool = Pool::new(self.memory_limit, self.spare_memory);
        Runtime(Arc::new(Shared { threads: self.threads, workers: Arc::default(), pool }))
    }
}
