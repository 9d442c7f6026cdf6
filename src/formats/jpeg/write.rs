//! Encodes JPEG from planes as they are, with quantisation tables no coarser than the source's.

use anyhow::{Context, Result, bail};
use jpeg_encoder::{Encoder, ImageBuffer, JpegColorType, QuantizationTableType, SamplingFactor};

use crate::ffmpeg::Picture;
use crate::metadata::{Metadata, Steps, finer};
use crate::pad::frame::{Frame, Plane};
use crate::pad::units::Size;

/// ITU-T T.81, annex K: luma and chroma at quality 50.
#[rustfmt::skip]
const STANDARD: [Steps; 2] = [
    [
        16, 11, 10, 16, 24, 40, 51, 61,     12, 12, 14, 19, 26, 58, 60, 55,
        14, 13, 16, 24, 40, 57, 69, 56,     14, 17, 22, 29, 51, 87, 80, 62,
        18, 22, 37, 56, 68, 109, 103, 77,   24, 35, 55, 64, 81, 104, 113, 92,
        49, 64, 78, 87, 103, 121, 120, 101, 72, 92, 95, 98, 112, 100, 103, 99,
    ],
    [
        17, 18, 24, 47, 99, 99, 99, 99,     18, 21, 26, 66, 99, 99, 99, 99,
        24, 26, 56, 99, 99, 99, 99, 99,     47, 66, 99, 99, 99, 99, 99, 99,
        99, 99, 99, 99, 99, 99, 99, 99,     99, 99, 99, 99, 99, 99, 99, 99,
        99, 99, 99, 99, 99, 99, 99, 99,     99, 99, 99, 99, 99, 99, 99, 99,
    ],
];

/// MPEG-1's intra matrix, which FFmpeg's `-q:v` multiplies in eighths.
#[rustfmt::skip]
const MPEG_INTRA: Steps = [
    8, 16, 19, 22, 26, 27, 29, 34,  16, 16, 22, 24, 27, 29, 34, 37,
    19, 22, 26, 27, 29, 34, 34, 38, 22, 22, 26, 27, 29, 34, 37, 40,
    22, 26, 27, 29, 32, 35, 40, 48, 26, 27, 29, 32, 35, 40, 48, 58,
    26, 27, 29, 34, 38, 46, 56, 69, 27, 29, 35, 38, 46, 56, 69, 83,
];

/// The lowest quality that is chosen unasked, on libjpeg's scale.
const QUALITY: u8 = 92;
const THUMBNAIL_QUALITY: u8 = 80;
const THUMBNAIL_SIDE: usize = 160;

/// `picture`, which is full-range BT.601, as a JPEG file with no metadata. `qscale` is on FFmpeg's scale of 1 to 31.
pub fn encode_jpeg(picture: &Picture, source: &Metadata, qscale: Option<f64>) -> Result<Vec<u8>> {
    if !picture.format.name().starts_with("yuv") && picture.format.name() != "gray" {
        bail!("JPEG cannot store {}; choose another --pix-fmt", picture.format);
    }
    let steps = match (qscale, source.jpeg_steps()) {
        (Some(qscale), _) => {
            let mut steps = MPEG_INTRA.map(|step| (f64::from(step) * qscale / 8.0).clamp(1.0, 255.0) as u16);
            steps[0] = MPEG_INTRA[0];
            [steps; 2]
        }
        (None, Some(old)) => [0, 1].map(|index| finer(&at_quality(QUALITY)[index], &old[index])),
        (None, None) => at_quality(QUALITY),
    };
    encode(picture, steps)
}

/// A small JPEG of `picture`, or `None` if it is not in one of [`Builtin::jpeg_formats`].
pub fn thumbnail(picture: &Picture) -> Result<Option<Vec<u8>>> {
    if !picture.format.name().starts_with("yuv") && picture.format.name() != "gray" {
        return Ok(None);
    }
    let Size { width, height } = picture.size;
    let shrink = |side: usize| (side * THUMBNAIL_SIDE / width.max(height)).clamp(1, side);
    let size = Size::new(shrink(width), shrink(height));
    let extents = Picture::extents(picture.format, size);
    // A few samples from each cell are enough at this size, and the cost does not grow with the picture.
    let samples = |cell: usize, cells: usize, length: usize| {
        [1, 3, 5, 7].map(|eighth| (cell * 8 + eighth) * length / (cells * 8))
    };
    let frame = Frame::build(&extents, 1, |index, y, row| {
        let plane = picture.frame.plane(index);
        let lines = samples(y, extents[index].rows, plane.extent.rows).map(|y| plane.row(y));
        for (x, sample) in row.iter_mut().enumerate() {
            let columns = samples(x, extents[index].row_bytes, plane.extent.row_bytes);
            let sum: u32 = lines.iter().flat_map(|line| columns.map(|x| u32::from(line[x]))).sum();
            *sample = ((sum + 8) / 16) as u8;
        }
    })?;
    let mut file = encode(&Picture { frame, size, ..picture.clone() }, at_quality(THUMBNAIL_QUALITY))?;
    // EXIF allows no application segment in a thumbnail, and the encoder always starts with one for JFIF.
    file.drain(2..4 + usize::from(u16::from_be_bytes([file[4], file[5]])));
    Ok(Some(file))
}

/// libjpeg's tables for a quality of 50 or more.
fn at_quality(quality: u8) -> [Steps; 2] {
    STANDARD.map(|steps| steps.map(|step| ((step * (200 - 2 * u16::from(quality)) + 50) / 100).max(1)))
}

fn encode(picture: &Picture, steps: [Steps; 2]) -> Result<Vec<u8>> {
    let side = |side: usize| u16::try_from(side).with_context(|| format!("{} is too large for JPEG", picture.size));
    let (across, down) = picture.format.descriptor().log2_chroma;
    let planes = Planes {
        planes: picture.frame.planes().collect(),
        width: side(picture.size.width)?,
        height: side(picture.size.height)?,
        across,
        down,
    };
    let mut file = Vec::with_capacity(picture.size.width * picture.size.height / 2);
    let mut encoder = Encoder::new(&mut file, QUALITY);
    let [luma, chroma] = steps.map(|steps| QuantizationTableType::Custom(Box::new(steps)));
    encoder.set_quantization_tables(luma, chroma);
    encoder.set_sampling_factor(
        SamplingFactor::from_factors(1 << across, 1 << down).context("JPEG cannot store this chroma subsampling")?,
    );
    encoder.encode_image(planes).context("cannot encode JPEG")?;
    Ok(file)
}

/// The encoder wants chroma at full size, and takes the first sample of each block. Repeating ours gives them back.
struct Planes<'a> {
    planes: Vec<Plane<'a>>,
    width: u16,
    height: u16,
    /// The base-2 logarithms of the chroma block's sides.
    across: u32,
    down: u32,
}

impl ImageBuffer for Planes<'_> {
    fn get_jpeg_color_type(&self) -> JpegColorType {
        if self.planes.len() == 1 { JpegColorType::Luma } else { JpegColorType::Ycbcr }
    }

    fn width(&self) -> u16 {
        self.width
    }

    fn height(&self) -> u16 {
        self.height
    }

    fn fill_buffers(&self, y: u16, buffers: &mut [Vec<u8>; 4]) {
        buffers[0].extend_from_slice(self.planes[0].row(y.into()));
        for (plane, buffer) in self.planes.iter().zip(buffers).skip(1) {
            let (row, end) = (plane.row(usize::from(y) >> self.down), buffer.len() + usize::from(self.width));
            match self.across {
                0 => buffer.extend_from_slice(row),
                1 => buffer.extend(row.iter().flat_map(|&sample| [sample; 2])),
                _ => buffer.extend(row.iter().flat_map(|&sample| [sample; 4])),
            }
            buffer.truncate(end);
        }
    }
}
