//! Transfer curves: between a signal and linear light, both from 0 to 1.

/// A transfer characteristic of H.273.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Transfer {
    Srgb,
    Bt709,
    Smpte240,
    Gamma(f64),
    /// Logarithmic over this many decades.
    Log(f64),
    Linear,
    Pq,
    Hlg,
}

const PQ_M1: f64 = 2610.0 / 16384.0;
const PQ_M2: f64 = 2523.0 / 32.0;
const PQ_C1: f64 = 3424.0 / 4096.0;
const PQ_C2: f64 = 2413.0 / 128.0;
const PQ_C3: f64 = 2392.0 / 128.0;
const HLG_A: f64 = 0.178_832_77;
const HLG_B: f64 = 0.284_668_92;
const HLG_C: f64 = 0.559_910_73;

/// A straight piece near black, then a power.
struct Knee {
    slope: f64,
    end: f64,
    gain: f64,
    power: f64,
}

impl Transfer {
    /// `None` for a code that names no curve.
    pub fn from_code(code: u32) -> Option<Transfer> {
        Some(match code {
            1 | 6 | 11 | 12 | 14 | 15 => Transfer::Bt709,
            4 => Transfer::Gamma(2.2),
            5 => Transfer::Gamma(2.8),
            7 => Transfer::Smpte240,
            8 => Transfer::Linear,
            9 => Transfer::Log(2.0),
            10 => Transfer::Log(2.5),
            13 => Transfer::Srgb,
            16 => Transfer::Pq,
            17 => Transfer::Gamma(2.6),
            18 => Transfer::Hlg,
            _ => return None,
        })
    }

    pub fn is_hdr(self) -> bool {
        matches!(self, Transfer::Pq | Transfer::Hlg)
    }

    fn knee(self) -> Knee {
        match self {
            Transfer::Srgb => Knee { slope: 12.92, end: 0.003_130_8, gain: 1.055, power: 1.0 / 2.4 },
            Transfer::Smpte240 => Knee { slope: 4.0, end: 0.022_821_585_5, gain: 1.111_572_195_9, power: 0.45 },
            _ => Knee { slope: 4.5, end: 0.018_053_968_5, gain: 1.099_296_826_8, power: 0.45 },
        }
    }

    /// Light to signal. Negative values mirror positive ones.
    pub fn encode(self, light: f64) -> f64 {
        let x = light.abs();
        let signal = match self {
            Transfer::Linear => x,
            Transfer::Gamma(gamma) => x.powf(1.0 / gamma),
            Transfer::Log(decades) => (1.0 + x.log10() / decades).max(0.0),
            Transfer::Pq => ((PQ_C1 + PQ_C2 * x.powf(PQ_M1)) / (1.0 + PQ_C3 * x.powf(PQ_M1))).powf(PQ_M2),
            Transfer::Hlg if x <= 1.0 / 12.0 => (3.0 * x).sqrt(),
            Transfer::Hlg => HLG_A * (12.0 * x - HLG_B).ln() + HLG_C,
            _ => match self.knee() {
                knee if x < knee.end => x * knee.slope,
                knee => knee.gain * x.powf(knee.power) - (knee.gain - 1.0),
            },
        };
        signal.copysign(light)
    }

    /// Signal to light.
    pub fn decode(self, signal: f64) -> f64 {
        let x = signal.abs();
        let light = match self {
            Transfer::Linear => x,
            Transfer::Gamma(gamma) => x.powf(gamma),
            Transfer::Log(_) if x == 0.0 => 0.0,
            Transfer::Log(decades) => 10f64.powf((x - 1.0) * decades),
            Transfer::Pq => {
                // The curve has a pole just below 2, which only illegal code values come near.
                let root = x.min(1.5).powf(1.0 / PQ_M2);
                ((root - PQ_C1).max(0.0) / (PQ_C2 - PQ_C3 * root)).powf(1.0 / PQ_M1)
            }
            Transfer::Hlg if x <= 0.5 => x * x / 3.0,
            Transfer::Hlg => (((x - HLG_C) / HLG_A).exp() + HLG_B) / 12.0,
            _ => match self.knee() {
                knee if x < knee.end * knee.slope => x / knee.slope,
                knee => ((x + knee.gain - 1.0) / knee.gain).powf(1.0 / knee.power),
            },
        };
        light.copysign(signal)
    }
}

/// A [`Transfer`] as interpolated tables, for whole frames.
pub struct Curve {
    transfer: Transfer,
    to_light: Vec<f32>,
    /// Indexed by the fourth root of the light, which spreads the steep part near black.
    to_signal: Vec<f32>,
}

const STEPS: usize = 4096;

impl Curve {
    pub fn new(transfer: Transfer) -> Curve {
        let table = |f: &dyn Fn(f64) -> f64| (0..=STEPS + 1).map(|i| f(i as f64 / STEPS as f64) as f32).collect();
        Curve { transfer, to_light: table(&|x| transfer.decode(x)), to_signal: table(&|x| transfer.encode(x.powi(4))) }
    }

    #[inline]
    pub fn decode(&self, signal: f32) -> f32 {
        match signal {
            _ if self.transfer == Transfer::Linear => signal,
            0.0..=1.0 => look_up(&self.to_light, signal),
            _ => self.transfer.decode(signal.into()) as f32,
        }
    }

    #[inline]
    pub fn encode(&self, light: f32) -> f32 {
        match light {
            _ if self.transfer == Transfer::Linear => light,
            0.0..=1.0 => look_up(&self.to_signal, light.sqrt().sqrt()),
            _ => self.transfer.encode(light.into()) as f32,
        }
    }
}

#[inline]
fn look_up(table: &[f32], x: f32) -> f32 {
    let place = x * STEPS as f32;
    let below = place as usize;
    table[below] + (table[below + 1] - table[below]) * (place - below as f32)
}
