//! Which coordinator to use, and how to be let in by it.

use std::num::NonZero;
use std::path::PathBuf;

use tunefinch_coordinator::{Config, Home, secrets};
use tunefinch_evolve::ClusterStatus;
use tunefinch_proto::{Client, Token, Trust};
use tunefinch_trainer::upgrade_style;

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
    /// Certificates in PEM, to be believed in place of the one beside the token, or the system's.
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

    /// Fails if a coordinator that was started for these options would make a new home.
    pub fn check_home_exists(&self) -> Result<()> {
        if self.coordinator.is_none() {
            self.home()?.check_exists()?;
        }
        Ok(())
    }

    /// For a coordinator of the home that lasts as long as one command.
    pub fn coordinator_config(&self) -> Result<Config> {
        Ok(Config {
            token_file: self.token_file()?,
            fine_tune: |style| upgrade_style(style).map_err(|error| error.to_string()),
            ..Config::new(self.home()?)
        })
    }

    /// Asks a running coordinator how it stands, once and with no patience.
    pub async fn reach(&self) -> Result<ClusterStatus> {
        let (client, url) = self.client()?;
        client.status().await.map_err(|cause| {
            let hint = if cause.is_unreachable() { self.tls_hint() } else { "" };
            Error::FirstCall { url, hint, cause }
        })
    }

    /// What to try if the two ends may disagree about TLS.
    fn tls_hint(&self) -> &'static str {
        let Some(url) = self.coordinator.as_ref().filter(|_| self.tls_ca.is_none()) else {
            return "";
        };
        if url.starts_with("http://") {
            ". If it serves TLS, start with https://"
        } else if self.trust(url).is_ok_and(|trust| trust.authority.is_some()) {
            ". Only the tls.crt beside the token was believed; name another with --tls-ca, or if \
             the coordinator serves no TLS, start with http://"
        } else {
            ". If it serves TLS, put its tls.crt beside the token, or start with https://; if it \
             was given --plaintext, start with http://"
        }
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
        match &self.coordinator {
            Some(url) => Ok((Client::new(url, self.token()?, self.trust(url)?)?, url.clone())),
            None => {
                let url = self.home()?.address().ok_or(Error::HomeNotServed)?;
                Ok((self.home_client(&url)?, url))
            }
        }
    }

    /// A client that sends nothing to `url` unless the home's coordinator still listens there.
    pub(crate) fn home_client(&self, url: &str) -> Result<Client> {
        let home = self.home()?;
        let expected = Some(url.to_owned());
        Ok(Client::local(url, self.token()?, move || home.address() == expected)?)
    }

    fn trust(&self, url: &str) -> Result<Trust> {
        let authority = match &self.tls_ca {
            Some(path) => Some(files::read_pem(path)?),
            None if url.starts_with("http://") => None,
            None => files::read_pem(&secrets::certificate_beside(&self.token_file()?))
                .ok()
                .filter(|pem| secrets::is_own_certificate(pem)),
        };
        let is_own = authority.as_deref().is_some_and(secrets::is_own_certificate);
        let own_name = is_own.then(|| secrets::OWN_NAME.to_owned());
        Ok(Trust { authority, name: self.tls_name.clone().or(own_name) })
    }
}
