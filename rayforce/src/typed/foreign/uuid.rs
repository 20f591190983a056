//! `Uuid`, held as a guid.

use uuid::Uuid;

use super::held_as;
use crate::data::Guid;
use crate::typed::cell::Holdable;

held_as!(Uuid, Guid, Open);

impl Holdable for Uuid {}

impl From<Uuid> for Guid {
    fn from(id: Uuid) -> Guid {
        Guid(id.into_bytes())
    }
}

impl From<Guid> for Uuid {
    fn from(id: Guid) -> Uuid {
        Uuid::from_bytes(id.0)
    }
}
