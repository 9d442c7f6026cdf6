//! libjxl.

mod color;
mod decode;
mod encode;
mod header;
mod runner;
mod survey;

pub use color::ColorEncoding;
pub use decode::Frames;
pub use encode::{Encoder, Settings};
pub use header::{Animation, Color, Depth, ExtraChannel, FrameHeader, Header, Purpose, Tone};
pub use survey::{frame_headers, header, original_jpeg, unpack};

super::bindings!("jxl");

/// How a sample is held in memory. An integer spans its whole range, whatever depth the file has.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Word {
    U8,
    U16,
    F32,
}

impl Word {
    pub fn bytes(self) -> usize {
        1 << self as usize
    }
}

/// Interleaved little-endian samples, with no gap between the rows.
pub struct Raster {
    pub word: Word,
    pub channels: usize,
    pub bytes: Vec<u8>,
}

impl Raster {
    pub fn new(word: Word, channels: usize, pixels: usize) -> Raster {
        Raster { word, channels, bytes: vec![0; pixels * channels * word.bytes()] }
    }

    /// Sample `index`, where 1 is full scale.
    #[inline]
    pub fn get(&self, index: usize) -> f32 {
        match self.word {
            Word::U8 => f32::from(self.bytes[index]) / 255.0,
            Word::U16 => f32::from(u16::from_le_bytes(self.bytes.as_chunks().0[index])) / 65535.0,
            Word::F32 => f32::from_le_bytes(self.bytes.as_chunks().0[index]),
        }
    }

    #[inline]
    pub fn set(&mut self, index: usize, value: f32) {
        match self.word {
            Word::U8 => self.bytes[index] = (value * 255.0 + 0.5) as u8,
            Word::U16 => self.bytes.as_chunks_mut().0[index] = ((value * 65535.0 + 0.5) as u16).to_le_bytes(),
            Word::F32 => self.bytes.as_chunks_mut().0[index] = value.to_le_bytes(),
        }
    }

    pub fn values(&self) -> impl Iterator<Item = f32> {
        (0..self.bytes.len() / self.word.bytes()).map(|index| self.get(index))
    }

    fn format(&self) -> ffi::JxlPixelFormat {
        let data_type = [ffi::JXL_TYPE_UINT8, ffi::JXL_TYPE_UINT16, ffi::JXL_TYPE_FLOAT][self.word as usize];
        ffi::JxlPixelFormat {
            num_channels: self.channels as u32,
            data_type,
            endianness: ffi::JXL_LITTLE_ENDIAN,
            align: 0,
        }
    }
}

/// A frame's samples: grey or RGB, and each extra channel alone, alpha too.
pub struct Pixels {
    pub color: Raster,
    pub extras: Vec<Raster>,
}

/// Debian's libjxl prints a trace of each fault in a file to C's `stderr`, and has no switch for that.
fn mute() {
    crate::os::mute_c_stderr();
}
