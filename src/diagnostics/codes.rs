//! The codes of warnings and errors. Scripts rest on them, so none is ever renamed or removed.
//!
//! `docs/reference.md` says what each means.

/// Defines an enum whose variants each have a name.
macro_rules! codes {
    ($(#[$doc:meta])* $kind:ident { $($variant:ident = $name:literal,)* }) => {
        $(#[$doc])*
        #[derive(Debug, Clone, Copy, PartialEq, Eq)]
        pub enum $kind {
            $($variant,)*
        }

        impl $kind {
            pub const NAMES: &[&str] = &[$($name,)*];

            pub fn name(self) -> &'static str {
                Self::NAMES[self as usize]
            }
        }

        impl TryFrom<&str> for $kind {
            type Error = ();

            fn try_from(name: &str) -> Result<$kind, ()> {
                match name {
                    $($name => Ok($kind::$variant),)*
                    _ => Err(()),
                }
            }
        }
    };
}

codes! {
    /// What a warning is about.
    WarningCode {
        DamagedInput = "damaged-input",
        SizeRounded = "size-rounded",
        OffsetRounded = "offset-rounded",
        OffsetCentered = "offset-centered",
        OptionIgnored = "option-ignored",
        BorderAlphaLost = "border-alpha-lost",
        BorderHueLost = "border-hue-lost",
        BackgroundAnimated = "background-animated",
        CodecChanged = "codec-changed",
        PixelFormatReduced = "pixel-format-reduced",
        TransparencyLost = "transparency-lost",
        ColorsReduced = "colors-reduced",
        ValuesClipped = "values-clipped",
        ColorModelChanged = "color-model-changed",
        BayerInterpolated = "bayer-interpolated",
        ColorSpaceLost = "color-space-lost",
        InterlacingLost = "interlacing-lost",
        RotationKept = "rotation-kept",
        ProjectionPadded = "projection-padded",
        SizeChanges = "size-changes",
        FormatChanges = "format-changes",
        ColorChanges = "color-changes",
        TimestampsMoved = "timestamps-moved",
        FrameTimesChanged = "frame-times-changed",
        VideoNotPadded = "video-not-padded",
        StreamDropped = "stream-dropped",
        DataStreamDropped = "data-stream-dropped",
        PacketsDropped = "packets-dropped",
        AudioConverted = "audio-converted",
        AudioOutOfSync = "audio-out-of-sync",
        SubtitlesConverted = "subtitles-converted",
        SubtitlesMisplaced = "subtitles-misplaced",
        CaptionsLost = "captions-lost",
        ActiveFormatDropped = "active-format-dropped",
        TagsLost = "tags-lost",
        ItemsLost = "items-lost",
        PictureTagsLost = "picture-tags-lost",
        MetadataLost = "metadata-lost",
        MetadataUnread = "metadata-unread",
        MetadataStale = "metadata-stale",
        PicturesDropped = "pictures-dropped",
        ProfileDropped = "profile-dropped",
        OutputUnreadable = "output-unreadable",
        TextureRecompressed = "texture-recompressed",
        TextureFlattened = "texture-flattened",
        TrailingDataDropped = "trailing-data-dropped",
        LevelExceeded = "level-exceeded",
        RateExceeded = "rate-exceeded",
        BlocksEncoded = "blocks-encoded",
        CropRounded = "crop-rounded",
        PictureFlat = "picture-flat",
        PictureTrimmed = "picture-trimmed",
        ChromaResampled = "chroma-resampled",
        PaletteEntryReplaced = "palette-entry-replaced",
        GlyphsMissing = "glyphs-missing",
        SequenceGap = "sequence-gap",
    }
}

impl WarningCode {
    /// Whether something of the input may be gone or wrong, as opposed to the border being other than was asked.
    pub fn tells_of_loss(self) -> bool {
        use WarningCode::*;
        !matches!(
            self,
            SizeRounded
                | OffsetRounded
                | OffsetCentered
                | OptionIgnored
                | BackgroundAnimated
                | RotationKept
                | PictureFlat
        )
    }
}

codes! {
    /// Why a job failed.
    ErrorCode {
        Usage = "usage",
        CanvasTooSmall = "canvas-too-small",
        CanvasTooLarge = "canvas-too-large",
        EncoderRefused = "encoder-refused",
        SeveralFrames = "several-frames",
        InputUnreadable = "input-unreadable",
        NotMedia = "not-media",
        Unsupported = "unsupported",
        Undecodable = "undecodable",
        TooLarge = "too-large",
        CopyResized = "copy-resized",
        DeviceFailed = "device-failed",
        PadFailed = "pad-failed",
        EncodeFailed = "encode-failed",
        OutputExists = "output-exists",
        WriteFailed = "write-failed",
        Strict = "strict",
        OutOfMemory = "out-of-memory",
        PipeClosed = "pipe-closed",
        Internal = "internal",
    }
}
