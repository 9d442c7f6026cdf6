//! Converts audio that the output container cannot hold.

use std::ffi::c_int;
use std::ptr::{null, null_mut};

use anyhow::{Result, anyhow};
use ffmpeg_next::ffi::{self, AVSampleFormat::*};
use ffmpeg_next::{Packet, Rational, Rescale};

use super::{AvFrame, Decoder, Encoder, EncoderInfo, Stream, allocated, check, set_option};

const BITS_PER_CHANNEL: i64 = 96_000;

/// Decodes, resamples and encodes one stream.
pub struct AudioConverter {
    decoder: Decoder,
    pub encoder: Encoder,
    /// Also the queue that cuts the sound into the encoder's frames, and fills gaps in it with silence.
    resampler: *mut ffi::SwrContext,
    input_base: Rational,
    pub time_base: Rational,
    /// How many channels go in, and how many come out.
    pub channels: (i32, i32),
    /// The time of the next sample to encode.
    next: Option<i64>,
}

// SAFETY: the resampler belongs to this value alone.
unsafe impl Send for AudioConverter {}

impl AudioConverter {
    /// The sound keeps its rate if the encoder takes that, unless a `rate` is given.
    pub fn open(stream: &Stream, info: EncoderInfo, global_header: bool, rate: Option<i32>) -> Result<AudioConverter> {
        let decoder = Decoder::open(stream, None, 1)?;
        // SAFETY: an open decoder.
        let (own, channels) =
            unsafe { ((*decoder.context.as_ptr()).sample_rate, (*decoder.context.as_ptr()).ch_layout.nb_channels) };
        let rate = rate.unwrap_or(own);
        let open = |channels: c_int, rate: c_int, format| -> Result<Encoder> {
            let (encoder, raw) = Encoder::prepare(info, Rational(1, rate))?;
            // SAFETY: a context that is not open yet, and that `encoder` keeps alive.
            unsafe {
                ffi::av_channel_layout_default(&raw mut (*raw).ch_layout, channels);
                ((*raw).sample_rate, (*raw).sample_fmt, (*raw).bit_rate) =
                    (rate, format, BITS_PER_CHANNEL * i64::from(channels));
                (*raw).flags |= if global_header { ffi::AV_CODEC_FLAG_GLOBAL_HEADER as c_int } else { 0 };
            }
            encoder.open()
        };
        // Asking the encoder is the one way to learn its limits that every version of FFmpeg has.
        let formats = [AV_SAMPLE_FMT_FLTP, AV_SAMPLE_FMT_FLT, AV_SAMPLE_FMT_S32, AV_SAMPLE_FMT_S16, AV_SAMPLE_FMT_S16P];
        let shapes = [channels, if channels > 2 { 6 } else { 2 }, 2]
            .into_iter()
            .flat_map(|channels| [rate, 48_000, 44_100].map(|rate| (channels, rate)));
        let mut attempts = shapes.flat_map(|shape| formats.map(|format| (shape, format)));
        let opened =
            attempts.find_map(|((channels, rate), format)| Some((open(channels, rate, format).ok()?, channels, rate)));
        let (encoder, kept, rate) = opened.ok_or_else(|| anyhow!("{} takes no form of it", info.name()))?;
        Ok(AudioConverter {
            decoder,
            encoder,
            resampler: null_mut(),
            input_base: stream.time_base,
            time_base: Rational(1, rate),
            next: None,
            channels: (channels, kept),
        })
    }

    /// Converts a packet, or with `None` all that is left. Gives the packets that are ready, and whether all of it decoded.
    pub fn convert(&mut self, packet: Option<&Packet>) -> Result<(Vec<Packet>, bool)> {
        let (mut packets, mut whole) = (Vec::new(), self.decoder.send(packet).is_ok());
        while let Some(mut frame) = self.decoder.receive().inspect_err(|_| whole = false).ok().flatten() {
            self.queue(&mut frame)?;
            self.encode_queued(false, &mut packets)?;
        }
        if packet.is_none() {
            self.encode_queued(true, &mut packets)?;
            packets.extend(self.encoder.encode(None, None)?);
        }
        Ok((packets, whole))
    }

    /// A frame in the encoder's format, with no samples yet.
    fn blank(&self) -> Result<AvFrame> {
        let mut frame = AvFrame::new()?;
        // SAFETY: a live frame and an open encoder.
        unsafe {
            let (raw, encoder) = (frame.raw_mut(), self.encoder.0.as_ptr());
            ((*raw).format, (*raw).sample_rate) = ((*encoder).sample_fmt as c_int, (*encoder).sample_rate);
            check(ffi::av_channel_layout_copy(&raw mut (*raw).ch_layout, &raw const (*encoder).ch_layout))?;
        }
        Ok(frame)
    }

    fn queue(&mut self, frame: &mut AvFrame) -> Result<()> {
        let (time, raw) = (frame.best_effort_pts(), frame.raw_mut());
        // SAFETY: live frames, and a resampler that is checked before use and freed once.
        unsafe {
            if (*raw).ch_layout.order == ffi::AVChannelOrder::AV_CHANNEL_ORDER_UNSPEC {
                ffi::av_channel_layout_default(&raw mut (*raw).ch_layout, (*raw).ch_layout.nb_channels);
            }
            // A second try serves the first frame, and one whose rate or channels have changed.
            for fresh in [self.resampler.is_null(), true] {
                if fresh {
                    ffi::swr_free(&mut self.resampler);
                    self.resampler = allocated(ffi::swr_alloc())?;
                    check(ffi::swr_config_frame(self.resampler, self.blank()?.raw_mut(), raw))?;
                    check(set_option(self.resampler, "async", "1"))?;
                    check(ffi::swr_init(self.resampler))?;
                }
                if let Some(time) = time {
                    self.next.get_or_insert(time.rescale(self.input_base, self.time_base));
                    let ticks =
                        i64::from(self.input_base.0) * i64::from(self.time_base.1) * i64::from((*raw).sample_rate);
                    ffi::swr_next_pts(self.resampler, ffi::av_rescale(time, ticks, self.input_base.1.into()));
                }
                if ffi::swr_convert_frame(self.resampler, null_mut(), raw) >= 0 {
                    return Ok(());
                }
            }
        }
        Err(anyhow!("the audio cannot be resampled"))
    }

    fn encode_queued(&mut self, last: bool, packets: &mut Vec<Packet>) -> Result<()> {
        // SAFETY: an open encoder, a resampler that is null or ready, and frames with room for `size` samples.
        unsafe {
            let size = Some((*self.encoder.0.as_ptr()).frame_size).filter(|size| *size > 0).unwrap_or(1024);
            // Keeping a frame in hand leaves the resampler's filter enough to fill the one before.
            while !self.resampler.is_null()
                && (last || ffi::swr_get_delay(self.resampler, self.time_base.1.into()) >= 2 * i64::from(size) + 256)
            {
                let mut frame = self.blank()?;
                let raw = frame.raw_mut();
                (*raw).nb_samples = size;
                check(ffi::av_frame_get_buffer(raw, 0))?;
                // No input at all would flush the filter; an input of no samples only drains the queue.
                let nothing = [null::<u8>(); 64];
                let input = if last { null() } else { nothing.as_ptr() };
                (*raw).nb_samples =
                    check(ffi::swr_convert(self.resampler, (*raw).extended_data, size, input.cast_mut(), 0))?;
                if (*raw).nb_samples == 0 {
                    break;
                }
                let (time, samples) = (self.next.unwrap_or(0), i64::from((*raw).nb_samples));
                frame.set_pts_and_duration(time, samples);
                self.next = Some(time + samples);
                packets.extend(self.encoder.encode(Some(frame), None)?);
            }
        }
        Ok(())
    }
}

impl Drop for AudioConverter {
    fn drop(&mut self) {
        // SAFETY: null or ours.
        unsafe { ffi::swr_free(&mut self.resampler) };
    }
}
