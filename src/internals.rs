//! Ways into the library for the fuzz targets. Not a stable API.

use std::path::Path;

use crate::batch::{list, naming::Template};
use crate::blocks::Placement;
use crate::decide::Codec;
use crate::diagnostics::Warnings;
use crate::ffmpeg::{Stream, StreamKind};
use crate::inventory::{Fate, Inventory, Padding, Track, avi, matroska, mp4, transport};
use crate::io::Input;
use crate::os::os_str;
use crate::pad::color::Rgba;
use crate::pad::expr::Expr;
use crate::pad::geometry::{Geometry, Subject};
use crate::pad::request::{PadSpec, Request};
use crate::pad::units::{Ratio, Rect, Size};

/// Whatever is accepted must put the whole picture on the canvas.
fn place(request: &Request) {
    let (size, grid) = (Size::new(321, 240), Size::new(2, 2));
    let subject = Subject {
        size,
        depth: 1,
        sar: Ratio { num: 8, den: 9 },
        subsampling: grid,
        offset_grid: grid,
        size_grid: grid,
        grid_reason: "",
    };
    if let Ok(Geometry { canvas, picture, .. }) = Geometry::resolve(request, &subject, &mut Warnings::default()) {
        assert_eq!(picture.size, size);
        assert!(Size::new(picture.x + size.width, picture.y + size.height).fits_in(canvas));
    }
}

/// Uses `text` as a size, an offset, a margin and an aspect.
pub fn fuzz_expression(text: &str) {
    let expr = text.parse::<Expr>().ok();
    place(&Request { width: expr.clone(), y: expr, ..Request::default() });
    place(&Request { margin: text.parse().ok(), ..Request::default() });
    place(&Request { aspect: text.parse().ok(), ..Request::default() });
}

/// Uses `text` as `--pad`.
pub fn fuzz_pad(text: &str) {
    if let Ok(spec) = text.parse::<PadSpec>() {
        let mut request = Request::default();
        spec.apply(&mut request).expect("nothing to contradict");
        place(&request);
    }
}

/// Uses `text` as `--color`.
pub fn fuzz_color(text: &str) {
    if let Ok(color) = text.parse::<Rgba>() {
        let hexadecimal = format!("#{:08x}", u32::from_be_bytes(color.to_bytes()));
        assert_eq!(hexadecimal.parse::<Rgba>().ok(), Some(color));
    }
}

/// Uses `bytes` as an output template. An input's folder must not make a relative one absolute.
pub fn fuzz_template(bytes: &[u8]) {
    let text = Path::new(os_str(bytes));
    if let Ok(Some(template)) = Template::parse(text, false) {
        for folder in ["", "/a/../b"] {
            assert_eq!(template.fill(Path::new(folder), Path::new("c.png"), None).is_absolute(), text.is_absolute());
        }
    }
}

/// Uses `bytes` as an `--input-list`.
pub fn fuzz_input_list(bytes: &[u8]) {
    for path in list::parse(bytes, |_| false).unwrap_or_default() {
        let name = path.as_os_str().as_encoded_bytes();
        assert!(!name.is_empty() && !name.iter().any(|byte| b"\0\r\n".contains(byte)));
    }
}

/// Uses `bytes` as a DDS file.
pub fn fuzz_texture(bytes: &[u8]) {
    if let Ok((header, levels)) = crate::texture::parse(bytes) {
        assert_eq!(levels.first().map(|level| level.size), Some(header.size));
    }
}

/// Uses `bytes` as a size, a place and a border, and then as a packet of `codec`.
pub fn fuzz_blocks(codec: &str, bytes: &[u8]) {
    let blocks = Codec::find(codec).blocks.expect("a codec with blocks");
    let Some((head, packet)) = bytes.split_first_chunk::<5>() else { return };
    let ([width, height, x, y, after], Ok(grid)) = (head.map(usize::from), (blocks.grid)(packet)) else { return };
    let picture =
        Rect { x: x % 16 * grid.width, y: y % 16 * grid.height, size: Size::new(width.max(1), height.max(1)) };
    let canvas =
        Size::new(picture.x + picture.size.width + after % 16 * 4, picture.y + picture.size.height + after / 16 * 4);
    let placement = Placement { canvas, picture, color: [40.0, 90.0, 200.0, 255.0], depth: 8 };
    if let Ok(padded) = (blocks.open)(packet, &placement).and_then(|padder| padder.pad(packet)) {
        assert!((blocks.grid)(&padded).is_ok(), "what is written must parse");
    }
}

/// Uses `bytes` as an MP4, a Matroska file or an AVI, and grafts its items onto the header of an output with one track.
pub fn fuzz_container(bytes: &[u8]) {
    const MP4: &[u8] = include_bytes!("../samples/landscape.mp4");
    const MATROSKA: &[u8] = b"\x18\x53\x80\x67\xff\x15\x49\xa9\x66\x80\x16\x54\xae\x6b\x84\xae\x82\xe0\x80";
    let mut input = Input::spool(bytes).expect("a temporary file");
    let (inventory, _) = Inventory::read(&mut input, bytes).expect("no I/O error");
    let canvas = Size::new(64, 48);
    let mut streams = [Stream::new(0, StreamKind::Video, "h264", canvas).expect("a known codec")];
    streams[0].id = 1;
    let source = inventory.track(&streams[0], &streams);
    let crop = source.and_then(|track| inventory.display(track, canvas).crop);
    assert!(crop.is_none_or(|crop| Size::new(crop.x + crop.size.width, crop.y + crop.size.height).fits_in(canvas)));
    let padding = Padding {
        is_graded: false,
        canvas,
        is_moved: true,
        is_turned: false,
        keeps_codec: true,
        keeps_colors: true,
        keeps_format: true,
    };
    for fate in [Fate::Copied, Fate::Disguised, Fate::Padded(padding)] {
        let tracks = vec![Track { id: 1, source, fate, is_off: false }];
        assert!(inventory.losses(&tracks, fate == Fate::Copied).iter().all(|name| !name.is_empty()));
        let mended = match inventory.clone() {
            Inventory::Mp4(movie) => mp4::mend_fragmented(
                &mp4::Graft { movie, tracks, is_quicktime: true, has_chapters: true, is_preview: false },
                MP4,
            ),
            Inventory::Matroska(segment) => {
                matroska::Graft { segment, tracks, end: Some(1 << 20), is_stale: str::is_empty }.mend(MATROSKA, true)
            }
            Inventory::Avi(riff) => {
                let graft = avi::Graft { riff, tracks };
                let room = [&b"JUNK"[..], &(graft.room() as u32).to_le_bytes(), &vec![0; graft.room()]].concat();
                graft.mend(&[b"RIFF\0\0\0\0AVI LIST\x04\0\0\0hdrl", &room[..], b"LIST\0\0\0\0movi"].concat())
            }
            // Its own tables stand for the muxer's.
            Inventory::Transport(multiplex) => {
                Some(transport::Graft { multiplex, tracks, is_stamped: false, has_names: true, aac: Vec::new() }
                    .filter()(bytes))
            }
            Inventory::None => return,
        };
        assert!(mended.is_some());
    }
}
