//! Where a path's bytes go.

use std::fs::{self, File};
use std::io::{self, ErrorKind};
use std::path::Path;

use crate::runtime::{RayError, Result};

/// Has `fill` write a new file that then takes the place of `path`. A pipe or a device is written
/// as it is.
pub(crate) fn with_file(
    path: &Path,
    failed: &dyn Fn(io::Error) -> RayError,
    fill: impl FnOnce(&mut File) -> Result<()>,
) -> Result<()> {
    // Opening it also refuses a directory, and a file that may not be written.
    let (target, permissions) = match File::options().append(true).open(path) {
        Ok(mut file) => {
            let metadata = file.metadata().map_err(failed)?;
            if !metadata.is_file() || names_a_descriptor(path) {
                return fill(&mut file);
            }
            (fs::canonicalize(path), Some(metadata.permissions()))
        }
        Err(cause) if cause.kind() == ErrorKind::NotFound => (std::path::absolute(path), None),
        Err(cause) => return Err(failed(cause)),
    };
    let target = target.map_err(failed)?;
    let folder = target.parent().unwrap_or(&target);
    let create = |path: &Path| File::create_new(path);
    let mut draft = tempfile::Builder::new().make_in(folder, create).map_err(failed)?;
    if let Some(permissions) = permissions {
        draft.as_file().set_permissions(permissions).map_err(failed)?;
    }
    fill(draft.as_file_mut())?;
    draft.as_file().sync_all().map_err(failed)?;
    draft.persist(&target).map(drop).map_err(|refusal| failed(refusal.error))
}

/// Such a path may lead to a plain file, which whoever opened it would lose to a rename.
fn names_a_descriptor(path: &Path) -> bool {
    ["/dev/stdout", "/dev/stderr", "/dev/fd", "/proc"].iter().any(|root| path.starts_with(root))
}
