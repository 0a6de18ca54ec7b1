//! What a worker does for a machine that lacks the project's folder.

use std::collections::BTreeMap;
use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom};
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use base64::prelude::{BASE64_STANDARD, Engine};
use serde::{Deserialize, Serialize};
use temporalio_common::RetryPolicy;
use temporalio_macros::{workflow, workflow_methods};
use temporalio_sdk::{ActivityOptions, WorkflowContext, WorkflowResult};

use super::activities::Activities;
use super::job::Mail;
use super::payloads::Inline;
use super::server::Server;
use super::worker::Site;
use crate::config::Flags;
use crate::driver::{Driver, Observer, admit_resume, mail};
use crate::gate::attachments::Upload;
use crate::gate::{Notice, inbox};
use crate::journal::{Journal, Reader, RunFolder};
use crate::machine::{Event, Letter};
use crate::sys::sync::block_on;

/// Before Base64, which leaves room under Temporal's 2 MB.
pub const LARGEST: usize = 1 << 20;
pub const LONGEST: Duration = Duration::from_secs(60);

#[derive(Serialize, Deserialize)]
pub enum Errand {
    Fetch(BTreeMap<String, Copy>),
    /// With each upload's name and Base64.
    Post {
        run: String,
        mail: Mail,
        uploads: Vec<(String, String)>,
    },
    Resume {
        run: String,
        flags: Flags,
        vars: BTreeMap<String, String>,
        only: Option<String>,
    },
}

/// How much a mirror has of a run.
#[derive(Default, Serialize, Deserialize)]
pub struct Copy {
    /// Tells the run from an earlier one with the same id.
    pub nonce: String,
    /// By path in the run's folder.
    pub lengths: BTreeMap<PathBuf, u64>,
}

#[derive(Default, Serialize, Deserialize)]
pub struct Fetched {
    /// `None` for a run that is gone. Those that did not fit are left out.
    pub runs: BTreeMap<String, Option<Addition>>,
}

#[derive(Serialize, Deserialize)]
pub struct Addition {
    pub nonce: String,
    pub alive: bool,
    pub is_whole: bool,
    /// A path in the run's folder, an offset, and Base64.
    pub pieces: Vec<(PathBuf, u64, String)>,
}

#[workflow]
#[derive(Default)]
pub struct ErrandWorkflow;

#[workflow_methods]
impl ErrandWorkflow {
    #[run(name = "runner-errand")]
    pub async fn run(
        context: &mut WorkflowContext<Self>,
        errand: Inline<Errand>,
    ) -> WorkflowResult<Inline<Result<Fetched, String>>> {
        let once = RetryPolicy::builder().maximum_attempts(1).build();
        let options = ActivityOptions::with_start_to_close_timeout(LONGEST).retry_policy(once);
        Ok(context
            .execute_activity(Activities::run_errand, errand, options.build())
            .await?)
    }
}

/// On a thread of its own, since a driver cannot move between threads.
pub async fn run(site: Arc<Site>, errand: Errand) -> io::Result<Fetched> {
    let nothing = |()| Fetched::default();
    let errand = move || match errand {
        Errand::Fetch(copies) => Ok(fetch(&site, copies)),
        Errand::Post { run, mail, uploads } => {
            block_on(post(&site, &site.folder_of(&run)?, mail, uploads)).map(nothing)
        }
        Errand::Resume {
            run,
            flags,
            vars,
            only,
        } => block_on(resume(&site, &site.folder_of(&run)?, flags, vars, only)).map(nothing),
    };
    tokio::task::spawn_blocking(errand).await?
}

async fn post(
    site: &Site,
    folder: &RunFolder,
    Mail { ticket, letter }: Mail,
    uploads: Vec<(String, String)>,
) -> io::Result<()> {
    let (config, log) = (site.config(&Flags::new()), &mut Log(site.say));
    if matches!(letter, Letter::Cancel) {
        return mail::cancel(folder, &config.unwrap_or_default(), log).await;
    }
    let decode = |(name, bytes): (String, String)| {
        let bytes = BASE64_STANDARD.decode(bytes).map_err(io::Error::other)?;
        Ok(Upload { name, bytes })
    };
    let uploads: Vec<_> = uploads.into_iter().map(decode).collect::<io::Result<_>>()?;
    let ticket = inbox::post_as(folder, ticket, &letter, &uploads)?;
    mail::see_read(folder, &config?, log, &ticket).await
}

async fn resume(
    site: &Site,
    folder: &RunFolder,
    given: Flags,
    vars: BTreeMap<String, String>,
    only: Option<String>,
) -> io::Result<()> {
    let server = Server::connect(site.server.address(), &folder.project).await?;
    server.reclaim(folder, &site.config(&Flags::new())?).await?;
    if folder.away().is_some() && given.is_empty() && vars.is_empty() {
        return Ok(());
    }
    let journal = Journal::open(folder, folder.lock()?)?;
    let run = journal.run();
    let flags = admit_resume(run, given)?;
    if run.is_over() {
        return Ok(());
    }
    let mut config = site.config(&flags)?;
    config.fall_back_on(&run.start.defaults);
    let mut log = Log(site.say);
    let mut driver = Driver::new(journal, config.clone(), &mut log)?;
    driver.resume(flags, vars, only);
    server.hand_over(driver.step_aside().await?, &config).await
}

struct Log(fn(&str));

impl Observer for Log {
    fn notice(&mut self, notice: Notice) {
        if let Notice::Message(message) = notice {
            self.0(&message);
        }
    }
}

fn fetch(site: &Site, copies: BTreeMap<String, Copy>) -> Fetched {
    let (mut fetched, mut room) = (Fetched::default(), LARGEST);
    for (run, copy) in copies {
        let addition = site
            .folder_of(&run)
            .ok()
            .and_then(|folder| addition(&folder, &copy, &mut room).ok());
        fetched.runs.insert(run, addition);
        if room == 0 {
            break;
        }
    }
    fetched
}

fn addition(folder: &RunFolder, copy: &Copy, room: &mut usize) -> io::Result<Addition> {
    let Event::Started(start) = Reader::open(folder)?.first()?.event else {
        return Err(io::ErrorKind::InvalidData.into());
    };
    // In this order: a run that is not alive has all its records, and a record all its files.
    let (alive, journal) = (folder.is_alive(), folder.whole_length()?);
    let mut files = folder.large_records();
    files.push((folder.journal(), journal));
    let mut pieces = Vec::new();
    for (path, length) in files {
        let name = path.strip_prefix(&folder.path).unwrap_or(&path).to_owned();
        let known = copy
            .lengths
            .get(&name)
            .filter(|_| copy.nonce == start.nonce);
        let offset = known.copied().filter(|known| *known <= length).unwrap_or(0);
        let (mut file, mut bytes) = (File::open(&path)?, Vec::new());
        file.seek(SeekFrom::Start(offset))?;
        *room -= file
            .take((length - offset).min(*room as u64))
            .read_to_end(&mut bytes)?;
        pieces.extend((!bytes.is_empty()).then(|| (name, offset, BASE64_STANDARD.encode(bytes))));
    }
    Ok(Addition {
        nonce: start.nonce,
        alive,
        is_whole: *room > 0,
        pieces,
    })
}
