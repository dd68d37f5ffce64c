//! The licences of the libraries in the binary, which most of them require to travel with it.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::Path;

use serde_json::Value;

use super::files_in;
use crate::{Result, cargo};

/// In the root, where `pyproject.toml` finds it. Git ignores it.
pub const FILE: &str = "LICENSE-THIRD-PARTY";
const NAMES: &[&str] = &["LICENSE", "LICENCE", "COPYING", "COPYRIGHT", "NOTICE", "UNLICENSE"];

pub fn write(target: &str) -> Result {
    let linked = cargo::output(&[
        "tree",
        "--locked",
        "--package=donegate",
        "--edges=normal,no-proc-macro",
        "--prefix=none",
        "--no-dedupe",
    ])?;
    let linked: BTreeSet<&str> = linked.lines().collect();
    let metadata = cargo::output(&["metadata", "--format-version=1", "--filter-platform", target])?;
    let metadata: Value = serde_json::from_str(&metadata)?;

    let mut list = String::from("donegate's binary holds these libraries.\n\n");
    let mut holders: BTreeMap<String, BTreeSet<&str>> = BTreeMap::new();
    for package in metadata["packages"].as_array().ok_or("cargo lists no packages")? {
        let field = |name: &str| package[name].as_str().unwrap_or_default();
        // Our own crates are listed with their folder, so they do not match.
        let title = format!("{} v{}", field("name"), field("version"));
        if !linked.contains(title.as_str()) {
            continue;
        }
        list += &format!("{title}: {}, {}\n", field("license"), field("repository"));
        for text in texts(Path::new(field("manifest_path")))? {
            holders.entry(text).or_default().insert(field("name"));
        }
    }
    for (text, names) in holders {
        list += &format!("\n===== {}\n\n{text}\n", Vec::from_iter(names).join(", "));
    }
    Ok(fs::write(cargo::root().join(FILE), list)?)
}

fn texts(manifest: &Path) -> Result<Vec<String>> {
    let mut texts = Vec::new();
    for file in files_in(manifest.parent().ok_or("a manifest has no folder")?)? {
        let name = file.file_name().unwrap_or_default().to_string_lossy().to_uppercase();
        if NAMES.iter().any(|start| name.starts_with(start)) {
            texts.push(String::from_utf8_lossy(&fs::read(file)?).trim().to_owned());
        }
    }
    Ok(texts)
}
