//! Runs the RUN lines of test/lit under cargo test.
