//! Uncompressed EXR files, written and read here by hand. OpenEXR's own tools change them from and to the other kinds.

use half::f16;

use crate::support::Dir;

pub const UINT: u32 = 0;
pub const HALF: u32 = 1;
pub const FLOAT: u32 = 2;

/// The corner and the size.
pub type Window = ((i32, i32), (usize, usize));

#[derive(Clone, Debug, PartialEq)]
pub struct Channel {
    pub name: String,
    pub kind: u32,
    pub sampling: usize,
    /// The bits of each sample, row by row.
    pub rows: Vec<Vec<u32>>,
}

#[derive(Clone)]
pub struct Image {
    pub channels: Vec<Channel>,
    pub data: Window,
    pub display: Window,
    pub is_decreasing: bool,
    /// The name, type and value of each further attribute, and when it is read, of all.
    pub attributes: Vec<(String, String, Vec<u8>)>,
}

fn words(numbers: &[i32]) -> Vec<u8> {
    numbers.iter().flat_map(|number| number.to_le_bytes()).collect()
}

fn take_word(bytes: &mut &[u8]) -> i32 {
    i32::from_le_bytes(bytes.split_off(..4).unwrap().try_into().unwrap())
}

fn take_name(bytes: &mut &[u8]) -> Option<String> {
    let name = bytes.split_off(..=bytes.iter().position(|&byte| byte == 0).unwrap()).unwrap();
    (name.len() > 1).then(|| String::from_utf8(name[..name.len() - 1].to_vec()).unwrap())
}

impl Channel {
    fn bytes(&self) -> usize {
        if self.kind == HALF { 2 } else { 4 }
    }

    pub fn at(&self, x: usize, y: usize) -> f64 {
        match (self.kind, self.rows[y / self.sampling][x / self.sampling]) {
            (UINT, bits) => bits.into(),
            (HALF, bits) => f16::from_bits(bits as u16).into(),
            (_, bits) => f32::from_bits(bits).into(),
        }
    }
}

impl Image {
    /// Smooth values with a little noise, and integers of all 32 bits. RY and BY are subsampled.
    pub fn new(size: (usize, usize), channels: &[(&str, u32)]) -> Image {
        let mut random = fastrand::Rng::with_seed(7);
        let channel = |&(name, kind): &(&str, u32)| {
            let (sampling, base) = (if matches!(name, "RY" | "BY") { 2 } else { 1 }, random.f32() / 2.0);
            let mut sample = |x: usize, y: usize| match (kind, base + (x + y) as f32 / 256.0 + random.f32() / 512.0) {
                (UINT, _) => random.u32(..),
                (HALF, value) => f16::from_f32(value).to_bits().into(),
                (_, value) => value.to_bits(),
            };
            let rows = (0..size.1 / sampling).map(|y| (0..size.0 / sampling).map(|x| sample(x, y)).collect()).collect();
            Channel { name: name.to_owned(), kind, sampling, rows }
        };
        let mut channels: Vec<_> = channels.iter().map(channel).collect();
        channels.sort_by(|a, b| a.name.cmp(&b.name));
        Image { channels, data: ((0, 0), size), display: ((0, 0), size), is_decreasing: false, attributes: Vec::new() }
    }

    pub fn with(mut self, name: &str, kind: &str, value: &[u8]) -> Image {
        self.attributes.push((name.to_owned(), kind.to_owned(), value.to_vec()));
        self
    }

    #[track_caller]
    pub fn channel(&self, name: &str) -> &Channel {
        self.channels.iter().find(|channel| channel.name == name).unwrap_or_else(|| panic!("no channel {name}"))
    }

    pub fn bytes(&self) -> Vec<u8> {
        let describe = |c: &Channel| {
            [c.name.as_bytes(), &[0], &words(&[c.kind as i32, 0, c.sampling as i32, c.sampling as i32])].concat()
        };
        let corners = |((x, y), (width, height)): Window| words(&[x, y, x + width as i32 - 1, y + height as i32 - 1]);
        let all = (self.clone())
            .with("channels", "chlist", &self.channels.iter().flat_map(describe).chain([0]).collect::<Vec<_>>())
            .with("compression", "compression", &[0])
            .with("dataWindow", "box2i", &corners(self.data))
            .with("displayWindow", "box2i", &corners(self.display))
            .with("lineOrder", "lineOrder", &[self.is_decreasing.into()])
            .with("pixelAspectRatio", "float", &1f32.to_le_bytes())
            .with("screenWindowCenter", "v2f", &[0; 8])
            .with("screenWindowWidth", "float", &1f32.to_le_bytes());
        let mut file = vec![0x76, 0x2f, 0x31, 1, 2, 4, 0, 0];
        for (name, kind, value) in all.attributes {
            file.extend([name.as_bytes(), &[0], kind.as_bytes(), &[0], &words(&[value.len() as i32]), &value].concat());
        }
        let (table, ((_, top), (_, height))) = (file.len() + 1, self.data);
        file.resize(table + 8 * height, 0);
        for y in (0..height).map(|y| if self.is_decreasing { height - 1 - y } else { y }) {
            let offset = file.len() as u64;
            file[table + 8 * y..][..8].copy_from_slice(&offset.to_le_bytes());
            let mut line = Vec::new();
            for channel in self.channels.iter().filter(|channel| y % channel.sampling == 0) {
                let row = &channel.rows[y / channel.sampling];
                row.iter().for_each(|bits| line.extend(&bits.to_le_bytes()[..channel.bytes()]));
            }
            file.extend([words(&[top + y as i32, line.len() as i32]), line].concat());
        }
        file
    }

    /// From uncompressed scan lines, or from one uncompressed tile.
    pub fn parse(file: &[u8]) -> Image {
        let (mut rest, mut image) = (&file[8..], Image::new((0, 0), &[]));
        while let Some(name) = take_name(&mut rest) {
            let (kind, length) = (take_name(&mut rest).unwrap(), take_word(&mut rest));
            let mut value = rest.split_off(..length as usize).unwrap();
            image = image.with(&name, &kind, value);
            match &name[..] {
                "channels" => {
                    while let Some(name) = take_name(&mut value) {
                        let [kind, _, sampling, _] = [(); 4].map(|()| take_word(&mut value));
                        image.channels.push(Channel {
                            name,
                            kind: kind as u32,
                            sampling: sampling as usize,
                            rows: vec![],
                        });
                    }
                }
                "dataWindow" | "displayWindow" => {
                    let [left, top, right, bottom] = [(); 4].map(|()| take_word(&mut value));
                    let window = ((left, top), ((right - left + 1) as usize, (bottom - top + 1) as usize));
                    *(if name == "dataWindow" { &mut image.data } else { &mut image.display }) = window;
                }
                "compression" => assert_eq!(value, [0]),
                "lineOrder" => image.is_decreasing = value == [1],
                _ => {}
            }
        }
        let (is_tiled, (_, (width, height)), mut block) = (file[5] & 2 != 0, image.data, &file[..0]);
        for y in 0..height {
            if y == 0 || !is_tiled {
                block = &file[take_word(&mut &rest[8 * y..]) as usize + if is_tiled { 20 } else { 8 }..];
            }
            for channel in image.channels.iter_mut().filter(|channel| y % channel.sampling == 0) {
                let line = block.split_off(..width / channel.sampling * channel.bytes()).unwrap();
                let bits = |sample: &[u8]| sample.iter().rfold(0, |bits, &byte| bits << 8 | u32::from(byte));
                channel.rows.push(line.chunks(channel.bytes()).map(bits).collect());
            }
        }
        image
    }

    /// The file `name` as OpenEXR decodes it.
    pub fn read(dir: &Dir, name: &str) -> Image {
        dir.tool("exrmaketiled", &format!("-z none -t 512 512 {name} tile.exr"));
        Image::parse(&dir.read("tile.exr"))
    }

    /// Asserts that it has the channels of `source`, and all their samples `margin` in from its data window's corner.
    #[track_caller]
    pub fn assert_holds(&self, source: &Image, margin: usize) {
        let cropped = |channel: &Channel| {
            let (skip, (width, height)) = (margin / channel.sampling, source.data.1);
            let rows = channel.rows[skip..][..height / channel.sampling].iter();
            Channel {
                rows: rows.map(|row| row[skip..][..width / channel.sampling].to_vec()).collect(),
                ..channel.clone()
            }
        };
        assert_eq!(self.channels.len(), source.channels.len());
        for (new, old) in self.channels.iter().zip(&source.channels) {
            assert!(cropped(new) == *old, "channel {} is not as it was", old.name);
        }
    }
}
