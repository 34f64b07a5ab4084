//! A client that speaks in domain types.

mod archive;
mod backups;
mod jobs;
mod nodes;
mod removals;
mod styles;

use std::error::Error;
use std::io;
use std::net::{IpAddr, SocketAddr};

use hyper_util::rt::TokioIo;
use tokio::net::TcpStream;
use tonic::service::interceptor::InterceptedService;
use tonic::transport::{Certificate, Channel, ClientTlsConfig, Endpoint, Uri};
use tonic::{Code, Status};

use crate::{Invalid, KEEPALIVE, Token};

/// Why a call failed.
#[derive(Debug, thiserror::Error)]
pub enum ClientError {
    #[error("'{0}' is not a coordinator's address, such as http://127.0.0.1:7070")]
    Address(String),
    #[error("cannot use TLS: {0}")]
    Tls(String),
    #[error(transparent)]
    File(#[from] io::Error),
    /// The call may or may not have taken effect, and is worth trying again.
    #[error("cannot reach the coordinator ({0})")]
    Unreachable(String),
    #[error("the coordinator refused the token")]
    Token,
    #[error("{0}")]
    Refused(String),
    /// A removal came between two pages of a listing, which must start again.
    #[error("{0}")]
    StaleListing(String),
    #[error("the coordinator's reply makes no sense: {0}")]
    Malformed(String),
}

impl ClientError {
    /// Whether the call is worth trying again.
    pub fn is_unreachable(&self) -> bool {
        matches!(self, Self::Unreachable(_))
    }
}

fn root_cause<'a>(error: &'a (dyn Error + 'static)) -> Option<&'a (dyn Error + 'static)> {
    std::iter::successors(error.source(), |&error| error.source()).last()
}

impl From<Status> for ClientError {
    fn from(status: Status) -> Self {
        let deepest = root_cause(&status);
        match status.code() {
            // A broken stream reports Unknown; any failure of the transport has a source.
            code if deepest.is_some()
                || matches!(code, Code::Unavailable | Code::Unknown | Code::Cancelled) =>
            {
                Self::Unreachable(
                    deepest.map_or_else(|| status.message().to_owned(), ToString::to_string),
                )
            }
            Code::Unauthenticated => Self::Token,
            Code::Aborted => Self::StaleListing(status.message().to_owned()),
            Code::Unimplemented => {
                Self::Refused("the server is not a tunefinch coordinator of this release".into())
            }
            _ => Self::Refused(status.message().to_owned()),
        }
    }
}

impl From<Invalid> for ClientError {
    fn from(invalid: Invalid) -> Self {
        Self::Malformed(invalid.0)
    }
}

/// Whom a client believes over TLS. The default is the system's authorities.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Trust {
    /// Certificates in PEM, to be believed in place of the system's.
    pub authority: Option<Vec<u8>>,
    /// The name that the coordinator's certificate must have, if not the host of its address.
    pub name: Option<String>,
}

impl From<Trust> for ClientTlsConfig {
    fn from(Trust { authority, name }: Trust) -> Self {
        let config = Self::new().timeout(KEEPALIVE);
        let config = match authority {
            Some(pem) => config.ca_certificate(Certificate::from_pem(pem)),
            None => config.with_native_roots(),
        };
        match name {
            Some(name) => config.domain_name(name),
            None => config,
        }
    }
}

/// Cheap to clone. It connects on first use, and again after a break.
#[derive(Clone)]
pub struct Client {
    channel: InterceptedService<Channel, Token>,
}

/// A generated client for one service.
macro_rules! service {
    ($client:expr, $module:ident :: $name:ident) => {
        crate::wire::$module::$name::new($client.channel.clone())
            .max_decoding_message_size(crate::MAX_MESSAGE_BYTES)
    };
}
use service;

impl Client {
    /// Must be called within a tokio runtime. An address with no scheme is `http` only if it is on
    /// this machine and `trust` says nothing, so that no token crosses a network in clear unasked.
    pub fn new(address: &str, token: Token, trust: Trust) -> Result<Self, ClientError> {
        let wants_tls = trust != Trust::default();
        let usual = if wants_tls || !is_on_this_machine(address) { "https" } else { "http" };
        let (scheme, host) = address.split_once("://").unwrap_or((usual, address));
        let endpoint = endpoint(&format!("{scheme}://{host}"))
            .ok_or_else(|| ClientError::Address(address.to_owned()))?;
        let endpoint = match scheme {
            "https" => endpoint.tls_config(trust.into()).map_err(|error| {
                ClientError::Tls(root_cause(&error).unwrap_or(&error).to_string())
            })?,
            "http" if wants_tls => {
                return Err(ClientError::Tls(format!("{address} is not an https address")));
            }
            "http" => endpoint,
            _ => return Err(ClientError::Address(address.to_owned())),
        };
        Ok(Self { channel: InterceptedService::new(endpoint.connect_lazy(), token) })
    }

    /// A client of a coordinator on this machine, whose port may be anyone's once it has gone.
    /// Nothing is sent on a connection unless `is_still_there` holds after it has been made.
    pub fn local(
        url: &str,
        token: Token,
        is_still_there: impl Fn() -> bool + Clone + Send + 'static,
    ) -> Result<Self, ClientError> {
        let bad_address = || ClientError::Address(url.to_owned());
        let address: SocketAddr =
            url.trim_start_matches("http://").parse().map_err(|_| bad_address())?;
        let connector = tower::service_fn(move |_: Uri| {
            let is_still_there = is_still_there.clone();
            async move {
                let stream = TcpStream::connect(address).await?;
                if !is_still_there() {
                    return Err(io::Error::other("it has stopped"));
                }
                stream.set_nodelay(true)?;
                Ok(TokioIo::new(stream))
            }
        });
        let channel = endpoint(url).ok_or_else(bad_address)?.connect_with_connector_lazy(connector);
        Ok(Self { channel: InterceptedService::new(channel, token) })
    }
}

fn endpoint(url: &str) -> Option<Endpoint> {
    let endpoint = Endpoint::from_shared(url.to_owned())
        .ok()?
        .tcp_nodelay(true)
        .connect_timeout(KEEPALIVE)
        .http2_keep_alive_interval(KEEPALIVE)
        .keep_alive_timeout(KEEPALIVE);
    Some(endpoint)
}

fn is_on_this_machine(address: &str) -> bool {
    let Ok(uri) = address.parse::<Uri>() else { return false };
    let host = uri.host().unwrap_or_default().trim_matches(['[', ']']);
    host.eq_ignore_ascii_case("localhost")
        || host.parse().is_ok_and(|ip: IpAddr| ip.is_loopback() || ip.is_unspecified())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_loopback_addresses_are_on_this_machine() {
        for own in ["localhost:7070", "127.0.0.1:7070", "127.8.8.8", "[::1]:7070", "0.0.0.0:1"] {
            assert!(is_on_this_machine(own), "{own}");
        }
        for other in ["coordinator:7070", "192.0.2.1:7070", "localhost.test:1", "localhost@a.test"]
        {
            assert!(!is_on_this_machine(other), "{other}");
        }
    }
}
