//! What an agent may do without asking.

use serde::{Deserialize, Serialize};

/// Ordered from the most confined to the least.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Permissions {
    ReadOnly,
    Ask,
    #[default]
    Edits,
    Skip,
}

/// Tool rules in the agent's own notation, such as `Bash(cargo test *)`.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Tools {
    pub allow: Vec<String>,
    pub deny: Vec<String>,
}
