//! `runner serve`

use std::path::PathBuf;

use clap::Args;

use super::error::{Error, Exit, Result};
use super::surroundings::{Surroundings, environment};
use super::terminal;
use crate::sys::fs::At;
use crate::web::{self, Server, Settings};

#[derive(Args)]
pub struct ServeArgs {
    /// The port on 127.0.0.1; 0 for any [default: 7878, or the next free one]
    #[arg(long)]
    port: Option<u16>,
    /// Also offer the workflows in this folder
    #[arg(long = "root", value_name = "DIR")]
    roots: Vec<PathBuf>,
    /// Also answer to this host name, for a reverse proxy of your own
    #[arg(long = "allow-host", value_name = "NAME")]
    hosts: Vec<String>,
}

pub async fn serve(here: &Surroundings, args: ServeArgs) -> Result<Exit> {
    let roots = args.roots.iter().map(|root| root.canonicalize().at(root));
    let settings = Settings {
        project: here.project.clone(),
        roots: roots
            .collect::<std::io::Result<_>>()
            .map_err(|error| Error::usage(format!("--root {error}")))?,
        port: args.port,
        hosts: args.hosts,
        token: environment(web::TOKEN_VARIABLE).filter(|token| !token.is_empty()),
        environment,
    };
    let server = Server::bind(settings).await?;
    let root = here.project.root.display();
    terminal::say(&terminal::plain(&format!(
        "Serving {root}. Whoever has this link can run code as you:"
    )));
    terminal::print(server.link())?;
    server.run().await?;
    Ok(Exit::OK)
}
