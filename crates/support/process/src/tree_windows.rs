//! A process and everything that it starts, on Windows: a job object, which no descendant can leave.

#![allow(unsafe_code)]

use std::io;
use std::os::windows::io::{AsRawHandle, FromRawHandle, OwnedHandle};
use std::os::windows::process::CommandExt;
use std::ptr::null;

use tokio::process::{Child, Command};
use windows_sys::Win32::Foundation::{HANDLE, HANDLE_FLAG_INHERIT, NTSTATUS, SetHandleInformation};
use windows_sys::Win32::System::JobObjects::{
    AssignProcessToJobObject, CreateJobObjectW, JOB_OBJECT_LIMIT_DIE_ON_UNHANDLED_EXCEPTION,
    JOB_OBJECT_LIMIT_KILL_ON_JOB_CLOSE, JOBOBJECT_EXTENDED_LIMIT_INFORMATION,
    JobObjectExtendedLimitInformation, SetInformationJobObject, TerminateJobObject,
};
use windows_sys::Win32::System::Threading::{
    CREATE_NEW_PROCESS_GROUP, CREATE_NO_WINDOW, CREATE_SUSPENDED,
};

use crate::Cleanup;

pub type Handle = OwnedHandle;
/// Git for Windows brings one.
pub const SHELL: &str = "sh";
const KILLED: u32 = 1;

#[link(name = "ntdll")]
unsafe extern "system" {
    /// The standard library closes the handle of the first thread, which `ResumeThread` would need.
    fn NtResumeProcess(process: HANDLE) -> NTSTATUS;
}

/// Ends the whole process tree when dropped.
pub struct ProcessTree {
    job: OwnedHandle,
}

impl ProcessTree {
    pub fn spawn(mut command: Command, cleanup: Cleanup) -> io::Result<(Child, Self)> {
        let tree = Self::empty(cleanup)?;
        // Git keeps our console, which is quicker than making one. Any other program must not write to it or ask on it.
        let console = if cleanup == Cleanup::Watchdog { CREATE_NO_WINDOW } else { 0 };
        // Suspended, so that it starts nothing before it is in the job.
        let child =
            command.creation_flags(CREATE_SUSPENDED | console).kill_on_drop(true).spawn()?;
        let process = child.raw_handle().ok_or(io::ErrorKind::NotFound)?;
        // SAFETY: `tree` and `child` keep both handles open.
        unsafe {
            succeeded(AssignProcessToJobObject(tree.job.as_raw_handle(), process))?;
            if NtResumeProcess(process) < 0 {
                return Err(io::Error::other("Windows would not let it run"));
            }
        }
        Ok((child, tree))
    }

    fn empty(cleanup: Cleanup) -> io::Result<Self> {
        let mut limits = JOBOBJECT_EXTENDED_LIMIT_INFORMATION::default();
        limits.BasicLimitInformation.LimitFlags = match cleanup {
            // Windows closes our handle however we end. A crash ends at once, and does not wait in a dialog.
            Cleanup::Watchdog => {
                JOB_OBJECT_LIMIT_KILL_ON_JOB_CLOSE | JOB_OBJECT_LIMIT_DIE_ON_UNHANDLED_EXCEPTION
            }
            // If we are killed, git finishes and removes its lock files.
            Cleanup::Group => 0,
        };
        let size = size_of_val(&limits) as u32;
        // SAFETY: the new handle is ours alone, and `limits` is the struct that this class takes.
        unsafe {
            let job = CreateJobObjectW(null(), null());
            succeeded((!job.is_null()).into())?;
            let tree = Self { job: OwnedHandle::from_raw_handle(job) };
            let class = JobObjectExtendedLimitInformation;
            succeeded(SetInformationJobObject(job, class, (&raw const limits).cast(), size))?;
            Ok(tree)
        }
    }

    /// Windows has no polite way to ask.
    pub fn terminate(&self) {
        // SAFETY: the handle is open.
        unsafe { TerminateJobObject(self.job.as_raw_handle(), KILLED) };
    }

    pub async fn end(self) {}
}

impl Drop for ProcessTree {
    fn drop(&mut self) {
        self.terminate();
    }
}

fn succeeded(answer: i32) -> io::Result<()> {
    if answer == 0 { Err(io::Error::last_os_error()) } else { Ok(()) }
}

/// Lets a process outlive us and our console.
pub fn detach(command: &mut std::process::Command) {
    // A child inherits our own streams beside those that it is given, and whoever reads ours would wait for it.
    let ours =
        [io::stdin().as_raw_handle(), io::stdout().as_raw_handle(), io::stderr().as_raw_handle()];
    for stream in ours {
        // SAFETY: this only changes a flag, and fails harmlessly where there is no such stream.
        unsafe { SetHandleInformation(stream, HANDLE_FLAG_INHERIT, 0) };
    }
    command.creation_flags(CREATE_NEW_PROCESS_GROUP | CREATE_NO_WINDOW);
}
