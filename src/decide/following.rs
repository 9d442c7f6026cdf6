//! What of the input's encode the output follows, given what the user has chosen: its structure, and its quality.

use super::budget::Budget;
use super::codecs::follow::{Facts, Follower, Knob, Settings};
use super::codecs::{Codec, Recipe};
use super::encoding::Encoding;
use super::options::OutputOptions;
use super::origin::Origin;
use crate::diagnostics::{WarningCode, Warnings};
use crate::ffmpeg::CodecInfo;
use crate::pad::units::Size;
use crate::pixels::Traits;
use crate::source::{BufferModel, Survey};

/// No encoder takes more B-frames in a row.
const MOST_B_FRAMES: usize = 16;
/// What is allowed for in a stream that has B-frames, and has not been seen whole.
const USUAL_B_FRAMES: usize = 8;

/// The encoder options with which a user takes a choice over. `_` stands for `-` too.
const OF_KEY_FRAMES: &str = "g keyint keyint_min min_keyint sc_threshold scenecut no_scenecut intra_refresh open_gop \
    no_open_gop avcintra_class bluray_compat";
const OF_TYPES: &str = "bf bframes b_strategy b_adapt b_pyramid no_b_pyramid rc_lookahead preset tune profile";
const OF_LEVEL: &str = "level level_idc high_tier profile refs ref bluray_compat avcintra_class b bitrate \
    maxrate bufsize vbv_maxrate vbv_bufsize";
/// These are beyond some profile, unless they are 0.
const OF_PROFILE: &str = "bf bframes coder cabac 8x8dct weightp cqm avcintra_class";
const OF_BUFFER: &str = "maxrate minrate bufsize vbv_maxrate vbv_bufsize nal_hrd";

/// What an encoder is told with each frame.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Guide {
    pub orders: Option<Orders>,
    pub steering: Option<Steering>,
    /// The bits a frame and the buffer that the output declares, which an encoder may fail to keep to.
    pub ceiling: Option<(f64, f64)>,
}

/// Which of the input's frame types are passed on. Its key frames are.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Orders {
    /// The most B-frames in a row, or `None` if the other types are for the encoder to choose.
    pub b_frames: Option<usize>,
    pub has_open_gop: bool,
}

/// How quality is changed on the way, so that the output keeps near the input's size.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Steering {
    pub knob: Knob,
    /// These three are as in [`super::codecs::follow::QualityAim`].
    pub start: f64,
    pub shift: f64,
    pub coarsest: f64,
    pub budget: Budget,
    /// The bytes of the input's stream, if they are known.
    pub total: Option<usize>,
}

/// What an encoder gets from the input's encode.
#[derive(Default)]
pub struct Following {
    pub settings: Settings,
    /// These stand in for `--preset`, and for `--crf` or `--bitrate`.
    pub preset: Option<&'static str>,
    pub crf: Option<f64>,
    pub bitrate: Option<u64>,
    pub guide: Guide,
    /// What was chosen, in words.
    pub words: Vec<String>,
}

/// Whether a survey of the input would tell an encoder anything.
pub fn wants_survey(encoding: &Encoding, recipe: Recipe, origin: &Origin<'_>, options: &OutputOptions) -> bool {
    // Another codec gets only the key frames, and those of a codec that predicts nothing would be all frames.
    let has_gops = !origin.video.lossless
        && Codec::find(&origin.codec).recipes.iter().any(|recipe| recipe.follower.is_some())
        && [&origin.codec, &encoding.name]
            .iter()
            .all(|name| !CodecInfo::find(name).is_some_and(CodecInfo::is_intra_only));
    !options.no_follow
        && recipe.follower.is_some()
        && !origin.source.is_image()
        && (encoding.name == origin.codec || has_gops)
}

pub fn choose(
    encoding: &Encoding,
    recipe: Recipe,
    origin: &Origin<'_>,
    options: &OutputOptions,
    warnings: &mut Warnings,
) -> Following {
    let (mut following, unknown) = (Following::default(), Survey::default());
    let Some(follower) = recipe.follower else { return following };
    let survey = origin.video.survey.as_ref().filter(|survey| encoding.wants_survey && survey.frames > 0);
    let is_followed = survey.is_some() && encoding.name == origin.codec;
    let (stream, budget) = (&origin.video.stream, encoding.budget);
    let (stored, input) = (Traits::of(encoding.stored), Traits::of(origin.decoded));
    let is_lossless = encoding.lossless || options.asks_for_finest();
    let leaves_profile = options.names("profile") || options.values(OF_PROFILE).iter().any(|value| *value != "0");
    let keeps_profile = is_followed && !is_lossless && stored == input && !leaves_profile;
    let survey = survey.unwrap_or(&unknown);
    // Frames at uneven times are on a clock that is quicker than they come.
    let rate = stream.average_rate.map_or(encoding.rate.value(), |mean| mean.value().min(encoding.rate.value()));
    let input_rate = survey.bytes as f64 * 8.0 * rate / survey.frames.max(1) as f64;
    let follows_quality = is_followed && !encoding.lossless && !options.is_lossy();
    // Some cameras declare a rate that they do not keep to.
    let is_kept = |model: &BufferModel| {
        survey.bytes as f64 * 8.0 <= 1.05 * (model.rate * survey.frames as f64 / rate + model.size)
    };
    let buffer = survey.buffer.filter(|model| follows_quality && is_kept(model) && !options.names(OF_BUFFER));
    let mut facts = Facts {
        survey,
        is_followed,
        profile: Some(stream.profile).filter(|_| keeps_profile),
        level: Some(stream.level).filter(|_| is_followed),
        size: encoding.size,
        stored,
        is_interlaced: encoding.top_field_first.is_some() && encoding.codec.codes_fields,
        rate,
        b_frames: None,
        has_open_gop: false,
        is_on_grid: budget.is_on_grid(Size::ONE),
        buffer: buffer.map(|model| buffer_model(model, survey, input_rate, budget)),
        bit_rate: options.bitrate.map(|bits| bits as f64),
        budget: input_rate * budget.most,
        largest_frame: survey.largest_packet as f64 * 8.0 * budget.most,
    };
    following.follow_structure(follower, &mut facts, is_lossless, options);
    if let Some(profile) = follower.profile(&facts) {
        following.add(profile.settings, format!("{} profile", profile.name));
    }
    if let Some(level) = follower.level(&facts).filter(|_| !options.names(OF_LEVEL)) {
        if let Some(excess) = &level.excess {
            let text = format!(
                "no level of {} allows {excess}; it is marked level {}, and hardware players may refuse it; --fit can \
                 keep the canvas smaller",
                encoding.name, level.named.name
            );
            warnings.add(WarningCode::LevelExceeded, text);
        }
        if level.excess.is_some() || (is_followed && !encoding.lossless) {
            following.add(level.named.settings, format!("level {}", level.named.name));
        }
    }
    let is_untuned = !options.no_follow && options.preset.is_none() && options.encoder_options.is_empty();
    if let Some((preset, settings)) = follower.hurry(&facts).filter(|_| is_untuned && !encoding.lossless) {
        following.preset = Some(preset);
        following.add(settings, format!("preset {preset}"));
    }
    if follows_quality {
        following.follow_quality(follower, &facts, budget);
    }
    following
}

/// The output's buffer model, for an input that declares `model` and has been seen to have `seen` bits a second.
fn buffer_model(model: BufferModel, survey: &Survey, seen: f64, budget: Budget) -> BufferModel {
    // MPEG-2 can mark a constant rate only if its buffer is small, and a stream fills its buffer before it levels out.
    let is_level = (seen / model.rate - 1.0).abs() < 0.05 && survey.bytes as f64 * 8.0 > 2.0 * model.size;
    let is_constant = model.is_constant || (is_level && model.is_signalled);
    // The same rate would starve a picture that is enlarged.
    let growth = budget.picture.max(1.0);
    BufferModel {
        rate: (model.rate * growth).round(),
        size: (model.size * growth).round().min(f64::from(i32::MAX)),
        is_constant,
        ..model
    }
}

impl Following {
    fn add(&mut self, settings: Settings, words: String) {
        self.settings.extend(settings);
        self.words.push(words);
    }

    fn follow_structure(
        &mut self,
        follower: &dyn Follower,
        facts: &mut Facts<'_>,
        is_lossless: bool,
        options: &OutputOptions,
    ) {
        let survey = facts.survey;
        // A stream in which nothing is marked, or whose only mark is its start, may just not say where its keys are.
        let has_gops = survey.key_frames > 1 || (survey.key_frames == 1 && (facts.is_followed || survey.is_whole));
        if !has_gops || options.names(OF_KEY_FRAMES) {
            return;
        }
        let b_frames = match survey.order {
            Some(order) if survey.is_whole || survey.reordering == 0 => order.b_frames,
            Some(order) => order.b_frames.max(USUAL_B_FRAMES),
            None if survey.reordering == 0 => 0,
            None => USUAL_B_FRAMES,
        };
        let takes_types = facts.is_followed
            && follower.takes_types(options.preset.as_deref(), b_frames)
            && !options.names(OF_TYPES)
            && !(is_lossless && b_frames > 0);
        facts.b_frames = Some(b_frames).filter(|b_frames| takes_types && *b_frames <= MOST_B_FRAMES);
        // Until a second GOP has been seen, it may be open.
        let is_seen = survey.is_whole || survey.key_frames > 1;
        let is_closed = survey.order.is_some_and(|order| is_seen && !order.has_open_gop);
        facts.has_open_gop = facts.b_frames.is_some_and(|b_frames| b_frames > 0) && !is_closed;
        let orders = Orders { b_frames: facts.b_frames, has_open_gop: facts.has_open_gop };
        self.guide.orders = Some(orders).filter(|_| follower.takes_orders());
        let words = match facts.b_frames {
            _ if survey.is_all_intra() && !follower.takes_orders() => "all key frames",
            _ if !follower.takes_orders() => "the input's interval of key frames",
            Some(_) => "the input's key frames and frame types",
            None => "the input's key frames",
        };
        self.add(follower.key_frames(facts), words.into());
    }

    fn follow_quality(&mut self, follower: &dyn Follower, facts: &Facts<'_>, budget: Budget) {
        if let Some((model, settings)) = facts.buffer.and_then(|model| Some((model, follower.buffer(model, facts)?))) {
            let (rate, size) = (model.rate.to_string(), model.size.to_string());
            self.settings.extend([("maxrate", rate.clone()), ("bufsize", size)]);
            self.settings.extend(model.is_constant.then_some(("minrate", rate)));
            self.guide.ceiling = Some((model.rate / facts.rate, model.size));
            let kind = if model.is_constant { "a constant" } else { "at most" };
            self.add(settings, format!("{kind} {:.0} kb/s", model.rate / 1000.0));
            if model.is_constant {
                self.bitrate = Some(model.rate as u64);
                return;
            }
        }
        let Some(quality) = follower.quality(facts) else { return };
        let start = (quality.start * 10.0).round() / 10.0;
        let scale = if quality.knob == Some(Knob::Quantizer) { "quantizer" } else { "CRF" };
        let mut words = match quality.knob {
            Some(Knob::Crf | Knob::Quantizer) => format!("a {scale} that follows the input's quantizers"),
            Some(Knob::Offset(_)) => format!("a {scale} that starts at {start}"),
            None => format!("{scale} {start}"),
        };
        if let Some(knob) = quality.knob {
            let total = facts.survey.is_whole.then_some(facts.survey.bytes);
            let (shift, coarsest) = (quality.shift, quality.coarsest);
            self.guide.steering = Some(Steering { knob, start, shift, coarsest, budget, total });
            words += &format!(" and is steered to {:.2} to {:.2} times its bytes", budget.least, budget.most);
        }
        self.crf = Some(start);
        self.add(quality.settings, words);
    }
}
