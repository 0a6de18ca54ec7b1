//! The activities: what a worker does for Temporal.

use std::sync::Arc;
use std::time::Duration;

use temporalio_client::WorkflowSignalOptions;
use temporalio_macros::activities;
use temporalio_sdk::ApplicationFailure;
use temporalio_sdk::activities::{ActivityContext, ActivityError};
use tokio::sync::{mpsc, oneshot};

use super::errand::{self, Errand, Fetched};
use super::job::{Bulletin, Job, Order, Receipt};
use super::payloads::Inline;
use super::station::Call;
use super::worker::Site;
use super::workflow::RunWorkflow;
use crate::journal::{OutputKind, OutputWriter};
use crate::machine::News;

/// Lets a step's news gather, so that a talkative one does not flood the history.
const BULLETIN_DELAY: Duration = Duration::from_millis(50);

pub struct Activities(pub Arc<Site>);

#[activities]
impl Activities {
    /// The private queues of the workers that could take the run, this one first.
    #[activity]
    pub async fn claim(
        self: Arc<Self>,
        _context: ActivityContext,
        run: String,
    ) -> Result<Vec<String>, ActivityError> {
        self.0
            .folder_of(&run)
            .map_err(|error| self.failure(&run, error))?;
        Ok(self.0.queues())
    }

    #[activity]
    pub async fn carry_out(
        self: Arc<Self>,
        context: ActivityContext,
        job: Job,
    ) -> Result<Receipt, ActivityError> {
        let (run, pulse) = (job.run.clone(), job.order.heartbeat(job.lease));
        let heartbeats = async {
            loop {
                tokio::time::sleep(pulse).await;
                let _ = context.record_heartbeat(()).await;
            }
        };
        // Dropping the call tells the station to stop what it started for it.
        let mut receipt = tokio::select! {
            biased;
            receipt = self.call_station(job) => receipt.map_err(|error| self.failure(&run, error))?,
            () = context.cancelled() => return Err(ActivityError::cancelled()),
            never = heartbeats => never,
        };
        receipt.retiring = self.0.retiring.is_cancelled();
        Ok(receipt)
    }

    #[activity]
    pub async fn run_errand(
        self: Arc<Self>,
        _context: ActivityContext,
        errand: Inline<Errand>,
    ) -> Result<Inline<Result<Fetched, String>>, ActivityError> {
        let done = errand::run(self.0.clone(), errand.inline).await;
        Ok(Inline {
            inline: done.map_err(|error| error.to_string()),
        })
    }
}

impl Activities {
    fn failure(&self, run: &str, error: std::io::Error) -> ActivityError {
        (self.0.say)(&format!("run {run}: {error}"));
        if let Ok(folder) = self.0.folder_of(run)
            && let Ok(overview) = folder.overview()
            && overview.alive
        {
            let notice = format!(
                "worker {} cannot go on, and keeps trying: {error}",
                self.0.name
            );
            OutputWriter::new(&folder).add(overview.records, "", OutputKind::Notice, &notice);
        }
        ApplicationFailure::new(error).into()
    }

    async fn call_station(&self, job: Job) -> std::io::Result<Receipt> {
        let flight = match job.order {
            Order::Fly { flight, .. } => flight,
            _ => 0,
        };
        let run = job.run.clone();
        let ((receipt, mut received), (news, mut heard)) =
            (oneshot::channel(), mpsc::unbounded_channel::<News>());
        self.0.call(Call { job, receipt, news })?;
        let mut bulletin = Bulletin {
            flight,
            ..Bulletin::default()
        };
        let received = loop {
            tokio::select! {
                biased;
                received = &mut received => break received,
                Some(news) = heard.recv() => bulletin.news.push(news),
                () = tokio::time::sleep(BULLETIN_DELAY), if !bulletin.news.is_empty() => {
                    let workflow = self.0.server.workflow(&run);
                    let signal = workflow.signal(RunWorkflow::report, bulletin.clone(), WorkflowSignalOptions::default());
                    if signal.await.is_ok() {
                        bulletin.before += std::mem::take(&mut bulletin.news).len();
                    }
                }
            }
        };
        let mut receipt = received.map_err(|_| std::io::Error::other("its station closed"))??;
        bulletin
            .news
            .extend(std::iter::from_fn(|| heard.try_recv().ok()));
        receipt.bulletin = bulletin;
        Ok(receipt)
    }
}
