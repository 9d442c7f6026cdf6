//! What stays of an XMP packet, byte for byte.

use quick_xml::Reader;
use quick_xml::events::Event;

use super::{Strip, is_place};

/// The prefixes of XMP's own structure.
const STRUCTURE: &str = "x rdf xml xmlns";
/// Those of the properties that say how a picture shows: gain maps, other maps, and a panorama's projection.
const FUNCTIONAL: &str =
    "hdrgm HDRGainMap HDRToneMap apdi depthData Container GContainer Item GContainerItem GPano GSpherical";

/// `None` if it cannot be read. Within that, `None` if nothing stays.
pub fn strip(packet: &[u8], strip: Strip) -> Option<Option<Vec<u8>>> {
    let text = str::from_utf8(packet).ok()?;
    let (mut reader, mut cuts, mut has_any) = (Reader::from_str(text), Vec::new(), false);
    let mut goes = |name: &str| {
        let has_prefix = |list: &str| list.split(' ').any(|known| name.split(':').next() == Some(known));
        has_any |= has_prefix(FUNCTIONAL);
        !has_prefix(STRUCTURE) && if strip == Strip::All { !has_prefix(FUNCTIONAL) } else { is_place(name) }
    };
    let place = |part: &str| part.as_ptr().addr() - text.as_ptr().addr();
    loop {
        let start = reader.buffer_position() as usize;
        match reader.read_event().ok()? {
            Event::Eof => break,
            Event::Start(element) if goes(element.name().0) => {
                reader.read_to_end(element.name()).ok()?;
                cuts.push(start..reader.buffer_position() as usize);
            }
            Event::Empty(element) if goes(element.name().0) => cuts.push(start..reader.buffer_position() as usize),
            Event::Start(element) | Event::Empty(element) => {
                for attribute in element.attributes().with_checks(false) {
                    let attribute = attribute.ok()?;
                    if goes(attribute.key.0) {
                        cuts.push(place(attribute.key.0)..place(&attribute.value) + attribute.value.len() + 1);
                    }
                }
            }
            _ => {}
        }
    }
    let (mut kept, mut at) = (Vec::new(), 0);
    for cut in cuts {
        kept.extend_from_slice(packet.get(at..cut.start)?);
        at = cut.end;
    }
    kept.extend_from_slice(packet.get(at..)?);
    Some(Some(kept).filter(|_| has_any || strip == Strip::Location))
}
