//! The formats that hold little or nothing besides their pixels, and those whose metadata is not read.

use super::Metadata;

pub fn read(file: &[u8], _: &mut Metadata) -> Option<()> {
    (!file.starts_with(b"qoif") || file.ends_with(&1u64.to_be_bytes())).then_some(())
}

pub fn write(file: Vec<u8>, _: &mut Metadata) -> Option<Vec<u8>> {
    Some(file)
}
