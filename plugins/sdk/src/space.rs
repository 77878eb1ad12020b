use crate::{ElementKind, Setting, Space, TensorKind, ValueKind};

impl Space {
    /// A deterministic space with no bounds.
    pub fn new(name: &str, description: &str, kind: ValueKind) -> Self {
        Self {
            name: name.into(),
            description: description.into(),
            kind,
            low: None,
            high: None,
            labels: Vec::new(),
            cost_floor: None,
            deterministic: true,
            settings: Vec::new(),
            hints: Vec::new(),
        }
    }

    /// A one-dimensional tensor of a fixed length.
    pub fn vector(name: &str, description: &str, element: ElementKind, length: usize) -> Self {
        Self::new(name, description, ValueKind::Tensor(TensorKind { element, shape: vec![Some(length as u32)] }))
    }

    pub fn integer_cost(name: &str, description: &str) -> Self {
        Self { cost_floor: Some(1.0), ..Self::new(name, description, ValueKind::Integer) }
    }

    /// `floor` is the smallest divisor that a reward may use, such as the cost's resolution.
    pub fn real_cost(name: &str, description: &str, floor: f64) -> Self {
        Self { cost_floor: Some(floor), ..Self::new(name, description, ValueKind::Real) }
    }

    pub fn at_least(self, low: f64) -> Self {
        Self { low: Some(low), ..self }
    }

    pub fn at_most(self, high: f64) -> Self {
        Self { high: Some(high), ..self }
    }

    /// Fixes the names in a named value, or names a tensor's last axis.
    pub fn labelled(self, labels: impl IntoIterator<Item: Into<String>>) -> Self {
        Self { labels: labels.into_iter().map(Into::into).collect(), ..self }
    }

    /// One module may give different values, so the host never reuses one.
    pub fn not_deterministic(self) -> Self {
        Self { deterministic: false, ..self }
    }

    /// Names the other spaces that it reads, with [`Module::number`](crate::Module::number) or
    /// [`Module::read`](crate::Module::read).
    pub fn reading(self, spaces: &[&str]) -> Self {
        if spaces.is_empty() { self } else { self.with_hint("reads", &spaces.join(",")) }
    }

    /// It is of the last step, and may read [`Module::remarks`](crate::Module::remarks).
    pub fn per_step(self) -> Self {
        self.with_hint("per-step", "true")
    }

    pub fn with_setting(mut self, setting: Setting) -> Self {
        self.settings.push(setting);
        self
    }

    pub fn with_hint(mut self, key: &str, value: &str) -> Self {
        self.hints.push((key.into(), value.into()));
        self
    }
}
