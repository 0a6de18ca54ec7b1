//! An open gate, as the human meets it.

use std::fs;
use std::path::PathBuf;

use serde::Deserialize;

pub const MARKER: &str = "<!-- COMPOSING -->";

#[derive(Debug, Deserialize)]
pub struct Gate {
    #[serde(rename = "gate")]
    pub id: String,
    pub file: PathBuf,
}

impl Gate {
    pub fn name(&self) -> &str {
        self.file.file_name().unwrap().to_str().unwrap()
    }

    #[track_caller]
    pub fn read(&self) -> String {
        fs::read_to_string(&self.file).unwrap()
    }

    pub fn save(&self, content: impl AsRef<[u8]>) {
        fs::write(&self.file, content).unwrap();
    }

    /// The file with `words` typed above its marker.
    #[track_caller]
    pub fn with_draft(&self, words: &str) -> String {
        self.with_reply(&format!("{words}\n{MARKER}"))
    }

    /// The file with `words` typed over its marker.
    #[track_caller]
    pub fn with_reply(&self, words: &str) -> String {
        let text = self.read();
        assert_eq!(text.matches(MARKER).count(), 1, "markers in:\n{text}");
        text.replace(MARKER, words)
    }

    #[track_caller]
    pub fn draft(&self, words: &str) {
        self.save(self.with_draft(words));
    }

    #[track_caller]
    pub fn reply(&self, words: &str) {
        self.save(self.with_reply(words));
    }

    pub fn clear(&self) {
        self.save("");
    }
}
