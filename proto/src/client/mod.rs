//! A client that speaks in domain types.

mod nodes;
mod users;

use std::error::Error;

use tonic::service::interceptor::InterceptedService;
use tonic::transport::{Channel, Endpoint};
use tonic::{Code, Status};

use crate::{Invalid, KEEPALIVE, Token};

#[derive(Debug, thiserror::Error)]
pub enum ClientError {
    #[error("'{0}' is not a coordinator's address, such as http://127.0.0.1:7070")]
    Address(String),
    /// The call may or may not have taken effect, and is worth trying again.
    #[error("cannot reach the coordinator ({0})")]
    Unreachable(String),
    #[error("the coordinator refused the token")]
    Token,
    #[error("{0}")]
    Refused(String),
    #[error("the coordinator's reply makes no sense: {0}")]
    Malformed(String),
}

impl From<Status> for ClientError {
    fn from(status: Status) -> Self {
        let deepest = std::iter::successors(status.source(), |&error| error.source()).last();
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
    /// Must be called within a tokio runtime. The scheme may be left out.
    pub fn new(address: &str, token: Token) -> Result<Self, ClientError> {
        let url =
            if address.contains("://") { address.to_owned() } else { format!("http://{address}") };
        let endpoint = Endpoint::from_shared(url)
            .ok()
            .filter(|endpoint| endpoint.uri().scheme_str() == Some("http"));
        let channel = endpoint
            .ok_or_else(|| ClientError::Address(address.to_owned()))?
            .tcp_nodelay(true)
            .connect_timeout(KEEPALIVE)
            .http2_keep_alive_interval(KEEPALIVE)
            .keep_alive_timeout(KEEPALIVE)
            .connect_lazy();
        Ok(Self { channel: InterceptedService::new(channel, token) })
    }
}

fn convert_all<W, T: TryFrom<W, Error = Invalid>>(items: Vec<W>) -> Result<Vec<T>, ClientError> {
    Ok(items.into_iter().map(T::try_from).collect::<Result<_, _>>()?)
}
