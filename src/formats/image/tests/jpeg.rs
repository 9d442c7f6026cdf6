use jpeg_encoder::{ColorType, Encoder, QuantizationTableType};

use super::{decode, picture, probe, run, samples};

use crate::formats::jpeg::write::{Quality, encode};
use crate::metadata::Metadata;
use crate::pad::avutil::PixFmt;
use crate::pad::units::Size;

/// A grey JPEG with these steps, or those of this quality.
fn source(quality: u8, steps: Option<[u16; 64]>, orientation: u16) -> Vec<u8> {
    let mut file = Vec::new();
    let mut encoder = Encoder::new(&mut file, quality);
    if let Some(steps) = steps.map(|steps| QuantizationTableType::Custom(Box::new(steps))) {
        encoder.set_quantization_tables(steps.clone(), steps);
    }
    encoder.add_exif_metadata(&samples::exif(orientation)).unwrap();
    encoder.encode(&[90; 8 * 8 * 3], 8, 8, ColorType::Rgb).unwrap();
    file
}

/// The first table as it is stored.
fn luma_table(file: &[u8]) -> &[u8] {
    &file.windows(69).find(|window| window.starts_with(&[0xff, 0xdb])).unwrap()[5..]
}

fn padded(source: &[u8], qscale: Option<f64>) -> Vec<u8> {
    let canvas = picture("yuvj420p", Size::new(16, 16), |_, _, row| row.fill(90));
    encode(&canvas, qscale.map_or(Quality::High, Quality::Scale).steps(&Metadata::read(source)), None).unwrap()
}

#[test]
fn every_sample_of_every_layout_comes_back_at_any_size() {
    let (finest, mut random) = (Metadata::read(&source(100, None, 1)), fastrand::Rng::with_seed(1));
    for format in ["yuvj420p", "yuvj422p", "yuvj440p", "yuvj444p", "yuvj411p", "gray"].map(PixFmt::known) {
        for size in [Size::ONE, Size::new(37, 19)] {
            // Noise shows any sample that is moved or averaged.
            let noise = picture(&format.name(), size, |_, _, row| row.fill_with(|| random.u8(..)));
            let file = encode(&noise, Quality::High.steps(&finest), None).unwrap();
            let (got, wanted) = (decode(&file, ""), noise.frame.planes().flat_map(|plane| plane.rows()).flatten());
            let errors: Vec<u8> = wanted.enumerate().map(|(index, sample)| sample.abs_diff(got[index])).collect();
            assert!(errors.len() == got.len() && errors.iter().all(|&error| error <= 2), "{format} at {size}");
            assert_eq!(probe(&file, "stream=pix_fmt").trim(), format.name());
        }
    }
}

#[test]
fn quality_is_the_sources_and_at_least_92() {
    for (had, gets) in [(30, 92), (92, 92), (97, 97), (100, 100)] {
        assert_eq!(luma_table(&padded(&source(had, None, 1), None)), luma_table(&source(gets, None, 1)));
    }
    assert_eq!(luma_table(&padded(&[], None)), luma_table(&source(92, None, 1)));
}

#[test]
fn the_tables_turn_with_the_picture() {
    let fine_row = std::array::from_fn(|index| if index < 8 { 1 } else { 2 });
    let fine_column = std::array::from_fn(|index| if index % 8 == 0 { 1 } else { 2 });
    for (orientation, wanted) in [(3, fine_row), (6, fine_column)] {
        let file = padded(&source(50, Some(fine_row), orientation), None);
        assert_eq!(luma_table(&file), luma_table(&source(50, Some(wanted), 1)));
    }
}

#[test]
fn a_scale_means_what_it_does_in_ffmpeg() {
    for qscale in [2, 9, 31] {
        let line = format!("-f lavfi -i color=s=16x16 -frames:v 1 -q:v {qscale} -f mjpeg out");
        let ours = padded(&source(100, None, 1), Some(qscale.into()));
        assert_eq!(luma_table(&ours), luma_table(&run("ffmpeg", &line, &[])));
    }
}
