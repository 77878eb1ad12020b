//! Paths and the words of commands are bytes, and saved states, pickles and the public API hold them as text.
//!
//! There, each byte that is not UTF-8 is a character of Unicode's last private plane, which [`from_text`] turns back.

use std::ffi::{OsStr, OsString};
use std::ops::RangeInclusive;
use std::os::unix::ffi::{OsStrExt, OsStringExt};
use std::path::PathBuf;

use serde::{Deserialize, Deserializer, Serialize, Serializer};
use serde_bytes::ByteBuf;

const FIRST: u32 = 0x10_FE00;
const STAND_INS: RangeInclusive<char> = '\u{10FE80}'..='\u{10FEFF}';

pub fn to_text(word: &OsStr) -> String {
    let stand_in = |byte: &u8| char::from_u32(FIRST + u32::from(*byte)).expect("it is in the private plane");
    let mut text = String::with_capacity(word.len());
    for chunk in word.as_bytes().utf8_chunks() {
        for c in chunk.valid().chars() {
            match STAND_INS.contains(&c) {
                true => text.extend(c.to_string().as_bytes().iter().map(stand_in)),
                false => text.push(c),
            }
        }
        text.extend(chunk.invalid().iter().map(stand_in));
    }
    text
}

pub fn from_text(text: &str) -> OsString {
    let mut bytes = Vec::with_capacity(text.len());
    for c in text.chars() {
        match byte_of(c) {
            Some(byte) => bytes.push(byte),
            None => bytes.extend(c.encode_utf8(&mut [0; 4]).bytes()),
        }
    }
    OsString::from_vec(bytes)
}

/// [`from_text`], for a path.
pub fn to_path(text: &str) -> PathBuf {
    from_text(text).into()
}

/// The byte that a character stands for, if it stands for one.
pub fn byte_of(c: char) -> Option<u8> {
    STAND_INS.contains(&c).then(|| (u32::from(c) - FIRST) as u8)
}

/// A path of any bytes. postcard writes bytes as it writes text, so a UTF-8 path has the wire form of a `PathBuf`.
struct Wire(PathBuf);

impl Serialize for Wire {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        path::serialize(&self.0, serializer)
    }
}

impl<'de> Deserialize<'de> for Wire {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        path::deserialize(deserializer).map(Self)
    }
}

/// For `#[serde(with)]` on a `PathBuf`, which serde by itself refuses unless it is UTF-8.
pub mod path {
    use super::*;

    pub fn serialize<S: Serializer>(path: &std::path::Path, serializer: S) -> Result<S::Ok, S::Error> {
        match serializer.is_human_readable() {
            true => serializer.serialize_str(&to_text(path.as_os_str())),
            false => serializer.serialize_bytes(path.as_os_str().as_bytes()),
        }
    }

    pub fn deserialize<'de, D: Deserializer<'de>>(deserializer: D) -> Result<PathBuf, D::Error> {
        match deserializer.is_human_readable() {
            true => Ok(to_path(&String::deserialize(deserializer)?)),
            false => Ok(OsString::from_vec(ByteBuf::deserialize(deserializer)?.into_vec()).into()),
        }
    }
}

/// As [`path`], for an `Option<PathBuf>`.
pub mod optional_path {
    use super::*;

    pub fn serialize<S: Serializer>(path: &Option<PathBuf>, serializer: S) -> Result<S::Ok, S::Error> {
        path.clone().map(Wire).serialize(serializer)
    }

    pub fn deserialize<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Option<PathBuf>, D::Error> {
        Ok(Option::<Wire>::deserialize(deserializer)?.map(|wire| wire.0))
    }
}
