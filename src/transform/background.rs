//! The image behind the picture.

use anyhow::{Context, Result};

use crate::backend::{Backend, Padder};
use crate::ffmpeg::Picture;
use crate::pad::avutil::PixFmt;
use crate::pad::color::{ColorTags, Rgba};
use crate::pad::frame::{Frame, Pool};
use crate::pad::geometry::Geometry;
use crate::pad::layout::Layout;
use crate::pad::plan::Scene;
use crate::pad::request::Request;
use crate::pad::units::Size;
use crate::pad::working::{Channel, Signals};
use crate::pixels::{ColorMap, Traits, convert};

/// `picture`, scaled to cover the scene's canvas, in the scene's layout and colour space, which `profile` may
/// describe.
pub fn render(picture: &Picture, scene: &Scene, profile: Option<&[u8]>) -> Result<Frame> {
    let deep = Traits::of(picture.format).depths.1 > 8 || scene.layout.depth() > 8;
    let format = PixFmt::known(if deep { "rgba64le" } else { "rgba" });
    let (picture, layout) = (convert(picture, format)?, Layout::of(format).context("RGBA has a layout")?);
    let space = ColorTags::NONE.resolve(&layout, picture.size);

    let canvas = scene.geometry.canvas;
    let part = covering_part(picture.size, canvas.width as f64 * scene.geometry.sar.value() / canvas.height as f64);
    let (left, top) =
        ((picture.size.width - part.width) / 2 * layout.planes[0].bytes, (picture.size.height - part.height) / 2);
    let middle = Frame::build(&layout.extents(part), 1, |_, y, row| {
        row.copy_from_slice(&picture.frame.plane(0).row(top + y)[left..][..row.len()])
    })?;
    let request = Request { filter: scene.filter, linear_light: scene.linear_light, ..Request::default() };
    let covering =
        Padder::new(&Backend::Cpu, &Scene::new(&request, layout.clone(), space, part, Geometry::whole(canvas)), None)?
            .pad(middle)?;

    // Each pixel is an sRGB colour, and gets its values just as `--color` would.
    let mut colors = Signals { layout, space, interlaced: false }.read(&covering, canvas);
    let alpha = colors.pop().context("RGBA has alpha")?;
    if let Some(shade) = scene.shades.first() {
        colors.iter_mut().flat_map(|color| &mut color.values).for_each(|value| *value *= shade.gain as f32);
    }
    if !scene.layout.alpha {
        colors.iter_mut().for_each(|color| color.values.iter_mut().zip(&alpha.values).for_each(|(c, a)| *c *= a));
    }
    let map = ColorMap::from_srgb(scene.layout.model, profile.filter(|_| !scene.layout.float));
    let is_print = scene.layout.model.is_print();
    if is_print || (map.is_managed() && !scene.space.transfer.is_hdr()) {
        colors = map.channels(&colors)?;
    }
    let mut channels = if is_print {
        colors.into_iter().chain(scene.layout.alpha.then_some(alpha)).collect()
    } else {
        let (convert, components) = (scene.space.converter(scene.layout.model), scene.layout.components.len());
        let mut channels = vec![Channel { size: canvas, values: Vec::with_capacity(alpha.values.len()) }; components];
        for (at, &alpha) in alpha.values.iter().enumerate() {
            let [red, green, blue] = std::array::from_fn(|index| colors[index % colors.len()].values[at].into());
            let color = Rgba([red, green, blue, if scene.layout.alpha { alpha.into() } else { 1.0 }]);
            channels.iter_mut().zip(convert(color)).for_each(|(channel, value)| channel.values.push(value as f32));
        }
        channels
    };
    let signals = Signals { layout: scene.layout.clone(), space: scene.space, interlaced: false };
    signals.subsample_chroma(&mut channels);
    Ok(Frame::new(signals.write(&channels, &Pool::new(&scene.layout.extents(canvas), 1))?))
}

/// The largest part of `size` that is `shape` times as wide as it is high.
fn covering_part(size: Size, shape: f64) -> Size {
    let side = |exact: f64, most: usize| (exact.round() as usize).clamp(1, most);
    Size::new(side(size.height as f64 * shape, size.width), side(size.width as f64 / shape, size.height))
}
