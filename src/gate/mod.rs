//! Where a run waits for a human.
