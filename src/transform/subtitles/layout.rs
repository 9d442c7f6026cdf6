//! Where a script's lines go: dialogue into the bottom bar if that holds it, and all else onto the picture.
//!
//! libass sizes letters by the frame that it draws on, so each part is drawn on a window of the picture's size.

use std::fmt::Write;

use crate::pad::units::{Rect, Size};
use crate::source::{Event, Script};

/// What libass takes a script's frame to be if it does not say.
const USUAL_FRAME: [f64; 2] = [384.0, 288.0];
const FRAME_KEYS: [&str; 2] = ["PlayResX:", "PlayResY:"];
const EVENTS: &str = "[Events]\nFormat: Layer, Start, End, Style, Name, MarginL, MarginR, MarginV, Effect, Text\n";
/// With any of these, a line has a place of its own.
const PLACING: [&str; 6] = ["\\pos(", "\\move(", "\\org(", "\\clip(", "\\iclip(", "\\p1"];

/// Where the picture is.
pub struct Stage {
    pub canvas: Size,
    pub picture: Rect,
    /// The share of the source's width and height that is not cropped.
    pub kept: [f64; 2],
    /// What a window's top must be a multiple of.
    pub rows: usize,
}

/// A window on the canvas, and the script that is drawn in it.
pub struct Layer {
    pub window: Rect,
    pub script: String,
}

struct Style {
    name: String,
    size: f64,
    is_at_bottom: bool,
    margin: f64,
}

fn styles(header: &str) -> Vec<Style> {
    let (mut format, mut styles) = (Vec::new(), Vec::new());
    for line in header.lines() {
        if let Some(names) = line.strip_prefix("Format:") {
            format = names.split(',').map(|name| name.trim().to_ascii_lowercase()).collect();
        } else if let Some(values) = line.strip_prefix("Style:") {
            let values: Vec<_> = values.split(',').map(str::trim).collect();
            let value = |name: &str| values.get(format.iter().position(|known| known == name)?).copied();
            let number = |name| value(name).and_then(|value| value.parse::<f64>().ok()).unwrap_or(0.0);
            let (name, is_at_bottom) = (values[0].to_owned(), (1.0..=3.0).contains(&number("alignment")));
            styles.push(Style { name, size: number("fontsize"), is_at_bottom, margin: number("marginv") });
        }
    }
    styles
}

/// The frame that the script's sizes count in.
fn frame(header: &str) -> [f64; 2] {
    let stated =
        |key| header.lines().find_map(|line| line.strip_prefix(key)?.trim().parse().ok().filter(|it| *it > 0.0));
    match FRAME_KEYS.map(stated) {
        [Some(width), Some(height)] => [width, height],
        [Some(width), None] => [width, width * 0.75],
        [None, Some(height)] => [height / 0.75, height],
        [None, None] => USUAL_FRAME,
    }
}

/// Whether any line names a place on the picture.
pub fn has_places(script: &Script) -> bool {
    script.events.iter().any(|event| PLACING.iter().any(|tag| event.fields.contains(tag)))
}

/// The size of an event's letters, if it is dialogue at the foot of a frame of this `height`.
fn dialogue_size(fields: &[&str], styles: &[Style], height: f64) -> Option<f64> {
    let &[_, style, _, _, _, margin, effect, text] = fields else { return None };
    let style = styles.iter().rfind(|known| known.name == style.trim_start_matches('*')).or(styles.first())?;
    let digits = |rest: &str| rest.split(|c: char| !c.is_ascii_digit()).next()?.parse::<u8>().ok();
    let aligned = text.split("\\a").skip(1).find_map(|rest| digits(rest.strip_prefix('n').unwrap_or(rest)));
    let margin = margin.trim().parse().ok().filter(|margin| *margin != 0.0).unwrap_or(style.margin);
    let is_placed = PLACING.iter().any(|tag| text.contains(tag)) || effect.contains(';') || margin > height / 4.0;
    (aligned.map_or(style.is_at_bottom, |code| code <= 3) && !is_placed).then_some(style.size)
}

/// `recolor` gives the red, green and blue that the filter is to be told for a colour.
pub fn layers(script: &Script, stage: &Stage, recolor: &dyn Fn([u8; 3]) -> [u8; 3]) -> Vec<Layer> {
    let Stage { canvas, picture, kept, rows } = *stage;
    let (styles, whole) = (styles(&script.header), frame(&script.header));
    let frame = [0, 1].map(|axis| (whole[axis] * kept[axis]).round().max(1.0));
    let bar = (canvas.height - picture.rows().end) as f64;
    let (mut above, mut below, mut line) = (String::new(), String::new(), 0.0_f64);
    for Event { start, end, fields } in &script.events {
        let mut fields: Vec<_> = fields.splitn(8, ',').collect();
        let size = dialogue_size(&fields, &styles, whole[1]).map(|size| size * picture.size.height as f64 / frame[1]);
        let size = size.filter(|size| *size <= bar);
        if let Some(size) = size {
            // The window's own foot sets the margin. Zero would stand for the style's.
            (line, fields[5]) = (line.max(size), "1");
        }
        let [start, end] = [start, end].map(|time| {
            let time = (*time).max(0) / 10;
            format!("{}:{:02}:{:02}.{:02}", time / 360_000, time / 6000 % 60, time / 100 % 60, time % 100)
        });
        let rest = recolored(&fields[1..].join(","), recolor).replace('\r', "").replace('\n', "\\N");
        let _ = writeln!(
            if size.is_some() { &mut below } else { &mut above },
            "Dialogue: {},{start},{end},{rest}",
            fields[0]
        );
    }
    // Two lines are centred in the bar, but in a tall one they stay near the picture, with room for a third.
    let foot = ((bar + 2.0 * line) / 2.0).min(3.25 * line).min(bar) as usize;
    let lowered = Rect { y: picture.y + foot - foot % rows, ..picture };
    let header = header(&script.header, frame, recolor);
    let layer = |(window, events): (Rect, String)| Layer { window, script: format!("{header}\n{EVENTS}{events}") };
    [(picture, above), (lowered, below)].into_iter().filter(|(_, events)| !events.is_empty()).map(layer).collect()
}

/// `old` for this `frame`. It no longer names a matrix, as its colours allow for the canvas's.
fn header(old: &str, frame: [f64; 2], recolor: &dyn Fn([u8; 3]) -> [u8; 3]) -> String {
    let is_restated = |line: &&str| FRAME_KEYS.iter().chain(&["YCbCr Matrix:"]).any(|key| line.starts_with(key));
    let restate = |line: &str| if line.starts_with("Style:") { recolored(line, recolor) } else { line.to_owned() };
    let lines: Vec<_> = old.lines().filter(|line| !is_restated(line)).map(restate).collect();
    format!("[Script Info]\n{} {}\n{} {}\n{}", FRAME_KEYS[0], frame[0], FRAME_KEYS[1], frame[1], lines.join("\n"))
}

/// `text` with each colour changed: a field of a style, or the value of a tag such as `\c` or `\3c`.
fn recolored(text: &str, recolor: &dyn Fn([u8; 3]) -> [u8; 3]) -> String {
    let mut pieces = text.split("&H");
    let mut new = pieces.next().unwrap_or_default().to_owned();
    for piece in pieces {
        let (digits, rest) = piece.split_at(piece.find(|c: char| !c.is_ascii_hexdigit()).unwrap_or(piece.len()));
        let is_tag = ["\\c", "\\1c", "\\2c", "\\3c", "\\4c"].iter().any(|tag| new.ends_with(tag));
        match u32::from_str_radix(digits, 16).ok().filter(|_| is_tag || text.starts_with("Style:")) {
            Some(color) => {
                let [red, green, blue, alpha] = color.to_le_bytes();
                let [red, green, blue] = recolor([red, green, blue]);
                let _ = write!(new, "&H{:06X}{rest}", u32::from_le_bytes([red, green, blue, alpha]));
            }
            None => new.extend(["&H", piece]),
        }
    }
    new
}
