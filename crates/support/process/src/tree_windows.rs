//! A process and everything that it starts, on Windows: a job object, which no descendant can leave.

#![allow(unsafe_code)]

use std::io;
use std::os::windows::io::{AsRawHandle, FromRawHandle, OwnedHandle};
use std::os::windows::process::CommandExt;
use std::ptr::{null, null_mut};
use std::time::Duration;

use tokio::process::{Child, Command};
use windows_sys::Win32::Foundation::{HANDLE, HANDLE_FLAG_INHERIT, NTSTATUS, SetHandleInformation};
use windows_sys::Win32::System::JobObjects::{
    AssignProcessToJobObject, CreateJobObjectW, JOB_OBJECT_LIMIT_DIE_ON_UNHANDLED_EXCEPTION,
    JOB_OBJECT_LIMIT_KILL_ON_JOB_CLOSE, JOBOBJECT_BASIC_ACCOUNTING_INFORMATION,
    JOBOBJECT_EXTENDED_LIMIT_INFORMATION, JobObjectBasicAccountingInformation,
    JobObjectExtendedLimitInformation, QueryInformationJobObject, SetInformationJobObject,
    TerminateJobObject,
};
use windows_sys::Win32::System::Threading::{
    CREATE_NEW_PROCESS_GROUP, CREATE_NO_WINDOW, CREATE_SUSPENDED,
};

use crate::Cleanup;

pub type Handle = OwnedHandle;
/// Git for Windows brings one.
pub const SHELL: &str = "sh";
const KILLED: u32 = 1;
const POLL: Duration = Duration::from_millis(2);

#[link(name = "ntdll")]
unsafe extern "system" {
    /// The standard library closes the handle of the first thread, which `ResumeThread` would need.
    fn NtResumeProcess(process: HANDLE) -> NTSTATUS;
}

/// Dropping this ends the whole tree, unless it is plumbing. Windows cannot ask a process to stop, and git would leave
/// its lock files behind, so git is left to finish.
pub struct ProcessTree {
    job: OwnedHandle,
    cleanup: Cleanup,
}

impl ProcessTree {
    pub fn spawn(mut command: Command, cleanup: Cleanup) -> io::Result<(Child, Self)> {
        let tree = Self::empty(cleanup)?;
        // Ctrl-C reaches neither. Git keeps our console, which is quicker than making one.
        let apart = match cleanup {
            Cleanup::Watchdog => CREATE_NO_WINDOW,
            Cleanup::Group => CREATE_NEW_PROCESS_GROUP,
        };
        // Suspended, so that it starts nothing before it is in the job.
        let mut child = command.creation_flags(CREATE_SUSPENDED | apart).spawn()?;
        tree.adopt_and_resume(&child).inspect_err(|_| drop(child.start_kill()))?;
        Ok((child, tree))
    }

    fn adopt_and_resume(&self, child: &Child) -> io::Result<()> {
        let process = child.raw_handle().ok_or(io::ErrorKind::NotFound)?;
        // SAFETY: `self` and `child` keep both handles open.
        unsafe {
            succeeded(AssignProcessToJobObject(self.job.as_raw_handle(), process))?;
            match NtResumeProcess(process) {
                0.. => Ok(()),
                status => Err(io::Error::other(format!("it could not be resumed ({status:#X})"))),
            }
        }
    }

    fn empty(cleanup: Cleanup) -> io::Result<Self> {
        let mut limits = JOBOBJECT_EXTENDED_LIMIT_INFORMATION::default();
        limits.BasicLimitInformation.LimitFlags = match cleanup {
            // Windows closes our handle however we end. A crash ends at once, and does not wait in a dialog.
            Cleanup::Watchdog => {
                JOB_OBJECT_LIMIT_KILL_ON_JOB_CLOSE | JOB_OBJECT_LIMIT_DIE_ON_UNHANDLED_EXCEPTION
            }
            Cleanup::Group => 0,
        };
        let size = size_of_val(&limits) as u32;
        // SAFETY: the new handle is ours alone, and `limits` is the struct that this class takes.
        unsafe {
            let job = CreateJobObjectW(null(), null());
            succeeded((!job.is_null()).into())?;
            let tree = Self { job: OwnedHandle::from_raw_handle(job), cleanup };
            let class = JobObjectExtendedLimitInformation;
            succeeded(SetInformationJobObject(job, class, (&raw const limits).cast(), size))?;
            Ok(tree)
        }
    }

    pub fn terminate(&self) {
        // SAFETY: the handle is open.
        unsafe { TerminateJobObject(self.job.as_raw_handle(), KILLED) };
    }

    /// Waits until they are gone, since a folder cannot be removed while a process is in it.
    pub async fn end(self) {
        if self.cleanup == Cleanup::Watchdog {
            self.terminate();
            let gone = async {
                while self.processes() > 0 {
                    tokio::time::sleep(POLL).await;
                }
            };
            let _ = tokio::time::timeout(crate::GRACE, gone).await;
        }
    }

    fn processes(&self) -> u32 {
        let mut counts = JOBOBJECT_BASIC_ACCOUNTING_INFORMATION::default();
        let size = size_of_val(&counts) as u32;
        let class = JobObjectBasicAccountingInformation;
        let job = self.job.as_raw_handle();
        // SAFETY: the handle is open, and `counts` is the struct that this class fills.
        unsafe {
            QueryInformationJobObject(job, class, (&raw mut counts).cast(), size, null_mut())
        };
        counts.ActiveProcesses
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
