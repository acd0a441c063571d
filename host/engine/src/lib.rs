//! Velocity's counting engine, as an embeddable library.
