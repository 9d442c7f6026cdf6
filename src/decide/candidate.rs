//! Chooses the codec: the one that was asked for, the input's, or the container's that keeps most.

use anyhow::Result;

use super::codecs::{Codec, RAW, Sizes};
use super::containers::Container;
use super::hardware;
use super::images::{Exactness, Facts, ImageRules};
use super::options::OutputOptions;
use super::origin::Origin;
use crate::diagnostics::{WarningCode, Warnings, coded, usage};
use crate::ffmpeg::{CodecInfo, EncoderInfo, StreamKind};
use crate::pad::avutil::PixFmt;
use crate::pixels::Traits;

/// A codec as this FFmpeg can write it to this container.
#[derive(Clone)]
pub struct CodecCandidate {
    pub name: String,
    pub codec: Codec,
    /// The format's own writer, or else FFmpeg's encoders.
    pub image: Option<&'static ImageRules>,
    pub encoders: Vec<EncoderInfo>,
    pub formats: Vec<PixFmt>,
}

/// The encoders behind a name that the user gave, which may be a codec's or an encoder's.
pub fn encoders_named(name: &str) -> Result<Vec<EncoderInfo>> {
    let name = Codec::proper_name(name);
    let named = || EncoderInfo::find(&name).filter(|encoder| encoder.kind() == StreamKind::Video).into_iter().collect();
    let encoders: Vec<_> = Some(encoders_of(&name)).filter(|found| !found.is_empty()).unwrap_or_else(named);
    if encoders.is_empty() {
        let known: Vec<_> = Codec::names().filter(|name| !encoders_of(name).is_empty()).collect();
        return Err(usage!(
            "this FFmpeg has no video encoder called '{}'; give --codec one of {}, or the name of an encoder that it has",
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
        EncoderInfo::all(StreamKind::Video).filter(|encoder| encoder.codec() == codec).take(1).collect()
    } else {
        practical
    }
}

impl CodecCandidate {
    fn new(encoders: Vec<EncoderInfo>, container: &Container, asked: Option<PixFmt>) -> Option<CodecCandidate> {
        let name = encoders.first()?.codec();
        let codec = Codec::find(&name);
        let raw_fits = |format: &PixFmt| container.holds_raw(*format);
        let listed = |encoder: &EncoderInfo| match encoder.api() {
            None => encoder.formats().unwrap_or_else(|| PixFmt::all().filter(raw_fits).collect()),
            Some(_) => {
                let usual = ["yuv420p", "yuv420p10le"].map(PixFmt::known).into_iter();
                let twins = usual.filter(|format| hardware::format_for(*encoder, *format, asked).is_some());
                twins.chain(hardware::formats(*encoder, asked)).collect()
            }
        };
        let mut formats = Vec::new();
        for format in encoders.iter().flat_map(listed) {
            let alpha_works = codec.side_alpha.is_none_or(|only| only == format.name() && container.is_matroska());
            if !format.descriptor().hardware && !formats.contains(&format) && (alpha_works || !Traits::of(format).alpha)
            {
                formats.push(format);
            }
        }
        (!formats.is_empty()).then_some(CodecCandidate { name, codec, image: None, encoders, formats })
    }

    /// The container's own writer, if it has one that takes this job.
    pub fn of_image(facts: Facts<'_>) -> Result<Option<CodecCandidate>> {
        let Some(rules) = facts.container.rules.image.filter(|rules| (rules.serves)(facts)) else { return Ok(None) };
        let name = facts.container.rules.video[0].to_owned();
        if let Some(asked) = &facts.options.codec
            && encoders_named(asked)?.iter().all(|encoder| encoder.codec() != name)
        {
            return Ok(None);
        }
        let codec = Codec { sizes: rules.sizes, image: Some(rules.kind), ..Codec::find(&name) };
        Ok(Some(CodecCandidate {
            name,
            codec,
            image: Some(rules),
            encoders: Vec::new(),
            formats: (rules.formats)(facts),
        }))
    }

    pub fn is_always_lossless(&self) -> bool {
        match self.image {
            Some(rules) => rules.exactness == Exactness::Always,
            None => CodecInfo::find(&self.name).is_some_and(CodecInfo::is_always_lossless),
        }
    }

    pub fn can_be_lossless(&self) -> bool {
        self.is_always_lossless()
            || self.image.is_some_and(|rules| rules.exactness == Exactness::Optional)
            || self.encoders.iter().any(|encoder| self.codec.recipe(&encoder.name()).lossless.is_some())
    }

    /// The codec that the user named.
    pub fn named(name: &str, container: &Container, asked: Option<PixFmt>) -> Result<CodecCandidate> {
        let candidate = CodecCandidate::new(encoders_named(name)?, container, asked);
        candidate.filter(|candidate| container.holds_video(&candidate.name)).ok_or_else(|| {
            let held = Codec::names().filter(|name| !encoders_of(name).is_empty() && container.holds_video(name));
            usage!(
                "{} cannot hold {name}; give --codec one of {}, or use another container",
                container.name,
                held.collect::<Vec<_>>().join(", ")
            )
        })
    }

    /// The input's codec if that will do, or else the first of the container's that keeps what the picture has.
    pub fn by_default(
        origin: &Origin<'_>,
        need: Traits,
        container: &Container,
        options: &OutputOptions,
        warnings: &mut Warnings,
    ) -> Result<CodecCandidate> {
        let candidate = |name: &str| {
            CodecCandidate::new(encoders_of(name), container, None).filter(|_| container.holds_video(name))
        };
        let kin = match Codec::find(&origin.codec).sizes {
            Sizes::Fixed(kin) => Some(kin),
            _ => None,
        };
        let as_asked = |candidate: &CodecCandidate| !options.lossless || candidate.can_be_lossless();
        // Containers have a name for PNG and raw video, but players expect their usual codecs.
        let belongs = match &*origin.codec {
            RAW => container.like_input || container.is_universal(),
            _ => {
                !origin.source.is_image()
                    || container.is_image()
                    || (container.is_universal() && origin.source.is_still())
            }
        };
        if let Some(own) = candidate(&origin.codec).filter(|own| belongs && kin.is_none() && as_asked(own)) {
            return Ok(own);
        }
        // Newer muxers put FFV1 in MP4, where no common player expects it.
        let suits = |name: &String| {
            options.lossless
                || container.video_codecs().contains(name)
                || !CodecInfo::find(name).is_some_and(CodecInfo::is_always_lossless)
        };
        let names = kin.unwrap_or_default().iter().map(|&name| name.to_owned()).filter(suits);
        let names = names.chain(container.video_codecs());
        let exact = options.lossless || (origin.video.lossless && !origin.source.is_image() && !options.is_lossy());
        let shortfall = |candidate: &CodecCandidate| {
            let stored = need.nearest(origin.format, candidate.formats.iter().copied()).map(Traits::of);
            let loss = stored.map(|stored| need.loss(stored)).filter(|_| exact);
            (
                origin.video.see_through && !stored.is_some_and(|stored| stored.alpha),
                exact && !candidate.can_be_lossless(),
                loss,
                exact && !candidate.is_always_lossless(),
            )
        };
        let chosen = names.filter_map(|name| candidate(&name)).min_by_key(shortfall);
        let chosen = chosen.ok_or_else(|| {
            coded!(
                EncodeFailed,
                "this FFmpeg has no encoder for {}; give --codec or use another container",
                container.name
            )
        })?;
        let expected =
            origin.source.is_image() || container.is_image() || [&*origin.codec, &chosen.name].contains(&RAW);
        if !expected && chosen.name != origin.codec {
            let reason = match encoders_of(&origin.codec).is_empty() {
                true => "this FFmpeg has no encoder for it".to_owned(),
                false if kin.is_some() => "it stores only a few fixed sizes".to_owned(),
                false if options.lossless && container.holds_video(&origin.codec) => {
                    format!("{} has no lossless mode", origin.codec)
                }
                false => format!("{} cannot hold it", container.name),
            };
            warnings.add(
                WarningCode::CodecChanged,
                format!("the video's codec changes from {} to {}: {reason}", origin.codec, chosen.name),
            );
        }
        Ok(chosen)
    }
}
