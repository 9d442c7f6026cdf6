//! PNG.

use super::{ImageRules, named};
use crate::metadata::ImageKind;

pub const RULES: ImageRules = ImageRules {
    serves: |_| false,
    ..ImageRules::exact(ImageKind::Png, |_| named("rgb24 rgba rgb48be rgba64be pal8 gray ya8 gray16be ya16be monob"))
};
