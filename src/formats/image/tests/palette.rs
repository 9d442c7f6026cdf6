use super::{bgra, color};
use crate::ffmpeg::{Palette, Picture};
use crate::pad::units::Size;
use crate::pixels::palette::{index_colors, quantize};

fn indexed(colors: &[u32], preferred: Option<&Palette>) -> Option<Picture> {
    index_colors(&bgra(Size::new(colors.len(), 1), colors), preferred).unwrap()
}

fn shown(picture: &Picture) -> Vec<u32> {
    let palette = picture.palette.as_ref().unwrap();
    picture.frame.plane(0).rows().flatten().map(|&index| palette[usize::from(index)]).collect()
}

#[test]
fn up_to_256_colours_are_exact_with_any_alpha() {
    let mut colors: Vec<u32> = (0..256).map(|number| color(number) & 0xff_ffff | (number as u32) << 24).collect();
    assert_eq!(shown(&indexed(&colors, None).unwrap()), colors);
    colors.push(color(300));
    assert!(indexed(&colors, None).is_none());
}

#[test]
fn a_new_colour_takes_the_first_spare_entry() {
    let old: Palette = std::array::from_fn(|index| color(if index < 10 { index } else { 0 }));
    let picture = indexed(&[color(7), color(999), color(0), color(3)], Some(&old)).unwrap();
    assert_eq!(picture.frame.plane(0).row(0), [7, 10, 0, 3]);
    assert_eq!(picture.palette.unwrap()[..10], old[..10]);
}

#[test]
fn a_full_palette_gives_up_an_unused_entry() {
    let old: Palette = std::array::from_fn(color);
    let mut colors = old;
    colors[40] = color(999);
    let picture = indexed(&colors, Some(&old)).unwrap();
    assert!(picture.frame.plane(0).row(0).iter().copied().eq(0..=255));
    assert_eq!(shown(&picture), colors);
}

#[test]
fn quantising_keeps_the_border_and_transparency() {
    let wanted = |index: u32| match (index % 64, index / 64) {
        (0, _) => 0xff12_3457,
        (1, _) => 0,
        (x, y) => 0xff00_0080 | (x * 4) << 16 | (y * 4) << 8,
    };
    let wanted: Vec<u32> = (0..64 * 64).map(wanted).collect();
    let got = shown(&quantize(&bgra(Size::new(64, 64), &wanted)).unwrap());
    for (index, (got, wanted)) in got.iter().zip(&wanted).enumerate() {
        let errors = got.to_le_bytes().into_iter().zip(wanted.to_le_bytes()).map(|(a, b)| a.abs_diff(b));
        let limit = if index % 64 < 2 { 0 } else { 24 };
        assert!(errors.max().unwrap() <= limit && got >> 24 == wanted >> 24, "{got:08x} for {wanted:08x}");
    }
}
