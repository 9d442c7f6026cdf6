//! Keeps the output near the input's size, by changing an encoder's quality as it runs.
//!
//! A frame's quality starts from the input's quantizer there. The packets that come out tell what that costs against
//! the input's, and a bias makes up for it only as far as the budget demands. All qualities here are in steps of
//! H.264's QP, six of which double a quantizer.

use std::collections::{BTreeMap, VecDeque};

use crate::decide::{Knob, Steering};
use crate::ffmpeg::{Coded, FrameType};

/// The steps that halve the bytes.
const HALVING: f64 = 7.0;
const MOST_BIAS: f64 = 9.0;
/// The frames over which quantizers are averaged, costs are remembered, and an excess is paid back.
const WINDOW: usize = 90;
/// How many frames' worth of bytes the guess before any packet counts for, in each class.
const GUESS_FRAMES: f64 = 1.0;
/// What an encoder's signature and parameter sets take, in bytes.
const HEADERS: f64 = 100.0;

/// A frame that has gone in.
#[derive(Clone, Copy)]
struct Sent {
    /// I, P or B, whose shares of the bytes differ from one encoder to another.
    class: usize,
    bytes: f64,
    quantizer: Option<f64>,
    bias: f64,
}

pub struct Steerer {
    plan: Steering,
    /// By frame number, until their packets come out.
    waiting: BTreeMap<i64, Sent>,
    recent: VecDeque<Sent>,
    /// For each class, the input's bytes and what the output's would have been with no bias. Both fade.
    costs: [(f64, f64); 3],
    /// The input's bytes and the output's, of all the packets so far.
    spent: (f64, f64),
    bias: f64,
}

impl Steerer {
    pub fn new(plan: Steering) -> Steerer {
        let (waiting, recent) = Default::default();
        Steerer { plan, waiting, recent, costs: [(0.0, 0.0); 3], spent: (0.0, -HEADERS), bias: 0.0 }
    }

    pub fn knob(&self) -> Knob {
        self.plan.knob
    }

    /// Notes that frame `number` goes in, and gives the value for the knob.
    pub fn send(&mut self, number: i64, coded: Coded) -> f64 {
        let class = match coded.kind {
            Some(FrameType::Key | FrameType::I) => 0,
            Some(FrameType::B) => 2,
            _ => 1,
        };
        let sent = Sent { class, bytes: coded.bytes.max(1) as f64, quantizer: coded.quantizer, bias: 0.0 };
        if self.recent.len() == WINDOW {
            self.recent.pop_front();
        }
        self.recent.push_back(sent);
        let base = self.base(sent);
        let (finest, coarsest) = match self.plan.knob {
            Knob::Quantizer => (0.0, steps(31.0)),
            _ => (4.0, 51.0),
        };
        let quality = (base + self.bias(base)).clamp(finest, coarsest);
        let value = match self.plan.knob {
            Knob::Crf => quality,
            Knob::Offset(range) => (quality - base) / range,
            Knob::Quantizer => (quality / 6.0).exp2().round(),
        };
        self.bias = if self.plan.knob == Knob::Quantizer { steps(value) } else { quality } - base;
        self.waiting.insert(number, Sent { bias: self.bias, ..sent });
        value
    }

    /// Notes that frame `number` has come out.
    pub fn receive(&mut self, number: i64, bytes: usize) {
        let Some(sent) = self.waiting.remove(&number) else { return };
        let (plain, key) = self.plan.budget.border;
        let bytes = (bytes as f64 - if sent.class == 0 { key } else { plain }).max(0.0);
        let bias = if self.plan.knob == Knob::Crf { self.bias } else { sent.bias };
        let fade = 1.0 - 1.0 / WINDOW as f64;
        self.costs = self.costs.map(|(input, output)| (input * fade, output * fade));
        self.costs[sent.class].0 += sent.bytes;
        self.costs[sent.class].1 += bytes * (bias / HALVING).exp2();
        self.spent = (self.spent.0 + sent.bytes, self.spent.1 + bytes);
    }

    /// The quality that the input's quantizers stand for.
    fn base(&self, sent: Sent) -> f64 {
        let Steering { knob, start, shift, .. } = self.plan;
        match knob {
            Knob::Quantizer => sent.quantizer.map_or(steps(start), |own| steps(own.max(1.0)) + shift),
            Knob::Offset(_) => start,
            Knob::Crf => {
                let known = self.recent.iter().filter_map(|sent| Some((sent.quantizer? * sent.bytes, sent.bytes)));
                let sums = known.reduce(|sums, next| (sums.0 + next.0, sums.1 + next.1));
                sums.map_or(start, |(weighted, bytes)| weighted / bytes + shift)
            }
        }
    }

    fn bias(&self, base: f64) -> f64 {
        let Steering { budget, coarsest, total, .. } = self.plan;
        let window: f64 = self.recent.iter().map(|sent| sent.bytes).sum();
        let frame = window / self.recent.len() as f64;
        let guess = (budget.least * budget.most).sqrt();
        let costs =
            self.costs.map(|(input, output)| (output + guess * frame * GUESS_FRAMES) / (input + frame * GUESS_FRAMES));
        let cost = self.recent.iter().map(|sent| sent.bytes * costs[sent.class]).sum::<f64>() / window;
        let left = total.map_or(f64::INFINITY, |total| total as f64 - self.spent.0);
        let horizon = (frame * WINDOW as f64).min(left).max(frame);
        let for_share = |share: f64| {
            let excess = self.spent.1 - share * self.spent.0;
            HALVING * (cost / (share - excess / horizon).clamp(0.6 * share, 1.2 * share)).log2()
        };
        (coarsest - base).min(0.0).min(for_share(budget.least)).max(for_share(budget.most)).clamp(-MOST_BIAS, MOST_BIAS)
    }
}

/// A linear quantizer in steps.
fn steps(quantizer: f64) -> f64 {
    6.0 * quantizer.log2()
}
