use irgym_plugin::advice::{Advisor, Call};
use irgym_plugin::{Options, Result, Setting};

/// Inlines what LLVM would, and also each small callee that is given a constant.
struct Constants;

impl Advisor for Constants {
    fn settings() -> Vec<Setting> {
        vec![Setting::new("cost", 40, "The highest cost that is still small")]
    }

    fn inline(call: &Call, options: &Options) -> Result<bool> {
        let is_small = call.feature("cost_estimate")? <= options.get("cost")?;
        Ok(call.stock() || (is_small && call.feature("nr_ctant_params")? > 0))
    }
}

irgym_plugin::export!(advisor Constants);
