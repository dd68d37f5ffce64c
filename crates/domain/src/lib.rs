//! The rules of donegate. Pure: no I/O, no async and no clock.

#![warn(missing_docs)]

pub mod actor;
pub mod check;
pub mod conversation;
pub mod diagnosis;
mod error;
pub mod escalation;
pub mod file_name;
mod ids;
pub mod ignored;
pub mod job;
#[cfg(test)]
mod laws;
pub mod owed;
pub mod policy;
pub mod project;
pub mod review;
pub mod scan;
pub mod scope;
pub mod secrets;
pub mod stats;
pub mod task;
pub mod text;

pub use error::{Error, ErrorKind, Result};
pub use ids::{CommitId, Digest, TaskId, TreeId, WorktreeId};
pub use jiff::Timestamp;

// What the authors of stores and advisors handle.
pub use review::{Usage, Verdict};
pub use stats::{Measure, Tally};
pub use task::{Gate, Hold, Priority, Record, SharedRow, SharedStatus, Status, Summary};

/// Declares an enum whose variants have one word each, shared by JSON, messages and parsing.
macro_rules! worded {
    ($(#[$meta:meta])* $name:ident { $($(#[$doc:meta])* $variant:ident = $word:literal),+ $(,)? }) => {
        $(#[$meta])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
        #[derive(serde::Serialize, serde::Deserialize, schemars::JsonSchema)]
        pub enum $name {
            $($(#[$doc])* #[serde(rename = $word)] $variant),+
        }

        impl $name {
            /// Every variant, in order.
            pub const ALL: &[Self] = &[$(Self::$variant),+];

            /// The variant's word.
            pub fn as_str(self) -> &'static str {
                match self {
                    $(Self::$variant => $word),+
                }
            }
        }

        impl std::fmt::Display for $name {
            fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                formatter.pad(self.as_str())
            }
        }

        impl std::str::FromStr for $name {
            type Err = $crate::Error;

            fn from_str(word: &str) -> $crate::Result<Self> {
                let known = Self::ALL.iter().find(|known| known.as_str().eq_ignore_ascii_case(word.trim()));
                known.copied().ok_or_else(|| {
                    $crate::Error::usage(format!("`{word}` is not one of: {}", [$($word),+].join(", ")))
                })
            }
        }
    };
}
pub(crate) use worded;
