//! A plain DDS texture, which FFmpeg cannot write.

use super::Dir;

impl Dir {
    /// Writes one uncompressed level from packed `rgba` pixels.
    pub fn write_dds(&self, name: &str, (width, height): (u32, u32), rgba: &[u8]) {
        assert_eq!(rgba.len(), (width * height * 4) as usize);
        let start = [u32::from_le_bytes(*b"DDS "), 124, 0x100f, height, width, width * 4, 0, 1];
        let format = [32, 0x41, 0, 32, 0xff, 0xff00, 0xff_0000, 0xff00_0000];
        let words = [&start[..], &[0; 11], &format, &[0x1000, 0, 0, 0, 0]].concat();
        let header: Vec<u8> = words.into_iter().flat_map(u32::to_le_bytes).collect();
        self.write(name, [&header, rgba].concat());
    }
}
