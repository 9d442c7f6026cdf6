//! Settles what happens to one video stream: its codec, its canvas, or that it is copied.

use anyhow::Result;

use super::{Outcome, Shape, Task};
use crate::backend::Workload;
use crate::error::{Warnings, usage};
use crate::media::{Border, Container, FrameFormat, Input, LASTING, Origin, Spec, Target, Traits, Video};
use crate::pad::color::{ColorTags, Matrix, UNSPECIFIED};
use crate::pad::geometry::{Geometry, Subject};
use crate::pad::request::Fill;
use crate::pad::units::{Orientation, Ratio, Rect, Size};

/// A video stream that is padded and encoded.
pub struct Track<'a> {
    pub video: &'a Video,
    pub origin: Origin,
    pub target: Target,
    border: Border,
    pub subject: Subject,
    pub geometry: Geometry,
}

/// The geometry's view of frames of this look, on these grids.
pub fn subject(look: &FrameFormat, offset_grid: Size, size_grid: Size) -> Subject {
    Subject {
        size: look.size,
        depth: 1,
        sar: look.sar.unwrap_or(Ratio::ONE),
        subsampling: look.orientation.apply(Traits::of(look.format).chroma),
        offset_grid,
        size_grid,
        grid_reason: match look.top_field_first {
            Some(_) => "to keep the fields in order and their chroma on its grid",
            None => "to lie on the chroma grid; --pix-fmt yuv444p frees it",
        },
    }
}

/// Whether the stream's packets, as they are, are what the task asks for.
pub fn can_copy(task: &Task<'_>, input: &Input, video: &Video, container: &Container) -> Result<bool> {
    let (options, look) = (task.options, &video.look);
    let subject = subject(look, Size::ONE, Size::ONE);
    let unchanged = Geometry::resolve(task.request, &subject, &mut Warnings::default())?.changes_nothing(&subject)
        && look.orientation == Orientation::UPRIGHT
        && (task.request.background.is_none() || !Traits::of(look.format).alpha);
    let as_it_is = !options.asks_to_encode()
        && options.pix_fmt.is_none_or(|format| format == look.format)
        && (options.frames.is_none() || input.is_still);
    Ok(unchanged && as_it_is && container.takes_copy(video, input))
}

/// The outcome for a stream that is copied.
pub fn copied(video: &Video) -> Outcome {
    let shape = Shape { size: video.look.size, format: video.look.format.name() };
    Outcome {
        picture: Rect::whole(shape.size),
        source: shape.clone(),
        canvas: shape,
        backend: "copy",
        device: None,
        codec: video.stream.codec.clone(),
        frames: 0,
        damaged: false,
    }
}

impl<'a> Track<'a> {
    pub fn new(
        task: &Task<'_>,
        origin: Origin,
        video: &'a Video,
        container: &Container,
        warnings: &mut Warnings,
    ) -> Result<Track<'a>> {
        let request = task.request;
        if request.depth.is_some() || request.z.is_some() {
            return Err(usage!("--depth and -z are for volume textures, and this is none; leave them out"));
        }
        let background = request.background.is_some();
        let border = Border {
            color: Some(request.color()).filter(|_| request.uses_color()),
            new_colors: background || request.fit.is_some() || request.fill() == Fill::Blur,
            background,
        };
        let target = Target::choose(&origin, border, container, task.options, warnings)?;
        let interlaced = video.look.top_field_first.is_some();
        let subject = subject(&video.look, target.offset_grid(interlaced), target.size_grid(interlaced));
        let geometry = Geometry::resolve(request, &subject, warnings)?;
        Ok(Track { video, origin, target, border, subject, geometry })
    }

    /// The tags of the canvas as it is padded.
    pub fn work_tags(&self) -> ColorTags {
        self.target.tags(self.video.look.tags, self.origin.format, self.target.work, self.geometry.canvas)
    }

    pub fn spec(&'a self, task: &Task<'a>, input: &'a Input, container: &'a Container) -> Spec<'a> {
        let (video, size) = (self.video, self.geometry.canvas);
        let tags = self.target.tags(self.work_tags(), self.target.work, self.target.stored, size);
        // Untagged video stays so, unless the new size would make players guess another matrix.
        let untagged = video.look.guessed_matrix && tags.matrix == ColorTags::guess_matrix(size);
        Spec {
            origin: &self.origin,
            target: &self.target,
            border: self.border,
            container,
            options: task.options,
            image: input.image.as_ref(),
            threads: if input.is_still { 1 } else { task.codec_threads().1 },
            size,
            sar: Some(self.geometry.sar).filter(|sar| *sar != Ratio::ONE || video.look.sar.is_some()),
            tags,
            written_tags: ColorTags { matrix: if untagged { Matrix(UNSPECIFIED) } else { tags.matrix }, ..tags },
            top_field_first: video.look.top_field_first.filter(|_| !container.is_image()),
            rate: video.rate,
            time_base: video.stream.time_base,
            lasting: LASTING.into_iter().filter_map(|kind| Some((kind, video.side_data(kind)?))).collect(),
        }
    }

    /// Where the time of this stream's job goes.
    pub fn workload(&self, task: &Task<'_>, input: &Input, container: &Container) -> Workload {
        let few_frames = input.image.is_some() || container.is_image() || task.options.frames == Some(1);
        let filtered = self.geometry.picture.size != self.subject.size || task.request.fill() == Fill::Blur;
        if few_frames || (self.target.is_raw() && !filtered) {
            Workload::Brief
        } else if self.target.is_slow(task.options) {
            Workload::EncodeBound
        } else {
            Workload::PadBound
        }
    }

    pub fn outcome(&self, codec: String) -> Outcome {
        Outcome {
            canvas: Shape { size: self.geometry.canvas, format: self.target.stored.name() },
            picture: self.geometry.picture,
            codec,
            ..copied(self.video)
        }
    }
}
