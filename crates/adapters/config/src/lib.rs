//! Reads `donegate.toml`, and plans of tasks.

mod advisor_tables;
mod draft;
mod letter_case;
mod options;
mod plan;
mod source;

use donegate_domain::policy::{FILE, Kinds, Policy};
use donegate_domain::{Error, Result, text};
use donegate_ports::{AdvisorOption, PolicyReader};
pub use draft::{additions, draft, local_draft};
use options::Options;
pub use plan::{Format, LeftOut, Omission, Plan, read_plan};
use serde::Deserialize;
use source::PolicyText;
use toml::de::{DeTable, Deserializer};

const MAX_FILE_BYTES: usize = 1 << 20;

pub struct TomlPolicies {
    kinds: Kinds,
    options: Vec<AdvisorOption>,
}

impl TomlPolicies {
    /// Takes the kinds and options that the program was built with. A policy that names another is refused.
    pub fn new(kinds: Kinds, options: Vec<AdvisorOption>) -> Self {
        Self { kinds, options }
    }

    /// Validates a policy that came from flags named after its keys, and so has no line to show.
    pub fn validate_flags(&self, policy: &Policy) -> Result<()> {
        policy.validate(&self.kinds).map_err(|fault| {
            let flag = fault.at.strip_prefix("advisor.").unwrap_or("check").replace('_', "-");
            Error::usage(fault.cause).next(format!("add or correct --{flag}"))
        })
    }

    /// The JSON Schema of the file, for editors.
    pub fn schema(&self) -> serde_json::Value {
        let mut schema = schemars::schema_for!(Policy).to_value();
        schema["title"] = FILE.into();
        for (table, kinds) in
            [("AdvisorSettings", &self.kinds.advisors), ("Notify", &self.kinds.notifiers)]
        {
            let kind = &mut schema["$defs"][table]["properties"]["kind"];
            if let Some((last, others)) = kinds.split_last() {
                kind["description"] = format!("`{}` or `{last}`.", others.join("`, `")).into();
            }
            kind["enum"] = kinds.as_slice().into();
        }
        for option in &self.options {
            schema["$defs"]["AdvisorSettings"]["properties"][option.key] = options::schema(option);
        }
        advisor_tables::describe_tiers(&mut schema["$defs"]);
        schema
    }
}

impl PolicyReader for TomlPolicies {
    fn parse(&self, bytes: &[u8]) -> Result<Policy> {
        if bytes.len() > MAX_FILE_BYTES {
            return Err(Error::usage(format!("{FILE} is larger than 1 MiB"))
                .next("move long commands into scripts, and shorten `known_failures`"));
        }
        // A carriage return would otherwise reach the shell through a multi-line `run`.
        let text = text::decode(bytes).replace("\r\n", "\n");
        let source = PolicyText(&text);
        let mut document = DeTable::parse(&text).map_err(|error| source.unreadable(&error))?;
        letter_case::fold(document.get_mut()).map_err(|twice| {
            let cause = "this key is set twice, in different letter case";
            source.error(Some(twice), cause).next("remove one of them")
        })?;
        let mut options = Options::default();
        if let Some(advisor) = advisor_tables::table(document.get_mut(), "advisor") {
            advisor_tables::inherit(advisor);
            options =
                Options::take(advisor, &self.options).map_err(|error| source.unreadable(&error))?;
        }
        let mut policy =
            Policy::deserialize(Deserializer::from(document.clone())).map_err(|fault| {
                let mut error = source.unreadable(&fault);
                // The list of the keys that are allowed comes from the domain, which knows no option.
                let advisor = advisor_tables::table(document.get_mut(), "advisor");
                let is_unknown_key = advisor
                    .zip(fault.span())
                    .is_some_and(|(advisor, span)| options::is_key_at(advisor, &span));
                if let Some(allowed) = error.next.as_mut().filter(|_| is_unknown_key) {
                    allowed.extend(self.options.iter().flat_map(|option| [", ", option.key]));
                }
                error
            })?;
        if let Some(advisor) = &mut policy.advisor {
            options.give_to(advisor);
        }
        policy.validate(&self.kinds).map_err(|fault| source.invalid(document, fault))?;
        Ok(policy)
    }
}
