//! Which of the input's tags would be false of the output. Keys are in lower case.

/// Tags that describe the input's file or its encoding, and would be false of the output.
pub fn is_stale(key: &str) -> bool {
    ["major_brand", "minor_version", "compatible_brands", "encoder", "duration", "rotate", "variant_bitrate"]
        .contains(&key)
}

/// Tags that describe a video stream's packets.
pub fn is_stale_for_video(key: &str) -> bool {
    let counts = [
        "bps",
        "number_of_frames",
        "number_of_bytes",
        "_statistics_",
        "duration",
        "alpha_mode",
        "vendor_id",
        "encoder",
    ];
    is_stale(key) || counts.iter().any(|name| key.starts_with(name))
}
