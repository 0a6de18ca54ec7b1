//! The ten statuses of a feature, and the verbs that lead from one to the next.

use std::fmt;
use std::str::FromStr;

use serde::Serialize;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Stage {
    Requested,
    Draft,
    SpecReviewed,
    PlanCreated,
    PlanReviewed,
    ReadyForBuild,
    Building,
    CodeReview,
    Testing,
    Implemented,
}

impl Stage {
    pub const ALL: [Self; 10] = [
        Self::Requested,
        Self::Draft,
        Self::SpecReviewed,
        Self::PlanCreated,
        Self::PlanReviewed,
        Self::ReadyForBuild,
        Self::Building,
        Self::CodeReview,
        Self::Testing,
        Self::Implemented,
    ];

    pub fn emoji(self) -> &'static str {
        match self {
            Self::Requested => "📋",
            Self::Draft => "📝",
            Self::SpecReviewed | Self::PlanReviewed => "✅",
            Self::PlanCreated => "📐",
            Self::ReadyForBuild => "🔨",
            Self::Building => "🏗️",
            Self::CodeReview => "🔍",
            Self::Testing => "🧪",
            Self::Implemented => "✔️",
        }
    }

    pub fn verbs(self) -> &'static [Verb] {
        match self {
            Self::Requested => &[Verb::Spec],
            Self::Draft => &[Verb::ApproveSpec],
            Self::SpecReviewed => &[Verb::Plan],
            Self::PlanCreated => &[Verb::ApprovePlan],
            Self::PlanReviewed => &[Verb::Ready],
            Self::ReadyForBuild => &[Verb::Build],
            Self::Building => &[Verb::Build, Verb::Review],
            Self::CodeReview => &[Verb::Test, Verb::Reject],
            Self::Testing => &[Verb::Test, Verb::Approve, Verb::Reject],
            Self::Implemented => &[],
        }
    }
}

impl fmt::Display for Stage {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(f)
    }
}

impl FromStr for Stage {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let name = text.trim().to_lowercase().replace(['_', ' '], "-");
        Self::ALL
            .into_iter()
            .find(|stage| stage.to_string() == name)
            .ok_or_else(|| {
                format!(
                    "`{text}` is not a status; use one of {}",
                    Self::ALL.map(|stage| stage.to_string()).join(", ")
                )
            })
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, clap::ValueEnum)]
#[serde(rename_all = "kebab-case")]
pub enum Verb {
    Spec,
    ApproveSpec,
    Plan,
    ApprovePlan,
    Ready,
    Build,
    Review,
    Test,
    Approve,
    Reject,
}

impl Verb {
    pub fn leads_to(self) -> Stage {
        match self {
            Self::Spec => Stage::Draft,
            Self::ApproveSpec => Stage::SpecReviewed,
            Self::Plan => Stage::PlanCreated,
            Self::ApprovePlan => Stage::PlanReviewed,
            Self::Ready => Stage::ReadyForBuild,
            Self::Build | Self::Review => Stage::CodeReview,
            Self::Test => Stage::Testing,
            Self::Approve => Stage::Implemented,
            Self::Reject => Stage::Building,
        }
    }
}

impl fmt::Display for Verb {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(f)
    }
}
