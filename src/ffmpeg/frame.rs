//! FFmpeg's frames: their properties, and their pixels as our [`Frame`]s and back, with no copy.

use std::ffi::{c_int, c_void};
use std::sync::Arc;

use anyhow::{Context, Result, ensure};
use ffmpeg_next::Packet;
use ffmpeg_next::ffi;

use super::side_data::SideKind;
use super::{Coded, Palette, Picture, allocated, array, check, int, ratio, rational, read_color, set_int, write_color};
use crate::pad::avutil::PixFmt;
use crate::pad::color::ColorTags;
use crate::pad::frame::{Frame, Pixels, Plane, SLACK};
use crate::pad::layout::Extent;
use crate::pad::units::{Ratio, Rect, Size};

// Declared again with integers in place of enums.
unsafe extern "C" {
    fn av_frame_get_side_data(frame: *const ffi::AVFrame, kind: c_int) -> *mut ffi::AVFrameSideData;
    fn av_frame_new_side_data(frame: *mut ffi::AVFrame, kind: c_int, size: usize) -> *mut ffi::AVFrameSideData;
    fn av_frame_remove_side_data(frame: *mut ffi::AVFrame, kind: c_int);
}

/// A decoded frame, or only the properties of one, with how it was coded, and its packet if it is not decoded.
pub struct AvFrame(pub(super) ffmpeg_next::Frame, Option<Coded>, Option<Packet>);

impl AvFrame {
    pub fn new() -> Result<AvFrame> {
        // SAFETY: the frame is checked before any use, since the crate hides a failed allocation.
        let mut frame = AvFrame(unsafe { ffmpeg_next::Frame::empty() }, None, None);
        allocated(frame.raw_mut()).map(|_| frame)
    }

    fn raw(&self) -> *const ffi::AVFrame {
        // SAFETY: only the address is taken.
        unsafe { self.0.as_ptr() }
    }

    pub(super) fn raw_mut(&mut self) -> *mut ffi::AVFrame {
        // SAFETY: only the address is taken.
        unsafe { self.0.as_mut_ptr() }
    }

    /// Another reference to the same pixels.
    pub fn share(&self) -> Result<AvFrame> {
        let mut copy = AvFrame::new()?;
        // SAFETY: two live frames, the first empty.
        check(unsafe { ffi::av_frame_ref(copy.raw_mut(), self.raw()) })?;
        Ok(copy)
    }

    /// Timestamps, flags and side data, without the pixels.
    pub fn properties(&self) -> Result<AvFrame> {
        let mut copy = AvFrame::new()?;
        // SAFETY: two live frames.
        check(unsafe { ffi::av_frame_copy_props(copy.raw_mut(), self.raw()) })?;
        copy.1 = self.1;
        Ok(copy)
    }

    /// A frame of `picture` alone.
    pub fn holding(picture: Picture, pts: i64) -> Result<AvFrame> {
        let mut frame = AvFrame::new()?;
        frame.set_pts_and_duration(pts, 1);
        frame.attach(picture, Some(Ratio::ONE)).map(|()| frame)
    }

    /// A frame that stands for `packet`, and has its times.
    pub fn undecoded(packet: Packet) -> Result<AvFrame> {
        let mut frame = AvFrame::new()?;
        frame.set_pts_and_duration(0, packet.duration());
        // SAFETY: a live frame.
        unsafe {
            (*frame.raw_mut()).best_effort_timestamp = packet.pts().or(packet.dts()).unwrap_or(ffi::AV_NOPTS_VALUE)
        };
        frame.2 = Some(packet);
        Ok(frame)
    }

    /// The packet that it stands for, with the times that it has now.
    pub fn take_packet(&mut self) -> Option<Packet> {
        let mut packet = self.2.take()?;
        packet.set_pts(Some(self.pts()));
        packet.set_duration(self.duration());
        Some(packet)
    }

    pub fn coded(&self) -> Option<Coded> {
        self.1
    }

    pub fn set_coded(&mut self, coded: Coded) {
        self.1 = Some(coded);
    }

    pub fn size(&self) -> Size {
        // SAFETY: a live frame.
        unsafe { Size::new((*self.raw()).width as usize, (*self.raw()).height as usize) }
    }

    pub fn format(&self) -> Result<PixFmt> {
        // SAFETY: a live frame.
        PixFmt::from_raw(unsafe { (*self.raw()).format }).context("the decoder gave a frame with no pixel format")
    }

    pub fn color(&self) -> ColorTags {
        // SAFETY: a live frame.
        unsafe { read_color!(self.raw(), colorspace, chroma_location) }
    }

    pub fn sar(&self) -> Option<Ratio> {
        // SAFETY: a live frame.
        ratio(unsafe { (*self.raw()).sample_aspect_ratio })
    }

    /// The decoder's best guess at the presentation time.
    pub fn best_effort_pts(&self) -> Option<i64> {
        self.0.timestamp()
    }

    pub fn pts(&self) -> i64 {
        self.0.pts().unwrap_or(0)
    }

    pub fn duration(&self) -> i64 {
        // SAFETY: a live frame.
        unsafe {
            #[cfg(ffmpeg_6_0)]
            return (*self.raw()).duration;
            #[cfg(not(ffmpeg_6_0))]
            return (*self.raw()).pkt_duration;
        }
    }

    pub fn set_pts_and_duration(&mut self, pts: i64, duration: i64) {
        self.0.set_pts(Some(pts));
        // SAFETY: a live frame.
        unsafe {
            #[cfg(ffmpeg_6_0)]
            let field = &raw mut (*self.raw_mut()).duration;
            #[cfg(not(ffmpeg_6_0))]
            let field = &raw mut (*self.raw_mut()).pkt_duration;
            *field = duration;
        }
    }

    /// For an interlaced frame, whether its top field comes first.
    pub fn top_field_first(&self) -> Option<bool> {
        // SAFETY: a live frame.
        unsafe {
            #[cfg(ffmpeg_6_1)]
            return Some((*self.raw()).flags)
                .filter(|flags| flags & ffi::AV_FRAME_FLAG_INTERLACED != 0)
                .map(|flags| flags & ffi::AV_FRAME_FLAG_TOP_FIELD_FIRST != 0);
            #[cfg(not(ffmpeg_6_1))]
            return ((*self.raw()).interlaced_frame != 0).then_some((*self.raw()).top_field_first != 0);
        }
    }

    pub fn set_top_field_first(&mut self, order: Option<bool>) {
        let (raw, interlaced, top) = (self.raw_mut(), c_int::from(order.is_some()), c_int::from(order == Some(true)));
        // SAFETY: a live frame.
        unsafe {
            #[cfg(ffmpeg_6_1)]
            {
                (*raw).flags &= !(ffi::AV_FRAME_FLAG_INTERLACED | ffi::AV_FRAME_FLAG_TOP_FIELD_FIRST);
                (*raw).flags |=
                    (interlaced * ffi::AV_FRAME_FLAG_INTERLACED) | (top * ffi::AV_FRAME_FLAG_TOP_FIELD_FIRST);
            }
            #[cfg(not(ffmpeg_6_1))]
            {
                ((*raw).interlaced_frame, (*raw).top_field_first) = (interlaced, top);
            }
        }
    }

    pub fn is_damaged(&self) -> bool {
        // SAFETY: a live frame.
        self.0.is_corrupt() || unsafe { (*self.raw()).decode_error_flags != 0 }
    }

    pub fn side_data(&self, kind: SideKind) -> Option<&[u8]> {
        // SAFETY: an entry that is found lives as long as the frame is not changed.
        unsafe {
            let entry = av_frame_get_side_data(self.raw(), kind.frame);
            (!entry.is_null()).then(|| array((*entry).data, (*entry).size))
        }
    }

    pub fn remove_side_data(&mut self, kind: SideKind) {
        // SAFETY: a live frame.
        unsafe { av_frame_remove_side_data(self.raw_mut(), kind.frame) };
    }

    pub fn set_side_data(&mut self, kind: SideKind, bytes: &[u8]) -> Result<()> {
        self.remove_side_data(kind);
        self.add_side_data(kind, bytes)
    }

    /// Takes out the entries of `kind` that are `unwanted`, and says whether any is left.
    pub fn sift_side_data(&mut self, kind: SideKind, unwanted: impl Fn(&[u8]) -> bool) -> Result<bool> {
        // SAFETY: a live frame has this many entries, each with its bytes.
        let kept: Vec<_> = unsafe {
            let entries = array((*self.raw()).side_data, (*self.raw()).nb_side_data).iter();
            let entries = entries.filter(|&&entry| int(&raw const (*entry).type_) == kind.frame);
            entries.map(|&entry| array((*entry).data, (*entry).size).to_vec()).filter(|it| !unwanted(it)).collect()
        };
        self.remove_side_data(kind);
        kept.iter().try_for_each(|bytes| self.add_side_data(kind, bytes)).map(|()| !kept.is_empty())
    }

    pub fn add_side_data(&mut self, kind: SideKind, bytes: &[u8]) -> Result<()> {
        // SAFETY: the new entry has room for the bytes.
        unsafe {
            let entry = allocated(av_frame_new_side_data(self.raw_mut(), kind.frame, bytes.len()))?;
            (*entry).data.copy_from(bytes.as_ptr(), bytes.len());
        }
        Ok(())
    }

    pub fn crop(&mut self, to: Rect) -> Result<()> {
        let (size, raw) = (self.size(), self.raw_mut());
        // SAFETY: a live frame; FFmpeg checks the bounds.
        unsafe {
            ((*raw).crop_left, (*raw).crop_right) = (to.x, size.width - to.x - to.size.width);
            ((*raw).crop_top, (*raw).crop_bottom) = (to.y, size.height - to.y - to.size.height);
            check(ffi::av_frame_apply_cropping(raw, ffi::AV_FRAME_CROP_UNALIGNED as c_int)).map(drop)
        }
    }

    /// The pixels. They are copied only if their rows run upwards or their memory ends too soon for a [`Frame`].
    pub fn into_picture(mut self, tags: ColorTags) -> Result<Picture> {
        let (format, size, raw) = (self.format()?, self.size(), self.raw_mut());
        let extents = Picture::extents(format, size);
        let mut planes = Vec::new();
        // SAFETY: a decoded frame has these planes, each inside one of its buffers, and a palette if its format has one.
        let palette = unsafe {
            for (index, &extent) in extents.iter().enumerate() {
                let (start, pitch) = ((*raw).data[index].cast_const(), (*raw).linesize[index] as isize);
                ensure!(
                    !start.is_null() && pitch.unsigned_abs() >= extent.row_bytes,
                    "the decoder gave a frame with a plane missing"
                );
                let buffer = ffi::av_frame_get_plane_buffer(raw, index as c_int).as_ref();
                let length = buffer.map_or(0, |buffer| buffer.data.addr() + buffer.size - start.addr());
                planes.push(RawPlane { start, pitch, length, extent });
            }
            let table = (*raw).data[1].cast::<Palette>();
            (format.descriptor().palette && !table.is_null()).then(|| Arc::new(table.read_unaligned()))
        };
        let in_place = |plane: &RawPlane| {
            plane.pitch > 0
                && plane.length >= plane.pitch as usize * (plane.extent.rows - 1) + plane.extent.row_bytes + SLACK
        };
        let frame = if planes.iter().all(in_place) {
            Frame::new(DecoderPlanes { planes, _owner: self })
        } else {
            Frame::build(&extents, 1, |plane, y, row| {
                // SAFETY: row `y` of the plane, which `self` keeps alive.
                row.copy_from_slice(unsafe {
                    array(planes[plane].start.offset(planes[plane].pitch * y as isize), row.len())
                })
            })?
        };
        Ok(Picture { frame, format, size, tags, palette })
    }

    /// Gives `picture` to a frame that has only properties. Its memory stays in use until the encoder lets go.
    pub fn attach(&mut self, picture: Picture, sar: Option<Ratio>) -> Result<()> {
        unsafe extern "C" fn release(opaque: *mut c_void, _: *mut u8) {
            // SAFETY: this is the box made below, and FFmpeg calls this once.
            drop(unsafe { Box::from_raw(opaque.cast::<Picture>()) });
        }
        let (raw, (data, pitches), length) = (self.raw_mut(), picture.pointers(), picture.frame.plane(0).data.len());
        // SAFETY: a live frame with no buffer yet. The one that it gets owns the picture, and is marked read-only.
        unsafe {
            ((*raw).data, (*raw).linesize, (*raw).format) = (data, pitches, picture.format.raw());
            ((*raw).width, (*raw).height) = (picture.size.width as c_int, picture.size.height as c_int);
            (*raw).sample_aspect_ratio = rational(sar);
            write_color!(raw, chroma_location, picture.tags);
            let opaque = Box::into_raw(Box::new(picture)).cast();
            (*raw).buf[0] = ffi::av_buffer_create(data[0], length, Some(release), opaque, ffi::AV_BUFFER_FLAG_READONLY);
            allocated((*raw).buf[0]).map(drop).inspect_err(|_| release(opaque, data[0]))
        }
    }
}

struct RawPlane {
    start: *const u8,
    pitch: isize,
    /// The bytes from `start` to the end of its buffer.
    length: usize,
    extent: Extent,
}

struct DecoderPlanes {
    planes: Vec<RawPlane>,
    _owner: AvFrame,
}

// SAFETY: the planes are never written while `_owner` refers to them, and FFmpeg's reference counts are atomic.
unsafe impl Send for DecoderPlanes {}
// SAFETY: as above.
unsafe impl Sync for DecoderPlanes {}

impl Pixels for DecoderPlanes {
    fn planes(&self) -> usize {
        self.planes.len()
    }

    fn plane(&self, index: usize) -> Plane<'_> {
        let RawPlane { start, pitch, length, extent } = self.planes[index];
        // SAFETY: these bytes lie in a buffer that `_owner` keeps alive. The next plane may begin within them.
        let data = unsafe { array(start, length.min(pitch as usize * extent.rows + SLACK)) };
        Plane { data, pitch: pitch as usize, extent }
    }
}
