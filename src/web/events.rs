//! `GET /events`, and the watching of the disk that feeds it.

use std::collections::HashSet;
use std::io;
use std::path::{Path, PathBuf};
use std::sync::{Arc, mpsc};
use std::thread;
use std::time::{Duration, Instant, SystemTime};

use axum::extract::State;
use axum::response::IntoResponse;
use axum::response::sse::{Event, KeepAlive, Sse};
use futures_util::{StreamExt, stream};
use notify::{Config, EventKindMask, RecommendedWatcher, RecursiveMode, Watcher};

use super::roster::Change;
use super::{Shared, Site};
use crate::feature::Feature;
use crate::sys::changes::Changes;
use crate::sys::fs;
use crate::team::Team;

/// Behind the events: for mounts that send none, and for a killed run, which writes nothing.
const POLL: Duration = Duration::from_secs(1);
/// Lets the writes of a busy run gather.
const BREATH: Duration = Duration::from_millis(30);

pub async fn follow(State(site): Shared) -> impl IntoResponse {
    let changes = stream::unfold(site.roster.changes.subscribe(), async |mut changes| {
        Some((changes.recv().await.unwrap_or(Change::Sync), changes))
    });
    let events = stream::iter([Change::Sync]).chain(changes);
    Sse::new(events.map(|change| Event::default().json_data(change))).keep_alive(KeepAlive::new())
}

pub fn watch(site: &Arc<Site>) -> io::Result<()> {
    let team = vec![Team::around(&site.project.root).home()];
    for (paths, change) in [
        (Feature::folders(&site.project), Change::Features),
        (team, Change::Team),
    ] {
        let (site, mut changes) = (site.clone(), Changes::of(paths, site.project.home()));
        tokio::spawn(async move {
            loop {
                changes.next().await;
                site.roster.announce(change.clone());
                tokio::time::sleep(BREATH).await;
            }
        });
    }
    site.project.prepare()?;
    let site = site.clone();
    thread::Builder::new()
        .spawn(move || Lookout::keep(&site))
        .map(drop)
}

/// Watches the folder of runs, and the folder of each that is not over.
struct Lookout<'a> {
    site: &'a Site,
    watcher: Option<RecommendedWatcher>,
    watched: HashSet<String>,
    listed_at: Option<SystemTime>,
}

impl<'a> Lookout<'a> {
    fn keep(site: &'a Site) -> ! {
        let (sender, events) = mpsc::channel();
        let kinds = EventKindMask::CORE | EventKindMask::ACCESS_CLOSE;
        let watcher =
            RecommendedWatcher::new(sender.clone(), Config::default().with_event_kinds(kinds));
        let mut lookout = Self {
            site,
            watcher: watcher.ok(),
            watched: HashSet::new(),
            listed_at: None,
        };
        let runs = site.project.runs();
        loop {
            lookout.poll(&runs);
            let next_poll = Instant::now() + POLL;
            while let Some(left) = next_poll.checked_duration_since(Instant::now())
                && let Ok(first) = events.recv_timeout(left)
            {
                let paths = [first]
                    .into_iter()
                    .chain(events.try_iter())
                    .flatten()
                    .flat_map(|event| event.paths);
                let ids: HashSet<String> = paths.filter_map(|path| run_at(&runs, path)).collect();
                ids.iter().for_each(|id| lookout.look_at(id));
                thread::sleep(BREATH);
            }
        }
    }

    fn poll(&mut self, runs: &Path) {
        let mut ids = self.watched.clone();
        let modified = runs.metadata().and_then(|folder| folder.modified()).ok();
        if std::mem::replace(&mut self.listed_at, modified) != modified {
            self.watch(runs);
            let over = self
                .site
                .roster
                .all()
                .into_iter()
                .flatten()
                .filter(|run| run.is_over());
            let over: HashSet<String> = over.map(|run| run.run_id.clone()).collect();
            let present = fs::visible_entries(runs)
                .into_iter()
                .filter_map(|path| run_at(runs, path));
            ids.extend(present.filter(|id| !over.contains(id)));
        }
        ids.iter().for_each(|id| self.look_at(id));
    }

    fn look_at(&mut self, id: &str) {
        let folder = self.site.project.run(id);
        if self.watched.insert(id.to_owned()) {
            self.watch(&folder.path);
        }
        let is_done = (self.site.roster.get(&folder))
            .map_or_else(|_| !folder.path.exists(), |run| run.is_over());
        if is_done {
            self.watched.remove(id);
            let _ = self
                .watcher
                .as_mut()
                .map(|watcher| watcher.unwatch(&folder.path));
        }
    }

    /// Where it fails, the poll does the work.
    fn watch(&mut self, folder: &Path) {
        let _ = (self.watcher.as_mut())
            .map(|watcher| watcher.watch(folder, RecursiveMode::NonRecursive));
    }
}

fn run_at(runs: &Path, path: PathBuf) -> Option<String> {
    Some(
        path.strip_prefix(runs)
            .ok()?
            .iter()
            .next()?
            .to_str()?
            .to_owned(),
    )
}
