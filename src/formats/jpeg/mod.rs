//! Jpeg.

pub mod write;

use anyhow::{Result, bail};

use super::image::{Commission, ImageEncoder};
use super::{InputFormat, Probed};
use crate::diagnostics::Warnings;
use crate::io::Input;

pub struct Jpeg;

impl InputFormat for Jpeg {
    fn recognizes(&self, _: &[u8], _: &str) -> bool {
        false
    }

    fn probe(&self, _: Input, _: usize, _: &mut Warnings) -> Result<Probed> {
        bail!("not written yet")
    }
}

pub fn encoder(commission: Commission<'_>) -> Result<Box<dyn ImageEncoder>> {
    let qscale = commission.tuning().options.first().and_then(|(_, value)| value.parse().ok());
    Ok(super::image::OnePicture::boxed(move |to, rest, _| {
        let file = write::encode_jpeg(to.canvas, rest, qscale)?;
        rest.embed(to, file)
    }))
}
