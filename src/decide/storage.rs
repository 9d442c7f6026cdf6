//! How a video stream is stored: in which pixel format, with which tags, and on which grids.

use anyhow::Result;

use super::candidate::CodecCandidate;
use super::codecs::{HURRIED_PRESETS, PRESETS, Sizes};
use super::containers::{Container, Timing};
use super::images::Facts;
use super::options::OutputOptions;
use super::origin::Origin;
use super::palette::SharedPalette;
use crate::diagnostics::{WarningCode, Warnings, usage};
use crate::ffmpeg::EncoderInfo;
use crate::pad::avutil::PixFmt;
use crate::pad::color::{ColorTags, Matrix, Rgba, UNSPECIFIED};
use crate::pad::layout::{Layout, Model};
use crate::pad::request::Request;
use crate::pad::units::Size;
use crate::pixels::{ColorMap, Traits, readable, stored_tags};

/// What padding brings to the picture.
#[derive(Clone, Copy, Default)]
pub struct Border {
    /// The colour, if it shows.
    pub color: Option<Rgba>,
    /// The entry of the picture's palette that has it, if that was named.
    pub index: Option<usize>,
    /// Whether there are colours besides that one and the picture's own.
    pub new_colors: bool,
    pub background: bool,
    /// Whether the picture lies off every chroma grid.
    pub full_chroma: bool,
    /// Whether its values are labels.
    pub is_mask: bool,
}

impl Border {
    pub fn of(request: &Request) -> Border {
        Border {
            // Values have no colour until the format is known.
            color: request.color.or(request.paint.is_none().then_some(Rgba::BLACK)).filter(|_| request.uses_color()),
            index: None,
            new_colors: request.makes_colors(),
            background: request.background.is_some(),
            full_chroma: false,
            is_mask: request.mask,
        }
    }

    pub fn has_alpha(self) -> bool {
        self.color.is_some_and(|color| !color.is_opaque())
    }
}

/// How one video stream is stored.
#[derive(Clone)]
pub struct Storage {
    pub candidate: CodecCandidate,
    pub border: Border,
    /// The format of the canvas, and the one that goes to the encoder.
    pub work: PixFmt,
    pub stored: PixFmt,
    pub lossless: bool,
    pub palette: Option<SharedPalette>,
    /// The range, if the codec dictates that and BT.601.
    fixed_range: Option<bool>,
    /// Whether full-range input becomes limited-range YUV.
    narrows: bool,
    premultiplied: bool,
}

impl Storage {
    pub fn choose(
        origin: &Origin<'_>,
        border: Border,
        container: &Container,
        options: &OutputOptions,
        warnings: &mut Warnings,
    ) -> Result<Storage> {
        let clear_color = border.has_alpha();
        let mut need = Traits::of(origin.format);
        // GIF and palettes always come with an alpha channel, used or not.
        let idle_alpha = origin.video.palette.is_some()
            || (origin.source.is_image() && !container.is_image() && !container.is_null());
        need.alpha = clear_color || origin.video.see_through || (need.alpha && !idle_alpha);
        let own = CodecCandidate::of_image(Facts { origin, container, options })?;
        let candidate = match (own, options.codec.as_ref().filter(|_| !container.is_null())) {
            (Some(own), _) => own,
            (None, Some(name)) => CodecCandidate::named(name, container, options.pix_fmt)?,
            (None, None) => CodecCandidate::by_default(origin, need, container, options, warnings)?,
        };
        if options.lossless && !candidate.can_be_lossless() {
            let flag = if border.is_mask { "--mask" } else { "--lossless" };
            return Err(usage!(
                "{} has no lossless mode; leave out {flag}, or use ffv1 in MKV, h264, hevc, vp9, png or webp",
                options.codec.as_ref().unwrap_or(&candidate.name)
            ));
        }
        let for_players = candidate.codec.for_players && candidate.name != origin.codec;
        let stays_lossless = origin.video.lossless
            && !options.is_lossy()
            && !(origin.source.is_image() && for_players)
            && candidate.can_be_lossless();
        let lossless = options.lossless || stays_lossless;
        if origin.video.lossless
            && candidate.name == origin.codec
            && !candidate.can_be_lossless()
            && !options.is_lossy()
        {
            let text = format!(
                "the lossless input becomes lossy: {} has no lossless encoder; PNG and FFV1 have",
                candidate.name
            );
            warnings.add(WarningCode::CodecChanged, text);
        }

        // A format that gave a palette with alpha can hold one.
        let gave_alpha = container.like_input && origin.source.is_still() && origin.video.see_through;
        let palette = origin.video.palette.as_ref().and_then(|used| SharedPalette::of(used, border));
        let palette = palette.filter(|_| !need.alpha || candidate.codec.palette_alpha || gave_alpha);
        let black_or_white = |color: Rgba| matches!(color.to_bytes(), [0, 0, 0, 255] | [255, 255, 255, 255]);
        let one_bit = Some(origin.decoded).filter(|format| {
            Traits::of(*format).depths.1 == 1
                && candidate.formats.contains(format)
                && !border.new_colors
                && border.color.is_none_or(black_or_white)
        });
        let stored = match options.pix_fmt.or(one_bit) {
            Some(format) => asked_format(format, &candidate, container)?,
            None if palette.is_some() && candidate.formats.contains(&PixFmt::known("pal8")) => PixFmt::known("pal8"),
            None => {
                let plain = for_players && !lossless && (need.model != Model::Yuv || origin.source.is_image());
                default_format(origin, (need, border.full_chroma), &candidate, container, plain, lossless, warnings)
            }
        };
        let holds = Traits::of(stored);
        if let Some(shared) = palette.as_ref().filter(|shared| shared.replaces_entry && holds.is_indexed()) {
            warnings.note_replaced_entry(shared.border);
        }
        if clear_color && !holds.alpha {
            let way_out = match candidate.formats.iter().any(|format| Traits::of(*format).alpha) {
                true => "give --pix-fmt one that has",
                false => "PNG, WebM, and ProRes in MOV have one",
            };
            warnings.add(
                WarningCode::BorderAlphaLost,
                format!(
                    "the colour's alpha is ignored: {} in {stored} has no alpha channel; {way_out}",
                    candidate.name
                ),
            );
        }
        if holds.model == Model::Grey && (border.background || border.color.is_some_and(|color| !color.is_grey())) {
            warnings.add(
                WarningCode::BorderHueLost,
                "the picture is grey, so the border has only its colour's luma; --pix-fmt rgb24 or yuv420p gives it \
                 colour",
            );
        }
        if need.is_print() && holds.model != need.model {
            let (model, way) = match need.model {
                Model::Lab => ("Lab", "; TIFF keeps it"),
                _ if ColorMap::from_srgb(Model::Cmyk, origin.source.profile(origin.video)).is_managed() => {
                    ("CMYK", " by its ICC profile; JPEG and TIFF keep it")
                }
                _ => ("CMYK", " as if its inks were ideal, since it has no ICC profile; JPEG and TIFF keep it"),
            };
            warnings.add(WarningCode::ColorModelChanged, format!("the {model} picture is converted to sRGB{way}"));
        }
        if origin.decoded.descriptor().bayer {
            warnings.add(
                WarningCode::BayerInterpolated,
                format!(
                    "the Bayer mosaic, {}, is interpolated to {}, which cannot be undone",
                    origin.decoded, origin.format
                ),
            );
        }
        // A background shows through the picture's alpha before that is dropped.
        let work = if border.background && origin.video.see_through && !holds.alpha {
            origin.format
        } else {
            readable(stored)
        };
        let fixed_range =
            candidate.codec.fixed_range.filter(|_| container.is_image() || candidate.name != origin.codec);
        // Asking for `yuv420p` in place of `yuvj420p` is asking for its range.
        let asks_limited = options.pix_fmt.is_some() && origin.decoded.implies_full_range() && holds.depths.1 == 8;
        let unstated =
            !candidate.codec.states_range && !candidate.is_always_lossless() && candidate.name != origin.codec;
        let narrows = asks_limited || (!lossless && (need.model == Model::Grey || unstated));
        let premultiplied =
            candidate.codec.premultiplied || (origin.video.format.tags.premultiplied && candidate.name == origin.codec);
        Ok(Storage { candidate, border, work, stored, lossless, palette, fixed_range, narrows, premultiplied })
    }

    /// Whether the format and the profile alone decide how many bits a frame takes.
    pub fn has_no_rate_control(&self) -> bool {
        self.candidate.is_always_lossless() || self.candidate.codec.has_profiles
    }

    /// Whether the encoder is one that searches, at a preset that lets it, and so takes nearly all the time.
    pub fn is_slow(&self, options: &OutputOptions) -> bool {
        let Some((_, numbers)) = self.candidate.codec.recipes.iter().find_map(|recipe| recipe.speed) else {
            return false;
        };
        let preset = options.preset.as_deref().unwrap_or_default();
        let (named, number) = (PRESETS.iter().position(|name| *name == preset), preset.parse::<u8>().ok());
        let hurried = match numbers {
            Some(numbers) => {
                let level = |index: usize| numbers[index].parse().ok();
                named.and_then(level).or(number) >= level(HURRIED_PRESETS - 1)
            }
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
            .candidate
            .encoders
            .iter()
            .all(|encoder| self.candidate.codec.recipe(&encoder.name()).least_even_side.is_some());
        match self.candidate.codec.sizes {
            Sizes::Any if only_even && !self.candidate.encoders.is_empty() => Size::new(2, 2),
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
    pub fn encoder(
        &self,
        size: Size,
        tags: ColorTags,
        timing: Timing,
        origin: &Origin<'_>,
        options: &OutputOptions,
    ) -> Option<EncoderInfo> {
        let shortfall = |encoder: &EncoderInfo| {
            let recipe = self.candidate.codec.recipe(&encoder.name());
            (
                encoder.formats().is_some_and(|formats| !formats.contains(&self.stored)),
                self.lossless && recipe.lossless.is_none(),
                !recipe.takes_size(size),
                recipe.shortcut.is_some_and(|suits| {
                    // FFmpeg's quick ProRes encoder crashes on fields of some heights.
                    let has_fields = origin.video.format.top_field_first.is_some();
                    let is_tuned = options.no_follow || !options.encoder_options.is_empty();
                    has_fields || is_tuned || !suits(Traits::of(self.stored), tags)
                }),
                origin.has_hdr10_plus() && !recipe.writes_hdr10_plus,
                recipe.lacks_all_intra && origin.video.survey.as_ref().is_some_and(|survey| survey.is_all_intra()),
                recipe.animates != (timing == Timing::Animation),
            )
        };
        self.candidate.encoders.iter().copied().min_by_key(shortfall)
    }
}

fn asked_format(format: PixFmt, candidate: &CodecCandidate, container: &Container) -> Result<PixFmt> {
    let twin = candidate
        .formats
        .iter()
        .find(|known| known.without_implied_range() == format && candidate.codec.fixed_range == Some(true));
    candidate.formats.iter().find(|known| **known == format).or(twin).copied().ok_or_else(|| {
        let names: Vec<_> = candidate.formats.iter().map(|format| format.name()).collect();
        usage!(
            "{} in {} cannot store {format}; give --pix-fmt one of {}",
            candidate.name,
            container.name,
            names.join(", ")
        )
    })
}

/// The format that loses least, or if `plain`, the 4:2:0 that every player takes.
fn default_format(
    origin: &Origin<'_>,
    (need, full_chroma): (Traits, bool),
    candidate: &CodecCandidate,
    container: &Container,
    plain: bool,
    lossless: bool,
    warnings: &mut Warnings,
) -> PixFmt {
    let is_deep = origin.is_hdr || (origin.source.is_sequence && need.depths.1 > 8);
    let common = PixFmt::known(if is_deep { "yuv420p10le" } else { "yuv420p" });
    let (aim, like) = match plain {
        true => (Traits { alpha: need.alpha, ..Traits::of(common) }, common),
        // A profile allows one chroma format, even for a picture that is turned.
        false if candidate.codec.has_profiles && candidate.name == origin.codec => {
            (Traits { chroma: Traits::of(origin.decoded).chroma, ..need }, origin.format)
        }
        false => (need, origin.format),
    };
    let aim = if full_chroma && !candidate.codec.has_profiles { Traits { chroma: Size::ONE, ..aim } } else { aim };
    // Where a codec's YUV is its lossy mode, its RGB is the other.
    let suits = |format: &PixFmt| {
        candidate.codec.fixed_range.is_none()
            || !candidate.can_be_lossless()
            || (Traits::of(*format).model == Model::Rgb) == lossless
    };
    let shunned = |format: &PixFmt| {
        candidate.codec.shuns_yuv
            && container.is_image()
            && candidate.name != origin.codec
            && Traits::of(*format).model == Model::Yuv
    };
    let stored = aim
        .nearest(like, candidate.formats.iter().copied().filter(|format| suits(format) && !shunned(format)))
        .unwrap_or(candidate.formats[0]);
    // Whoever turns RGB into a lossy codec's YUV expects its chroma to be coarser.
    let usual = !lossless && (need.model != Model::Yuv || origin.source.is_image() && candidate.name != origin.codec);
    let judged = if usual { Traits { chroma: Traits::of(stored).chroma, ..need } } else { need };
    if let Some(lost) = judged.loss(Traits::of(stored)).words(
        lossless
            && !origin.source.is_image()
            && candidate.codec.fixed_range.is_none()
            && !candidate.codec.loads_in_passes,
    ) {
        warnings.add(
            WarningCode::PixelFormatReduced,
            format!(
                "the pixel format changes from {} to {stored} for {}, which loses {lost}; see --pix-fmt and --codec",
                origin.format, candidate.name
            ),
        );
    }
    stored
}
