use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use irgym_process::{memory, text};
use irgym_protocol::{Limits, Notice};

use crate::Project;
use crate::spec::DEFAULT_TIMEOUT;

/// Six times what SQLite needs.
const MOST_WORKER_MEMORY: u64 = 4 << 30;

/// Receives warnings, plugins' logs and what passes print. It must not call back into the engine.
pub type Notify = Arc<dyn Fn(&Notice) + Send + Sync>;

/// How programs are measured. Start from `Settings::default()` and assign.
#[derive(Clone)]
#[non_exhaustive]
pub struct Settings {
    /// For each pass, lowering and command: 60 s by default. A whole pipeline gets ten times as long.
    pub timeout: Duration,
    /// The bytes that a worker may use, for LLVM and the plugins together: 4 GiB by default, or three quarters of what
    /// the machine, the container or `ulimit` allows if that is less. It does not bind clang or the user's commands.
    pub worker_memory: u64,
    /// For each call into a plugin.
    pub limits: Limits,
    /// Components to load. One of these hides an installed or built-in plugin of the same name.
    pub plugins: Vec<PathBuf>,
    /// A component that decides inlining in each step of an [`Env`](crate::Env). Baselines are LLVM's own all the same.
    pub advisor: Option<PathBuf>,
    /// Whether the plugins that come with irgym are loaded. They are by default.
    pub builtin_plugins: bool,
    /// Whether the plugins that `irgym plugin install` has kept are loaded. They are by default.
    pub installed_plugins: bool,
    /// The folder that each plugin may read, by `name` or `name@version`.
    pub allow_read: BTreeMap<String, PathBuf>,
    /// The project whose checksums the plugins must match. [`Project::settings`] sets it.
    pub project: Option<Project>,
    /// Values for the settings that plugins declare, by `SPACE.NAME` or `PLUGIN.NAME`.
    pub options: BTreeMap<String, String>,
    /// By default notices go to standard error, escaped. A repeated warning is given once.
    pub notify: Notify,
    /// The worker executable. By default it is [`crate::worker_path`].
    pub worker: Option<PathBuf>,
}

impl Default for Settings {
    fn default() -> Self {
        Self {
            timeout: DEFAULT_TIMEOUT,
            worker_memory: MOST_WORKER_MEMORY.min(memory::available() / 4 * 3),
            limits: Limits::default(),
            plugins: Vec::new(),
            advisor: None,
            builtin_plugins: true,
            installed_plugins: true,
            allow_read: BTreeMap::new(),
            project: None,
            options: BTreeMap::new(),
            notify: Arc::new(print),
            worker: None,
        }
    }
}

fn print(notice: &Notice) {
    use std::io::Write;
    let _ = match notice {
        Notice::Warning(warning) => writeln!(std::io::stderr(), "warning: {}", text::escape(warning)),
        Notice::Log { plugin, text } => writeln!(std::io::stderr(), "[{plugin}] {}", text::escape_line(text)),
        Notice::Printed(text) => write!(std::io::stderr(), "{}", text::escape(text)),
    };
}
