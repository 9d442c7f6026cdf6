//! Grades a stream's frames on their way to being padded.

use anyhow::Result;

use super::Transform;
use crate::backend::BackendKind;
use crate::diagnostics::Warnings;
use crate::ffmpeg::{AvFrame, Picture};
use crate::pixels::FrameFormat;
use crate::pixels::grade::{Grade, Grader};
use crate::source::{Payload, VideoFrame};

pub struct GradeTransform<'a> {
    grade: &'a Grade,
    /// The format of the frames that are coming now.
    input: FrameFormat,
    grader: Grader,
    next: Box<dyn Transform + 'a>,
}

impl<'a> GradeTransform<'a> {
    pub fn new(grade: &'a Grade, input: FrameFormat, next: Box<dyn Transform + 'a>) -> Result<GradeTransform<'a>> {
        Ok(GradeTransform { grade, input, grader: Grader::new(grade, &input)?, next })
    }

    fn pass(&mut self, frame: Option<(Picture, AvFrame)>, warnings: &mut Warnings) -> Result<Vec<Payload>> {
        let (format, mut done) = (self.grade.result(&self.input), Vec::new());
        for (picture, properties) in self.grader.push(frame)? {
            done.extend(self.next.push(Payload::Decoded(format, VideoFrame { picture, properties }), warnings)?);
        }
        Ok(done)
    }
}

impl Transform for GradeTransform<'_> {
    fn push(&mut self, payload: Payload, warnings: &mut Warnings) -> Result<Vec<Payload>> {
        let Payload::Decoded(input, VideoFrame { picture, properties }) = payload else { return Ok(Vec::new()) };
        let mut done = Vec::new();
        if input != self.input {
            done = self.pass(None, warnings)?;
            (self.grader, self.input) = (Grader::new(self.grade, &input)?, input);
        }
        done.extend(self.pass(Some((picture, properties)), warnings)?);
        Ok(done)
    }

    fn drain(&mut self, warnings: &mut Warnings) -> Result<Vec<Payload>> {
        let mut done = self.pass(None, warnings)?;
        done.extend(self.next.drain(warnings)?);
        Ok(done)
    }

    fn backend(&self) -> (BackendKind, Option<String>) {
        self.next.backend()
    }
}
