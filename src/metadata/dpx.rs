//! DPX's header.

use super::{Metadata, Recipient};

pub fn read(_: &[u8], _: &mut Metadata) -> Option<()> {
    Some(())
}

pub fn write(file: Vec<u8>, _: &mut Metadata, _: &Recipient<'_>) -> Option<Vec<u8>> {
    Some(file)
}
