//! Writes files whole or not at all.

use std::fs::{self, File};
use std::io::{self, Read};
use std::path::Path;

/// Begins the name of a file while it is written. A process that is killed leaves it behind.
pub const UNFINISHED: &str = ".twinlens-unfinished-";

/// Writes a file so that no reader finds a part of it, even if this process is killed.
pub fn write_whole(path: &Path, bytes: &[u8]) -> io::Result<()> {
    copy_whole(path, bytes)
}

/// The same for more than should be held in memory.
pub fn copy_whole(path: &Path, mut source: impl Read) -> io::Result<()> {
    // Renaming would put a file in the place of a link, or of a device such as /dev/stdout.
    if fs::metadata(path).is_ok_and(|found| !found.is_file()) {
        return io::copy(&mut source, &mut File::create(path)?).map(drop);
    }
    let path = fs::canonicalize(path).or_else(|_| std::path::absolute(path))?;
    let folder = path.parent().unwrap_or(&path);
    fs::create_dir_all(folder)?;
    // Made as any new file is: a temporary one could be read by its owner alone.
    let mut file =
        tempfile::Builder::new().prefix(UNFINISHED).make_in(folder, |path| File::create_new(path))?;
    // One that was private stays so. Not every file system has permissions to set.
    if let Ok(old) = fs::metadata(&path) {
        _ = file.as_file().set_permissions(old.permissions());
    }
    io::copy(&mut source, file.as_file_mut())?;
    file.persist(&path).map(drop).map_err(|failure| failure.error)
}

#[cfg(all(test, unix))]
mod tests {
    use std::os::unix::fs::{FileTypeExt, PermissionsExt, symlink};
    use std::os::unix::net::UnixListener;

    use super::*;

    #[test]
    fn a_link_is_written_through_a_private_file_stays_so_and_a_special_one_is_never_replaced() {
        let folder = tempfile::tempdir().unwrap();
        let [file, link, special] = ["file", "link", "special"].map(|name| folder.path().join(name));
        write_whole(&file, b"old").unwrap();
        fs::set_permissions(&file, fs::Permissions::from_mode(0o600)).unwrap();
        symlink(&file, &link).unwrap();
        write_whole(&link, b"new").unwrap();
        assert!(link.is_symlink() && fs::read(&file).unwrap() == b"new");
        assert_eq!(fs::metadata(&file).unwrap().permissions().mode() & 0o777, 0o600);

        let _listener = UnixListener::bind(&special).unwrap();
        assert!(write_whole(&special, b"new").is_err());
        assert!(fs::metadata(&special).unwrap().file_type().is_socket());
    }
}
