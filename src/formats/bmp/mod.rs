//! BMP, of Windows and of OS/2. A BMP made from one stores its pixels in the same way, though never compressed.

mod header;
mod read;

use std::sync::Arc;

use anyhow::{Context, Result};
use header::{Header, Pixels};

use super::image::{Commission, ImageEncoder, OnePicture};
use super::packed::{self, Fields};
use super::video::Ffmpeg;
use super::{Decoding, InputFormat, Probed, still};
use crate::diagnostics::{WarningCode, Warnings};
use crate::ffmpeg::Picture;
use crate::io::Input;
use crate::metadata::Metadata;
use crate::metadata::bmp::{BIT_FIELDS, Bitmap, assemble, note_trailing};
use crate::metadata::bytes::le;

pub struct Bmp;

impl InputFormat for Bmp {
    fn recognizes(&self, head: &[u8], _: &str) -> bool {
        head.starts_with(b"BM") && le(head, 14, 4).is_some_and(|length| (12..=124).contains(&length))
    }

    fn probe(&self, input: Input, decoding: Decoding, warnings: &mut Warnings) -> Result<Probed> {
        // A pipe may hold many, which are then an animation. FFmpeg gives a single one back as a file.
        if input.length().is_none() {
            return Ffmpeg.probe(input, decoding, warnings);
        }
        let (file, bytes) = still::load(input)?;
        let (mut header, mut metadata) = (Header::read(&bytes)?, Metadata::read(&bytes));
        let (decoded, end) = read::decode(&mut header, &bytes)?;
        note_trailing(&bytes, end, &mut metadata);
        if matches!(header.pixels, Pixels::Words(fields) if fields.depth() > 16) {
            metadata.lose("bits of a channel beyond 16");
        }
        decoded.probed(["bmp_pipe", "bmp"], metadata, file, Arc::new(header))
    }
}

pub fn encoder(commission: Commission<'_>) -> Result<Box<dyn ImageEncoder>> {
    let original = commission.structure::<Header>().context("the input is no BMP")?;
    let has_clear_border = !commission.plan.request.color().is_opaque();
    Ok(OnePicture::boxed(move |to, rest, warnings| {
        let bitmap = match &to.canvas.palette {
            Some(palette) => indexed(&original, to.canvas, &palette[..]),
            None => direct(&original, to.canvas, has_clear_border, warnings)?,
        };
        assemble(bitmap, rest).context("the picture is over BMP's limit of 4 GiB; ask for a smaller canvas")
    }))
}

fn indexed(original: &Header, canvas: &Picture, palette: &[u32]) -> Bitmap {
    let entries = original.palette.len().max(packed::entries_used(canvas));
    // Few readers know 2 bits, so only a file that has them keeps them.
    let holds = |bits: &usize| *bits >= original.bits && entries <= 1 << bits;
    let bits = [original.bits, 4].into_iter().find(holds).unwrap_or(8);
    let table = palette[..entries].iter().flat_map(|color| (color & 0xff_ffff).to_le_bytes()).collect();
    Bitmap { table, ..bitmap(original, canvas, bits, |row, to| packed::pack(row, bits, to)) }
}

fn direct(original: &Header, canvas: &Picture, has_clear_border: bool, warnings: &mut Warnings) -> Result<Bitmap> {
    let (own, plain) = (original.pixels.fields(), Fields::of(canvas.format));
    let own = own.filter(|own| own.format() == canvas.format && (plain.is_none() || own.holds_alpha_of(canvas)));
    let fields = own.or(plain).with_context(|| format!("BMP cannot store {}; give --pix-fmt", canvas.format))?;
    if plain.is_none() && !fields.holds_alpha_of(canvas) {
        let text = "alpha is rounded to the few bits that this BMP has for it; --pix-fmt bgra gives it 8";
        warnings.add(WarningCode::PixelFormatReduced, text);
    }
    let (compression, masks) = match fields.masks {
        // Most readers see alpha only where there is a mask for it.
        [.., 1..=u32::MAX] if own.is_none() || has_clear_border => (BIT_FIELDS, fields.masks),
        _ if own.is_some() => (if original.has_masks { BIT_FIELDS } else { 0 }, original.masks),
        _ => (0, [0; 4]),
    };
    // The palette of a picture that has no indices is for displays that need one.
    let table = original.palette.iter().filter(|_| original.pixels.fields().is_some());
    let table = table.flat_map(|color| (color & 0xff_ffff).to_le_bytes()).collect();
    Ok(Bitmap {
        compression,
        masks,
        table,
        ..bitmap(original, canvas, 8 * fields.bytes, |row, to| fields.write(row, to))
    })
}

/// The rows of `canvas` in the `original`'s order, each appended by `write`.
fn bitmap(original: &Header, canvas: &Picture, bits: usize, write: impl Fn(&[u8], &mut Vec<u8>)) -> Bitmap {
    let (size, is_top_down) = (canvas.size, original.is_top_down);
    let mut pixels = Vec::with_capacity((size.width * bits).div_ceil(32) * 4 * size.height);
    for line in 0..size.height {
        write(canvas.frame.plane(0).row(if is_top_down { line } else { size.height - 1 - line }), &mut pixels);
        pixels.resize(pixels.len().next_multiple_of(4), 0);
    }
    let height = if is_top_down { -(size.height as i32) } else { size.height as i32 };
    Bitmap { width: size.width as i32, height, bits, pixels, ..Bitmap::default() }
}
