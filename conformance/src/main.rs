// SPDX-License-Identifier: BSD-3-Clause
//! `velocity-tck`: certifies a backend component.

use std::io::{self, Write};
use std::ops::ControlFlow;
use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::time::Duration;

use anyhow::{Context, Result, bail};
use cap_std::ambient_authority;
use cap_std::fs::{File, OpenOptions};
use clap::Parser;
use futures_util::FutureExt;
use tokio::signal::unix::{SignalKind, signal};
use velocity_sandbox::{Component, Limits, Sandbox, Secret, Settings};
use velocity_tck::{Candidate, Options, Report, certify};

const DOES_NOT_CONFORM: u8 = 1;
const CANNOT_TELL: u8 = 2;

/// Certifies a Velocity backend against the contract.
///
/// The kit works under names of its own, and erases what it wrote. It exits with 0 if the backend
/// conforms, with 1 if a scenario fails, and with 2 if it cannot tell.
#[derive(Parser)]
#[command(name = "velocity-tck", version)]
struct Arguments {
    /// A .wasm file, or the name of a built-in backend
    #[arg(required_unless_present = "list")]
    component: Option<String>,
    /// The store's URL, whose endpoint the backend may then reach
    #[arg(long, env = "VELOCITY_TCK_URL", hide_env_values = true)]
    url: Option<String>,
    /// Another endpoint that the backend may reach
    #[arg(long, value_name = "HOST:PORT")]
    allow: Vec<String>,
    /// An option for the backend
    #[arg(long, value_name = "NAME=VALUE")]
    option: Vec<String>,
    /// A secret that the backend may ask for
    #[arg(long, value_name = "NAME=VALUE")]
    secret: Vec<String>,
    /// As --secret, with the value in a file
    #[arg(long, value_name = "NAME=FILE")]
    secret_file: Vec<String>,
    /// Trust the certificate authorities in this PEM file, in place of the system's
    #[arg(long, value_name = "FILE")]
    ca: Option<PathBuf>,
    /// How long one call may take, as a server's `limits.callTime`
    #[arg(long, value_name = "MS", default_value_t = Limits::default().call_time.as_millis() as u32, value_parser = clap::value_parser!(u32).range(1..))]
    call_time_ms: u32,
    /// Run only the scenarios whose name contains this, or that of another --filter
    #[arg(long, value_name = "TEXT")]
    filter: Vec<String>,
    /// The seed of the random scripts [default: a new one]
    #[arg(long)]
    seed: Option<u64>,
    /// How many random scripts to play
    #[arg(long, default_value_t = Options::default().rounds, value_parser = clap::value_parser!(u32).range(1..))]
    rounds: u32,
    /// Write the report as JSON
    #[arg(long, value_name = "FILE")]
    json: Option<PathBuf>,
    /// Write the report as JUnit XML
    #[arg(long, value_name = "FILE")]
    junit: Option<PathBuf>,
    /// List the scenarios, and run none
    #[arg(long)]
    list: bool,
}

#[tokio::main(flavor = "current_thread")]
async fn main() -> ExitCode {
    run(Arguments::parse()).await.unwrap_or_else(|error| {
        eprintln!("error: {error:#}");
        ExitCode::from(CANNOT_TELL)
    })
}

async fn run(arguments: Arguments) -> Result<ExitCode> {
    let seed = arguments.seed.unwrap_or_else(|| rand::random::<u32>().into());
    let options = Options { filters: arguments.filter.clone(), seed, rounds: arguments.rounds };
    let Some(component) = arguments.component.as_deref().filter(|_| !arguments.list) else {
        let names: String = options.scenario_names().map(|name| name + "\n").collect();
        io::stdout().write_all(names.as_bytes())?;
        return Ok(ExitCode::SUCCESS);
    };
    // Created first, so that a wrong path costs no run and an earlier report cannot pass for this one.
    let json = arguments.json.as_deref().map(create).transpose()?;
    let junit = arguments.junit.as_deref().map(create).transpose()?;
    let candidate = candidate(component, &arguments)?;

    let report = certify_until_interrupted(&candidate, &options).await?;
    if let Some(mut file) = json {
        file.write_all(report.to_json().as_bytes()).context("cannot write the JSON report")?;
    }
    if let Some(mut file) = junit {
        file.write_all(&report.to_junit()).context("cannot write the JUnit report")?;
    }
    writeln!(io::stdout(), "\n{report}")?;
    Ok(match report.totals().failed {
        _ if report.conforms() => ExitCode::SUCCESS,
        0 => CANNOT_TELL.into(),
        _ => DOES_NOT_CONFORM.into(),
    })
}

/// Ctrl-C, or a closed output, ends the run once the current scenario has cleaned up.
async fn certify_until_interrupted(candidate: &Candidate, options: &Options) -> Result<Report> {
    let mut interrupts = signal(SignalKind::interrupt())?;
    let report = certify(candidate, options, |result| {
        let is_shown = writeln!(io::stdout(), "{result}").is_ok();
        let is_interrupted = interrupts.recv().now_or_never().is_some();
        if is_shown && !is_interrupted { ControlFlow::Continue(()) } else { ControlFlow::Break(()) }
    });
    Ok(report.await)
}

fn candidate(component: &str, arguments: &Arguments) -> Result<Candidate> {
    let call_time = Duration::from_millis(arguments.call_time_ms.into());
    let mut settings =
        Settings::builder(component).limits(Limits { call_time, ..Limits::default() });
    if let Some(url) = &arguments.url {
        settings = settings.url(url);
    }
    for entry in &arguments.allow {
        settings = settings.allow(entry);
    }
    for (name, value) in pairs("--option", &arguments.option)? {
        settings = settings.option(name, value);
    }
    for (name, value) in pairs("--secret", &arguments.secret)? {
        settings = settings.secret(name, Secret::Literal(value.into()));
    }
    for (name, path) in pairs("--secret-file", &arguments.secret_file)? {
        settings = settings.secret(name, Secret::File(path.into()));
    }
    if let Some(path) = &arguments.ca {
        let pem = File::open_ambient(path, ambient_authority()).and_then(io::read_to_string);
        settings =
            settings.ca_pem(pem.with_context(|| format!("cannot read the CA {}", path.display()))?);
    }
    // These errors quote their own sources, which a chain of causes would repeat.
    Candidate::new(load(component)?, settings).map_err(|error| anyhow::anyhow!("{error}"))
}

/// The error does not quote the argument, as clap's would, since it may be a credential.
fn pairs<'a>(flag: &str, arguments: &'a [String]) -> Result<Vec<(&'a str, &'a str)>> {
    let pairs = arguments.iter().map(|argument| argument.split_once('='));
    pairs.collect::<Option<_>>().with_context(|| format!("{flag} takes a name, `=` and a value"))
}

fn load(component: &str) -> Result<Component> {
    let sandbox = Sandbox::new(Sandbox::default_cache_directory().as_deref())?;
    let loaded = match velocity_builtins::get(component) {
        Some(bytes) => sandbox.load(bytes),
        None if component.contains(['.', '/']) => sandbox.load_file(component.as_ref()),
        None => {
            let names = velocity_builtins::names().collect::<Vec<_>>().join(", ");
            bail!("`{component}` is not a built-in backend ({names}); name a file as ./{component}")
        }
    };
    loaded.map_err(|error| anyhow::anyhow!("{error}"))
}

fn create(path: &Path) -> Result<File> {
    let options = OpenOptions::new().write(true).create(true).truncate(true).clone();
    let file = File::open_ambient_with(path, &options, ambient_authority());
    file.with_context(|| format!("cannot create the report {}", path.display()))
}
