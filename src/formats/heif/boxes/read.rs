//! Finds the items of a file. Properties stay as bytes, so that one which is odd or unknown spoils nothing else.

use std::collections::BTreeMap;
use std::ops::Range;
use std::sync::Arc;

use anyhow::{Context, Result, anyhow, bail, ensure};
use mp4_atom::{Atom, Iloc, Ipma, Iref, ItemInfoEntry, ItemLocation, Pitm};

use super::{Data, Group, Item, Kind, Meta, Property, name};
use crate::diagnostics::coded;
use crate::formats::still::ADVICE;
use crate::inventory::mp4::atom::{Child, children};
use crate::metadata::bytes::be;

/// What a file holds.
pub struct Found {
    pub meta: Meta,
    pub length: usize,
    /// The names of what lies outside the items.
    pub others: Vec<String>,
    /// Whether a box that holds items ends too soon.
    pub is_cut: bool,
}

/// `None` for a file that has a movie and no still.
pub fn read(bytes: Vec<u8>) -> Result<Option<Found>> {
    let file = Arc::new(bytes);
    let top: Vec<_> = children(&file).collect();
    let find = |kind: &Kind| top.iter().find(|child| &child.kind == kind);
    let inside = |meta: &Child| (meta.body.start + 4).min(meta.body.end)..meta.body.end;
    let has_primary = |meta: &&Child| children(&file[inside(meta)]).any(|child| &child.kind == b"pitm");
    let Some(meta) = find(b"meta").filter(has_primary) else {
        if find(b"mini").is_some() {
            return Err(coded!(
                Unsupported,
                "HEIF with a minimized header ('mini') cannot be read; save it with a full one"
            ));
        }
        ensure!(find(b"moov").is_some(), "it names no picture; {ADVICE}");
        return Ok(None);
    };
    let mut found = Found { meta: Meta::default(), length: file.len(), others: Vec::new(), is_cut: false };
    found.read_meta(&file, inside(meta)).map_err(|cause| anyhow!("its boxes are malformed: {cause:#}; {ADVICE}"))?;
    for child in &top {
        match &child.kind {
            b"meta" | b"mdat" => found.is_cut |= child.is_cut,
            b"ftyp" | b"etyp" | b"free" | b"skip" | b"wide" => {}
            _ if file[child.body.start - 8..child.body.end].iter().all(|&byte| byte == 0) => {}
            b"moov" => found.others.push("image sequence".into()),
            b"mpvd" => found.others.push("motion photo's clip".into()),
            b"sefd" => found.others.push("Samsung trailer".into()),
            _ if child.is_cut => found.others.push("trailing data".into()),
            kind => found.others.push(format!("{} box", name(kind))),
        }
    }
    if file[top.last().map_or(0, |last| last.body.end)..].iter().any(|&byte| byte != 0) {
        found.others.push("trailing data".into());
    }
    found.is_cut |= found.meta.items.values().any(|item| item.data.is_cut);
    Ok(Some(found))
}

fn parse<T: Atom>(mut body: &[u8]) -> Result<T> {
    T::decode_body(&mut body).with_context(|| name(&T::KIND.into()))
}

impl Found {
    fn read_meta(&mut self, file: &Arc<Vec<u8>>, within: Range<usize>) -> Result<()> {
        let bytes = &file[within.clone()];
        let boxes: Vec<_> = children(bytes).collect();
        ensure!(boxes.iter().all(|child| !child.is_cut), "one ends too soon");
        let all = |kind: &'static Kind| boxes.iter().filter(move |child| &child.kind == kind);
        let bodies = |kind: &'static Kind| all(kind).map(|child| &bytes[child.body.clone()]);
        let Meta { primary, items, groups } = &mut self.meta;

        for body in bodies(b"pitm") {
            *primary = parse::<Pitm>(body)?.item_id;
        }
        for body in bodies(b"iinf") {
            let entries = body.get(if body.first() == Some(&0) { 6 } else { 8 }..).unwrap_or_default();
            for entry in children(entries) {
                let info: ItemInfoEntry = parse(&entries[entry.body])?;
                items.insert(info.item_id, Item { info, ..Item::hidden(0, b"mime") });
            }
        }
        for body in bodies(b"iref") {
            for link in parse::<Iref>(body)?.references {
                if let Some(item) = items.get_mut(&link.from_item_id) {
                    item.links.push((link.reference_type.into(), link.to_item_ids));
                }
            }
        }
        let idat =
            all(b"idat").next().map_or(0..0, |idat| within.start + idat.body.start..within.start + idat.body.end);
        for body in bodies(b"iloc") {
            // Extents that take no bytes could be listed by the million.
            ensure!(body.get(4) != Some(&0) || body.len() < 64, "'iloc' gives no offsets and no lengths");
            for location in parse::<Iloc>(body)?.item_locations {
                if let Some(item) = items.get_mut(&location.item_id) {
                    item.data = locate(file, &idat, &location)?;
                }
            }
        }
        let mut associated = BTreeMap::new();
        for body in bodies(b"iprp") {
            associate(body, &mut associated)?;
        }
        for body in bodies(b"grpl") {
            for child in children(body) {
                let group = group(child.kind, &body[child.body]).context("a group ends too soon")?;
                groups.push(Group { properties: associated.remove(&group.id).unwrap_or_default(), ..group });
            }
        }
        items.values_mut().for_each(|item| item.properties = associated.remove(&item.id()).unwrap_or_default());

        let known = [b"hdlr", b"dinf", b"pitm", b"iinf", b"iref", b"iloc", b"idat", b"iprp", b"grpl", b"free", b"skip"];
        let unknown = boxes.iter().filter(|child| !known.contains(&&child.kind));
        self.others.extend(unknown.map(|child| format!("{} box", name(&child.kind))));
        Ok(())
    }
}

fn locate(file: &Arc<Vec<u8>>, idat: &Range<usize>, location: &ItemLocation) -> Result<Data> {
    let within = match location.construction_method {
        0 => 0..file.len(),
        1 => idat.clone(),
        _ => return Err(coded!(Unsupported, "HEIF items that are made of other items' bytes cannot be read")),
    };
    let mut data = Data { file: file.clone(), ..Data::default() };
    let number = |value: u64| usize::try_from(value).unwrap_or(usize::MAX);
    for extent in &location.extents {
        let start = within.start.saturating_add(number(location.base_offset)).saturating_add(number(extent.offset));
        // A length of 0 is all that there is.
        let end = if extent.length == 0 { within.end } else { start.saturating_add(number(extent.length)) };
        data.is_cut |= start.max(end) > within.end;
        data.extents.push(start.min(within.end)..end.min(within.end));
    }
    ensure!(data.length() <= file.len(), "an item is longer than the file");
    Ok(data)
}

/// Adds the properties that an `iprp` box gives to each item and group.
fn associate(iprp: &[u8], associated: &mut BTreeMap<u32, Vec<Property>>) -> Result<()> {
    let bodies = |kind: Kind| children(iprp).filter(move |child| child.kind == kind).map(|child| &iprp[child.body]);
    let ipco = bodies(*b"ipco").next().unwrap_or_default();
    let listed: Vec<_> = children(ipco).map(|child| Property::new(&child.kind, &ipco[child.body])).collect();
    for body in bodies(*b"ipma") {
        for entry in parse::<Ipma>(body)?.item_properties {
            // Index 0 stands for none.
            for association in entry.associations.iter().filter(|association| association.property_index > 0) {
                let Some(property) = listed.get(usize::from(association.property_index) - 1) else {
                    bail!("an item has a property that is not there");
                };
                let property = Property { essential: association.essential, ..property.clone() };
                associated.entry(entry.item_id).or_default().push(property);
            }
        }
    }
    Ok(())
}

fn group(kind: Kind, body: &[u8]) -> Option<Group> {
    let (members, tail) = body.get(12..)?.split_at_checked(be(body, 8, 4)?.checked_mul(4)?)?;
    Some(Group {
        kind,
        id: be(body, 4, 4)? as u32,
        members: members.as_chunks().0.iter().copied().map(u32::from_be_bytes).collect(),
        head: *body.first_chunk()?,
        tail: tail.to_vec(),
        properties: Vec::new(),
    })
}
