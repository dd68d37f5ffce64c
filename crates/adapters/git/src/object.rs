//! Git's object ids and file modes, and the lines in which it prints them.

use std::fmt::{self, Display};

use donegate_domain::{Error, Result};
use sha2::Digest;

pub const FILE: u32 = 0o100644;
pub const EXECUTABLE: u32 = 0o100755;
pub const SYMLINK: u32 = 0o120000;
pub const GITLINK: u32 = 0o160000;
pub const TREE: u32 = 0o040000;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Oid {
    Sha1([u8; 20]),
    Sha256([u8; 32]),
}

impl Oid {
    pub fn from_bytes(bytes: &[u8]) -> Option<Self> {
        bytes.try_into().map(Self::Sha1).or_else(|_| bytes.try_into().map(Self::Sha256)).ok()
    }

    pub fn parse(digits: impl AsRef<[u8]>) -> Option<Self> {
        let mut buffer = [0; 32];
        let bytes = buffer.get_mut(..digits.as_ref().len() / 2)?;
        hex::decode_to_slice(digits, bytes).ok()?;
        Self::from_bytes(bytes)
    }

    pub fn of(kind: &str, body: &[u8], sha256: bool) -> Self {
        let header = header(kind, body);
        if sha256 {
            Self::Sha256(sha2::Sha256::new_with_prefix(header).chain_update(body).finalize().into())
        } else {
            Self::Sha1(sha1::Sha1::new_with_prefix(header).chain_update(body).finalize().into())
        }
    }

    pub fn as_bytes(&self) -> &[u8] {
        match self {
            Self::Sha1(bytes) => bytes,
            Self::Sha256(bytes) => bytes,
        }
    }
}

impl Display for Oid {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(&hex::encode(self.as_bytes()))
    }
}

/// What a tree holds under one name.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Object {
    pub mode: u32,
    pub id: Oid,
}

impl Object {
    /// None for mode 0, which stands for "no such file".
    pub fn parse(mode: &str, id: &str) -> Option<Self> {
        let mode = u32::from_str_radix(mode, 8).ok().filter(|&mode| mode != 0)?;
        Some(Self { mode, id: Oid::parse(id)? })
    }

    pub fn is_gitlink(&self) -> bool {
        self.mode == GITLINK
    }

    /// As the body of a tree has it.
    pub fn write_entry(&self, name: &[u8], body: &mut Vec<u8>) {
        let digits = (0..6).rev().map(|place| b'0' + (self.mode >> (3 * place) & 7) as u8);
        body.extend(digits.skip_while(|&digit| digit == b'0'));
        for part in [b" ", name, b"\0", self.id.as_bytes()] {
            body.extend_from_slice(part);
        }
    }

    /// As `update-index -z --index-info` reads it.
    pub fn write_line(&self, path: &[u8], lines: &mut Vec<u8>) {
        lines.extend(format!("{:o} {}\t", self.mode, self.id).bytes());
        lines.extend(path);
        lines.push(0);
    }
}

/// What precedes an object's body when it is hashed or stored.
pub fn header(kind: &str, body: &[u8]) -> String {
    format!("{kind} {}\0", body.len())
}

/// The names in the body of the tree `id`, and what each holds.
pub fn children(id: Oid, mut body: &[u8]) -> Option<Vec<(&[u8], Object)>> {
    let mut children = Vec::new();
    while !body.is_empty() {
        let mode = u32::from_str_radix(str::from_utf8(cut(&mut body, b' ')?).ok()?, 8).ok()?;
        let name = cut(&mut body, 0)?;
        let id = Oid::from_bytes(body.split_off(..id.as_bytes().len())?)?;
        children.push((name, Object { mode, id }));
    }
    Some(children)
}

/// Takes off what comes before `end`, and `end` itself.
pub fn cut<'a>(bytes: &mut &'a [u8], end: u8) -> Option<&'a [u8]> {
    let part = bytes.split_off(..=bytes.iter().position(|&byte| byte == end)?)?;
    Some(&part[..part.len() - 1])
}

/// The records of `-z` output.
pub fn records(output: &[u8]) -> impl Iterator<Item = &[u8]> {
    output.split(|&byte| byte == 0).filter(|record| !record.is_empty())
}

/// Splits `field field field<TAB>path`.
pub fn fields_and_path<const COUNT: usize>(record: &[u8]) -> Option<([&str; COUNT], &[u8])> {
    let tab = record.iter().position(|&byte| byte == b'\t')?;
    let mut fields = str::from_utf8(&record[..tab]).ok()?.split_ascii_whitespace();
    Some((std::array::from_fn(|_| fields.next().unwrap_or_default()), &record[tab + 1..]))
}

/// An id from a store goes on a command line or into a file name only if it is nothing but an id.
pub fn checked(id: &impl Display) -> Result<String> {
    let id = id.to_string();
    match Oid::parse(&id) {
        Some(_) => Ok(id),
        None => Err(Error::unavailable(format!("`{id}` is not the id of a git object"))
            .next("run `donegate store verify`")),
    }
}
