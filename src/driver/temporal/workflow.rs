//! The Temporal workflow that stands for a process driving a run.

use std::pin::pin;

use futures::future::{Either, select};
use temporalio_macros::{workflow, workflow_methods};
use temporalio_sdk::{
    ContinueAsNewOptions, SyncWorkflowContext, WorkflowContext, WorkflowResult, WorkflowTermination,
};

use super::conductor::Conductor;
use super::dispatch::Input;
use super::job::{Bulletin, Commission, Mail};

pub const RUN_TYPE: &str = "runner-run";

#[workflow]
#[derive(Default)]
pub struct RunWorkflow {
    /// What has come from outside, until the conductor takes it.
    pub(super) inputs: Vec<Input>,
}

#[workflow_methods]
impl RunWorkflow {
    #[run(name = "runner-run")]
    pub async fn run(
        context: &mut WorkflowContext<Self>,
        commission: Commission,
    ) -> WorkflowResult<()> {
        let context = &*context;
        // Cancelling the workflow is like killing a process: the run can be resumed.
        match select(
            pin!(context.cancelled()),
            pin!(Conductor::conduct(context, commission)),
        )
        .await
        {
            Either::Left(_) => Err(WorkflowTermination::cancelled()),
            Either::Right((None, _)) => Ok(()),
            Either::Right((Some(rest), _)) => {
                match context.continue_as_new(rest, ContinueAsNewOptions::default())? {}
            }
        }
    }

    #[update]
    pub fn deliver(&mut self, _context: &mut SyncWorkflowContext<Self>, mail: Mail) {
        self.inputs.push(Input::Mail(mail));
    }

    #[signal]
    pub fn report(&mut self, _context: &mut SyncWorkflowContext<Self>, bulletin: Bulletin) {
        self.inputs.push(Input::Bulletin(bulletin));
    }
}
