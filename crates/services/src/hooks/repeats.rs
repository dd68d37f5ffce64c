//! Some hosts run a hook once for each settings file that has it. Only the first call counts.

use donegate_domain::Digest;

use crate::local::Local;

const BUCKET: &str = "turns";
const NAME: &str = "answered";
/// Other agents' events may come between two calls for one.
const REMEMBERED: usize = 16;

use_case! {
    /// The latest events that a hook was called for.
    pub struct Repeats {
        local: Local,
    }
}

impl Repeats {
    /// Notes an event, and tells whether it had been noted. Where the state cannot be kept, every call counts.
    pub fn has_seen(&self, event: Digest) -> bool {
        let mut seen: Vec<Digest> = self.local.get(BUCKET, NAME).ok().flatten().unwrap_or_default();
        if seen.contains(&event) {
            return true;
        }
        seen.insert(0, event);
        seen.truncate(REMEMBERED);
        let _ = self.local.put(BUCKET, NAME, &seen);
        false
    }
}
