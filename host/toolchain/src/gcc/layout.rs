//! The layout of every type in an object's debug information.
//!
//! Headers test `__clang__` and `__GNUC__`, and the two compilers pack a few things apart. Comparing what each has made
//! of the types finds all of that, whatever its cause.

use std::collections::{BTreeMap, BTreeSet};

use gimli::{AttributeValue, DebugInfo, DebugStr, DwAt, DwTag, EndianSlice, RunTimeEndian, constants as dw};
use object::{File, Object, ObjectSection, ObjectSymbol, RelocationKind, RelocationTarget};

use super::Unfit;

/// C++'s library keeps one ABI under both compilers, with other types inside.
const LIBRARY: [&str; 3] = ["std", "__gnu_cxx", "__cxxabiv1"];
/// How far a type is followed through the types that it is made of.
const MAX_DEPTH: u32 = 64;

const NUMBERS: [DwAt; 11] = [
    dw::DW_AT_byte_size,
    dw::DW_AT_bit_size,
    dw::DW_AT_bit_offset,
    dw::DW_AT_data_bit_offset,
    dw::DW_AT_data_member_location,
    dw::DW_AT_const_value,
    dw::DW_AT_count,
    dw::DW_AT_upper_bound,
    dw::DW_AT_declaration,
    dw::DW_AT_prototyped,
    dw::DW_AT_external,
];

/// For each name, the shapes that it has. A function's blocks may each define a type of one name.
pub(super) struct Layouts {
    shapes: BTreeMap<String, BTreeSet<String>>,
    pub has_bit_fields: bool,
}

struct Entry {
    tag: DwTag,
    name: Option<String>,
    numbers: Vec<(DwAt, i64)>,
    /// The offset of its type.
    of: Option<usize>,
    parent: Option<usize>,
    children: Vec<usize>,
}

/// By offset.
struct Entries {
    all: BTreeMap<usize, Entry>,
    is_little: bool,
}

impl Layouts {
    /// The object has DWARF 4, in one unit.
    pub fn of(object: &File) -> Result<Self, Unfit> {
        let unreadable = |cause| Unfit::Layout(format!("its types, as they cannot be read ({cause})"));
        let (entries, mut shapes) = (Entries::read(object).map_err(unreadable)?, BTreeMap::<_, BTreeSet<_>>::new());
        for entry in entries.all.values().filter(|entry| entry.number(dw::DW_AT_declaration).is_none()) {
            if let Some((name, shape)) = entries.named_shape(entry) {
                shapes.entry(name).or_default().insert(shape);
            }
        }
        Ok(Self { shapes, has_bit_fields: entries.all.values().any(|it| it.number(dw::DW_AT_bit_size).is_some()) })
    }

    /// Each compiler leaves out some types that the other describes, so only those that both have are compared.
    pub fn check(&self, other: &Self) -> Result<(), Unfit> {
        let differs = |(name, own): &(&String, &BTreeSet<String>)| {
            other.shapes.get(*name).is_some_and(|shapes| !own.is_subset(shapes) && !own.is_superset(shapes))
        };
        self.shapes.iter().find(differs).map_or(Ok(()), |(name, _)| Err(Unfit::Layout(name.clone())))
    }
}

impl Entry {
    fn number(&self, attribute: DwAt) -> Option<i64> {
        self.numbers.iter().find(|(name, _)| *name == attribute).map(|(_, number)| *number)
    }

    fn is_record(&self) -> bool {
        matches!(self.tag, dw::DW_TAG_structure_type | dw::DW_TAG_class_type | dw::DW_TAG_union_type)
    }
}

impl Entries {
    fn read(object: &File) -> gimli::Result<Self> {
        let is_little = object.is_little_endian();
        let endian = if is_little { RunTimeEndian::Little } else { RunTimeEndian::Big };
        let [info, abbreviations, strings] =
            [".debug_info", ".debug_abbrev", ".debug_str"].map(|it| relocated(object, it));
        let (strings, mut all) = (DebugStr::new(&strings, endian), BTreeMap::<usize, Entry>::new());
        // A file that defines nothing may have no unit.
        let Some(unit) = DebugInfo::new(&info, endian).units().next()? else { return Ok(Self { all, is_little }) };
        let abbreviations = unit.abbreviations(&gimli::DebugAbbrev::new(&abbreviations, endian))?;
        let (mut cursor, mut path) = (unit.entries(&abbreviations), Vec::new());
        while let Some(entry) = cursor.next_dfs()? {
            path.truncate(entry.depth().unsigned_abs());
            let (offset, parent) = (entry.offset().0, path.last().copied());
            let name = entry.attr_value(dw::DW_AT_name).and_then(|name| name.string_value(&strings));
            let of = match entry.attr_value(dw::DW_AT_type) {
                Some(AttributeValue::UnitRef(offset)) => Some(offset.0),
                _ => None,
            };
            let numbers =
                NUMBERS.iter().filter_map(|&name| Some((name, number(entry.attr(name)?.raw_value())?))).collect();
            let name = name.map(|name| name.to_string_lossy().into_owned());
            all.insert(offset, Entry { tag: entry.tag(), name, numbers, of, parent, children: Vec::new() });
            parent.and_then(|parent| all.get_mut(&parent)).into_iter().for_each(|parent| parent.children.push(offset));
            path.push(offset);
        }
        Ok(Self { all, is_little })
    }

    fn get(&self, offset: Option<usize>) -> Option<&Entry> {
        self.all.get(&offset?)
    }

    fn children<'a>(&'a self, entry: &'a Entry) -> impl Iterator<Item = &'a Entry> {
        entry.children.iter().map(|child| &self.all[child])
    }

    fn named_shape(&self, entry: &Entry) -> Option<(String, String)> {
        let own = entry.name.as_deref()?;
        let scopes = std::iter::successors(self.get(entry.parent), |scope| self.get(scope.parent));
        let scopes = scopes.filter(|scope| scope.tag != dw::DW_TAG_compile_unit).filter_map(|it| it.name.as_deref());
        let mut path: Vec<_> = [own].into_iter().chain(scopes).collect();
        path.reverse();
        if LIBRARY.contains(&path[0]) {
            return None;
        }
        let (what, shape) = match entry.tag {
            _ if entry.is_record() => ("the layout of", self.members(entry, 0)),
            dw::DW_TAG_typedef | dw::DW_TAG_enumeration_type => ("the type", self.shape(Some(entry), 0)),
            // The form of a constant does not say whether it is signed, so only the bits of its type count.
            dw::DW_TAG_enumerator => {
                let bytes = self.get(entry.parent)?.number(dw::DW_AT_byte_size)?.clamp(1, 8);
                ("the value of", (entry.number(dw::DW_AT_const_value)? << (64 - 8 * bytes)).to_string())
            }
            // In C++ the symbol's name shows the parameters. A local function may have lost some to the optimiser.
            dw::DW_TAG_subprogram
                if entry.number(dw::DW_AT_prototyped).and(entry.number(dw::DW_AT_external)).is_some() =>
            {
                let parameters = self.children(entry).filter(|child| child.tag == dw::DW_TAG_formal_parameter);
                let mut shapes: Vec<_> = parameters.map(|it| self.shape(self.get(it.of), 0)).collect();
                shapes.push(self.shape(self.get(entry.of), 0));
                ("the parameters of", shapes.join(","))
            }
            _ => return None,
        };
        Some((format!("{what} {}", path.join("::")), shape))
    }

    /// A record that has a name is compared under it, and so is not spelt out here.
    fn shape(&self, entry: Option<&Entry>, depth: u32) -> String {
        let Some(entry) = entry.filter(|_| depth < MAX_DEPTH) else { return String::new() };
        let inner = || self.shape(self.get(entry.of), depth + 1);
        match entry.tag {
            _ if entry.is_record() && entry.name.is_none() => self.members(entry, depth + 1),
            dw::DW_TAG_base_type | dw::DW_TAG_enumeration_type => format!("{:?}", entry.number(dw::DW_AT_byte_size)),
            dw::DW_TAG_array_type => {
                let length = |range: &Entry| {
                    let from_bound = range.number(dw::DW_AT_upper_bound).map(|last| last.wrapping_add(1));
                    range.number(dw::DW_AT_count).or(from_bound).unwrap_or(0).max(0) as u32
                };
                self.children(entry).map(|range| format!("[{}]", length(range))).chain([inner()]).collect()
            }
            dw::DW_TAG_typedef
            | dw::DW_TAG_const_type
            | dw::DW_TAG_volatile_type
            | dw::DW_TAG_restrict_type
            | dw::DW_TAG_atomic_type => inner(),
            _ => "other".into(),
        }
    }

    /// The size, and each member's place in bits and its shape. The compilers' headers differ in members' names.
    fn members(&self, record: &Entry, depth: u32) -> String {
        let is_stored = |member: &&Entry| {
            member.tag == dw::DW_TAG_member && member.number(dw::DW_AT_declaration).is_none()
                || member.tag == dw::DW_TAG_inheritance && member.number(dw::DW_AT_data_member_location).is_some()
        };
        let described = |member: &Entry| {
            let start = 8 * member.number(dw::DW_AT_data_member_location).unwrap_or(0);
            let (width, unit) = (member.number(dw::DW_AT_bit_size), member.number(dw::DW_AT_byte_size).unwrap_or(0));
            // The older form counts from the most significant bit of a unit of storage.
            let within = match member.number(dw::DW_AT_bit_offset) {
                Some(high) if self.is_little => 8 * unit - high - width.unwrap_or(0),
                high => high.or(member.number(dw::DW_AT_data_bit_offset)).unwrap_or(0),
            };
            (start + within, width.map_or_else(|| self.shape(self.get(member.of), depth + 1), |it| format!(":{it}")))
        };
        let mut members: Vec<_> = self.children(record).filter(is_stored).map(described).collect();
        members.sort();
        let members: String = members.iter().map(|(place, shape)| format!(" {place} {shape};")).collect();
        format!("{{{:?}{members}}}", record.number(dw::DW_AT_byte_size))
    }
}

fn number(value: AttributeValue<EndianSlice<RunTimeEndian>>) -> Option<i64> {
    match value {
        AttributeValue::Sdata(number) => Some(number),
        AttributeValue::Flag(is_set) => is_set.then_some(1),
        other => other.udata_value().map(u64::cast_signed),
    }
}

/// A section with its references to strings filled in, where the target keeps those in relocations.
fn relocated(object: &File, name: &str) -> Vec<u8> {
    let Some(section) = object.section_by_name(name) else { return Vec::new() };
    let mut bytes = section.data().unwrap_or_default().to_vec();
    for (offset, relocation) in section.relocations().filter(|(_, it)| !it.has_implicit_addend()) {
        if let (RelocationKind::Absolute, 32, RelocationTarget::Symbol(index)) =
            (relocation.kind(), relocation.size(), relocation.target())
            && let Ok(symbol) = object.symbol_by_index(index)
            && let Some(field) = bytes.get_mut(offset as usize..).and_then(<[u8]>::first_chunk_mut)
        {
            let value = symbol.address().wrapping_add_signed(relocation.addend()) as u32;
            *field = if object.is_little_endian() { value.to_le_bytes() } else { value.to_be_bytes() };
        }
    }
    bytes
}
