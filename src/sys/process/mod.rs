//! Child processes that never outlive the runner.
