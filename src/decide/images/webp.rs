//! WebP, still and animated.

use super::ImageRules;
use crate::metadata::ImageKind;

pub const RULES: ImageRules = ImageRules { serves: |_| false, ..ImageRules::exact(ImageKind::Webp, |_| Vec::new()) };
