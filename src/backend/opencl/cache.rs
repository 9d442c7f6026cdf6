//! Built programs and passed trials on disk. The cache is disposable: whatever is missing, stale or damaged is built again.

use std::io::Write;
use std::path::{Path, PathBuf};

/// The place of one entry. Its file is a CRC-32 of the rest, then the whole key, then the binary.
pub struct CacheEntry {
    path: PathBuf,
    key: String,
}

pub fn folder() -> Option<PathBuf> {
    let set = |name| std::env::var_os(name).map(PathBuf::from).filter(|path| path.is_absolute());
    Some(set("XDG_CACHE_HOME").or_else(|| Some(set("HOME")?.join(".cache")))?.join("gpupad"))
}

impl CacheEntry {
    /// `key` holds everything that the binary depends on.
    pub fn new(key: String) -> Option<CacheEntry> {
        Some(CacheEntry::within(&folder()?, key))
    }

    fn within(folder: &Path, key: String) -> CacheEntry {
        CacheEntry { path: folder.join(format!("{:08x}.bin", crc32fast::hash(key.as_bytes()))), key }
    }

    /// A cut binary crashes some runtimes, hence the checksum.
    pub fn load(&self) -> Option<Vec<u8>> {
        let file = std::fs::read(&self.path).ok()?;
        let (checksum, rest) = file.split_first_chunk()?;
        rest.strip_prefix(self.key.as_bytes())
            .filter(|_| u32::from_le_bytes(*checksum) == crc32fast::hash(rest))
            .map(Vec::from)
    }

    pub fn store(&self, binary: &[u8]) -> std::io::Result<()> {
        let folder = self.path.parent().unwrap_or(Path::new("."));
        std::fs::create_dir_all(folder)?;
        let body = [self.key.as_bytes(), binary].concat();
        let mut file = tempfile::NamedTempFile::new_in(folder)?;
        file.write_all(&crc32fast::hash(&body).to_le_bytes())?;
        file.write_all(&body)?;
        file.persist(&self.path)?;
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_damaged_or_foreign_entry_is_a_miss() {
        let folder = tempfile::tempdir().unwrap();
        let entry = CacheEntry::within(folder.path(), "key".into());
        entry.store(b"binary").unwrap();
        assert_eq!(entry.load().unwrap(), b"binary");
        assert!(CacheEntry { path: entry.path.clone(), key: "other".into() }.load().is_none());
        let whole = std::fs::read(&entry.path).unwrap();
        for length in 0..whole.len() {
            std::fs::write(&entry.path, &whole[..length]).unwrap();
            assert!(entry.load().is_none());
        }
    }
}
