//! Which channels make up the picture, and which go along with it.

use exr::meta::attribute::{ChannelDescription, SampleType};

use super::file::File;
use crate::pad::avutil::PixFmt;
use crate::pad::layout::Model;
use crate::pad::samples::{Number, Samples};

/// What renderers call the layer that has the finished picture.
const FINISHED: [&str; 5] = ["combined", "composite", "beauty", "rgba", "final"];

/// The channels that are padded as one stream.
pub struct Layer {
    pub part: usize,
    /// For each component, its place in the part's list: one or three colours, and then perhaps alpha.
    pub channels: Vec<Option<usize>>,
    /// What the channels' names start with, as in `left.`.
    pub prefix: Vec<u8>,
    /// Whether the colours are Y, RY and BY.
    pub has_chroma: bool,
    /// Whether it is the picture or another view of it, and so gets the border's colour.
    pub is_view: bool,
}

/// The picture, and then all other channels in the order of the file.
pub fn of(file: &File) -> Vec<Layer> {
    let parts = 0..file.headers().len();
    let mut colored: Vec<_> = parts.clone().flat_map(|part| colored_layers(file, part)).collect();
    let rank = |layer: &Layer| {
        let name = layer.name(file).to_lowercase();
        let is_finished = name.split('.').any(|word| FINISHED.contains(&word));
        let is_plain = layer.prefix.is_empty();
        (!(is_plain && layer.part == 0), !is_finished, !is_plain, layer.channels.len() < 3)
    };
    let best = (0..colored.len()).min_by_key(|&index| rank(&colored[index]));
    let main = best.map_or_else(|| Layer { is_view: true, ..Layer::alone(0, 0) }, |best| colored.remove(best));
    colored.retain(|layer| layer.is_other_view(&main, file));
    let mut layers = vec![main];
    layers.extend(colored);
    let is_taken = |part, index| layers.iter().any(|layer| layer.part == part && layer.channels.contains(&Some(index)));
    let all = parts.flat_map(|part| (0..file.header(part).channels.list.len()).map(move |index| (part, index)));
    let rest: Vec<_> = all.filter(|&(part, index)| !is_taken(part, index)).collect();
    layers.extend(rest.into_iter().map(|(part, index)| Layer::alone(part, index)));
    layers[1..].sort_by_key(|layer| layer.part);
    layers
}

/// A name's prefix, and what follows that.
fn split(channel: &ChannelDescription) -> (&[u8], &[u8]) {
    let name = channel.name.as_slice();
    name.split_at(name.iter().rposition(|&byte| byte == b'.').map_or(0, |dot| dot + 1))
}

fn colored_layers(file: &File, part: usize) -> Vec<Layer> {
    let list = &file.header(part).channels.list;
    let mut prefixes: Vec<_> = list.iter().map(|channel| split(channel).0).collect();
    prefixes.sort_unstable();
    prefixes.dedup();
    let layer = |prefix: &[u8]| {
        let find = |names: &[&str]| {
            let named = |is_same: fn(&[u8], &[u8]) -> bool| {
                let mut all = list.iter().map(split);
                all.position(|(start, end)| start == prefix && names.iter().any(|name| is_same(name.as_bytes(), end)))
            };
            named(|a, b| a == b).or_else(|| named(<[u8]>::eq_ignore_ascii_case))
        };
        let is_integer = |index: usize| list[index].sample_type == SampleType::U32;
        let rgb = [find(&["R", "red"]), find(&["G", "green"]), find(&["B", "blue"])];
        let yc = [find(&["Y"]), find(&["RY"]), find(&["BY"])];
        let is_rgb = rgb.iter().flatten().count() > 1;
        let has_chroma = !is_rgb && yc.iter().all(|index| index.is_some_and(|index| !is_integer(index)));
        let mut channels = match (is_rgb, has_chroma) {
            (true, _) => rgb.to_vec(),
            (_, true) => yc.to_vec(),
            // Beside an X, a Y is a coordinate.
            _ => vec![Some(yc[0].filter(|_| find(&["X"]).is_none())?)],
        };
        channels.push(find(&["A", "alpha"]));
        // Integers and floats have no format in common.
        let first = *channels.iter().flatten().next()?;
        channels.iter_mut().for_each(|index| *index = index.filter(|&index| is_integer(index) == is_integer(first)));
        channels.pop_if(|alpha| alpha.is_none());
        Some(Layer { part, channels, prefix: prefix.to_vec(), has_chroma, is_view: true })
    };
    prefixes.into_iter().filter_map(layer).collect()
}

impl Layer {
    fn alone(part: usize, index: usize) -> Layer {
        Layer { part, channels: vec![Some(index)], prefix: Vec::new(), has_chroma: false, is_view: false }
    }

    /// The first of its channels.
    pub fn first<'a>(&self, file: &'a File) -> &'a ChannelDescription {
        &file.header(self.part).channels.list[self.channels.iter().flatten().next().copied().unwrap_or(0)]
    }

    /// The part's name and the prefix.
    fn name(&self, file: &File) -> String {
        let part = file.header(self.part).own_attributes.layer_name.as_ref().map_or(&[][..], |name| name.as_slice());
        String::from_utf8_lossy(&[part, &self.prefix].join(&b'.')).trim_matches('.').to_owned()
    }

    /// Whether it is to another eye what `main` is to the first.
    fn is_other_view(&self, main: &Layer, file: &File) -> bool {
        let [own, first] = [self, main].map(|layer| &file.header(layer.part).own_attributes);
        let view = self.prefix.strip_suffix(b".").and_then(|name| name.strip_prefix(&main.prefix[..]));
        let is_listed = own.multi_view_names.iter().flatten().any(|name| Some(name.as_slice()) == view);
        let is_first_of_view = || {
            let mut views = file.headers().iter().map(|header| &header.own_attributes.view_name);
            views.position(|view| *view == own.view_name) == Some(self.part)
        };
        is_listed || (self.prefix == main.prefix && own.view_name != first.view_name && is_first_of_view())
    }

    pub fn label(&self, file: &File) -> String {
        let text = |bytes| String::from_utf8_lossy(bytes).into_owned();
        match self.is_view {
            true => format!("the view {}", self.name(file)),
            false if file.headers().len() == 1 => format!("channel {}", text(self.first(file).name.as_slice())),
            false => format!("channel {} of {}", text(self.first(file).name.as_slice()), self.name(file)),
        }
    }

    /// A view's halves are widened to floats, which every conversion and encoder knows.
    pub fn format(&self, file: &File) -> PixFmt {
        let (count, kind) = (self.channels.len(), self.first(file).sample_type);
        let samples = |number, bits| {
            let model = if count < 3 { Model::Grey } else { Model::Rgb };
            Samples { alpha: count.is_multiple_of(2), ..Samples::new(model, number, bits) }.into()
        };
        match (kind, count) {
            (SampleType::U32, _) => samples(Number::Unsigned, 32),
            (SampleType::F16, _) if !self.is_view => samples(Number::Float, 16),
            (_, 1) => PixFmt::known("grayf32le"),
            (_, 2) => samples(Number::Float, 32),
            (_, 3) => PixFmt::known("gbrpf32le"),
            _ => PixFmt::known("gbrapf32le"),
        }
    }
}
