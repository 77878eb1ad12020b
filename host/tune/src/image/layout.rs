//! Which of a link's objects can become one, and what that one must offer the others.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};

use irgym::Pool;
use irgym_protocol::codegen::Codegen;
use irgym_protocol::compile::Traits;
use irgym_protocol::{Result, ask};
use irgym_toolchain::cc1;
use irgym_toolchain::image::elf::Symbol;

use super::inputs::{Inputs, Object, Standing};

/// A linker looks for these with no word of its script or its command to say so.
const IMPLIED: [&str; 4] = ["_start", "start", "_init", "_fini"];

/// What the object is for.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Purpose {
    /// Special code stays apart, since it would limit all the rest to back-end choices.
    Tuning,
    /// It takes in what `-flto` would.
    Lto,
}

pub(crate) struct Layout {
    /// By the indices of their objects.
    pub merged: BTreeMap<usize, Traits>,
    /// Why each other part stays as the build's compiler made it.
    pub apart: BTreeMap<usize, String>,
}

/// What the objects have in common.
struct Census<'a> {
    inputs: &'a Inputs,
    /// The objects that define each symbol.
    definers: HashMap<&'a str, Vec<(usize, &'a Symbol)>>,
    /// How many objects have each named section.
    sharers: HashMap<&'a str, usize>,
}

impl Layout {
    pub fn of(inputs: &Inputs, purpose: Purpose, pool: &Pool) -> Result<Self> {
        inputs.check_readable()?;
        inputs.check_wraps()?;
        let (census, mut layout) = (Census::of(inputs), Self { merged: BTreeMap::new(), apart: BTreeMap::new() });
        let judged = pool.each(inputs.parts(), |(index, part)| {
            let front = match (&part.front, inputs.objects[index].standing) {
                (_, Standing::Kept) => Err("--keep names it".into()),
                (Err(why), _) => Err(why.clone()),
                (_, Standing::Unfit) => Err("clang could not compile it".into()),
                (Ok(front), _) => census.bar_in_link(index, purpose).map_or(Ok(front), Err),
            };
            let inspect = |bitcode| pool.with(|engine| engine.call(ask::Inspect { bitcode }));
            let traits = match front {
                Ok(front) => inspect(front.bitcode.clone())?,
                Err(why) => return Ok((index, Err(why))),
            };
            Ok((index, bar_in_module(&inputs.objects[index], &traits, purpose).map_or(Ok(traits), Err)))
        });
        for (index, judged) in judged.into_iter().collect::<Result<Vec<_>>>()? {
            match judged {
                Ok(traits) => drop(layout.merged.insert(index, traits)),
                Err(why) => drop(layout.apart.insert(index, why)),
            }
        }
        layout.agree_on_flags(inputs);
        layout.keep_names_for_assembly();
        layout.keep_constructors_in_order(inputs);
        Ok(layout)
    }

    fn set_apart(&mut self, mut why: impl FnMut(usize, &Traits) -> Option<String>) {
        let barred: Vec<_> = self.merged.iter().filter_map(|(&index, it)| Some((index, why(index, it)?))).collect();
        for (index, why) in barred {
            self.merged.remove(&index);
            self.apart.insert(index, why);
        }
    }

    /// One object has one target and one ABI: those that most of the code has.
    fn agree_on_flags(&mut self, inputs: &Inputs) {
        let kind = |index: usize, traits: &Traits| {
            let codegen = cc1::read(&inputs.objects[index].front()?.job, "".as_ref()).ok()?;
            Some((essential(codegen), traits.abi.clone(), traits.header.clone()))
        };
        let kinds: BTreeMap<_, _> = self.merged.iter().map(|(&index, traits)| (index, kind(index, traits))).collect();
        let mut symbols = HashMap::<_, usize>::new();
        for (index, traits) in &self.merged {
            *symbols.entry(&kinds[index]).or_default() += traits.offers.len() + traits.locals.len();
        }
        let usual = kinds.values().max_by_key(|kind| symbols[kind]);
        let why = "its flags give another target, ABI or code model than most files have";
        self.set_apart(|index, _| (Some(&kinds[&index]) != usual).then(|| why.into()));
    }

    /// In one module a `static` symbol may be renamed, or be taken for another file's of its name.
    fn keep_names_for_assembly(&mut self) {
        let locals: HashSet<_> = self.merged.values().flat_map(|traits| traits.locals.clone()).collect();
        self.set_apart(|_, traits| {
            let name = traits.assembly_words.iter().find(|word| locals.contains(*word))?;
            Some(format!("its assembly names {name}, which is static"))
        });
    }

    /// The one object stands where its first part stood, so it must not take a constructor past another object's.
    fn keep_constructors_in_order(&mut self, inputs: &Inputs) {
        let (loaded, constructs) =
            (&inputs.trace.loaded, |index: usize| inputs.objects[index].elf().has_constructors());
        let Some(&first) = self.merged.keys().next() else { return };
        let start = loaded.iter().position(|it| it.path == loaded[first].path).unwrap_or(first);
        let other = (start..loaded.len()).find(|index| constructs(*index) && !self.merged.contains_key(index));
        self.set_apart(|index, _| {
            let other = other.filter(|&other| other < index && constructs(index))?;
            Some(format!("its constructors must run after those of {}", loaded[other].name()))
        });
    }

    /// The global symbols of the merged parts.
    pub fn offers(&self) -> impl Iterator<Item = &String> {
        self.merged.values().flat_map(|traits| &traits.offers)
    }

    /// Those that another object, a script or an option uses or defines too. There are none if all must stay.
    pub fn exports(&self, inputs: &Inputs) -> BTreeSet<String> {
        let others = inputs.objects.iter().enumerate().filter(|(index, _)| !self.merged.contains_key(index));
        let mut named: HashSet<_> = others.flat_map(|(_, it)| it.elf().globals()).map(|it| &*it.name).collect();
        let entry = inputs.image.as_ref().and_then(|image| image.entry.as_deref());
        named.extend(inputs.scripts.names.iter().map(String::as_str).chain(IMPLIED).chain(entry));
        self.offers().filter(|name| !inputs.link.exports_all() && named.contains(name.as_str())).cloned().collect()
    }

    /// A symbol of each library member that matters without being called, such as one with a handler or a constructor.
    ///
    /// The code that drew it in may be optimised away, and the linker must load it all the same.
    pub fn wanted(&self, inputs: &Inputs) -> BTreeSet<String> {
        let weak_in = |is_counted: &dyn Fn(usize, &Object, &Symbol) -> bool| -> HashSet<&str> {
            let all = inputs.objects.iter().enumerate();
            let all = all.flat_map(|(index, it)| it.elf().globals().map(move |symbol| (index, it, symbol)));
            let weak = all.filter(|(index, it, symbol)| symbol.is_weak && is_counted(*index, it, symbol));
            weak.map(|(.., symbol)| &*symbol.name).collect()
        };
        let optional = weak_in(&|_, object, symbol| object.is_given && !symbol.is_in_group);
        let weak_in_merged = weak_in(&|index, _, _| self.merged.contains_key(&index));
        let members = inputs.objects.iter().zip(&inputs.trace.loaded).enumerate();
        let members = members.filter(|(index, (_, it))| it.member.is_some() && !self.merged.contains_key(index));
        let wanted = members.filter_map(|(_, (object, _))| {
            let elf = object.elf();
            let strong = || elf.offers().filter(|symbol| !symbol.is_weak);
            let is_anchored = object.is_given && (elf.has_constructors() || elf.named_sections().next().is_some());
            let is_singled_out = elf.sections.iter().any(|section| inputs.scripts.single_out(section));
            if !is_anchored && !is_singled_out && !strong().any(|symbol| optional.contains(&*symbol.name)) {
                return None;
            }
            strong().chain(elf.offers()).find(|symbol| !weak_in_merged.contains(&*symbol.name))
        });
        wanted.map(|symbol| symbol.name.clone()).collect()
    }
}

impl<'a> Census<'a> {
    fn of(inputs: &'a Inputs) -> Self {
        let mut census = Self { inputs, definers: HashMap::new(), sharers: HashMap::new() };
        for (index, elf) in inputs.objects.iter().map(Object::elf).enumerate() {
            elf.offers().for_each(|symbol| census.definers.entry(&symbol.name).or_default().push((index, symbol)));
            let names: HashSet<_> = elf.named_sections().map(|section| &*section.name).collect();
            names.into_iter().for_each(|name| *census.sharers.entry(name).or_default() += 1);
        }
        census
    }

    /// What the link has against merging an object.
    fn bar_in_link(&self, index: usize, purpose: Purpose) -> Option<String> {
        let (Inputs { scripts, wrapped, .. }, object) = (self.inputs, &self.inputs.objects[index]);
        let elf = object.elf();
        if !object.is_given {
            return Some("a linker script or the compiler brings it into the link, and not the command".into());
        }
        if self.inputs.is_placed_by_file(index) || !self.inputs.can_move(index) {
            return Some("the linker script places it by the name of its file".into());
        }
        if let Some(section) = elf.sections.iter().find(|section| scripts.single_out(section)) {
            return Some(format!("the linker script places {} by name", section.name));
        }
        // GNU ld wraps only what an object leaves undefined.
        if let Some(symbol) = elf.offers().find(|symbol| wrapped.contains(&symbol.name)) {
            return Some(format!("the link has --wrap for {}", symbol.name));
        }
        let is_contested = |symbol: &&Symbol| {
            let all = &self.definers[&*symbol.name];
            !symbol.is_in_group && all.len() > 1 && all.iter().all(|(_, definition)| definition.is_weak)
        };
        if let Some(symbol) = elf.offers().find(is_contested) {
            return Some(format!("the order of the link decides which weak {} is used", symbol.name));
        }
        if purpose == Purpose::Lto && !self.inputs.has_placed_code(index) {
            return None;
        }
        // In one module, the entries of a table may change their order.
        let mut named = elf.named_sections();
        let ordered =
            named.find(|it| it.is_code || it.has_relocations || (it.has_contents && self.sharers[&*it.name] > 1));
        if let Some(section) = ordered {
            return Some(format!("it has the section {}", section.name));
        }
        self.starts_up(index).then(|| "it is start-up code, which must run before any other".into())
    }

    /// An optimiser does not know that a loop from one of a script's symbols to another sets every variable.
    fn starts_up(&self, index: usize) -> bool {
        let (Inputs { scripts, image, .. }, elf) = (self.inputs, self.inputs.objects[index].elf());
        let from_script = || elf.globals().filter(|it| !it.is_weak && !self.definers.contains_key(&*it.name));
        let entry = image.as_ref().and_then(|image| image.entry.as_ref());
        let entry = entry.filter(|entry| elf.offers().any(|symbol| symbol.name == **entry));
        // With no name for its entry, a program starts at whatever the linker puts first.
        let is_unnamed = |entry: &String| !scripts.names.contains(entry) && !IMPLIED.contains(&&**entry);
        let scripted = || from_script().filter(|symbol| scripts.names.contains(&symbol.name));
        entry.is_some_and(|entry| is_unnamed(entry) || scripted().count() > 1)
            || scripted().any(|symbol| symbol.name.to_lowercase().contains("bss"))
    }
}

/// What a part's own code has against merging it.
fn bar_in_module(object: &Object, traits: &Traits, purpose: Purpose) -> Option<String> {
    if traits.has_outer_assembly {
        return Some("it has assembly outside its functions".into());
    }
    let offers: HashSet<_> = traits.offers.iter().collect();
    if let Some(symbol) = object.elf().offers().find(|it| !it.is_in_group && !offers.contains(&it.name)) {
        return Some(format!("clang's code for it does not define {}", symbol.name));
    }
    traits.limits.first().filter(|_| purpose == Purpose::Tuning).map(|finding| finding.reason.clone())
}

/// Without what two files may differ in, and still be lowered as one.
fn essential(codegen: Codegen) -> Codegen {
    let Codegen { include_folders, describes_variables, debugger_tuning, no_call_site_info, .. } = Codegen::default();
    let (function_sections, data_sections) = (false, false);
    Codegen {
        include_folders,
        describes_variables,
        debugger_tuning,
        no_call_site_info,
        function_sections,
        data_sections,
        ..codegen
    }
}
