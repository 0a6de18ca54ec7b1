//! One watcher for all of a run's gate files. An event is only ever a cue to look.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use notify::event::{AccessKind, AccessMode, ModifyKind, RenameMode};
use notify::{Config, Event, EventKind, EventKindMask, RecommendedWatcher, RecursiveMode, Watcher};
use tokio::sync::watch;

use super::file;
use crate::sys::fs;
use crate::sys::sync::Locked;

/// The latest thing that happened to a file.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Stir {
    Changed,
    /// Its writer closed it, or renamed it into place.
    Finished,
}

type Listeners = Mutex<HashMap<PathBuf, watch::Sender<Stir>>>;

#[derive(Default)]
pub struct Watch {
    watcher: Option<RecommendedWatcher>,
    listeners: Arc<Listeners>,
}

impl Watch {
    /// Where watching fails, as when the system runs out of watches, the cues stay silent and the
    /// caller's poll does the work.
    pub fn subscribe(&mut self, path: &Path) -> Cues {
        let path = file::resolve(path);
        let receiver = {
            let mut listeners = self.listeners.locked();
            listeners.retain(|_, sender| !sender.is_closed());
            let sender = listeners.entry(path.clone());
            sender
                .or_insert_with(|| watch::Sender::new(Stir::Changed))
                .subscribe()
        };
        if self.watcher.is_none() {
            self.watcher = start(Arc::clone(&self.listeners)).ok();
        }
        if let Some(watcher) = &mut self.watcher {
            // The folder, because a save by rename ends a watch on the file.
            let _ = watcher.watch(fs::parent(&path), RecursiveMode::NonRecursive);
        }
        Cues(Some(receiver))
    }
}

fn start(listeners: Arc<Listeners>) -> notify::Result<RecommendedWatcher> {
    let deliver = move |event: notify::Result<Event>| {
        let Ok(event) = event else { return };
        let stir = match event.kind {
            EventKind::Access(AccessKind::Close(AccessMode::Write))
            | EventKind::Modify(ModifyKind::Name(RenameMode::To | RenameMode::Both)) => {
                Stir::Finished
            }
            _ => Stir::Changed,
        };
        let listeners = listeners.locked();
        // Of a rename's two paths, the first has had an event of its own.
        if let Some(sender) = event.paths.last().and_then(|path| listeners.get(path)) {
            sender.send_replace(stir);
        }
    };
    // With opens in the mask, our own reads would wake us.
    let kinds = (EventKindMask::CORE - EventKindMask::MODIFY_META) | EventKindMask::ACCESS_CLOSE;
    RecommendedWatcher::new(deliver, Config::default().with_event_kinds(kinds))
}

/// The events of one file. The default has none.
#[derive(Default)]
pub struct Cues(Option<watch::Receiver<Stir>>);

impl Cues {
    /// Waits for an event, but no longer than `limit`.
    pub async fn next(&mut self, limit: Duration) -> Option<Stir> {
        let event = async {
            if let Some(receiver) = &mut self.0
                && receiver.changed().await.is_ok()
            {
                return *receiver.borrow_and_update();
            }
            std::future::pending().await
        };
        tokio::time::timeout(limit, event).await.ok()
    }
}
