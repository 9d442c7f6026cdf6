//! JPEG XL.

use super::ImageRules;
use crate::metadata::ImageKind;

pub const RULES: ImageRules = ImageRules { serves: |_| false, ..ImageRules::exact(ImageKind::Jxl, |_| Vec::new()) };
