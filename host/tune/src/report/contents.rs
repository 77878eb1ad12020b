//! Where an image's bytes come from. It goes by the image's symbols, which every linker writes alike.

use std::cell::OnceCell;
use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};
use std::path::Path;

use irgym_toolchain::image::archive::Member;
use irgym_toolchain::image::elf::Elf;
use irgym_toolchain::image::extents::{Extent, Extents, references};
use serde::Serialize;

use crate::image::subject::Subject;

/// What a compiler puts after the name of a function that it has copied, split or made local.
const SUFFIXES: [&str; 7] = ["constprop", "isra", "part", "cold", "lto_priv", "llvm", "specialized"];
/// The places of the shares that are no file's.
const UNKNOWN: usize = 0;
const SHARED: usize = 1;

/// The bytes that come from one source, object or library member.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Share {
    pub name: String,
    pub kind: ShareKind,
    /// The static library that it is a member of.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub library: Option<String>,
    pub baseline: u64,
    pub best: u64,
    /// For a member, who uses it.
    #[serde(skip_serializing_if = "BTreeSet::is_empty")]
    pub pulled_in_by: BTreeSet<Use>,
    /// Bytes before and after.
    #[serde(skip)]
    pub(super) symbols: BTreeMap<String, [u64; 2]>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum ShareKind {
    Tuned,
    /// A source that stays as the build's compiler makes it.
    Untuned,
    /// Assembly, or an object that was not compiled through irgym.
    Object,
    /// The same, from a static library.
    Member,
    /// No symbol tells whose it is.
    Unknown,
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[non_exhaustive]
pub struct Use {
    /// The user's file, and the function or variable in it.
    pub file: String,
    pub user: Option<String>,
    /// The member's symbol.
    pub symbol: String,
}

/// How surely an image's symbol of the same name is a definition's. The first wins.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Claim {
    Strong,
    Weak,
    Local,
}

struct Ledger<'a> {
    image: &'a Subject,
    shares: Vec<Share>,
    /// The object of each share that has one.
    objects: BTreeMap<usize, &'a [u8]>,
    definers: HashMap<String, Vec<(Claim, usize)>>,
    /// The library and the member for each symbol that a library offers.
    offered: OnceCell<HashMap<String, (&'a Path, &'a Member)>>,
}

/// `images` are the baseline and the result, and `tuned` is the object that the result has for the merged sources.
///
/// Each image's bytes are all counted, and none twice.
pub(super) fn shares(image: &Subject, images: [&[u8]; 2], tuned: Option<&[u8]>) -> Vec<Share> {
    let (mut ledger, [before, after]) = (Ledger::of(image), images.map(Extents::of));
    let ours = tuned.and_then(Elf::read).unwrap_or_default().symbols.into_iter().filter(|symbol| symbol.is_defined);
    let ours: HashSet<_> = ours.map(|symbol| symbol.name).collect();
    let named = before.named.iter().chain(&after.named).filter(|extent| !ours.contains(&extent.name));
    named.for_each(|extent| ledger.load_member_for(&extent.name));

    for (side, extents) in [&before, &after].into_iter().enumerate() {
        for extent in extents.named.iter().filter(|extent| extent.bytes > 0) {
            let is_ours = side == 1 && ours.contains(&extent.name);
            // A short routine has the name of the library's.
            let is_member = |share: &usize| ledger.shares[*share].kind == ShareKind::Member;
            let owner = ledger.owner(extent).filter(|share| !is_ours || extent.is_global || !is_member(share));
            let owner = owner.unwrap_or(if is_ours { SHARED } else { UNKNOWN });
            ledger.shares[owner].symbols.entry(plain(&extent.name)).or_default()[side] += extent.bytes;
        }
    }
    ledger.note_uses(&after, tuned);
    let mut shares = ledger.shares;
    (shares[UNKNOWN].baseline, shares[UNKNOWN].best) = (before.unnamed, after.unnamed);
    for share in &mut shares {
        for [before, after] in share.symbols.values() {
            (share.baseline, share.best) = (share.baseline + before, share.best + after);
        }
    }
    shares.retain(|share| share.baseline + share.best > 0);
    shares
}

/// The name that the source has for a symbol.
fn plain(name: &str) -> String {
    if name.starts_with("OUTLINED_FUNCTION_") {
        return "(outlined code)".into();
    }
    let is_suffix = |part: &str| SUFFIXES.contains(&part) || part.parse::<u64>().is_ok();
    let end = name.match_indices('.').find(|(at, _)| name[at + 1..].split('.').next().is_some_and(is_suffix));
    name[..end.map_or(name.len(), |(at, _)| at)].into()
}

fn last(path: &Path) -> String {
    path.file_name().unwrap_or_default().to_string_lossy().into()
}

impl<'a> Ledger<'a> {
    fn of(image: &'a Subject) -> Self {
        let (shares, objects, definers, offered) = Default::default();
        let mut ledger = Self { image, shares, objects, definers, offered };
        ledger.add("(of no one file)".into(), ShareKind::Unknown, None);
        ledger.add("(of several tuned files)".into(), ShareKind::Tuned, None);
        let paths: HashMap<_, _> = image.inputs.parts().map(|(index, _)| index).zip(&image.paths).collect();
        for (index, loaded) in image.inputs.trace.loaded.iter().enumerate() {
            let merged = image.whole.as_ref().ok().and_then(|whole| whole.layout.merged.get(&index));
            let (path, member) = loaded.place();
            let (name, kind) = match paths.get(&index) {
                Some(&path) => (path.clone(), if merged.is_some() { ShareKind::Tuned } else { ShareKind::Untuned }),
                None => member.map_or((last(path), ShareKind::Object), |name| (last(name), ShareKind::Member)),
            };
            let share = ledger.add(name, kind, member.map(|_| last(path)));
            ledger.define(share, &loaded.bytes, image.inputs.objects[index].elf());
            // The build's compiler may have inlined what clang's code still has.
            for name in merged.iter().flat_map(|traits| &traits.locals) {
                ledger.definers.entry(plain(name)).or_default().push((Claim::Local, share));
            }
        }
        ledger
    }

    fn add(&mut self, name: String, kind: ShareKind, library: Option<String>) -> usize {
        let (baseline, best, pulled_in_by, symbols) = Default::default();
        self.shares.push(Share { name, kind, library, baseline, best, pulled_in_by, symbols });
        self.shares.len() - 1
    }

    fn define(&mut self, share: usize, object: &'a [u8], elf: &Elf) {
        self.objects.insert(share, object);
        for symbol in elf.symbols.iter().filter(|symbol| symbol.is_defined) {
            let claim = match (symbol.is_global, symbol.is_weak) {
                (false, _) => Claim::Local,
                (true, true) => Claim::Weak,
                (true, false) => Claim::Strong,
            };
            self.definers.entry(plain(&symbol.name)).or_default().push((claim, share));
        }
    }

    /// Clang's code may draw in members that the build's own link does not.
    fn load_member_for(&mut self, symbol: &str) {
        if self.definers.contains_key(&plain(symbol)) {
            return;
        }
        let image = self.image;
        let offered = self.offered.get_or_init(|| {
            let (trace, mut offered) = (&image.inputs.trace, HashMap::new());
            let libraries = trace.files.iter().filter_map(|path| Some((path, trace.archives.get(path)?)));
            for (path, member) in libraries.flat_map(|(path, members)| members.iter().map(move |it| (path, it))) {
                for symbol in Elf::read(&member.bytes).unwrap_or_default().offers() {
                    offered.entry(symbol.name.clone()).or_insert((&**path, member));
                }
            }
            offered
        });
        if let Some(&(library, Member { name, bytes, .. })) = offered.get(symbol) {
            let share = self.add(last(name), ShareKind::Member, Some(last(library)));
            self.define(share, bytes, &Elf::read(bytes).unwrap_or_default());
        }
    }

    /// The definition that a link chooses.
    fn global(&self, name: &str) -> Option<usize> {
        let (claim, share) = self.definers.get(name)?.iter().min()?;
        (*claim != Claim::Local).then_some(*share)
    }

    fn owner(&self, extent: &Extent) -> Option<usize> {
        let name = plain(&extent.name);
        if extent.is_global {
            return self.global(&name);
        }
        // Clang names a static variable after its function, and a link may have made a global symbol local.
        let name = if self.definers.contains_key(&name) { &name } else { name.split('.').next()? };
        let locals = self.definers.get(name)?.iter().filter(|(claim, _)| *claim == Claim::Local);
        let mut all: BTreeSet<_> = locals.map(|(_, share)| *share).chain(self.global(name)).collect();
        if all.len() > 1 {
            let source = extent.file.as_ref().map(Path::new)?.file_stem();
            all.retain(|&share| Path::new(&self.shares[share].name).file_stem() == source);
        }
        // One source that is built twice has two shares of one name.
        let first = *all.first()?;
        all.iter().all(|&share| self.shares[share].name == self.shares[first].name).then_some(first)
    }

    /// Code that is not in the result counts only where nothing else uses a member, as a link loads one for it too.
    fn note_uses(&mut self, result: &Extents, tuned: Option<&[u8]>) {
        let present: HashMap<_, _> = result.named.iter().map(|extent| (plain(&extent.name), extent)).collect();
        let is_replaced = |share: usize| tuned.is_some() && self.shares[share].kind == ShareKind::Tuned;
        let objects = self.objects.iter().map(|(&share, &object)| (share, object));
        let objects = objects.filter(|(share, _)| !is_replaced(*share)).chain(tuned.map(|object| (SHARED, object)));
        let mut uses = BTreeMap::<usize, [BTreeSet<Use>; 2]>::new();
        for (share, reference) in objects.flat_map(|(share, it)| references(it).into_iter().map(move |it| (share, it)))
        {
            let Some(member) = self.global(&reference.target).filter(|&it| self.shares[it].library.is_some()) else {
                continue;
            };
            let user = reference.holder.as_deref().map(plain);
            let found = user.as_ref().and_then(|user| present.get(user));
            let owner = found.filter(|_| share == SHARED).and_then(|extent| self.owner(extent)).unwrap_or(share);
            let (file, symbol) = (self.shares[owner].title(), reference.target);
            uses.entry(member).or_default()[usize::from(found.is_none())].insert(Use { file, user, symbol });
        }
        for (member, [live, dead]) in uses {
            self.shares[member].pulled_in_by = if live.is_empty() { dead } else { live };
        }
    }
}

impl Share {
    /// Such as `src/main.c` or `libc.a(exit.o)`.
    pub(super) fn title(&self) -> String {
        match self.library.as_ref().filter(|_| self.kind == ShareKind::Member) {
            Some(library) => format!("{library}({})", self.name),
            None => self.name.clone(),
        }
    }
}
