//! Journals, on mutations of those that past releases wrote.

use super::{Project, Reader, line};
use crate::machine::Record;
use crate::sys::fuzz::{Fuzzer, assert_real_line, files};

const FIXTURES: &str = "tests/fixtures";
const WORDS: &[&str] = &[
    "null",
    "{}",
    "\"large\":1,",
    "\"main\"",
    "1e308",
    ",\"crc\":\"",
    "9",
];

/// Replays each input once it is `prepared`, and gives `check` the number of records read.
fn fuzz(prepared: fn(&[u8]) -> Vec<u8>, check: impl Fn(&[u8], u64) + Send + 'static) {
    let root = tempfile::tempdir().unwrap();
    let folder = Project {
        root: root.path().to_owned(),
    }
    .run("run");
    std::fs::create_dir_all(folder.journal().parent().unwrap()).unwrap();
    Fuzzer::new(&[FIXTURES], ".jsonl", WORDS).bytes(move |bytes| {
        let bytes = prepared(bytes);
        std::fs::write(folder.journal(), &bytes).unwrap();
        let mut reader = Reader::open(&folder).unwrap();
        if let Err(error) = reader.replay(|_, _| {}) {
            let message = error.to_string();
            let line = message.split(": line ").nth(1).unwrap().split(':').next();
            assert_real_line(line.unwrap().parse().unwrap(), &bytes);
        }
        check(&bytes, reader.count());
    });
}

#[test]
fn no_damaged_line_is_taken_for_a_record() {
    let fixtures = files(&[FIXTURES], ".jsonl").concat();
    let fixtures = String::from_utf8(fixtures).unwrap();
    fuzz(<[u8]>::to_vec, move |bytes, records| {
        for line in String::from_utf8_lossy(bytes)
            .lines()
            .take(records as usize)
        {
            assert!(fixtures.lines().any(|whole| whole == line.trim_end()));
        }
    });
}

/// With fresh numbers and checksums, mutated records get as far as the machine.
#[test]
fn records_that_make_no_sense_are_replayed_or_refused() {
    let resealed = |bytes: &[u8]| {
        let lines = bytes.split(|&byte| byte == b'\n');
        let records = lines.filter_map(|line| serde_json::from_slice::<Record>(line).ok());
        let lines = (1..)
            .zip(records)
            .map(|(seq, record)| line::encode(&Record { seq, ..record }));
        lines.flat_map(|line| line.unwrap().into_bytes()).collect()
    };
    fuzz(resealed, |bytes, records| {
        let lines = bytes.split_inclusive(|&byte| byte == b'\n').count() as u64;
        assert!(records == lines || records <= 1);
    });
}
