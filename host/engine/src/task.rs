// SPDX-License-Identifier: BSD-3-Clause
//! Waits for work that runs elsewhere.

use tokio::task::JoinHandle;

/// The result of a task that nobody aborts.
pub async fn joined<T>(task: JoinHandle<T>) -> T {
    match task.await.map_err(|error| error.try_into_panic()) {
        Ok(result) => result,
        Err(Ok(panic)) => std::panic::resume_unwind(panic),
        // The runtime is shutting down, and drops this task next.
        Err(Err(_)) => std::future::pending().await,
    }
}
