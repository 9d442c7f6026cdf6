//! TGA's image ID and extension area.

use super::Metadata;

pub fn write(file: Vec<u8>, _: &mut Metadata) -> Option<Vec<u8>> {
    Some(file)
}
