//! The bearer token that every call but the health check carries.

use std::fmt;

use tonic::metadata::AsciiMetadataValue;
use tonic::service::Interceptor;
use tonic::{Request, Status};

use crate::Invalid;

/// A secret, which is never printed.
#[derive(Clone)]
pub struct Token(AsciiMetadataValue);

impl Token {
    /// The token in a token file's text.
    pub fn new(text: &str) -> Result<Self, Invalid> {
        let secret = text.trim();
        let is_plain = (16..=1024).contains(&secret.len())
            && secret.bytes().all(|byte| byte.is_ascii_graphic());
        let header = format!("Bearer {secret}").parse::<AsciiMetadataValue>();
        let (true, Ok(mut header)) = (is_plain, header) else {
            return Err(Invalid(
                "a token is one line of 16 or more ASCII letters, digits and signs".into(),
            ));
        };
        header.set_sensitive(true);
        Ok(Self(header))
    }

    /// The value of the `authorization` header.
    pub fn header(&self) -> &[u8] {
        self.0.as_bytes()
    }
}

impl Interceptor for Token {
    fn call(&mut self, mut request: Request<()>) -> Result<Request<()>, Status> {
        request.metadata_mut().insert("authorization", self.0.clone());
        Ok(request)
    }
}

impl fmt::Debug for Token {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("Token(..)")
    }
}
