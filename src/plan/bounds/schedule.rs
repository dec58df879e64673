//! Shares the work among the ways to narrow the gap, by how much each has gained of late.
//!
//! The sharing is stride scheduling (Waldspurger and Weihl, 1995), with shares that follow the gain per unit of work.

/// How fast a method's past gains are forgotten, as its work grows.
const FADING: f64 = 3.0;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Method {
    Sweeps,
    Trials,
    Expansion,
    PolicyIteration,
    Induction,
}

impl Method {
    /// How much work it gets at the least, next to the method that gains most.
    fn least_share(self) -> f64 {
        if matches!(self, Self::Sweeps | Self::PolicyIteration) { 0.05 } else { 0.2 }
    }
}

struct Usage {
    method: Method,
    /// Work done, each piece divided by its share at the time. The least goes next.
    virtual_time: f64,
    total_work: f64,
    /// These fade as more work is done.
    recent_gain: f64,
    recent_work: f64,
}

impl Usage {
    fn rate(&self) -> f64 {
        self.recent_gain / self.recent_work.max(1.0)
    }
}

/// Of methods that are equally due, the one added first goes first.
#[derive(Default)]
pub(super) struct Schedule(Vec<Usage>);

impl Schedule {
    /// It waits until the others have come to `virtual_time`.
    pub fn add(&mut self, method: Method, virtual_time: f64) {
        self.0.push(Usage { method, virtual_time, total_work: 0.0, recent_gain: 0.0, recent_work: 0.0 });
    }

    pub fn next(&self) -> Method {
        self.earliest(|_| true).map_or(Method::Trials, |usage| usage.method)
    }

    /// The most overdue of `methods`, unless one of `rivals` is more so.
    pub fn due(&self, methods: &[Method], rivals: &[Method]) -> Option<Method> {
        let (usage, rival) =
            (self.earliest(|method| methods.contains(&method))?, self.earliest(|method| rivals.contains(&method)));
        rival.is_none_or(|rival| usage.virtual_time <= rival.virtual_time).then_some(usage.method)
    }

    fn earliest(&self, is_wanted: impl Fn(Method) -> bool) -> Option<&Usage> {
        self.0.iter().filter(|usage| is_wanted(usage.method)).min_by(|a, b| a.virtual_time.total_cmp(&b.virtual_time))
    }

    /// `gain` is a share of the gap.
    pub fn record(&mut self, method: Method, gain: f64, work: f64) {
        let Some(at) = self.0.iter().position(|usage| usage.method == method) else { return };
        let usage = &mut self.0[at];
        let fade = usage.total_work / (usage.total_work + FADING * work);
        usage.total_work += work;
        usage.recent_gain = fade * usage.recent_gain + gain;
        usage.recent_work = fade * usage.recent_work + work;
        let best_rate = self.0.iter().map(Usage::rate).fold(f64::MIN_POSITIVE, f64::max);
        self.0[at].virtual_time += work / method.least_share().max(self.0[at].rate() / best_rate);
    }
}
