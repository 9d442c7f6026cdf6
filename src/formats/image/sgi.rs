//! FFmpeg leaves out the zero that ends each row of an SGI file of runs, and other readers then show black.

use crate::metadata::bytes::{be, put, span};

/// `file` with those zeros, if it is such a file.
pub fn with_ended_rows(file: &[u8]) -> Option<Vec<u8>> {
    const TABLES: usize = 512;
    let &[0x01, 0xda, 1, sample_bytes, ..] = file else { return None };
    let rows = be(file, 8, 2)? * be(file, 10, 2)?;
    let mut ended = file.get(..TABLES + 8 * rows)?.to_vec();
    for row in 0..rows {
        let (places, start) = ([TABLES + 4 * row, TABLES + 4 * (rows + row)], ended.len());
        ended.extend_from_slice(span(file, be(file, places[0], 4)?, be(file, places[1], 4)?)?);
        ended.resize(ended.len() + usize::from(sample_bytes), 0);
        for (at, number) in places.into_iter().zip([start, ended.len() - start]) {
            put(&mut ended, at, &u32::try_from(number).ok()?.to_be_bytes())?;
        }
    }
    Some(ended)
}
