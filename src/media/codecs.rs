//! The one table of video codecs: their encoders, default quality, and what sizes and formats they take.

use crate::pad::units::Size;

/// The codec that is none.
pub const RAW: &str = "rawvideo";

pub type Options = &'static [(&'static str, &'static str)];

/// The sizes that a codec stores.
#[derive(Clone, Copy, PartialEq)]
pub enum Sizes {
    Any,
    /// Whole chroma samples, in each field.
    Chroma,
    MultiplesOf(Size),
    /// A few fixed ones, so a canvas needs another codec. The nearest come first.
    Fixed(&'static [&'static str]),
}

/// What `--crf` sets.
#[derive(Clone, Copy, PartialEq)]
pub enum Quality {
    /// The default, and the largest.
    Crf(f64, f64),
    /// FFmpeg's scale from 1 to 31.
    Quantizer(f64),
    Fixed,
}

/// An encoder, and how we drive it.
#[derive(Clone, Copy)]
pub struct Recipe {
    pub name: &'static str,
    pub quality: Quality,
    pub options: Options,
    /// What is set when the quality, and not a bit rate, is the aim.
    pub constant_quality: Options,
    pub lossless: Option<Options>,
    /// The option behind `--preset`, and its value for each of [`PRESETS`] unless it takes those names itself.
    pub speed: Option<(&'static str, Option<[u8; 10]>)>,
    /// The option that takes the library's own `key=value` list, and its keys for threads, mastering data and light levels.
    pub params: Option<(&'static str, [&'static str; 3])>,
    /// Its sides must be even and at least this.
    pub least_even_side: Option<usize>,
    /// Whether it writes a whole animation, times and all.
    pub animates: bool,
    pub writes_hdr10_plus: bool,
    /// Whether it writes Dolby Vision only under a ceiling on the bit rate.
    pub dolby_needs_ceiling: bool,
}

/// x264's presets, which serve for other encoders too. `medium` is the default.
pub const PRESETS: [&str; 10] =
    ["ultrafast", "superfast", "veryfast", "faster", "fast", "medium", "slow", "slower", "veryslow", "placebo"];

/// How many of the presets are so quick that starting OpenCL is a fair share of a short job.
pub const HURRIED_PRESETS: usize = 3;

/// What we know about a codec beyond what FFmpeg says.
#[derive(Clone, Copy)]
pub struct Codec {
    pub name: &'static str,
    /// The practical encoders, best first.
    pub recipes: &'static [Recipe],
    pub sizes: Sizes,
    /// Whether players take only 4:2:0 for granted, so that RGB from another codec goes there.
    pub for_players: bool,
    /// The range of a codec whose YUV is always BT.601.
    pub fixed_range: Option<bool>,
    /// The only format with alpha that works, where the encoder lists others or a bare stream cannot carry it.
    pub side_alpha: Option<&'static str>,
    /// The decoder that reads that alpha.
    pub alpha_decoder: Option<&'static str>,
    /// What an encoder's signature holds when the stream is lossless.
    pub lossless_mark: Option<&'static str>,
    /// Whether its "interlacing" is an order of loading and not fields.
    pub loads_in_passes: bool,
    /// Whether its encoder has a mode for interlaced video.
    pub codes_fields: bool,
    /// Whether the entries of its palette have alpha.
    pub palette_alpha: bool,
    /// Whether its profile, which is kept, fixes the chroma format.
    pub has_profiles: bool,
    /// Whether it always stores colours multiplied by their alpha.
    pub premultiplied: bool,
    /// Whether its bitstream can say that YUV has the full range.
    pub states_range: bool,
    /// Whether its YUV is one that image viewers misread, so that stills from other codecs go to RGB.
    pub shuns_yuv: bool,
    /// The tag that Apple's players need, where that is not the muxer's choice.
    pub apple_tag: Option<[u8; 4]>,
}

const fn recipe(name: &'static str, quality: Quality) -> Recipe {
    Recipe {
        name,
        quality,
        options: &[],
        constant_quality: &[],
        lossless: None,
        speed: None,
        params: None,
        least_even_side: None,
        animates: false,
        writes_hdr10_plus: false,
        dolby_needs_ceiling: false,
    }
}

const fn fixed(name: &'static str, options: Options) -> Recipe {
    Recipe { options, ..recipe(name, Quality::Fixed) }
}

const fn quantized(name: &'static str, options: Options) -> Recipe {
    Recipe { options, ..recipe(name, Quality::Quantizer(2.0)) }
}

const fn codec(name: &'static str, sizes: Sizes, recipes: &'static [Recipe]) -> Codec {
    Codec {
        name,
        recipes,
        sizes,
        for_players: false,
        fixed_range: None,
        side_alpha: None,
        alpha_decoder: None,
        lossless_mark: None,
        loads_in_passes: false,
        codes_fields: false,
        palette_alpha: false,
        has_profiles: false,
        premultiplied: false,
        states_range: false,
        shuns_yuv: false,
        apple_tag: None,
    }
}

const fn multiples(width: usize, height: usize) -> Sizes {
    Sizes::MultiplesOf(Size::new(width, height))
}

const X264: Recipe = Recipe {
    lossless: Some(&[("qp", "0")]),
    speed: Some(("preset", None)),
    params: Some(("x264-params", ["", "mastering-display", "cll"])),
    ..recipe("libx264", Quality::Crf(18.0, 51.0))
};

const X265: Recipe = Recipe {
    // x265 prints past FFmpeg's log.
    options: &[("x265-params", "log-level=none")],
    lossless: Some(&[("x265-params", "lossless=1")]),
    speed: Some(("preset", None)),
    params: Some(("x265-params", ["pools", "master-display", "max-cll"])),
    dolby_needs_ceiling: true,
    ..recipe("libx265", Quality::Crf(19.0, 51.0))
};

const SVT_AV1: Recipe = Recipe {
    speed: Some(("preset", Some([12, 12, 11, 10, 9, 8, 6, 4, 2, 0]))),
    params: Some(("svtav1-params", ["lp", "mastering-display", "content-light"])),
    least_even_side: Some(64),
    ..recipe("libsvtav1", Quality::Crf(22.0, 63.0))
};

const AOM: Recipe = Recipe {
    options: &[("row-mt", "1")],
    constant_quality: &[("b", "0")],
    lossless: Some(&[("crf", "0"), ("b", "0"), ("aom-params", "lossless=1")]),
    speed: Some(("cpu-used", Some([8, 8, 8, 7, 7, 6, 4, 3, 2, 0]))),
    writes_hdr10_plus: cfg!(ffmpeg_8_0),
    ..recipe("libaom-av1", Quality::Crf(20.0, 63.0))
};

const VP9: Recipe = Recipe {
    options: &[("row-mt", "1")],
    constant_quality: &[("b", "0")],
    lossless: Some(&[("lossless", "1")]),
    speed: Some(("cpu-used", Some([8, 7, 5, 5, 4, 3, 2, 1, 0, 0]))),
    ..recipe("libvpx-vp9", Quality::Crf(20.0, 63.0))
};

const VP8: Recipe = Recipe {
    // Hidden frames and alpha exclude each other.
    options: &[("auto-alt-ref", "0")],
    // VP8 takes a quality only under a ceiling.
    constant_quality: &[("b", "100M"), ("qmax", "63")],
    speed: Some(("cpu-used", Some([8, 7, 5, 4, 3, 2, 1, 1, 0, 0]))),
    ..recipe("libvpx", Quality::Crf(8.0, 63.0))
};

const WEBP: Recipe =
    Recipe { constant_quality: &[("quality", "92")], lossless: Some(&[("lossless", "1")]), ..fixed("libwebp", &[]) };

/// Lets MPEG-1 and MPEG-2 take the nearest frame rate that they have, while the container keeps the true times.
const ANY_RATE: Options = &[("strict", "experimental")];

const CODECS: &[Codec] = &[
    Codec {
        for_players: true,
        states_range: true,
        codes_fields: true,
        lossless_mark: Some(" qp=0"),
        ..codec(
            "h264",
            Sizes::Chroma,
            &[
                X264,
                Recipe { name: "libx264rgb", ..X264 },
                Recipe { constant_quality: &[("b", "20M")], ..fixed("libopenh264", &[]) },
            ],
        )
    },
    Codec {
        for_players: true,
        states_range: true,
        side_alpha: Some(""),
        apple_tag: Some(*b"hvc1"),
        lossless_mark: Some(" lossless"),
        ..codec("hevc", Sizes::Chroma, &[X265])
    },
    Codec { for_players: true, states_range: true, ..codec("av1", Sizes::Any, &[SVT_AV1, AOM]) },
    Codec {
        for_players: true,
        states_range: true,
        side_alpha: Some("yuva420p"),
        alpha_decoder: Some("libvpx-vp9"),
        ..codec("vp9", Sizes::Any, &[VP9])
    },
    Codec {
        side_alpha: Some("yuva420p"),
        alpha_decoder: Some("libvpx"),
        fixed_range: Some(false),
        ..codec("vp8", Sizes::Any, &[VP8])
    },
    codec("mpeg1video", Sizes::Any, &[quantized("mpeg1video", ANY_RATE)]),
    Codec {
        for_players: true,
        codes_fields: true,
        ..codec("mpeg2video", Sizes::Any, &[quantized("mpeg2video", ANY_RATE)])
    },
    Codec { codes_fields: true, ..codec("mpeg4", Sizes::Any, &[quantized("mpeg4", &[])]) },
    codec("msmpeg4v2", Sizes::Chroma, &[quantized("msmpeg4v2", &[])]),
    codec("msmpeg4v3", Sizes::Chroma, &[quantized("msmpeg4", &[])]),
    codec("wmv1", Sizes::Chroma, &[quantized("wmv1", &[])]),
    codec("wmv2", Sizes::Chroma, &[quantized("wmv2", &[])]),
    codec("flv1", Sizes::Any, &[quantized("flv", &[])]),
    codec("h263p", multiples(4, 4), &[quantized("h263p", &[])]),
    codec("h263", Sizes::Fixed(&["mpeg4"]), &[quantized("h263", &[])]),
    codec("h261", Sizes::Fixed(&["mpeg4"]), &[quantized("h261", &[])]),
    Codec {
        fixed_range: Some(false),
        ..codec(
            "theora",
            Sizes::Chroma,
            &[Recipe {
                constant_quality: &[("flags", "+qscale"), ("global_quality", "1062")],
                ..fixed("libtheora", &[])
            }],
        )
    },
    Codec {
        codes_fields: true,
        has_profiles: true,
        ..codec("prores", Sizes::Any, &[fixed("prores_ks", &[("vendor", "apl0")])])
    },
    codec("dnxhd", Sizes::Chroma, &[fixed("dnxhd", &[])]),
    codec("dvvideo", Sizes::Fixed(&["prores", "ffv1"]), &[]),
    codec("cfhd", multiples(16, 8), &[]),
    codec("hap", multiples(4, 4), &[]),
    codec("cinepak", multiples(4, 4), &[]),
    codec("msvideo1", multiples(4, 4), &[]),
    codec("ffv1", Sizes::Any, &[]),
    codec("qtrle", Sizes::Any, &[]),
    codec("magicyuv", Sizes::Any, &[]),
    Codec { palette_alpha: true, ..codec(RAW, Sizes::Any, &[]) },
    Codec {
        shuns_yuv: true,
        ..codec("jpeg2000", Sizes::Any, &[Recipe { lossless: Some(&[("pred", "dwt53")]), ..fixed("jpeg2000", &[]) }])
    },
    Codec { fixed_range: Some(true), ..codec("mjpeg", Sizes::Any, &[quantized("mjpeg", &[("strict", "unofficial")])]) },
    Codec {
        fixed_range: Some(false),
        ..codec("webp", Sizes::Any, &[WEBP, Recipe { name: "libwebp_anim", animates: true, ..WEBP }])
    },
    Codec {
        loads_in_passes: true,
        palette_alpha: true,
        ..codec("png", Sizes::Any, &[fixed("png", &[("pred", "paeth")])])
    },
    Codec {
        loads_in_passes: true,
        palette_alpha: true,
        ..codec("apng", Sizes::Any, &[fixed("apng", &[("pred", "paeth")])])
    },
    Codec { loads_in_passes: true, ..codec("gif", Sizes::Any, &[]) },
    Codec { shuns_yuv: true, ..codec("tiff", Sizes::Chroma, &[fixed("tiff", &[("compression_algo", "deflate")])]) },
    Codec {
        premultiplied: true,
        ..codec("exr", Sizes::Any, &[Recipe { lossless: Some(&[]), ..fixed("exr", &[("compression", "zip16")]) }])
    },
];

/// Other names that people use for codecs.
const ALIASES: &[(&str, &str)] = &[
    ("h265", "hevc"),
    ("avc", "h264"),
    ("jpeg", "mjpeg"),
    ("jpg", "mjpeg"),
    ("mpeg2", "mpeg2video"),
    ("raw", "rawvideo"),
    ("dnxhr", "dnxhd"),
    ("webp_anim", "webp"),
];

impl Codec {
    /// A codec that is not in the table has FFmpeg's first encoder for it, with that encoder's defaults.
    pub fn find(name: &str) -> Codec {
        CODECS.iter().copied().find(|codec| codec.name == name).unwrap_or(codec("", Sizes::Chroma, &[]))
    }

    pub fn names() -> impl Iterator<Item = &'static str> {
        CODECS.iter().map(|codec| codec.name)
    }

    /// FFmpeg's name for what the user wrote.
    pub fn proper_name(name: &str) -> String {
        let name = name.to_ascii_lowercase();
        ALIASES.iter().find(|(alias, _)| *alias == name).map_or(name, |(_, proper)| (*proper).to_owned())
    }

    pub fn recipe(&self, encoder: &str) -> Recipe {
        self.recipes.iter().copied().find(|recipe| recipe.name == encoder).unwrap_or(recipe("", Quality::Fixed))
    }
}
