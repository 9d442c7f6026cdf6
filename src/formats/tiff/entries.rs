//! The tags of a directory that is being written.

use crate::metadata::ifd::Value;

/// The entries of a directory, in no order.
#[derive(Default)]
pub struct Entries(pub Vec<(u16, Value)>);

impl Entries {
    pub fn get(&self, tag: u16) -> Option<&Value> {
        self.0.iter().find(|(known, _)| *known == tag).map(|(_, value)| value)
    }

    pub fn reals(&self, tag: u16) -> Vec<f64> {
        self.get(tag).map(Value::as_reals).unwrap_or_default()
    }

    pub fn set(&mut self, tag: u16, value: Value) {
        self.remove(&[tag]);
        self.0.push((tag, value));
    }

    pub fn remove(&mut self, tags: &[u16]) {
        self.0.retain(|(tag, _)| !tags.contains(tag));
    }
}
