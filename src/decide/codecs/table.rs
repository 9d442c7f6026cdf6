//! The one table of video codecs: their encoders, default quality, and what sizes and formats they take.

use super::{Codec, KeyValues, Params, Quality, RAW, Recipe, Sizes, follow, hardware, variants};
use crate::metadata::ImageKind;
use crate::pad::units::Size;
use crate::{blocks, imaging};

pub const fn recipe(name: &'static str, quality: Quality) -> Recipe {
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
        misses_last_delay: false,
        writes_hdr10_plus: false,
        writes_captions: false,
        surfaces: &[],
        dolby_needs_ceiling: false,
        lacks_all_intra: false,
        follower: None,
        shortcut: None,
    }
}

const fn fixed(name: &'static str, options: KeyValues) -> Recipe {
    Recipe { options, ..recipe(name, Quality::Fixed) }
}

const fn quantized(name: &'static str, options: KeyValues) -> Recipe {
    Recipe { options, follower: Some(&follow::Mpeg), ..recipe(name, Quality::Quantizer(2.0)) }
}

const fn periodic(name: &'static str) -> Recipe {
    Recipe { follower: Some(&follow::Periodic), ..recipe(name, Quality::Fixed) }
}

/// A codec of the MPEG family.
const fn mpeg(name: &'static str, sizes: Sizes, recipes: &'static [Recipe]) -> Codec {
    Codec { tells_quantizers: true, ..codec(name, sizes, recipes) }
}

pub const fn codec(name: &'static str, sizes: Sizes, recipes: &'static [Recipe]) -> Codec {
    Codec {
        name,
        recipes,
        hardware: &[],
        variant: None,
        sizes,
        longest_side: None,
        image: None,
        holds_light: false,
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
        tells_quantizers: false,
        decodes_exactly: false,
        blocks: None,
    }
}

const fn multiples(width: usize, height: usize) -> Sizes {
    Sizes::MultiplesOf(Size::new(width, height))
}

/// The units of H.264's and HEVC's bitstreams.
const SEI_UNITS: Option<(f64, f64)> = Some((50_000.0, 10_000.0));

const X264: Recipe = Recipe {
    lossless: Some(&[("qp", "0")]),
    speed: Some(("preset", None)),
    params: Some(Params {
        option: "x264-params",
        threads: None,
        mastering: "mastering-display",
        light_level: "cll",
        mastering_units: SEI_UNITS,
    }),
    follower: Some(&follow::X264),
    ..recipe("libx264", Quality::Crf(18.0, 51.0))
};

const X265: Recipe = Recipe {
    // x265 prints past FFmpeg's log.
    options: &[("x265-params", "log-level=none")],
    lossless: Some(&[("x265-params", "lossless=1")]),
    speed: Some(("preset", None)),
    params: Some(Params {
        option: "x265-params",
        threads: Some("pools"),
        mastering: "master-display",
        light_level: "max-cll",
        mastering_units: SEI_UNITS,
    }),
    dolby_needs_ceiling: true,
    follower: Some(&follow::X265),
    ..recipe("libx265", Quality::Crf(19.0, 51.0))
};

const SVT_AV1: Recipe = Recipe {
    speed: Some(("preset", Some(["12", "12", "11", "10", "9", "8", "6", "4", "2", "0"]))),
    params: Some(Params {
        option: "svtav1-params",
        threads: Some("lp"),
        mastering: "mastering-display",
        light_level: "content-light",
        mastering_units: None,
    }),
    least_even_side: Some(64),
    lacks_all_intra: true,
    follower: Some(&follow::Svt),
    ..recipe("libsvtav1", Quality::Crf(22.0, 63.0))
};

const AOM: Recipe = Recipe {
    options: &[("row-mt", "1")],
    constant_quality: &[("b", "0")],
    lossless: Some(&[("crf", "0"), ("b", "0"), ("aom-params", "lossless=1")]),
    speed: Some(("cpu-used", Some(["8", "8", "8", "7", "7", "6", "4", "3", "2", "0"]))),
    writes_hdr10_plus: cfg!(ffmpeg_8_0),
    follower: Some(&follow::Aom),
    ..recipe("libaom-av1", Quality::Crf(20.0, 63.0))
};

const VP9: Recipe = Recipe {
    options: &[("row-mt", "1")],
    constant_quality: &[("b", "0")],
    lossless: Some(&[("lossless", "1")]),
    speed: Some(("cpu-used", Some(["8", "7", "5", "5", "4", "3", "2", "1", "0", "0"]))),
    follower: Some(&follow::Vp9),
    ..recipe("libvpx-vp9", Quality::Crf(20.0, 63.0))
};

const VP8: Recipe = Recipe {
    // Hidden frames and alpha exclude each other.
    options: &[("auto-alt-ref", "0")],
    // VP8 takes a quality only under a ceiling.
    constant_quality: &[("b", "100M"), ("qmax", "63")],
    speed: Some(("cpu-used", Some(["8", "7", "5", "4", "3", "2", "1", "1", "0", "0"]))),
    follower: Some(&follow::Vp8),
    ..recipe("libvpx", Quality::Crf(8.0, 63.0))
};

const WEBP: Recipe =
    Recipe { constant_quality: &[("quality", "92")], lossless: Some(&[("lossless", "1")]), ..fixed("libwebp", &[]) };

/// Lets MPEG-1 and MPEG-2 take the nearest frame rate that they have, while the container keeps the true times.
const ANY_RATE: KeyValues = &[("strict", "experimental")];

const MPEG1: Recipe =
    Recipe { follower: Some(&follow::Mpeg2 { has_levels: false }), ..quantized("mpeg1video", ANY_RATE) };
const MPEG2: Recipe =
    Recipe { follower: Some(&follow::Mpeg2 { has_levels: true }), ..quantized("mpeg2video", ANY_RATE) };

const PRORES: Recipe = fixed("prores_ks", &[("vendor", "apl0")]);
const QUICK_PRORES: Recipe =
    Recipe { name: "prores_aw", shortcut: Some(variants::suits_prores_aw), least_even_side: Some(2), ..PRORES };

pub const CODECS: &[Codec] = &[
    Codec {
        for_players: true,
        states_range: true,
        codes_fields: true,
        hardware: hardware::H264,
        decodes_exactly: true,
        lossless_mark: Some(" qp=0"),
        tells_quantizers: true,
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
        hardware: hardware::HEVC,
        decodes_exactly: true,
        ..codec("hevc", Sizes::Chroma, &[X265])
    },
    Codec {
        for_players: true,
        states_range: true,
        hardware: hardware::AV1,
        ..codec("av1", Sizes::Any, &[SVT_AV1, AOM])
    },
    Codec {
        for_players: true,
        states_range: true,
        side_alpha: Some("yuva420p"),
        alpha_decoder: Some("libvpx-vp9"),
        hardware: hardware::VP9,
        decodes_exactly: true,
        ..codec("vp9", Sizes::Any, &[VP9])
    },
    Codec {
        side_alpha: Some("yuva420p"),
        alpha_decoder: Some("libvpx"),
        fixed_range: Some(false),
        ..codec("vp8", Sizes::Any, &[VP8])
    },
    mpeg("mpeg1video", Sizes::Any, &[MPEG1]),
    Codec { for_players: true, codes_fields: true, ..mpeg("mpeg2video", Sizes::Any, &[MPEG2]) },
    Codec { codes_fields: true, ..mpeg("mpeg4", Sizes::Any, &[quantized("mpeg4", &[])]) },
    mpeg("msmpeg4v2", Sizes::Chroma, &[quantized("msmpeg4v2", &[])]),
    mpeg("msmpeg4v3", Sizes::Chroma, &[quantized("msmpeg4", &[])]),
    mpeg("wmv1", Sizes::Chroma, &[quantized("wmv1", &[])]),
    mpeg("wmv2", Sizes::Chroma, &[quantized("wmv2", &[])]),
    mpeg("flv1", Sizes::Any, &[quantized("flv", &[])]),
    mpeg("h263p", multiples(4, 4), &[quantized("h263p", &[])]),
    mpeg("h263", Sizes::Fixed(&["mpeg4"]), &[quantized("h263", &[])]),
    mpeg("h261", Sizes::Fixed(&["mpeg4"]), &[quantized("h261", &[])]),
    Codec {
        fixed_range: Some(false),
        ..codec(
            "theora",
            Sizes::Chroma,
            &[Recipe {
                constant_quality: &[("flags", "+qscale"), ("global_quality", "1062")],
                ..periodic("libtheora")
            }],
        )
    },
    Codec {
        codes_fields: true,
        has_profiles: true,
        variant: Some(variants::prores),
        blocks: Some(blocks::prores::CODEC),
        ..codec("prores", Sizes::Any, &[QUICK_PRORES, PRORES])
    },
    Codec {
        variant: Some(variants::dnxhd),
        blocks: Some(blocks::dnxhr::CODEC),
        ..codec("dnxhd", Sizes::Chroma, &[fixed("dnxhd", &[])])
    },
    codec("dvvideo", Sizes::Fixed(&["prores", "ffv1"]), &[]),
    codec("cfhd", multiples(16, 8), &[]),
    Codec { variant: Some(variants::hap), blocks: Some(blocks::hap::CODEC), ..codec("hap", multiples(4, 4), &[]) },
    codec("cinepak", multiples(4, 4), &[]),
    codec("msvideo1", multiples(4, 4), &[]),
    Codec { variant: Some(variants::ffv1), hardware: hardware::FFV1, ..codec("ffv1", Sizes::Any, &[periodic("ffv1")]) },
    codec("qtrle", Sizes::Any, &[periodic("qtrle")]),
    codec("magicyuv", Sizes::Any, &[]),
    Codec { palette_alpha: true, ..codec(RAW, Sizes::Any, &[]) },
    Codec {
        shuns_yuv: true,
        ..codec("jpeg2000", Sizes::Any, &[Recipe { lossless: Some(&[("pred", "dwt53")]), ..fixed("jpeg2000", &[]) }])
    },
    Codec {
        fixed_range: Some(true),
        image: Some(ImageKind::Jpeg),
        blocks: Some(blocks::jpeg::CODEC),
        longest_side: Some(imaging::jpeg::LONGEST_SIDE),
        ..codec("mjpeg", Sizes::Any, &[quantized("mjpeg", &[("strict", "unofficial")])])
    },
    Codec {
        fixed_range: Some(false),
        image: Some(ImageKind::Webp),
        longest_side: Some(16_383),
        ..codec(
            "webp",
            Sizes::Any,
            &[WEBP, Recipe { name: "libwebp_anim", animates: true, misses_last_delay: true, ..WEBP }],
        )
    },
    Codec {
        loads_in_passes: true,
        palette_alpha: true,
        image: Some(ImageKind::Png),
        ..codec("png", Sizes::Any, &[fixed("png", &[("pred", "paeth")])])
    },
    Codec {
        loads_in_passes: true,
        palette_alpha: true,
        image: Some(ImageKind::Png),
        ..codec("apng", Sizes::Any, &[fixed("apng", &[("pred", "paeth")])])
    },
    Codec { loads_in_passes: true, image: Some(ImageKind::Gif), ..codec("gif", Sizes::Any, &[]) },
    Codec {
        shuns_yuv: true,
        variant: Some(variants::tiff),
        image: Some(ImageKind::Tiff),
        ..codec("tiff", Sizes::Chroma, &[fixed("tiff", &[("compression_algo", "deflate")])])
    },
    Codec {
        premultiplied: true,
        holds_light: true,
        variant: Some(variants::exr),
        image: Some(ImageKind::Exr),
        ..codec("exr", Sizes::Any, &[Recipe { lossless: Some(&[]), ..fixed("exr", &[("compression", "zip16")]) }])
    },
    Codec { image: Some(ImageKind::Bmp), ..codec("bmp", Sizes::Chroma, &[]) },
    Codec { image: Some(ImageKind::Tga), ..codec("targa", Sizes::Chroma, &[]) },
    Codec { image: Some(ImageKind::Dpx), ..codec("dpx", Sizes::Chroma, &[]) },
    Codec { holds_light: true, ..codec("hdr", Sizes::Chroma, &[]) },
    Codec { holds_light: true, ..codec("pfm", Sizes::Chroma, &[]) },
    Codec { holds_light: true, ..codec("phm", Sizes::Chroma, &[]) },
];

/// Other names that people use for codecs.
pub const ALIASES: &[(&str, &str)] = &[
    ("h265", "hevc"),
    ("avc", "h264"),
    ("jpeg", "mjpeg"),
    ("jpg", "mjpeg"),
    ("mpeg2", "mpeg2video"),
    ("raw", "rawvideo"),
    ("dnxhr", "dnxhd"),
    ("webp_anim", "webp"),
];
