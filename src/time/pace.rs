//! A clock that runs at some rate of another.

use super::NEVER;

/// Maps a base clock to a local one. It keeps the last point where the rate
/// changed and computes from there, so rounding does not build up.
#[derive(Clone, Copy)]
pub(crate) struct Pace {
    base: u64,
    local: u64,
    rate: f64,
    /// The rate at which the clock arrived at `base`; `None` if it began there.
    earlier_rate: Option<f64>,
}

impl Default for Pace {
    fn default() -> Self {
        Self::starting(0, 0, 1.0)
    }
}

impl Pace {
    pub fn starting(base: u64, local: u64, rate: f64) -> Self {
        Self { base, local, rate, earlier_rate: None }
    }

    /// The local time when the base clock reads `base`.
    #[inline]
    pub fn local(&self, base: u64) -> u64 {
        let elapsed = base - self.base;
        let scaled = match self.rate {
            1.0 => elapsed,
            rate => (elapsed as f64 * rate).round() as u64,
        };
        self.local.saturating_add(scaled).min(NEVER - 1)
    }

    /// When the base clock will bring the local one to `local`, at this rate.
    #[inline]
    pub fn base(&self, local: u64) -> Option<u64> {
        let left = local.saturating_sub(self.local);
        let unscaled = match self.rate {
            _ if local == NEVER => return None,
            _ if left == 0 => 0,
            1.0 => left,
            0.0 => return None,
            // `f64` is exact only to 53 bits; err on the late side.
            rate => ((left as f64 / rate).ceil() as u64).saturating_add(left >> 50),
        };
        self.base.checked_add(unscaled)
    }

    /// The rate that applied to the base clock's last move, which ended at `base`.
    #[inline]
    pub fn last_rate(&self, base: u64) -> f64 {
        self.earlier_rate.filter(|_| base == self.base).unwrap_or(self.rate)
    }

    /// Has `last_rate` give the present rate.
    pub fn backdate_rate(&mut self) {
        self.earlier_rate = None;
    }

    #[inline]
    pub fn rate(&self) -> f64 {
        self.rate
    }

    /// This pace on another base clock, which reads `base` and may be behind its own.
    pub fn transplanted(self, base: u64) -> Self {
        Self { base: self.base.min(base), ..self }
    }

    /// Whether its rate was set after the base clock read `base`.
    pub fn is_later_than(&self, base: u64) -> bool {
        self.base > base
    }

    /// What it would have read when the base clock was at zero, had it always had this rate.
    pub fn intercept(&self) -> u64 {
        self.local.wrapping_sub(Self::starting(0, 0, self.rate).local(self.base))
    }

    pub fn set_rate(&mut self, base: u64, rate: f64) {
        if base != self.base {
            (self.local, self.earlier_rate) = (self.local(base), Some(self.rate));
            self.base = base;
        }
        self.rate = rate;
    }
}
