//! Finds the border's colour a place in the input's palette.

use std::sync::Arc;

use super::storage::Border;
use crate::ffmpeg::Palette;
use crate::source::PaletteUse;

/// The input's palette, with the border's colour in it.
#[derive(Clone)]
pub struct SharedPalette {
    pub colors: Arc<Palette>,
    /// The border's entry.
    pub border: usize,
    /// Whether every index of the picture still has its colour.
    pub keeps_indices: bool,
    /// Whether that entry had a colour of its own, which no pixel has.
    pub replaces_entry: bool,
}

impl SharedPalette {
    /// The palette that serves for the picture and its border together, if there is one.
    pub fn of(used: &PaletteUse, border: Border) -> Option<SharedPalette> {
        let same = SharedPalette { colors: used.colors.clone(), border: 0, keeps_indices: true, replaces_entry: false };
        let [red, green, blue, alpha] = match (border.index, border.color) {
            _ if border.new_colors => return None,
            (Some(border), _) => return Some(SharedPalette { border, ..same }),
            (_, Some(color)) => color.to_bytes(),
            (None, None) => return Some(same),
        };
        let entry = u32::from_be_bytes([alpha, red, green, blue]);
        // Decoders fill a short palette up, and what they fill it with is no entry.
        if let Some(border) = used.colors[..used.added.unwrap_or(256)].iter().position(|&color| color == entry) {
            return Some(SharedPalette { border, ..same });
        }
        let free = used.added.or(used.unused);
        let mut shared = SharedPalette {
            border: free.or(used.repeated)?,
            keeps_indices: free.is_some(),
            replaces_entry: used.added.is_none() && free.is_some(),
            ..same
        };
        Arc::make_mut(&mut shared.colors)[shared.border] = entry;
        Some(shared)
    }
}
