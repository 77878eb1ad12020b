use crate::{Module, Options, Result, Space, Value};

/// A plugin with any number of observation spaces.
pub trait Observer {
    fn spaces() -> Vec<Space>;

    /// Measures `module` for one of the declared spaces.
    fn observe(module: &Module, space: &str, options: &Options) -> Result<Value>;
}

/// A plugin with one integer cost. The host derives its baselines and rewards.
pub trait Cost {
    /// The name of the space.
    const NAME: &str;
    const DESCRIPTION: &str = "";
    /// The other spaces that it reads, with [`Module::number`] or [`Module::read`].
    const READS: &[&str] = &[];

    fn measure(module: &Module) -> Result<i64>;
}

impl<T: Cost> Observer for T {
    fn spaces() -> Vec<Space> {
        vec![Space::integer_cost(T::NAME, T::DESCRIPTION).reading(T::READS)]
    }

    fn observe(module: &Module, _: &str, _: &Options) -> Result<Value> {
        T::measure(module).map(Value::Integer)
    }
}
