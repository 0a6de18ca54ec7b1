//! JSON whose keys come out in one order.
//!
//! A dependency makes `serde_json` keep keys as they were inserted. What we print, store or show
//! to a model has them sorted, whatever order the code or a peer wrote them in.

use serde_json::Value;

pub fn sorted(mut value: Value) -> Value {
    value.sort_all_objects();
    value
}

/// As [`serde_json::json`], with the keys sorted.
macro_rules! json {
    ($($json:tt)+) => {
        $crate::sys::json::sorted(serde_json::json!($($json)+))
    };
}
pub(crate) use json;

#[test]
fn keys_are_sorted_at_every_depth() {
    let value = json!({ "b": [{ "z": 1, "y": 2 }], "a": 3 });
    assert_eq!(value.to_string(), r#"{"a":3,"b":[{"y":2,"z":1}]}"#);
}
