//! Finding and signalling the processes that a test started.

use std::path::Path;

pub use rustix::process::Signal;
use sysinfo::{ProcessRefreshKind, ProcessStatus, ProcessesToUpdate, System, UpdateKind};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Pid(pub u32);

impl Pid {
    /// A process that has already ended needs no signal.
    pub fn signal(self, signal: Signal) {
        rustix::process::kill_process(self.raw(), signal).ok();
    }

    /// Signals the group that this process leads.
    pub fn signal_group(self, signal: Signal) {
        rustix::process::kill_process_group(self.raw(), signal).unwrap();
    }

    fn raw(self) -> rustix::process::Pid {
        rustix::process::Pid::from_raw(self.0.try_into().unwrap()).unwrap()
    }

    pub fn is_alive(self) -> bool {
        living().iter().any(|process| process.pid == self)
    }

    /// Parents come before their children.
    pub fn descendants(self) -> Vec<Process> {
        let mut others = living();
        let mut family: Vec<Process> = others
            .extract_if(.., |it| it.parent == Some(self))
            .collect();
        let mut visited = 0;
        while let Some(parent) = family.get(visited).map(|process| process.pid) {
            family.extend(others.extract_if(.., |it| it.parent == Some(parent)));
            visited += 1;
        }
        family
    }
}

#[derive(Debug)]
pub struct Process {
    pub pid: Pid,
    #[expect(dead_code, reason = "shown when a test fails")]
    name: String,
    parent: Option<Pid>,
    dir: Option<Box<Path>>,
}

impl Process {
    /// The shell that cleans up after a killed runner is its one child outside the project.
    pub fn is_watcher(&self) -> bool {
        self.dir.as_deref() == Some(Path::new("/"))
    }
}

/// Finds orphans too, which have left their family but not their folder.
pub fn working_in(folder: &Path) -> Vec<Process> {
    let mut processes = living();
    processes.retain(|it| it.dir.as_ref().is_some_and(|dir| dir.starts_with(folder)));
    processes
}

fn living() -> Vec<Process> {
    let details = ProcessRefreshKind::nothing()
        .without_tasks()
        .with_cwd(UpdateKind::Always);
    let mut system = System::new();
    system.refresh_processes_specifics(ProcessesToUpdate::All, true, details);
    system
        .processes()
        .values()
        .filter(|process| process.status() != ProcessStatus::Zombie)
        .map(|process| Process {
            pid: Pid(process.pid().as_u32()),
            name: process.name().to_string_lossy().into_owned(),
            parent: process.parent().map(|parent| Pid(parent.as_u32())),
            dir: process.cwd().map(Box::from),
        })
        .collect()
}
