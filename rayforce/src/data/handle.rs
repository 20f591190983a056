//! Values that a later module defines, such as graphs.

use std::any::Any;
use std::fmt;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

type Held = Option<Box<dyn Any + Send>>;

/// An object that Rayfall text holds, such as a graph. Clones are the same object.
#[derive(Clone)]
pub struct Handle(Arc<(&'static str, Mutex<Held>)>);

impl Handle {
    pub(crate) fn new(kind: &'static str, object: impl Any + Send) -> Handle {
        Handle(Arc::new((kind, Mutex::new(Some(Box::new(object))))))
    }

    /// The name of its type.
    pub fn kind(&self) -> &'static str {
        self.0.0
    }

    fn held(&self) -> MutexGuard<'_, Held> {
        self.0.1.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// `None` if it has been freed, or is of another type.
    pub(crate) fn get<T: Any + Clone>(&self) -> Option<T> {
        self.held().as_ref()?.downcast_ref().cloned()
    }

    /// Tells whether there was anything to free.
    pub(crate) fn free(&self) -> bool {
        self.held().take().is_some()
    }
}

impl PartialEq for Handle {
    fn eq(&self, other: &Handle) -> bool {
        Arc::ptr_eq(&self.0, &other.0)
    }
}

impl fmt::Display for Handle {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "<{}>", self.kind())
    }
}
