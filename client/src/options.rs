//! Which coordinator to use, and how to be let in by it.

use std::net::SocketAddr;
use std::num::NonZero;
use std::path::PathBuf;

use tunefinch_coordinator::{Config, Home};
use tunefinch_evolve::ClusterStatus;
use tunefinch_proto::{Client, Token, Trust};

use crate::error::{Error, Result};
use crate::events::Observer;
use crate::files;

/// Where a cluster is. The default is the usual home folder, and whichever coordinator serves it.
#[derive(Clone, Debug, Default)]
pub struct ClusterOptions {
    /// The folder of archives, styles and jobs, if not `tunefinch` in the platform's data folder.
    pub home: Option<PathBuf>,
    /// The address of a coordinator to use, in place of the home's.
    pub coordinator: Option<String>,
    /// The coordinator's token, if it is not the home's.
    pub token_file: Option<PathBuf>,
    /// Certificates in PEM, to be believed in place of the system's.
    pub tls_ca: Option<PathBuf>,
    /// The name on the coordinator's certificate, if not the host in its address.
    pub tls_name: Option<String>,
    /// For each node in this process, if not one for each core.
    pub threads: Option<usize>,
    pub observer: Observer,
}

impl ClusterOptions {
    /// The home that is named, or else the usual one.
    pub fn home(&self) -> Result<Home> {
        let path = match &self.home {
            Some(path) => path.clone(),
            None => dirs::data_dir().ok_or(Error::NoHome)?.join("tunefinch"),
        };
        Ok(Home::new(path))
    }

    /// The number that is given, or else one for each core.
    pub fn threads(&self) -> usize {
        self.threads.unwrap_or_else(|| std::thread::available_parallelism().map_or(1, NonZero::get))
    }

    /// For a coordinator of the home that serves no TLS, and is not a standing one.
    pub fn coordinator_config(&self, listen: SocketAddr) -> Result<Config> {
        let home = self.home()?;
        Ok(Config { home, listen, token_file: self.token_file()?, tls: None, standing: false })
    }

    /// Asks a running coordinator how it stands, once and with no patience.
    pub async fn reach(&self) -> Result<ClusterStatus> {
        let (client, url) = self.client()?;
        client.status().await.map_err(|cause| {
            let is_plain =
                !url.starts_with("https") && self.tls_ca.is_none() && self.coordinator.is_some();
            let may_need_tls = is_plain && cause.is_unreachable();
            Error::FirstCall { url, may_need_tls, cause }
        })
    }

    fn token_file(&self) -> Result<PathBuf> {
        match &self.token_file {
            Some(path) => Ok(path.clone()),
            None => Ok(self.home()?.token_file()),
        }
    }

    pub(crate) fn token(&self) -> Result<Token> {
        Home::read_token(&self.token_file()?).map_err(|cause| match self.token_file {
            Some(_) => Error::NoTokenInNamedFile(cause),
            None => Error::NoTokenInHome(cause),
        })
    }

    /// A client of the coordinator that is named, or else of the home's; and its address.
    pub(crate) fn client(&self) -> Result<(Client, String)> {
        let (url, trust) = match &self.coordinator {
            Some(url) => {
                let authority = self.tls_ca.as_deref().map(files::read_pem).transpose()?;
                (url.clone(), Trust { authority, name: self.tls_name.clone() })
            }
            None => {
                let home = self.home()?;
                match home.address() {
                    Some(url) if home.is_served() => (url, Trust::default()),
                    _ => return Err(Error::HomeNotServed),
                }
            }
        };
        Ok((Client::new(&url, self.token()?, trust)?, url))
    }
}
