//! Chooses the codec and the pixel format: the input's, or else those that lose least.

use std::sync::Arc;

use anyhow::{Context, Result};

use super::origin::Origin;
use crate::avutil::PixFmt;
use crate::color::{ColorTags, Matrix, Rgba, UNSPECIFIED};
use crate::error::{Warnings, usage};
use crate::layout::{Layout, Model};
use crate::media::codecs::{Codec, Sizes};
use crate::media::containers::{Container, Timing};
use crate::media::ffi::{CodecInfo, EncoderInfo, Kind, Palette};
use crate::media::pixels::{Traits, readable, stored_tags};
use crate::media::{OutputOptions, still};
use crate::units::Size;

/// What padding brings to the picture.
#[derive(Clone, Copy, Default)]
pub struct Border {
    /// The colour, if it shows.
    pub color: Option<Rgba>,
    /// Whether there are colours besides that one and the picture's own.
    pub new_colors: bool,
    pub background: bool,
}

/// A codec as this FFmpeg can write it to this container.
#[derive(Clone)]
struct Offer {
    name: String,
    codec: Codec,
    /// Empty where we encode it ourselves.
    encoders: Vec<EncoderInfo>,
    formats: Vec<PixFmt>,
}

/// How one video stream is stored.
#[derive(Clone)]
pub struct Target {
    offer: Offer,
    /// The format of the canvas, and the one that goes to the encoder.
    pub work: PixFmt,
    pub stored: PixFmt,
    pub lossless: bool,
    /// The input's palette, with the border's colour in it if it had a spare entry.
    pub palette: Option<Arc<Palette>>,
    /// Whether the codec dictates the matrix and range.
    fixed_range: Option<bool>,
}

/// The encoders behind a name that the user gave, which may be a codec's or an encoder's.
pub fn encoders_named(name: &str) -> Result<Vec<EncoderInfo>> {
    let name = Codec::proper_name(name);
    let named = || EncoderInfo::find(&name).filter(|encoder| encoder.kind() == Kind::Video).into_iter().collect();
    let encoders: Vec<_> = Some(encoders_of(&name)).filter(|found| !found.is_empty()).unwrap_or_else(named);
    if encoders.is_empty() {
        let known: Vec<_> = Codec::names().filter(|name| !encoders_of(name).is_empty()).collect();
        return Err(usage!(
            "this FFmpeg has no video encoder called '{}'; give --codec one of {}, or a name from `ffmpeg -encoders`",
            name.escape_debug(),
            known.join(", ")
        ));
    }
    Ok(encoders)
}

fn encoders_of(codec: &str) -> Vec<EncoderInfo> {
    let practical: Vec<_> =
        Codec::find(codec).recipes.iter().filter_map(|recipe| EncoderInfo::find(recipe.name)).collect();
    if practical.is_empty() {
        EncoderInfo::all(Kind::Video).filter(|encoder| encoder.codec() == codec).take(1).collect()
    } else {
        practical
    }
}

impl Offer {
    fn new(mut encoders: Vec<EncoderInfo>, container: &Container, options: &OutputOptions) -> Option<Offer> {
        let name = encoders.first()?.codec();
        let codec = Codec::find(&name);
        let raw_fits = |format: &PixFmt| container.holds_raw(*format);
        let own = match (container.entry.timing, &*name) {
            (Timing::Still, "mjpeg") if options.encoder_options.is_empty() => Some(still::jpeg_formats()),
            (Timing::Animation, "gif") => Some(vec![PixFmt::known("bgra")]),
            _ => None,
        };
        encoders.retain(|_| own.is_none());
        let listed =
            |encoder: &EncoderInfo| encoder.formats().unwrap_or_else(|| PixFmt::all().filter(raw_fits).collect());
        let mut formats = Vec::new();
        for format in own.unwrap_or_else(|| encoders.iter().flat_map(listed).collect()) {
            let alpha_works = codec.side_alpha.is_none_or(|only| only == format.name() && container.is_matroska());
            let hardware = format.descriptor().hardware;
            if !hardware && !formats.contains(&format) && (alpha_works || !Traits::of(format).alpha) {
                formats.push(format);
            }
        }
        (!formats.is_empty()).then_some(Offer { name, codec, encoders, formats })
    }

    fn can_be_lossless(&self) -> bool {
        CodecInfo::find(&self.name).is_some_and(CodecInfo::is_always_lossless)
            || self.encoders.iter().any(|encoder| self.codec.recipe(&encoder.name()).lossless.is_some())
    }

    /// The codec that the user named.
    fn named(name: &str, container: &Container, options: &OutputOptions) -> Result<Offer> {
        let offer = Offer::new(encoders_named(name)?, container, options);
        offer.filter(|offer| container.holds_video(&offer.name)).ok_or_else(|| {
            let held = Codec::names().filter(|name| !encoders_of(name).is_empty() && container.holds_video(name));
            usage!(
                "{} cannot hold {name}; give --codec one of {}, or use another container",
                container.name,
                held.collect::<Vec<_>>().join(", ")
            )
        })
    }

    /// The input's codec if that will do, or else the first of the container's that keeps what the picture has.
    fn by_default(
        origin: &Origin,
        need: Traits,
        container: &Container,
        options: &OutputOptions,
        warnings: &mut Warnings,
    ) -> Result<Offer> {
        let offer =
            |name: &str| Offer::new(encoders_of(name), container, options).filter(|_| container.holds_video(name));
        let kin = match Codec::find(&origin.codec).sizes {
            Sizes::Fixed(kin) => Some(kin),
            _ => None,
        };
        let as_asked = |offer: &Offer| !options.lossless || offer.can_be_lossless();
        // Containers have a name for PNG and raw video, but players expect their usual codecs.
        let belongs = match &*origin.codec {
            "rawvideo" => container.like_input || container.is_universal(),
            _ => !origin.is_image || container.is_image() || (container.is_universal() && origin.is_still),
        };
        if let Some(own) = offer(&origin.codec).filter(|own| belongs && kin.is_none() && as_asked(own)) {
            return Ok(own);
        }
        let names = kin.unwrap_or_default().iter().map(|&name| name.to_owned()).chain(container.video_codecs());
        let exact = options.lossless || (origin.lossless && !origin.is_image && !options.is_lossy());
        let shortfall = |offer: &Offer| {
            let stored = need.nearest(origin.format, offer.formats.iter().copied()).map(Traits::of);
            let loss = stored.map(|stored| need.loss(stored)).filter(|_| exact);
            (origin.see_through && !stored.is_some_and(|stored| stored.alpha), exact && !offer.can_be_lossless(), loss)
        };
        let chosen = names.filter_map(|name| offer(&name)).min_by_key(shortfall);
        let chosen = chosen.with_context(|| {
            format!("this FFmpeg has no encoder for {}; give --codec or use another container", container.name)
        })?;
        let expected =
            origin.is_image || container.is_image() || [&origin.codec, &chosen.name].contains(&&"rawvideo".to_owned());
        if !expected && chosen.name != origin.codec {
            let reason = match encoders_of(&origin.codec).is_empty() {
                true => "this FFmpeg has no encoder for it".to_owned(),
                false if kin.is_some() => "it stores only a few fixed sizes".to_owned(),
                false if options.lossless && container.holds_video(&origin.codec) => {
                    "it has no lossless mode".to_owned()
                }
                false => format!("{} cannot hold it", container.name),
            };
            warnings.add(format!("the video's codec changes from {} to {}: {reason}", origin.codec, chosen.name));
        }
        Ok(chosen)
    }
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
            Some(name) => Offer::named(name, container, options)?,
            None => Offer::by_default(origin, need, container, options, warnings)?,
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
                default_format(origin, need, &offer, plain, lossless, warnings)
            }
        };
        let holds = Traits::of(stored);
        if clear_color && !holds.alpha {
            warnings.add(format!("the colour's alpha is ignored: {} in {stored} has no alpha channel; PNG, WebM, and ProRes in MOV have one", offer.name));
        }
        if holds.model == Model::Grey && (border.background || border.color.is_some_and(|color| !color.is_grey())) {
            warnings.add("the picture is grey, so the border has only its colour's luma; --pix-fmt rgb24 or yuv420p gives it colour");
        }
        if origin.decoded.descriptor().bayer {
            warnings.add(format!("the Bayer mosaic is interpolated to {}, which cannot be undone", origin.format));
        }
        // A background shows through the picture's alpha before that is dropped.
        let work =
            if border.background && origin.see_through && !holds.alpha { origin.format } else { readable(stored) };
        let fixed_range = offer.codec.fixed_range.filter(|_| container.is_image() || offer.name != origin.codec);
        Ok(Target { offer, work, stored, lossless, palette, fixed_range })
    }

    pub fn codec(&self) -> (&str, Codec) {
        (&self.offer.name, self.offer.codec)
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
        let mut tags = stored_tags(tags, from, readable(format), size);
        match (Traits::of(format).model, self.fixed_range) {
            (Model::Yuv, Some(full)) => (tags.matrix, tags.full_range) = (Matrix::BT470, Some(full)),
            (Model::Grey, Some(_)) => (tags.matrix, tags.full_range) = (Matrix(UNSPECIFIED), Some(true)),
            _ => {}
        }
        tags
    }

    /// The best encoder for this canvas, or `None` if we encode it ourselves.
    pub fn encoder(&self, size: Size, timing: Timing) -> Option<EncoderInfo> {
        let shortfall = |encoder: &EncoderInfo| {
            let recipe = self.offer.codec.recipe(&encoder.name());
            (
                encoder.formats().is_some_and(|formats| !formats.contains(&self.stored)),
                self.lossless && recipe.lossless.is_none(),
                recipe
                    .least_even_side
                    .is_some_and(|side| size.width.min(size.height) < side || !size.is_multiple_of(Size::new(2, 2))),
                recipe.animates != (timing == Timing::Animation),
            )
        };
        self.offer.encoders.iter().copied().min_by_key(shortfall)
    }
}

fn asked_format(format: PixFmt, offer: &Offer, container: &Container) -> Result<PixFmt> {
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
    offer: &Offer,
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
    let stored = aim.nearest(like, offer.formats.iter().copied().filter(suits)).unwrap_or(offer.formats[0]);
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
