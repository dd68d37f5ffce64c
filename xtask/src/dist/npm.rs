//! The npm packages: one with the launcher, and one for each platform's binary.

use std::fs;
use std::path::Path;

use serde_json::{Map, Value, json};

use super::{Packer, Platform, VERSION, program};
use crate::{Result, cargo};

/// The folder that npm expects in a tarball.
const TOP: &str = "package";
/// Each file of `packaging/npm`, and its place in the package. `native.js` says why there are two launchers.
const FILES: &[(&str, &str)] = &[
    ("install.js", "install.js"),
    ("native.js", "native.js"),
    ("launcher.js", "bin/donegate"),
    ("launcher.js", "command/donegate"),
];

impl Platform {
    pub fn npm_name(&self) -> String {
        format!("donegate-{}-{}", self.os, self.cpu)
    }
}

pub fn tarball(name: &str) -> String {
    format!("{name}-{VERSION}.tgz")
}

impl Packer {
    pub fn npm_binary(&self, binary: &Path) -> Result {
        let folder = self.stage(TOP)?;
        fs::copy(binary, folder.join(program()))?;
        let Platform { os, cpu, target } = self.platform;
        let mut manifest = json!({
            "description": format!("The donegate binary for {target}. Install it together with the package donegate."),
            "os": [os],
            "cpu": [cpu],
            "preferUnplugged": true,
        });
        if *os == "linux" {
            manifest["libc"] = json!(["glibc"]);
        }
        self.pack_npm(&self.platform.npm_name(), manifest)
    }

    pub fn npm_launcher(&self, platforms: &[Platform]) -> Result {
        let folder = self.stage(TOP)?;
        for (source, place) in FILES {
            let place = folder.join(place);
            fs::create_dir_all(place.parent().unwrap_or(&folder))?;
            fs::copy(cargo::root().join("packaging/npm").join(source), place)?;
        }
        let platforms: Map<String, Value> =
            platforms.iter().map(|platform| (platform.npm_name(), json!(VERSION))).collect();
        let manifest = json!({
            "description": "The gate that coding agents cannot talk past",
            "bin": {"donegate": "command/donegate"},
            "scripts": {"postinstall": "node install.js"},
            "engines": {"node": ">=18"},
            "optionalDependencies": platforms,
        });
        self.pack_npm("donegate", manifest)
    }

    fn pack_npm(&self, name: &str, mut manifest: Value) -> Result {
        manifest["name"] = json!(name);
        manifest["version"] = json!(VERSION);
        manifest["license"] = json!(env!("CARGO_PKG_LICENSE"));
        fs::write(self.work.join(TOP).join("package.json"), format!("{manifest:#}\n"))?;
        self.pack(TOP, &tarball(name))
    }
}
