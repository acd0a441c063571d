//! Signed requests and credentials for backends on AWS.
