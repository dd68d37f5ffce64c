// Starting Node takes many times longer than a hook, so the launchers give their place to the native binary:
// at install, or else at their first run.
"use strict";

const { spawn, spawnSync } = require("node:child_process");
const fs = require("node:fs");
const path = require("node:path");
const { version, optionalDependencies } = require("./package.json");

const COULD_NOT_JUDGE = 3;
const IS_WINDOWS = process.platform === "win32";
const PROGRAM = IS_WINDOWS ? "donegate.exe" : "donegate";
// What the package manager links to. pnpm, and npm on Windows, write a script that runs it with Node, so there it stays.
const COMMAND = path.join(__dirname, "command", "donegate");
// Where hooks look for a project's dev dependency.
const HOOKS_FOLDER = path.join(__dirname, "bin");
const BUILD_IT = "build donegate from its source with `cargo install`";

function problem(cause, next) {
  return new Error(`donegate: ${cause}\nnext: ${next}`);
}

// The native binary, once it has shown that it runs here.
function find() {
  const platform = `${process.platform}-${process.arch}`;
  const name = `donegate-${platform}`;
  if (!(name in optionalDependencies)) {
    throw problem(
      `this package was not made for ${platform}`,
      `install a release's packages for ${platform} if there are any, or ${BUILD_IT}`,
    );
  }
  const installIt = `install ${name}-${version}.tgz together with this package`;
  let binary;
  try {
    binary = require.resolve(`${name}/${PROGRAM}`);
  } catch {
    throw problem(
      `this machine needs the package ${name}, which is not installed`,
      `${installIt}; on a Linux without glibc, ${BUILD_IT}`,
    );
  }
  const ran = spawnSync(binary, ["--version"], { encoding: "utf8" });
  if (ran.status !== 0) {
    const cause = ran.error?.message ?? ran.stderr.trim();
    throw problem(`the binary of ${name} does not run on this machine: ${cause}`, BUILD_IT);
  }
  if (ran.stdout.trim() !== `donegate ${version}`) {
    throw problem(`this package is ${version}, and ${name} holds ${ran.stdout.trim()}`, installIt);
  }
  return binary;
}

// In one step, since several hooks may start at once.
function replace(file, binary) {
  const link = `${file}.${process.pid}`;
  fs.linkSync(binary, link);
  try {
    fs.renameSync(link, file);
  } finally {
    fs.rmSync(link, { force: true });
  }
}

function giveWay(binary, { isLinked }) {
  try {
    if (!IS_WINDOWS) {
      replace(path.join(HOOKS_FOLDER, PROGRAM), binary);
      if (isLinked) replace(COMMAND, binary);
    } else if (!fs.existsSync(path.join(HOOKS_FOLDER, PROGRAM))) {
      replace(path.join(HOOKS_FOLDER, PROGRAM), binary);
      fs.rmSync(path.join(HOOKS_FOLDER, "donegate"), { force: true });
    }
  } catch (error) {
    const cause = `hooks start slowly, through Node, since ${__dirname} cannot be changed (${error.code})`;
    console.error(problem(cause, "run `donegate --version` once as that folder's owner").message);
  }
}

// It never fails: a teammate on another platform must still be able to install the project.
exports.install = () => {
  try {
    const isNpm = path.basename(process.env.npm_execpath ?? "") === "npm-cli.js";
    giveWay(find(), { isLinked: isNpm });
  } catch (error) {
    console.error(error.message);
  }
};

function fail(error) {
  // Some hosts take a hook's failure for a denial of every tool.
  if (process.argv[2] === "hook") {
    console.log(JSON.stringify({ systemMessage: `Nothing was checked. ${error.message}` }));
  } else {
    console.error(error.message);
    process.exitCode = COULD_NOT_JUDGE;
  }
}

exports.launch = () => {
  let binary;
  try {
    binary = find();
  } catch (error) {
    return fail(error);
  }
  const isLinked = fs.lstatSync(process.argv[1], { throwIfNoEntry: false })?.isSymbolicLink();
  giveWay(binary, { isLinked });
  const child = spawn(binary, process.argv.slice(2), { stdio: "inherit" });
  for (const signal of ["SIGINT", "SIGTERM", "SIGHUP"]) {
    process.on(signal, () => child.kill(signal));
  }
  child.on("error", fail);
  child.on("exit", (code) => (process.exitCode = code ?? COULD_NOT_JUDGE));
};
