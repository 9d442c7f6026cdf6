//! A decoded picture with pixel access.

use std::fmt;

/// A picture whose every pixel has all its channels: subsampled chroma is repeated, not filtered.
#[derive(Clone, PartialEq)]
pub struct Frame {
    pub width: usize,
    pub height: usize,
    channels: usize,
    samples: Vec<u16>,
}

impl Frame {
    /// Builds a picture from the channels of each pixel.
    pub fn from_fn<P: AsRef<[u16]>>((width, height): (usize, usize), pixel: impl Fn(usize, usize) -> P) -> Self {
        let mut samples = Vec::new();
        for y in 0..height {
            for x in 0..width {
                samples.extend_from_slice(pixel(x, y).as_ref());
            }
        }
        Self { width, height, channels: samples.len() / (width * height), samples }
    }

    /// Reads raw video: `gray`, `ya8`, `rgb24`, `rgba`, `gray16le`, `rgb48le`, `rgba64le` or little-endian planar YUV.
    pub fn split(bytes: &[u8], (width, height): (usize, usize), pix_fmt: &str) -> Vec<Self> {
        let samples: Vec<u16> = if pix_fmt.ends_with("le") {
            bytes.chunks_exact(2).map(|pair| u16::from_le_bytes([pair[0], pair[1]])).collect()
        } else {
            bytes.iter().map(|&byte| byte.into()).collect()
        };
        let channels = match pix_fmt {
            "gray" | "gray16le" => 1,
            "ya8" => 2,
            "rgb24" | "rgb48le" => 3,
            "rgba" | "rgba64le" => 4,
            _ => return Self::split_planar(&samples, (width, height), pix_fmt),
        };
        let frame = |samples: &[u16]| Self { width, height, channels, samples: samples.to_vec() };
        samples.chunks(width * height * channels).map(frame).collect()
    }

    fn split_planar(samples: &[u16], (width, height): (usize, usize), pix_fmt: &str) -> Vec<Self> {
        let (across, down) = match pix_fmt.trim_start_matches(['y', 'u', 'v', 'a', 'j']).get(..4) {
            Some("444p") => (1, 1),
            Some("440p") => (1, 2),
            Some("422p") => (2, 1),
            Some("420p") => (2, 2),
            Some("411p") => (4, 1),
            Some("410p") => (4, 4),
            _ => panic!("the tests cannot read {pix_fmt}"),
        };
        let channels = if pix_fmt.starts_with("yuva") { 4 } else { 3 };
        let (luma, chroma) = (width * height, width.div_ceil(across) * height.div_ceil(down));
        let frame = |planes: &[u16]| {
            Self::from_fn((width, height), |x, y| {
                let (full, shared) = (y * width + x, luma + y / down * width.div_ceil(across) + x / across);
                let places = [full, shared, shared + chroma, luma + 2 * chroma + full];
                places[..channels].iter().map(|&place| planes[place]).collect::<Vec<_>>()
            })
        };
        samples.chunks(luma * (channels - 2) + 2 * chroma).map(frame).collect()
    }

    pub fn size(&self) -> (usize, usize) {
        (self.width, self.height)
    }

    /// The channels of one pixel.
    #[track_caller]
    pub fn at(&self, x: usize, y: usize) -> &[u16] {
        assert!(x < self.width && y < self.height, "{x},{y} is outside {self:?}");
        &self.samples[(y * self.width + x) * self.channels..][..self.channels]
    }

    pub fn crop(&self, (left, top): (usize, usize), size: (usize, usize)) -> Self {
        Self::from_fn(size, |x, y| self.at(left + x, top + y))
    }

    /// The samples as packed 8-bit raw video.
    pub fn bytes(&self) -> Vec<u8> {
        self.samples.iter().map(|&sample| u8::try_from(sample).unwrap()).collect()
    }

    /// Asserts that `picture` lies in this frame to the bit, with its corner at `left`, `top`.
    #[track_caller]
    pub fn assert_holds(&self, picture: &Self, (left, top): (usize, usize)) {
        for y in 0..picture.height {
            for x in 0..picture.width {
                assert_eq!(
                    self.at(left + x, top + y),
                    picture.at(x, y),
                    "pixel {x},{y} of the picture at {left},{top}"
                );
            }
        }
    }

    /// The peak signal-to-noise ratio in decibels between two 8-bit pictures.
    #[track_caller]
    pub fn psnr(&self, other: &Self) -> f64 {
        assert_eq!((self.size(), self.channels), (other.size(), other.channels));
        let squares = self.samples.iter().zip(&other.samples).map(|(&a, &b)| f64::from(a.abs_diff(b)).powi(2));
        10.0 * (255.0 * 255.0 * self.samples.len() as f64 / squares.sum::<f64>()).log10()
    }
}

impl fmt::Debug for Frame {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let checksum = crc32fast::hash(bytemuck::cast_slice(&self.samples));
        write!(f, "a {}x{} frame with checksum {checksum:08x}", self.width, self.height)
    }
}
