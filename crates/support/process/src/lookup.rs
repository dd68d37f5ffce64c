//! Finding a program without running it.

use std::path::Path;

/// Whether a path with a folder in it, or else a name on the PATH, is an executable file.
#[cfg(unix)]
pub fn is_installed(program: &Path) -> bool {
    use std::os::unix::fs::PermissionsExt;
    let is_program = |path: &Path| {
        path.metadata().is_ok_and(|file| file.is_file() && file.permissions().mode() & 0o111 != 0)
    };
    if program.components().count() > 1 {
        return is_program(program);
    }
    let search = std::env::var_os("PATH").unwrap_or_default();
    std::env::split_paths(&search).any(|folder| is_program(&folder.join(program)))
}

/// Whether a path with a folder in it, or else a name on the PATH, can be started.
#[cfg(windows)]
pub fn is_installed(program: &Path) -> bool {
    crate::windows_launch::command_for(&std::process::Command::new(program)).is_ok()
}
