//! Finds an engine's plugins: those that the user names, those installed and those built in.

use std::collections::BTreeMap;
use std::path::Path;
use std::sync::Arc;

use irgym_process::files;
use irgym_protocol::{
    Advisor, Digest, Error, MAX_PLUGIN_BYTES, Notice, Plugin, PluginKind, PluginSource, Result, Setting, ask,
};

use super::Engine;
use super::catalog::{Catalog, is_called};
use crate::installed;

pub(super) fn catalog(engine: &Engine) -> Result<Catalog> {
    let settings = engine.settings();
    let builtin = if settings.builtin_plugins { engine.call(ask::BuiltinPlugins {})? } else { Vec::new() };
    let kept = if settings.installed_plugins { installed::list() } else { Vec::new() };
    // One damaged record must not stop every command.
    let kept = kept.into_iter().filter_map(|it| it.map_err(|why| engine.notify(Notice::Warning(why.message))).ok());
    let mut catalog = Catalog::new([given(engine)?, kept.collect(), builtin]);
    if let Some(path) = &settings.advisor {
        let advisor = engine.describe(path)?;
        if advisor.manifest.kind != PluginKind::Advisor {
            return Err(Error::plugin(format_args!("{} is not an advisor", path.display()))
                .note("`irgym plugin new DIR --kind advisor` starts one"));
        }
        catalog.appoint(advisor.into());
    }
    if let Some(project) = &settings.project {
        project.check_names(&catalog)?;
        // A version that is pinned goes on being the one meant, whatever is installed later.
        project.pinned(&catalog)?.into_iter().for_each(|plugin| catalog.prefer(plugin));
    }
    // `name` sorts before `name@version`, so the narrower grant wins.
    settings.allow_read.iter().try_for_each(|(name, folder)| catalog.grant(name, folder))?;
    Ok(catalog)
}

impl Engine {
    /// That of the settings, under these options. For irgym's own crates: the protocol may change in any release.
    #[doc(hidden)]
    pub fn advisor(&self, options: &BTreeMap<String, String>) -> Result<Option<Arc<Advisor>>> {
        let Some(_) = self.settings().advisor else { return Ok(None) };
        let catalog = self.catalog()?;
        options.keys().try_for_each(|key| catalog.check_option(key))?;
        Ok(catalog.advisor().map(|Plugin { source, manifest }| {
            let options = Setting::values(&manifest.settings, &[&manifest.name], options);
            Arc::new(Advisor { plugin: source.clone(), options })
        }))
    }

    /// What the plugin in a file declares, whether or not it is among [`crate::Settings::plugins`].
    pub fn describe(&self, path: &Path) -> Result<Plugin> {
        let digest = Digest::of(&files::read(path, MAX_PLUGIN_BYTES)?);
        self.settings().project.iter().try_for_each(|project| project.check_file(path, digest))?;
        let source = PluginSource { digest, path: Some(files::current_directory()?.join(path)), folder: None };
        self.call(ask::DescribePlugin { source })
    }
}

/// The plugins that the user named by file.
fn given(engine: &Engine) -> Result<Vec<Plugin>> {
    let mut given: Vec<(&Path, Plugin)> = Vec::new();
    for path in &engine.settings().plugins {
        let plugin = engine.describe(path)?;
        let label = plugin.manifest.to_string();
        match given.iter().find(|(_, earlier)| is_called(earlier, &label)) {
            None => given.push((path.as_path(), plugin)),
            Some((_, earlier)) if earlier.source.digest == plugin.source.digest => {}
            Some((other, _)) => {
                let error = Error::usage(format_args!("{} and {} are both {label}", other.display(), path.display()));
                return Err(error.note("give one of them another version, and select each as NAME@VERSION:SPACE"));
            }
        }
    }
    Ok(given.into_iter().map(|(_, plugin)| plugin).collect())
}
