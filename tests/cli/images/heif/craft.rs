//! Puts together the files that phones write and the tools cannot, and takes outputs apart again.

use mp4_atom::{Any, Decode, DecodeMaybe, Iinf, Iloc, Iref, Meta};

use super::encode;
use crate::support::{Dir, Frame, find};

/// An item, whose number is its place in the list, from 1.
#[derive(Clone, Default)]
pub struct Item {
    kind: &'static str,
    /// What follows its name.
    info: Vec<u8>,
    hidden: bool,
    data: Vec<u8>,
    /// Each with whether it is essential.
    properties: Vec<(Vec<u8>, bool)>,
    links: Vec<(&'static str, Vec<u16>)>,
}

pub fn boxed(kind: &str, body: &[u8]) -> Vec<u8> {
    [&(body.len() as u32 + 8).to_be_bytes(), kind.as_bytes(), body].concat()
}

pub fn words(words: &[i32]) -> Vec<u8> {
    words.iter().flat_map(|word| word.to_be_bytes()).collect()
}

fn shorts(shorts: &[usize]) -> Vec<u8> {
    shorts.iter().flat_map(|&short| (short as u16).to_be_bytes()).collect()
}

/// The body of the first box of `kind`.
pub fn body<'a>(file: &'a [u8], kind: &str) -> Option<&'a [u8]> {
    let at = find(file, kind.as_bytes())?;
    Some(&file[at + 4..at - 4 + u32::from_be_bytes(*file[at - 4..].first_chunk()?) as usize])
}

impl Item {
    pub fn new(kind: &'static str, data: &[u8]) -> Item {
        Item { kind, data: data.to_vec(), ..Item::default() }
    }

    pub fn mime(content_type: &str, data: &str) -> Item {
        Item { info: format!("{content_type}\0").into(), ..Item::new("mime", data.as_bytes()) }.hidden()
    }

    /// An opaque PNG as the tool for `format` codes it. Its sides are even and at least 64.
    pub fn coded(dir: &Dir, png: &str, options: &str, format: &str) -> Item {
        encode(dir, png, options, &format!("coded.{format}"));
        let file = dir.read(&format!("coded.{format}"));
        let (kind, config) = if format == "heic" { ("hvc1", "hvcC") } else { ("av01", "av1C") };
        let copied = [config, "ispe", "pixi", "colr"].into_iter();
        let properties = copied.filter_map(|kind| Some((boxed(kind, body(&file, kind)?), kind == config))).collect();
        Item { properties, ..Item::new(kind, body(&file, "mdat").unwrap()) }
    }

    pub fn grid((columns, rows): (u8, u8), (width, height): (usize, usize), tiles: &[u16]) -> Item {
        let data = [&[0, 0, rows - 1, columns - 1], &shorts(&[width, height])[..]].concat();
        Item::new("grid", &data).sized((width, height)).link("dimg", tiles)
    }

    pub fn sized(self, (width, height): (usize, usize)) -> Item {
        self.with("ispe", &words(&[0, width as i32, height as i32]))
    }

    pub fn hidden(self) -> Item {
        Item { hidden: true, ..self }
    }

    pub fn with(mut self, kind: &str, body: &[u8]) -> Item {
        self.properties.push((boxed(kind, body), false));
        self
    }

    pub fn needing(mut self, kind: &str, body: &[u8]) -> Item {
        self.properties.push((boxed(kind, body), true));
        self
    }

    pub fn link(mut self, kind: &'static str, targets: &[u16]) -> Item {
        self.links.push((kind, targets.to_vec()));
        self
    }

    pub fn auxiliary(self, urn: &str, of: u16) -> Item {
        self.needing("auxC", format!("\0\0\0\0{urn}\0").as_bytes()).link("auxl", &[of])
    }
}

/// A file whose primary item is the first, with `more` boxes in its `meta`.
pub fn file(brand: &str, items: &[Item], more: &[u8]) -> Vec<u8> {
    let full = |kind, version: u8, parts: &[&[u8]]| boxed(kind, &[&[version, 0, 0, 0], &parts.concat()[..]].concat());
    let [mut infos, mut links, mut ipco, mut ipma, mut data] = [const { Vec::<u8>::new() }; 5];
    let (mut places, mut count) = (Vec::new(), 0);
    for (id, item) in (1..).zip(items) {
        let info = [&[2, 0, 0, item.hidden.into()], &shorts(&[id, 0])[..], item.kind.as_bytes(), &[0], &item.info];
        infos.extend(boxed("infe", &info.concat()));
        places.push((id, data.len(), item.data.len()));
        data.extend(&item.data);
        for (kind, targets) in &item.links {
            let numbers = [id, targets.len()].into_iter().chain(targets.iter().map(|&id| id.into()));
            links.extend(boxed(kind, &shorts(&numbers.collect::<Vec<_>>())));
        }
        ipma.extend(shorts(&[id]).into_iter().chain([item.properties.len() as u8]));
        for (property, essential) in &item.properties {
            count += 1;
            ipco.extend(property);
            ipma.push(count | u8::from(*essential) << 7);
        }
    }
    let head = |start: usize| {
        let place = |&(id, offset, length): &(usize, usize, usize)| match length {
            0 => shorts(&[id, 0, 0]),
            _ => [shorts(&[id, 0, 1]), words(&[(start + offset) as i32, length as i32])].concat(),
        };
        let properties = [boxed("ipco", &ipco), full("ipma", 0, &[&words(&[items.len() as i32]), &ipma])];
        let meta = [
            &full("hdlr", 0, &[b"\0\0\0\0pict", &[0; 13]])[..],
            &full("pitm", 0, &[&[0, 1]]),
            &full(
                "iloc",
                0,
                &[&[0x44, 0], &shorts(&[items.len()]), &places.iter().flat_map(place).collect::<Vec<_>>()],
            ),
            &full("iinf", 0, &[&shorts(&[items.len()]), &infos]),
            &full("iref", 0, &[&links]),
            &boxed("iprp", &properties.concat()),
            more,
        ];
        [boxed("ftyp", format!("{brand}\0\0\0\0mif1{brand}").as_bytes()), full("meta", 0, &meta)].concat()
    };
    [head(head(0).len() + 8), boxed("mdat", &data)].concat()
}

/// A file that has been written.
pub struct Parsed {
    pub bytes: Vec<u8>,
    meta: Meta,
}

impl Parsed {
    pub fn read(dir: &Dir, name: &str) -> Parsed {
        let bytes = dir.read(name);
        let mut rest = &bytes[..];
        Any::decode_maybe(&mut rest).unwrap();
        Parsed { meta: Meta::decode(&mut rest).unwrap(), bytes }
    }

    /// The numbers of the items of `kind`.
    pub fn ids(&self, kind: &str) -> Vec<u32> {
        let infos = self.meta.get::<Iinf>().unwrap().item_infos.iter();
        infos.filter(|info| info.item_type.unwrap().to_string() == kind).map(|info| info.item_id).collect()
    }

    pub fn targets(&self, from: u32, kind: &str) -> Vec<u32> {
        let links = self.meta.get::<Iref>().into_iter().flat_map(|iref| &iref.references);
        let own = links.filter(|link| link.from_item_id == from && link.reference_type.to_string() == kind);
        own.flat_map(|link| link.to_item_ids.clone()).collect()
    }

    pub fn data(&self, id: u32) -> &[u8] {
        let place = self.meta.get::<Iloc>().unwrap().item_locations.iter().find(|place| place.item_id == id).unwrap();
        &self.bytes[place.extents[0].offset as usize..][..place.extents[0].length as usize]
    }

    /// An AV1 item, decoded by FFmpeg.
    pub fn picture(&self, dir: &Dir, id: u32, pix_fmt: &str) -> Frame {
        dir.write("item.obu", [&[0x12, 0], self.data(id)].concat());
        dir.decode("-f obu -i item.obu", "", pix_fmt).remove(0)
    }
}
