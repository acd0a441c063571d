// SPDX-License-Identifier: BSD-3-Clause
//! A plugin that was built for version 1.0.0 of the contract keeps working.
//!
//! The file is the puppet as it was then, and is never built again. It exports every interface and
//! imports every function, and loading checks each one's type. So these tests fail on any change
//! to `wit/` that would break a plugin.

use std::sync::Arc;

use velocity_sandbox::{Component, Interface};

use crate::puppet::{Puppet, SANDBOX, settings};
use crate::servers;

fn plugin() -> Component {
    SANDBOX.load(include_bytes!("../frozen/puppet-1.0.0.wasm")).unwrap()
}

#[tokio::test]
async fn it_loads_with_every_interface_and_runs() {
    use Interface::{Blobs, Counters, Lifecycle, Records, Seeding};

    let plugin = plugin();
    assert!(plugin.interfaces().eq([Lifecycle, Counters, Seeding, Records, Blobs]));
    for import in ["tcp", "log", "secrets"] {
        assert!(plugin.imports().contains(&format!("velocity:backend/{import}@1.0.0")));
    }

    let port = servers::serve(servers::echo).await;
    let settings = settings().url(format!("tcp://127.0.0.1:{port}")).build().unwrap();
    let mut puppet = Puppet(plugin.open(&Arc::new(settings)).await.unwrap());
    assert_eq!(puppet.0.capabilities().await.unwrap().get("puppetry"), Some(7));
    puppet.connects(port).await;
    puppet.echoes("still-here").await;
}
