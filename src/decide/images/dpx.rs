//! DPX.

use super::ImageRules;
use crate::metadata::ImageKind;

pub const RULES: ImageRules = ImageRules { serves: |_| false, ..ImageRules::exact(ImageKind::Dpx, |_| Vec::new()) };
