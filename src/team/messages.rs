//! The files by which a team's members write to each other.

use std::collections::BTreeSet;
use std::fmt;
use std::io;
use std::path::PathBuf;

use chrono::{DateTime, NaiveDateTime, Utc};
use serde::{Deserialize, Serialize};

use super::layout::names_in;
use super::{Team, TeamFeature, USER};
use crate::sys::fs;
use crate::sys::period::timestamp;
use crate::sys::{markdown, text, yaml};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, clap::ValueEnum)]
#[serde(rename_all = "lowercase")]
pub enum Kind {
    Request,
    Response,
    Notification,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, clap::ValueEnum)]
#[serde(rename_all = "lowercase")]
pub enum Priority {
    High,
    Normal,
    Low,
}

impl fmt::Display for Kind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(f)
    }
}

impl fmt::Display for Priority {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(f)
    }
}

pub struct Draft {
    pub from: String,
    pub to: String,
    pub kind: Kind,
    pub priority: Priority,
    pub in_reply_to: Option<String>,
    pub subject: String,
    pub content: String,
    pub action_required: Option<String>,
    pub context: Option<String>,
}

#[derive(Clone, Debug, Serialize)]
pub struct Message {
    /// Its file's name.
    pub name: String,
    pub from: String,
    pub to: String,
    pub timestamp: DateTime<Utc>,
    #[serde(rename = "type")]
    pub kind: Kind,
    pub priority: Priority,
    pub in_reply_to: Option<String>,
    pub body: String,
}

#[derive(Deserialize)]
#[serde(expecting = "`key: value` lines")]
struct Front {
    from: String,
    to: String,
    timestamp: String,
    #[serde(rename = "type")]
    kind: String,
    priority: Option<String>,
    in_reply_to: Option<String>,
}

/// A feature's messages, oldest first, and what is wrong with each file that is none.
pub struct Mail {
    pub messages: Vec<Message>,
    pub malformed: Vec<String>,
    read: BTreeSet<String>,
}

impl Mail {
    /// High priority first, then oldest.
    pub fn unread(&self, agent: &str) -> Vec<&Message> {
        let mut unread: Vec<_> = self
            .messages
            .iter()
            .filter(|it| it.to == agent && !self.read.contains(&it.name))
            .collect();
        unread.sort_by_key(|message| message.priority);
        unread
    }

    pub fn unanswered(&self) -> impl Iterator<Item = &Message> {
        let answers = |response: &Message, request: &Message| match &response.in_reply_to {
            Some(name) => *name == request.name,
            None => {
                (&response.from, &response.to) == (&request.to, &request.from)
                    && response.timestamp >= request.timestamp
            }
        };
        let of_kind = |kind| {
            self.messages
                .iter()
                .filter(move |message| message.kind == kind)
        };
        of_kind(Kind::Request).filter(move |request| {
            !of_kind(Kind::Response).any(|response| answers(response, request))
        })
    }
}

impl TeamFeature {
    pub fn messages_folder(&self) -> PathBuf {
        self.folder.join("messages")
    }

    /// Lists the names of the messages that have reached their receivers.
    fn read_list(&self) -> PathBuf {
        self.messages_folder().join(".read")
    }

    fn read_names(&self) -> io::Result<BTreeSet<String>> {
        let list = text::read_or_empty(&self.read_list())?;
        Ok(list.lines().map(str::to_owned).collect())
    }

    pub fn mail(&self) -> io::Result<Mail> {
        let mut mail = Mail {
            messages: Vec::new(),
            malformed: Vec::new(),
            read: self.read_names()?,
        };
        for name in names_in(&self.messages_folder(), "", ".md")?
            .into_iter()
            .filter(|name| !name.starts_with('.'))
        {
            match self.message(format!("{name}.md")) {
                Ok(message) => mail.messages.push(message),
                Err(error) => mail.malformed.push(error.to_string()),
            }
        }
        // Within a second, `_10` comes after `_9`.
        mail.messages
            .sort_by_key(|message| (message.timestamp, message.name.len()));
        Ok(mail)
    }

    fn message(&self, name: String) -> io::Result<Message> {
        let path = self.messages_folder().join(&name);
        let (front, body) = markdown::read_with_front_matter::<Front>(&path)?;
        let invalid = |key: &str, fix: &str| {
            io::Error::other(format!("{}: `{key}` must be {fix}", path.display()))
        };
        let naive = |_| {
            NaiveDateTime::parse_from_str(
                &front.timestamp.replace(' ', "T"),
                "%Y-%m-%dT%H:%M:%S%.f",
            )
            .map(|time| time.and_utc())
        };
        let priority = front.priority.as_deref().unwrap_or("normal");
        Ok(Message {
            name,
            from: front.from.to_lowercase(),
            to: front.to.to_lowercase(),
            timestamp: front
                .timestamp
                .parse()
                .or_else(naive)
                .map_err(|_| invalid("timestamp", "like 2025-03-01T11:50:00Z"))?,
            kind: clap::ValueEnum::from_str(&front.kind, true)
                .map_err(|_| invalid("type", "request, response or notification"))?,
            priority: clap::ValueEnum::from_str(priority, true)
                .map_err(|_| invalid("priority", "high, normal or low"))?,
            in_reply_to: front.in_reply_to.filter(|name| !name.is_empty()),
            body,
        })
    }

    pub fn mark_read(&self, names: impl IntoIterator<Item = String>) -> io::Result<()> {
        let _held = self.team.hold()?;
        let mut read = self.read_names()?;
        let known = read.len();
        read.extend(names);
        match read.len() > known {
            true => fs::replace(
                &self.read_list(),
                read.iter()
                    .flat_map(|name| [name, "\n"])
                    .collect::<String>(),
            ),
            false => Ok(()),
        }
    }

    /// Returns the name of its file, which appears whole and replaces none.
    pub fn send(&self, draft: &Draft) -> io::Result<String> {
        if draft.to != USER {
            self.team.check_member(&draft.to)?;
        }
        Team::check_name(&draft.from)?;
        let (now, folder) = (Utc::now(), self.messages_folder());
        fs::create_folder(&folder)?;
        let stem = format!(
            "from_{}_to_{}_{}",
            draft.from,
            draft.to,
            now.format("%Y%m%d_%H%M%S")
        );
        let mut number = 1;
        loop {
            let name = if number == 1 {
                format!("{stem}.md")
            } else {
                format!("{stem}_{number}.md")
            };
            number += 1;
            if folder.join("archive").join(&name).exists() {
                continue;
            }
            match fs::create(&folder.join(&name), draft.text(now)) {
                Err(error) if error.kind() == io::ErrorKind::AlreadyExists => {}
                created => return created.map(|()| name),
            }
        }
    }
}

impl Draft {
    fn text(&self, at: DateTime<Utc>) -> String {
        let (from, to, at) = (
            yaml::scalar(&self.from),
            yaml::scalar(&self.to),
            timestamp(at),
        );
        let mut text = format!(
            "---\nfrom: {from}\nto: {to}\ntimestamp: {at}\ntype: {}\npriority: {}\n",
            self.kind, self.priority
        );
        if let Some(name) = &self.in_reply_to {
            text += &format!("in_reply_to: {}\n", yaml::scalar(name));
        }
        text += "---\n";
        let sections = [
            ("Subject", Some(&self.subject)),
            ("Content", Some(&self.content)),
            ("Action Required", self.action_required.as_ref()),
            ("Context", self.context.as_ref()),
        ];
        for (title, section) in sections {
            text.extend(section.map(|section| format!("\n## {title}\n\n{}\n", section.trim())));
        }
        text
    }
}
