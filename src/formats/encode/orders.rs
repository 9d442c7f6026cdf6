//! The type that an encoder is told to give each frame: the input's, as far as the encoder was set up for it.

use crate::decide::Orders;
use crate::ffmpeg::FrameType;

/// Takes the frames in the order in which they are shown.
pub struct Pattern {
    orders: Orders,
    /// The B-frames just before, or `None` at the start.
    run: Option<usize>,
}

impl Pattern {
    pub fn new(orders: Orders) -> Pattern {
        Pattern { orders, run: None }
    }

    /// The order for a frame that had this `kind`. `None` leaves it to the encoder.
    ///
    /// In a stream of open GOPs, [`FrameType::I`] is a key frame that the B-frames before it may refer to.
    pub fn next(&mut self, kind: Option<FrameType>) -> Option<FrameType> {
        use FrameType::{B, I, Key, P};
        let Orders { b_frames, has_open_gop } = self.orders;
        let order = match (self.run, kind, b_frames) {
            (None, ..) => Some(Key),
            (Some(1..), Some(Key), _) if has_open_gop => Some(I),
            (_, Some(Key), _) => kind,
            (_, _, None) => None,
            (_, Some(I), _) if has_open_gop => Some(P),
            (Some(run), Some(B), Some(most)) if run >= most => Some(P),
            _ => kind.or(Some(P)),
        };
        self.run = Some(if order == Some(B) { self.run.unwrap_or(0) + 1 } else { 0 });
        order
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn what_an_encoder_cannot_take_becomes_what_it_can() {
        let kinds = [('K', FrameType::Key), ('I', FrameType::I), ('P', FrameType::P), ('B', FrameType::B)];
        let cases = [
            (Some(2), false, "KBBPIPK", "KBBPIPK"),
            (Some(2), true, "KBBKPIPK", "KBBIPPPK"),
            (Some(2), false, "BBBBBBBP", "KBBPBBPP"),
            (Some(0), false, "P?BK", "KPPK"),
            (Some(2), false, "K?B?P", "KPBPP"),
            (None, false, "KBIPK", "K???K"),
        ];
        for (b_frames, has_open_gop, input, expected) in cases {
            let mut pattern = Pattern::new(Orders { b_frames, has_open_gop });
            let orders =
                input.chars().map(|letter| pattern.next(kinds.iter().find(|it| it.0 == letter).map(|it| it.1)));
            let found: String =
                orders.map(|order| kinds.iter().find(|it| Some(it.1) == order).map_or('?', |it| it.0)).collect();
            assert_eq!(found, expected);
        }
    }
}
