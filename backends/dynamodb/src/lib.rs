//! Velocity's DynamoDB backend.
