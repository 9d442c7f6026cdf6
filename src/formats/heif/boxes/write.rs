//! Lays items out as a file.

use std::collections::HashMap;

use anyhow::{Context, Result};
use mp4_atom::{
    BufMut, Encode, FourCC, Ftyp, Hdlr, Iinf, Iloc, Ipma, Iref, ItemLocation, ItemLocationExtent, Pitm,
    PropertyAssociation, PropertyAssociations, Reference,
};

use super::{Item, Kind, Meta};

/// The file of `meta`. The first of `brands` is the major one.
pub fn write(brands: &[Kind], meta: &Meta) -> Result<Vec<u8>> {
    let compatible_brands: Vec<_> = brands.iter().map(FourCC::new).collect();
    let ftyp = Ftyp { major_brand: compatible_brands[0], minor_version: 0, compatible_brands };
    let in_mdat = || meta.items.values().filter(|item| !is_inline(item));
    let length = in_mdat().map(|item| item.data.length()).sum::<usize>() + 8;
    let length = u32::try_from(length).ok().context("the pictures take over 4 GB; lower the --quality")?;
    // The boxes hold the place of the data, which follows them.
    let mut file = Vec::new();
    loop {
        let start = file.len();
        file.clear();
        ftyp.encode(&mut file)?;
        write_meta(meta, start, &mut file)?;
        file.extend_from_slice(&[length.to_be_bytes(), *b"mdat"].concat());
        if file.len() == start {
            break;
        }
    }
    in_mdat().for_each(|item| file.extend_from_slice(&item.data.bytes()));
    Ok(file)
}

/// Whether its data goes into the `meta` box, as cameras put a grid's.
fn is_inline(item: &Item) -> bool {
    &item.kind() == b"grid"
}

fn write_meta(meta: &Meta, mut offset: usize, file: &mut Vec<u8>) -> Result<()> {
    let (mut idat, mut item_locations, mut references) = (Vec::new(), Vec::new(), Vec::new());
    for item in meta.items.values() {
        let length = item.data.length();
        let start = if is_inline(item) { idat.len() } else { offset };
        match is_inline(item) {
            true => idat.extend_from_slice(&item.data.bytes()),
            false => offset += length,
        }
        let extent = ItemLocationExtent { item_reference_index: 0, offset: start as u64, length: length as u64 };
        item_locations.push(ItemLocation {
            item_id: item.id(),
            construction_method: is_inline(item).into(),
            data_reference_index: 0,
            base_offset: 0,
            extents: (length > 0).then_some(extent).into_iter().collect(),
        });
        references.extend(item.links.iter().map(|(kind, targets)| Reference {
            reference_type: FourCC::new(kind),
            from_item_id: item.id(),
            to_item_ids: targets.clone(),
        }));
    }
    let (ipco, ipma) = properties(meta)?;
    Ok(file.encode_atom(b"meta", |file| {
        0u32.encode(file)?;
        Hdlr { handler: FourCC::new(b"pict"), name: String::new() }.encode(file)?;
        Pitm { item_id: meta.primary }.encode(file)?;
        Iloc { item_locations }.encode(file)?;
        Iinf { item_infos: meta.items.values().map(|item| item.info.clone()).collect() }.encode(file)?;
        if !references.is_empty() {
            Iref { references }.encode(file)?;
        }
        file.encode_atom(b"iprp", |file| plain(b"ipco", &ipco, file).and_then(|()| ipma.encode(file)))?;
        if !idat.is_empty() {
            plain(b"idat", &idat, file)?;
        }
        if meta.groups.is_empty() {
            return Ok(());
        }
        file.encode_atom(b"grpl", |file| {
            meta.groups.iter().try_for_each(|group| {
                let numbers = [group.id, group.members.len() as u32].into_iter().chain(group.members.iter().copied());
                let numbers: Vec<_> = numbers.flat_map(u32::to_be_bytes).collect();
                plain(&group.kind, &[&group.head[..], &numbers, &group.tail].concat(), file)
            })
        })
    })?)
}

/// The body of `ipco`, which has each property once, and who has which.
fn properties(meta: &Meta) -> Result<(Vec<u8>, Ipma)> {
    let (mut ipco, mut indices, mut item_properties) = (Vec::new(), HashMap::new(), Vec::new());
    let items = meta.items.values().map(|item| (item.id(), &item.properties));
    let owners = items.chain(meta.groups.iter().map(|group| (group.id, &group.properties)));
    for (item_id, properties) in owners.filter(|(_, properties)| !properties.is_empty()) {
        let mut associations = Vec::new();
        for property in properties {
            let next = indices.len() + 1;
            let index = *indices.entry((property.kind, &property.body)).or_insert(next);
            if index == next {
                plain(&property.kind, &property.body, &mut ipco)?;
            }
            associations.push(PropertyAssociation { essential: property.essential, property_index: index.try_into()? });
        }
        item_properties.push(PropertyAssociations { item_id, associations });
    }
    item_properties.sort_by_key(|entry| entry.item_id);
    Ok((ipco, Ipma { item_properties }))
}

fn plain(kind: &Kind, body: &[u8], file: &mut Vec<u8>) -> mp4_atom::Result<()> {
    file.encode_atom(kind, |file| {
        file.extend_from_slice(body);
        Ok(())
    })
}
