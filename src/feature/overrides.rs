//! A project's own wording for the pipeline's prompts.

use std::collections::BTreeMap;
use std::io;
use std::path::Path;

use crate::sys::text;

const KEYS: [&str; 11] = [
    "specGenerationUser",
    "planGenerationUser",
    "specReviewSystem",
    "planReviewSystem",
    "codeReviewSystem",
    "buildPhaseSystem",
    "reviewIncorporation",
    "buildPhaseUser",
    "buildReviewIncorporation",
    "codeReviewUser",
    "architectCodeReviewUser",
];

#[derive(Default)]
pub struct Overrides(BTreeMap<String, String>);

impl Overrides {
    pub fn read(path: &Path) -> io::Result<Self> {
        let source = text::read(path)
            .map_err(|error| io::Error::other(format!("promptOverridesFile: {error}")))?;
        serde_json::from_str(&source).map(Self).map_err(|error| {
            let (file, line) = (path.display(), error.line());
            io::Error::other(format!(
                "{file}:{line}: {error}; it must be a JSON object of prompts, each a string"
            ))
        })
    }

    pub fn warnings(&self) -> impl Iterator<Item = String> {
        self.0
            .keys()
            .filter(|key| !KEYS.contains(&key.as_str()))
            .map(|key| match text::nearest(key, KEYS) {
                Some(near) => format!(
                    "`{key}` is not a prompt that can be overridden; did you mean `{near}`?"
                ),
                None => format!(
                    "`{key}` is not a prompt that can be overridden; those are {}",
                    KEYS.join(", ")
                ),
            })
    }

    /// The prompt, if it is overridden. Other braces stay, and a value is never expanded again.
    pub fn fill(&self, key: &str, values: &BTreeMap<String, String>) -> Option<String> {
        let mut pieces = self.0.get(key)?.split('{');
        let mut filled = pieces.next()?.to_owned();
        for piece in pieces {
            match piece
                .split_once('}')
                .and_then(|(name, rest)| Some([values.get(name)?, rest]))
            {
                Some(parts) => filled.extend(parts),
                None => filled.extend(["{", piece]),
            }
        }
        Some(filled)
    }
}

#[test]
fn inserted_text_is_not_expanded_again() {
    let overrides = Overrides([("key".into(), r#"{"a": {a}} {b} {c"#.into())].into());
    let values = [("a".into(), "{b}".into()), ("b".into(), "2".into())].into();
    assert_eq!(
        overrides.fill("key", &values).unwrap(),
        r#"{"a": {b}} 2 {c"#
    );
}
