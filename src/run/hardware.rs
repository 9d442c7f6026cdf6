//! `--hwaccel`: finds by trial which of a job's codecs really run on hardware.

use anyhow::{Error, Result};

use super::{Event, Task};
use crate::decide::{Conditions, Decision, Hwaccel, OutputPlan, PixelPlan, RAW, decide};
use crate::diagnostics::{ErrorCode, coded};
use crate::ffmpeg::Api;
use crate::formats::{self, Probed};

const WAY_OUT: &str = "use --hwaccel auto or none, and see --self-test";

/// What came of trying to move a codec.
enum Move {
    /// The job has no such work, or the user has named who does it.
    NotNeeded,
    Done,
    /// FFmpeg has no such codec for the hardware.
    Unknown(String),
    Refused(Error),
}

/// The streams that are decoded and padded.
fn padded(decision: &Decision) -> impl Iterator<Item = (usize, &PixelPlan)> {
    let plans = decision.actions.keys().filter_map(|&stream| Some((stream, decision.pixel_plan(stream)?)));
    plans.filter(|(_, plan)| plan.blocks.is_none())
}

fn try_encoders(decision: &Decision) -> Result<()> {
    let OutputPlan::Movie(container) = &decision.output else { return Ok(()) };
    let encodings = padded(decision).map(|(_, plan)| &plan.encoding);
    encodings.filter(|it| it.hardware.is_some()).try_for_each(|encoding| formats::try_encoder(encoding, container))
}

/// The first API that `attempt` succeeds with, or else the most telling failure.
fn first_of(apis: &[Api], mut attempt: impl FnMut(Api) -> Move) -> Move {
    let mut outcome = Move::Unknown(String::new());
    for &api in apis {
        match attempt(api) {
            Move::Unknown(_) | Move::Refused(_) if matches!(outcome, Move::Refused(_)) => {}
            failure @ (Move::Unknown(_) | Move::Refused(_)) => outcome = failure,
            success => return success,
        }
    }
    outcome
}

impl Task<'_> {
    /// Moves the decoders of `probed` to hardware, and gives the decision with its encoders there, as far as is asked.
    pub(super) fn use_hardware(
        &self,
        probed: &mut Probed,
        mut decision: Decision,
        conditions: Conditions<'_>,
    ) -> Result<Decision> {
        try_encoders(&decision)?;
        let hwaccel = self.options.output.hwaccel;
        let source = &probed.source;
        let is_compressed =
            |stream: &usize| !source.is_image() && !source.is_sequence && source.streams[*stream].codec != RAW;
        let streams: Vec<_> = padded(&decision).map(|(stream, _)| stream).filter(is_compressed).collect();
        let encodes = matches!(decision.output, OutputPlan::Movie(_))
            && padded(&decision).any(|(_, plan)| !plan.encoding.is_raw())
            && !self.options.output.names_encoder();
        let apis = match hwaccel {
            Hwaccel::None => return Ok(decision),
            Hwaccel::Named(api) => {
                api.device().map_err(|cause| coded!(DeviceFailed, "{cause}; {WAY_OUT}"))?;
                vec![api]
            }
            Hwaccel::Auto if streams.is_empty() && !encodes => return Ok(decision),
            Hwaccel::Auto => Api::ALL.into_iter().filter(|api| self.opens(*api)).collect(),
        };
        if apis.is_empty() {
            self.note("using the software codecs: no hardware device opens");
            return Ok(decision);
        }

        let mut moves = Vec::new();
        for stream in streams {
            let codec = &probed.source.streams[stream].codec;
            let attempt = |api: Api| match api.may_decode(codec) {
                false => Move::Unknown(format!("this FFmpeg cannot decode {codec} on {api}")),
                true => probed.reader.decode_on(stream, api).map_or_else(Move::Refused, |()| Move::Done),
            };
            moves.push(("decoding", first_of(&apis, attempt)));
        }
        let has_named_hardware = padded(&decision).any(|(_, plan)| plan.encoding.hardware.is_some());
        let attempt = |api: Api| {
            let moved = decide(&probed.source, self.options, Conditions { hardware: Some(api), ..conditions });
            match moved.and_then(|moved| try_encoders(&moved).map(|()| moved)) {
                Err(cause) => Move::Refused(cause),
                Ok(moved) if padded(&moved).all(|(_, plan)| plan.encoding.hardware.is_none()) => {
                    let codec = padded(&moved).next().map_or("", |(_, plan)| &plan.encoding.name);
                    Move::Unknown(format!("this FFmpeg cannot encode {codec} on {api}"))
                }
                Ok(moved) => {
                    decision = moved;
                    Move::Done
                }
            }
        };
        let unmoved = if has_named_hardware { Move::Done } else { Move::NotNeeded };
        moves.push(("encoding", if encodes { first_of(&apis, attempt) } else { unmoved }));

        let is_used = moves.iter().any(|(_, outcome)| matches!(outcome, Move::Done));
        for (work, outcome) in moves {
            match outcome {
                Move::NotNeeded | Move::Done => {}
                Move::Refused(cause) if hwaccel != Hwaccel::Auto => return Err(cause),
                Move::Refused(cause) if ErrorCode::of(&cause) == ErrorCode::OutOfMemory => return Err(cause),
                Move::Unknown(cause) if hwaccel != Hwaccel::Auto && !is_used => {
                    return Err(coded!(DeviceFailed, "{cause}; {WAY_OUT}"));
                }
                Move::Unknown(cause) => self.note(&format!("{work} in software: {cause}")),
                Move::Refused(cause) => self.note(&format!("{work} in software: {cause:#}")),
            }
        }
        Ok(decision)
    }

    fn opens(&self, api: Api) -> bool {
        api.device().inspect_err(|cause| (self.listener)(Event::Detail(cause.to_string()))).is_ok()
    }
}
