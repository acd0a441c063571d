//! The queue, with the test as its worker and time paused.
