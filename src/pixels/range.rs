//! Samples of 9 to 15 bits lie in 16, so damaged or mislabelled video can hold values that its depth cannot.
//! Encoders use samples as indices into their tables, and x264 aborts on such a value.

use anyhow::Result;

use crate::ffmpeg::Picture;
use crate::pad::frame::Frame;
use crate::pad::layout::Layout;
use crate::pad::simd::vectorized;

/// `picture` with each sample that is over its format's peak brought down to it, or `None` if none is.
pub fn clip_to_depth(picture: &Picture) -> Result<Option<Picture>> {
    let descriptor = picture.format.descriptor();
    let has_spare_bits =
        descriptor.components.iter().all(|c| (9..16).contains(&c.depth) && (c.step, c.shift) == (2, 0));
    let Some(layout) = Layout::of(picture.format).filter(|_| has_spare_bits && !descriptor.big_endian) else {
        return Ok(None);
    };
    let peak = layout.components[0].peak() as u16;
    let is_over = |row: &[u8]| {
        vectorized(
            #[inline(always)]
            || row.as_chunks().0.iter().fold(0, |bits, &sample| bits | u16::from_le_bytes(sample)) > peak,
        )
    };
    if !picture.frame.planes().flat_map(|plane| plane.rows()).any(is_over) {
        return Ok(None);
    }
    let frame = Frame::build(&layout.extents(picture.size), 1, |plane, y, row| {
        for (to, &from) in row.as_chunks_mut().0.iter_mut().zip(picture.frame.plane(plane).row(y).as_chunks().0) {
            *to = u16::from_le_bytes(from).min(peak).to_le_bytes();
        }
    })?;
    Ok(Some(Picture { frame, ..picture.clone() }))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::pad::avutil::PixFmt;
    use crate::pad::color::ColorTags;
    use crate::pad::units::Size;

    #[test]
    fn only_samples_over_the_peak_change() {
        let clipped = |name: &'static str, samples: [u16; 2]| {
            let (format, size) = (PixFmt::known(name), Size::new(2, 1));
            let fill = |_, _, row: &mut [u8]| row.copy_from_slice(samples.map(u16::to_le_bytes).as_flattened());
            let frame = Frame::build(&Picture::extents(format, size), 1, fill).unwrap();
            let picture = Picture { frame, format, size, tags: ColorTags::NONE, palette: None };
            clip_to_depth(&picture).unwrap().map(|picture| picture.frame.plane(2).row(0).to_vec())
        };
        assert_eq!(clipped("yuv444p10le", [1023, 0]), None);
        assert_eq!(clipped("yuv444p16le", [65535, 0]), None);
        assert_eq!(clipped("yuv444p10le", [1024, 7]), Some(vec![0xff, 0x03, 7, 0]));
        assert_eq!(clipped("gbrp12le", [7, 65535]), Some(vec![7, 0, 0xff, 0x0f]));
    }
}
