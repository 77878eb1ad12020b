//! URLs, which may hold a password or a token that no message must show.

use std::fmt;

const HIDDEN: &str = "***";
/// A folder whose name is this long may be a token, as some registries put one in the path.
const TOKEN_LENGTH: usize = 16;

/// It displays with no user, password, query or fragment.
#[derive(Clone)]
pub(crate) struct Address(String);

impl Address {
    pub fn new(url: &str) -> Self {
        Self(url.into())
    }

    /// The whole of it, for the request alone.
    pub fn reveal(&self) -> &str {
        &self.0
    }

    /// A file in this folder, with the same query.
    pub fn join(&self, name: &str) -> Self {
        let (folder, query) = self.0.split_at(self.0.find(['?', '#']).unwrap_or(self.0.len()));
        Self(format!("{}/{name}{query}", folder.trim_end_matches('/')))
    }

    pub fn file_name(&self) -> Option<&str> {
        let path = self.0.split(['?', '#']).next().filter(|_| self.place().is_some())?;
        let (start, name) = path.rsplit_once('/').unwrap_or(("", path));
        // With no path, that was the host and what comes before it.
        if self.scheme().is_some_and(|scheme| start.len() < scheme.len()) {
            return None;
        }
        Some(name).filter(|name| !matches!(*name, "" | "." | ".."))
    }

    /// The host and the path. `None` if they cannot be told from a secret.
    fn place(&self) -> Option<&str> {
        let rest = self.scheme().map_or(&*self.0, |scheme| &self.0[scheme.len()..]);
        let (place, query) = rest.split_at(rest.find(['?', '#']).unwrap_or(rest.len()));
        // A password may have a `/` or a `?` that should have been escaped, so the last `@` counts wherever it is.
        let place = place.rsplit('@').next()?;
        let is_cut_short = query.contains('@') && place.split_once('/').is_none_or(|(host, _)| !is_host(host));
        (!is_cut_short).then_some(place)
    }

    fn scheme(&self) -> Option<&str> {
        let end = self.0.find("://").filter(|&end| self.0[..end].chars().all(|c| c.is_ascii_alphanumeric()))?;
        Some(&self.0[..end + "://".len()])
    }
}

impl fmt::Display for Address {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(self.scheme().unwrap_or_default())?;
        let Some(place) = self.place() else { return f.write_str(HIDDEN) };
        if self.0.split(['?', '#']).next().is_some_and(|start| start.contains('@')) {
            write!(f, "{HIDDEN}@")?;
        }
        let mut parts: Vec<_> = place.split('/').collect();
        let folders = parts.len().saturating_sub(2);
        parts
            .iter_mut()
            .skip(1)
            .take(folders)
            .filter(|part| part.len() >= TOKEN_LENGTH)
            .for_each(|part| *part = HIDDEN);
        if !is_host(parts[0]) {
            parts[0] = HIDDEN;
        }
        f.write_str(&parts.join("/"))?;
        if self.0.contains('?') { write!(f, "?{HIDDEN}") } else { Ok(()) }
    }
}

/// `user:password` is not, where its `@` has been left out or comes later.
fn is_host(text: &str) -> bool {
    let after_brackets = text.rsplit(']').next().unwrap_or(text);
    after_brackets.split_once(':').is_none_or(|(_, port)| port.chars().all(|c| c.is_ascii_digit()))
}

/// Text of another's, with each URL in it shown as an [`Address`].
pub(crate) fn conceal(text: &str) -> String {
    let shown = |word: &str| match word.find("://") {
        Some(at) => {
            let start = word[..at].trim_end_matches(|c: char| c.is_ascii_alphanumeric()).len();
            format!("{}{}", &word[..start], Address::new(&word[start..]))
        }
        None => word.into(),
    };
    text.split(' ').map(shown).collect::<Vec<_>>().join(" ")
}
