//! Changes part of a file that is someone else's, and leaves every other byte as it was.

use std::io;
use std::ops::Range;
use std::path::{Path, PathBuf};

use encoding_rs::{UTF_16BE, UTF_16LE};

use super::fs::{self, At};
use super::text::{self, Spelling};

pub struct Editable {
    path: PathBuf,
    /// With the file's own line ends, and without its BOM.
    text: String,
    spelling: Spelling,
}

impl Editable {
    pub fn read(path: &Path) -> io::Result<Self> {
        let decoded = text::decode_exactly(&text::read_bytes(path)?);
        let (text, spelling) = decoded
            .map_err(|error| io::Error::new(io::ErrorKind::InvalidData, error))
            .at(path)?;
        Ok(Self {
            path: path.to_owned(),
            text,
            spelling,
        })
    }

    pub fn text(&self) -> &str {
        &self.text
    }

    /// Puts `new`, whose lines end in `\n`, in place of a range of [`Self::text`].
    pub fn splice(&mut self, range: Range<usize>, new: &str) {
        let uses_crlf = self
            .text
            .split_once('\n')
            .is_some_and(|(line, _)| line.ends_with('\r'));
        let new = if uses_crlf {
            &new.replace('\n', "\r\n")
        } else {
            new
        };
        self.text.replace_range(range, new);
    }

    /// Adds whole lines at the end.
    pub fn append(&mut self, lines: &str) {
        let gap = if self.text.is_empty() || self.text.ends_with('\n') {
            ""
        } else {
            "\n"
        };
        self.splice(self.text.len()..self.text.len(), &format!("{gap}{lines}"));
    }

    /// All or nothing, in the encoding that it had.
    pub fn save(&self) -> io::Result<()> {
        let text = format!(
            "{}{}",
            if self.spelling.bom { "\u{feff}" } else { "" },
            self.text
        );
        let bytes = match self.spelling.encoding {
            encoding if encoding == UTF_16LE => {
                text.encode_utf16().flat_map(u16::to_le_bytes).collect()
            }
            encoding if encoding == UTF_16BE => {
                text.encode_utf16().flat_map(u16::to_be_bytes).collect()
            }
            _ => text.into_bytes(),
        };
        fs::replace(&self.path, bytes)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_edit_keeps_the_encoding_and_the_line_ends() {
        let utf16 =
            |text: &str| -> Vec<u8> { text.encode_utf16().flat_map(u16::to_le_bytes).collect() };
        let file = tempfile::NamedTempFile::new().unwrap();
        std::fs::write(&file, utf16("\u{feff}one\r\ntwo\nthree")).unwrap();

        let mut editable = Editable::read(file.path()).unwrap();
        editable.splice(0..3, "é");
        editable.append("four\n");
        editable.save().unwrap();

        assert_eq!(
            std::fs::read(&file).unwrap(),
            utf16("\u{feff}é\r\ntwo\nthree\r\nfour\r\n")
        );
    }
}
