//! The `runner worker` that a project keeps when its test runs on Temporal.

use std::process::Child;

use super::{Pid, Project, Signal, text_so_far, wait_until};

pub struct Worker(Child);

impl Worker {
    /// Returns once it serves, or has refused to: the test's own command then says why.
    pub fn start(project: &Project) -> Self {
        let (mut command, output) = project.runner();
        let mut child = command.arg("worker").spawn().unwrap();
        wait_until("the worker to serve", || {
            text_so_far(&output.with_extension("stderr")).contains("serving")
                || child.try_wait().unwrap().is_some()
        });
        Self(child)
    }

    pub fn pid(&self) -> Pid {
        Pid(self.0.id())
    }

    pub fn stop_with(mut self, signal: Signal) {
        if self.0.try_wait().unwrap().is_none() {
            self.pid().signal(signal);
        }
        wait_until("the worker to exit", || {
            self.0.try_wait().unwrap().is_some()
        });
    }
}

impl Drop for Worker {
    fn drop(&mut self) {
        self.0.kill().ok();
        self.0.wait().ok();
    }
}
