//! How a video stream is stored: in which pixel format, with which tags, and on which grids.

use std::sync::Arc;

use anyhow::Result;

use super::offer::CodecCandidate;
use super::origin::Origin;
use crate::error::{Warnings, usage};
use crate::ffmpeg::{EncoderInfo, Palette};
use crate::media::OutputOptions;
use crate::media::codecs::{Codec, HURRIED_PRESETS, PRESETS, RAW, Sizes};
use crate::media::containers::{Container, Timing};
use crate::media::pixels::{Traits, readable, stored_tags};
use crate::pad::avutil::PixFmt;
use crate::pad::color::{ColorTags, Matrix, Rgba, UNSPECIFIED};
use crate::pad::layout::{Layout, Model};
use crate::pad::units::Size;

/// What padding brings to the picture.
#[derive(Clone, Copy, Default)]
pub struct Border {
    /// The colour, if it shows.
    pub color: Option<Rgba>,
    /// Whether there are colours besides that one and the picture's own.
    pub new_colors: bool,
    pub background: bool,
}

/// How one video stream is stored.
#[derive(Clone)]
pub struct Target {
    offer: CodecCandidate,
    /// The format of the canvas, and the one that goes to the encoder.
    pub work: PixFmt,
    pub stored: PixFmt,
    pub lossless: bool,
    /// The input's palette, with the border's colour in it if it had a spare entry.
    pub palette: Option<Arc<Palette>>,
    /// The range, if the codec dictates that and BT.601.
    fixed_range: Option<bool>,
    /// Whether full-range input becomes limited-range YUV.
    narrows: bool,
    premultiplied: bool,
}

impl Target {
    pub fn choose(
        origin: &Origin,
        border: Border,
        container: &Container,
        options: &OutputOptions,
        warnings: &mut Warnings,
    ) -> Result<Target> {
        let clear_color = border.color.is_some_and(|color| !color.is_opaque());
        let mut need = Traits::of(origin.format);
        // GIF and palettes always come with an alpha channel, used or not.
        let idle_alpha = origin.palette.is_some() || (origin.is_image && !container.is_image() && !container.is_null());
        need.alpha = clear_color || origin.see_through || (need.alpha && !idle_alpha);
        let offer = match options.codec.as_ref().filter(|_| !container.is_null()) {
            Some(name) => CodecCandidate::named(name, container, options)?,
            None => CodecCandidate::by_default(origin, need, container, options, warnings)?,
        };
        if options.lossless && !offer.can_be_lossless() {
            return Err(usage!(
                "{} has no lossless mode; leave out --lossless, or use ffv1 in MKV, h264, hevc, vp9, png or webp",
                offer.name
            ));
        }
        let for_players = offer.codec.for_players && offer.name != origin.codec;
        let stays_lossless =
            origin.lossless && !options.is_lossy() && !(origin.is_image && for_players) && offer.can_be_lossless();
        let lossless = options.lossless || stays_lossless;

        let palette = origin.palette_with(border).filter(|_| !need.alpha || offer.codec.palette_alpha);
        let black_or_white = |color: Rgba| matches!(color.to_bytes(), [0, 0, 0, 255] | [255, 255, 255, 255]);
        let one_bit = Some(origin.decoded).filter(|format| {
            Traits::of(*format).depths.1 == 1
                && offer.formats.contains(format)
                && !border.new_colors
                && border.color.is_none_or(black_or_white)
        });
        let stored = match options.pix_fmt.or(one_bit) {
            Some(format) => asked_format(format, &offer, container)?,
            None if palette.is_some() && offer.formats.contains(&PixFmt::known("pal8")) => PixFmt::known("pal8"),
            None => {
                let plain = for_players && !lossless && (need.model != Model::Yuv || origin.is_image);
                default_format(origin, need, &offer, container, plain, lossless, warnings)
            }
        };
        let holds = Traits::of(stored);
        if clear_color && !holds.alpha {
            let way_out = match offer.formats.iter().any(|format| Traits::of(*format).alpha) {
                true => "give --pix-fmt one that has",
                false => "PNG, WebM, and ProRes in MOV have one",
            };
            warnings.add(format!(
                "the colour's alpha is ignored: {} in {stored} has no alpha channel; {way_out}",
                offer.name
            ));
        }
        if holds.model == Model::Grey && (border.background || border.color.is_some_and(|color| !color.is_grey())) {
            warnings.add("the picture is grey, so the border has only its colour's luma; --pix-fmt rgb24 or yuv420p gives it colour");
        }
        if origin.decoded.descriptor().bayer {
            warnings.add(format!(
                "the Bayer mosaic, {}, is interpolated to {}, which cannot be undone",
                origin.decoded, origin.format
            ));
        }
        // A background shows through the picture's alpha before that is dropped.
        let work =
            if border.background && origin.see_through && !holds.alpha { origin.format } else { readable(stored) };
        let fixed_range = offer.codec.fixed_range.filter(|_| container.is_image() || offer.name != origin.codec);
        // Asking for `yuv420p` in place of `yuvj420p` is asking for its range.
        let asks_limited = options.pix_fmt.is_some() && origin.decoded.implies_full_range() && holds.depths.1 == 8;
        let unstated = !offer.codec.states_range && !offer.is_always_lossless() && offer.name != origin.codec;
        let narrows = asks_limited || (!lossless && (need.model == Model::Grey || unstated));
        let premultiplied = offer.codec.premultiplied || (origin.premultiplied && offer.name == origin.codec);
        Ok(Target { offer, work, stored, lossless, palette, fixed_range, narrows, premultiplied })
    }

    pub fn codec(&self) -> (&str, Codec) {
        (&self.offer.name, self.offer.codec)
    }

    /// Whether the format and the profile alone decide how many bits a frame takes.
    pub fn has_no_rate_control(&self) -> bool {
        self.offer.is_always_lossless() || self.offer.codec.has_profiles
    }

    pub fn is_raw(&self) -> bool {
        self.offer.name == RAW
    }

    /// Whether the encoder is one that searches, at a preset that lets it, and so takes nearly all the time.
    pub fn is_slow(&self, options: &OutputOptions) -> bool {
        let Some((_, numbers)) = self.offer.codec.recipes.iter().find_map(|recipe| recipe.speed) else { return false };
        let preset = options.preset.as_deref().unwrap_or_default();
        let (named, number) = (PRESETS.iter().position(|name| *name == preset), preset.parse::<u8>().ok());
        let hurried = match numbers {
            Some(numbers) => named.map(|index| numbers[index]).or(number) >= Some(numbers[HURRIED_PRESETS - 1]),
            None => named.or(number.map(usize::from)).is_some_and(|index| index < HURRIED_PRESETS),
        };
        !hurried
    }

    /// The grid of the stored chroma, in each field.
    pub fn offset_grid(&self, interlaced: bool) -> Size {
        let grid = [self.work, readable(self.stored)]
            .into_iter()
            .filter_map(Layout::of)
            .fold(Size::ONE, |grid, layout| grid.max(layout.grid()));
        Size::new(grid.width, grid.height * if interlaced { 2 } else { 1 })
    }

    /// What the codec wants the canvas's sides to be multiples of.
    pub fn size_grid(&self, interlaced: bool) -> Size {
        let only_even = self
            .offer
            .encoders
            .iter()
            .all(|encoder| self.offer.codec.recipe(&encoder.name()).least_even_side.is_some());
        match self.offer.codec.sizes {
            Sizes::Any if only_even && !self.offer.encoders.is_empty() => Size::new(2, 2),
            Sizes::Any => Size::ONE,
            Sizes::MultiplesOf(grid) => grid,
            Sizes::Chroma | Sizes::Fixed(_) => self.offset_grid(interlaced),
        }
    }

    /// The tags of a canvas of `size` in `format`, made from a picture with `tags` in format `from`.
    pub fn tags(&self, tags: ColorTags, from: PixFmt, format: PixFmt, size: Size) -> ColorTags {
        let mut tags =
            ColorTags { premultiplied: self.premultiplied, ..stored_tags(tags, from, readable(format), size) };
        match (Traits::of(format).model, self.fixed_range) {
            (Model::Yuv, Some(full)) => (tags.matrix, tags.full_range) = (Matrix::BT470, Some(full)),
            (Model::Yuv, None) if self.narrows && !format.implies_full_range() => tags.full_range = Some(false),
            (Model::Grey, Some(_)) => (tags.matrix, tags.full_range) = (Matrix(UNSPECIFIED), Some(true)),
            _ => {}
        }
        tags
    }

    /// The best encoder for this canvas, or `None` if we encode it ourselves.
    pub fn encoder(&self, size: Size, timing: Timing, hdr10_plus: bool) -> Option<EncoderInfo> {
        let shortfall = |encoder: &EncoderInfo| {
            let recipe = self.offer.codec.recipe(&encoder.name());
            (
                encoder.formats().is_some_and(|formats| !formats.contains(&self.stored)),
                self.lossless && recipe.lossless.is_none(),
                recipe
                    .least_even_side
                    .is_some_and(|side| size.width.min(size.height) < side || !size.is_multiple_of(Size::new(2, 2))),
                hdr10_plus && !recipe.writes_hdr10_plus,
                recipe.animates != (timing == Timing::Animation),
            )
        };
        self.offer.encoders.iter().copied().min_by_key(shortfall)
    }
}

fn asked_format(format: PixFmt, offer: &CodecCandidate, container: &Container) -> Result<PixFmt> {
    let twin = offer
        .formats
        .iter()
        .find(|known| known.without_implied_range() == format && offer.codec.fixed_range == Some(true));
    offer.formats.iter().find(|known| **known == format).or(twin).copied().ok_or_else(|| {
        let names: Vec<_> = offer.formats.iter().map(|format| format.name()).collect();
        usage!("{} in {} cannot store {format}; give --pix-fmt one of {}", offer.name, container.name, names.join(", "))
    })
}

/// The format that loses least, or if `plain`, the 4:2:0 that every player takes.
fn default_format(
    origin: &Origin,
    need: Traits,
    offer: &CodecCandidate,
    container: &Container,
    plain: bool,
    lossless: bool,
    warnings: &mut Warnings,
) -> PixFmt {
    let common = PixFmt::known(if origin.is_hdr { "yuv420p10le" } else { "yuv420p" });
    let (aim, like) = match plain {
        true => (Traits { alpha: need.alpha, ..Traits::of(common) }, common),
        // A profile allows one chroma format, even for a picture that is turned.
        false if offer.codec.has_profiles && offer.name == origin.codec => {
            (Traits { chroma: Traits::of(origin.decoded).chroma, ..need }, origin.format)
        }
        false => (need, origin.format),
    };
    // Where a codec's YUV is its lossy mode, its RGB is the other.
    let suits = |format: &PixFmt| {
        offer.codec.fixed_range.is_none()
            || !offer.can_be_lossless()
            || (Traits::of(*format).model == Model::Rgb) == lossless
    };
    let shunned = |format: &PixFmt| {
        offer.codec.shuns_yuv
            && container.is_image()
            && offer.name != origin.codec
            && Traits::of(*format).model == Model::Yuv
    };
    let stored = aim
        .nearest(like, offer.formats.iter().copied().filter(|format| suits(format) && !shunned(format)))
        .unwrap_or(offer.formats[0]);
    // Whoever turns RGB into a lossy codec's YUV expects its chroma to be coarser.
    let usual = !lossless && (need.model != Model::Yuv || origin.is_image && offer.name != origin.codec);
    let judged = if usual { Traits { chroma: Traits::of(stored).chroma, ..need } } else { need };
    if let Some(lost) = judged
        .loss(Traits::of(stored))
        .words(lossless && !origin.is_image && offer.codec.fixed_range.is_none() && !offer.codec.loads_in_passes)
    {
        warnings.add(format!(
            "the pixel format changes from {} to {stored} for {}, which loses {lost}; see --pix-fmt and --codec",
            origin.format, offer.name
        ));
    }
    stored
}
