//! FFmpeg never tells libwebp when an animation ends, so its last frame gets the average delay. This mends that.

/// Makes the last frame of an animated WebP last until `milliseconds` after the start.
pub fn set_length(file: &mut [u8], milliseconds: u64) {
    const DELAY: std::ops::Range<usize> = 20..23;
    let (mut at, mut elapsed, mut last) = (12, 0, None);
    while let Some(chunk) = file.get(at..).and_then(|rest| rest.first_chunk::<{ DELAY.end }>()) {
        if chunk.starts_with(b"ANMF") {
            last = Some((at, elapsed));
            elapsed += chunk[DELAY].iter().rev().fold(0, |delay, &byte| delay << 8 | u64::from(byte));
        }
        at += 8 + u32::from_le_bytes([chunk[4], chunk[5], chunk[6], chunk[7]]).next_multiple_of(2) as usize;
    }
    if let Some((at, start)) = last {
        let delay = milliseconds.saturating_sub(start).min(0xff_ffff);
        file[at..][DELAY].copy_from_slice(&delay.to_le_bytes()[..DELAY.len()]);
    }
}
